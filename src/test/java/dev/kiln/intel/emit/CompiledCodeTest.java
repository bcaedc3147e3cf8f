package dev.kiln.intel.emit;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.Iga;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.testing.ExpectedFailures;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks the code for corpus shaders with the ISA validator and Intel's assembler. */
class CompiledCodeTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void passesValidatorAndRoundTripsThroughIga(Architecture architecture) throws IOException {
    byte[] code = compileShaderSets(architecture);
    Iga iga = new Iga(architecture, directory);
    String listing = AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), code);
    List<String> expected = Iga.normalizeListing(listing);
    Iga.assertSameInstructions(expected, iga.disassemble(code));
    Iga.assertSameInstructions(expected, iga.disassemble(iga.assemble(listing)));
  }

  /**
   * The driver runs the ISA validator, which rejects these operations on half-float and 64-bit
   * integer types.
   */
  @Test
  void usesSupportedTypesForHalfRoundingAndInt64Comparison() {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute shader GLSL
        #version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data { float values[8]; };
        void main() {
          float16_t x = float16_t(values[0]);
          int64_t a = int64_t(values[1]) << 33;
          int64_t b = int64_t(values[2]) << 32;
          values = float[](floor(x), ceil(x), trunc(x), roundEven(x), fract(x),
              float(int((a ^ b) >> 32)), float(a < b), float(uint64_t(a) < uint64_t(b)));
        }
        END
        BUFFER data DATA_TYPE float DATA -2.5 -1 3 0 0 0 0 0 END
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN pipeline 1 1 1
        EXPECT data IDX 0 EQ -3 -2 -2 -2 0.5 -3 1 0
        """);
  }

  /**
   * Returns the concatenated kernels. Shaders that need features that the target does not support
   * are skipped.
   */
  private static byte[] compileShaderSets(Architecture architecture) throws IOException {
    CompileOptions options =
        CompileOptions.of(
            Gpu.valueOf(ReferenceKernels.getTargetName(architecture).toUpperCase(Locale.ROOT)));
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    List<Path> shaders = ReferenceKernels.listShaders();
    List<String> rejected = new ArrayList<>();
    try (Compiler compiler = new Compiler()) {
      for (Path path : shaders) {
        try {
          CompiledShader shader = compiler.compile(Files.readAllBytes(path), options);
          assertEquals(List.of(), shader.verify(), path::toString);
          shader.kernels().forEach(kernel -> all.writeBytes(kernel.instructions()));
        } catch (CompileException e) {
          assertTrue(
              e.kind() != CompileException.Kind.INTERNAL, () -> path + ": " + e.getMessage());
          rejected.add(formatSetPrefix(options.gpu(), path) + path.getFileName() + ": " + e.kind());
        }
      }
    }
    Set<String> prefixes =
        shaders.stream().map(path -> formatSetPrefix(options.gpu(), path)).collect(toSet());
    ExpectedFailures.ofName("rejected-shaders")
        .assertMatches(rejected, entry -> prefixes.stream().anyMatch(entry::startsWith));
    return all.toByteArray();
  }

  private static String formatSetPrefix(Gpu gpu, Path shader) {
    return gpu + " " + shader.getName(shader.getNameCount() - 2) + "/";
  }
}
