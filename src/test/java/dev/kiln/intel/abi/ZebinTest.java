package dev.kiln.intel.abi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Binary;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.sim.ZebinKernel;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.Ocloc;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.ResourceBindings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests compiled compute shaders against Intel's tools and a Level Zero style loader. */
class ZebinTest {
  private static final String SOURCE =
      """
      #version 450
      layout(local_size_x = 10, local_size_y = 3) in;
      layout(set = 0, binding = 0) readonly buffer In { int given[]; } inputs[2];
      layout(set = 0, binding = 1) writeonly buffer Out { int result[]; };
      layout(push_constant) uniform Push { int unused[5]; int scale; int gap[12]; int bias; };
      const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 100003};
      shared int mirror[30];
      void main() {
        uint i = gl_LocalInvocationIndex;
        mirror[29 - i] = inputs[0].given[i] * scale + inputs[1].given[i];
        barrier();
        result[30 * gl_WorkGroupID.y + i] = mirror[i] + primes[i % 20] + bias * int(gl_NumWorkGroups.y);
      }
      """;
  private static final int[] PRIMES = {
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 100003
  };

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void runsKernelUsingOnlyZeInfo(Gpu gpu) {
    byte[] spirv = TestShaders.compileVersionedGlsl("comp", SOURCE);
    Binary binary = TestShaders.compileSpirv(spirv, CompileOptions.of(gpu)).binary();
    ByteBuffer first = ResourceBindings.allocateMemory(120);
    ByteBuffer second = ResourceBindings.allocateMemory(120);
    ByteBuffer result = ResourceBindings.allocateMemory(240);
    for (int i = 0; i < 30; i++) {
      first.putInt(4 * i, i);
      second.putInt(4 * i, 1000 * i);
    }
    ZebinKernel kernel = new ZebinKernel(binary, "main");
    kernel.setBuffer(0, first);
    kernel.setBuffer(1, second);
    kernel.setBuffer(2, result);
    byte[] constants = new byte[76];
    constants[20] = 3;
    constants[72] = 50;
    kernel.setValue(3, constants);
    kernel.run(new WorkgroupSize(10, 3, 1), 1, 2, 1);

    for (int i = 0; i < 60; i++) {
      assertEquals(
          1003 * (29 - i % 30) + PRIMES[i % 30 % 20] + 100, result.getInt(4 * i), "word " + i);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void passesOclocValidationForCorpusShaders(Gpu gpu, @TempDir Path directory) throws IOException {
    List<Path> shaders =
        ExternalTools.listShaders("vkquake").stream()
            .filter(path -> path.toString().endsWith(".comp.spv"))
            .limit(8)
            .toList();
    assertFalse(shaders.isEmpty());
    try (var compiler = new Compiler()) {
      for (Path shader : shaders) {
        byte[] elf = compiler.compile(Files.readAllBytes(shader), CompileOptions.of(gpu)).elf();
        Path file = Files.write(directory.resolve(shader.getFileName() + ".elf"), elf);
        Ocloc.assertValid(file);
        assertTrue(Ocloc.disassembleMain(file).contains("EOT"), shader.toString());
      }
    }
  }
}
