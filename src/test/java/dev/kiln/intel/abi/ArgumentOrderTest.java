package dev.kiln.intel.abi;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.elf.Binary;
import dev.kiln.elf.Binding;
import dev.kiln.elf.KernelArguments;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.elf.ZeKernel;
import dev.kiln.sim.ZebinKernel;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Tests the argument order that docs/abi.md specifies. */
class ArgumentOrderTest {
  private static final byte[] SPIRV =
      new ComputeShader(
              """
              layout(constant_id = 0) const bool IS_SAMPLING = false;
              layout(constant_id = 1) const int COUNT = 2;
              layout(set = 1, binding = 9) buffer Unused { int unused; };
              layout(set = 1, binding = 0) buffer Source { int source[]; };
              layout(set = 0, binding = 5) uniform isampler2D textures[2];
              layout(set = 0, binding = 3) buffer Extra { int value; } extras[COUNT];
              layout(set = 0, binding = 2) buffer Result { int result; };
              layout(set = 0, binding = 2) buffer Alias { int aliased[2]; };
              layout(push_constant) uniform Push { int bias; };
              void main() {
                result = source.length() + bias;
                aliased[1] = IS_SAMPLING ? textureLod(textures[1], vec2(0), 0).x + extras[0].value : 9;
              }
              """)
          .spirv();

  private static Map<String, Integer> findArguments(CompileOptions options) {
    CompiledShader shader = TestShaders.compileSpirv(SPIRV, options);
    List<Integer> indices = KernelArguments.read(shader.elf()).bindings();
    Map<String, Integer> arguments = new TreeMap<>();
    for (int i = 0; i < indices.size(); i++) {
      Binding binding = shader.metadata().bindings().get(i);
      arguments.put(
          binding.set()
              + "."
              + binding.binding()
              + (binding.kind() == Binding.Kind.SAMPLER ? " sampler" : ""),
          indices.get(i));
    }
    return arguments;
  }

  @Test
  void numbersDeclaredDescriptorsIndependentlyOfSpecialization() {
    CompileOptions options = CompileOptions.of(Gpu.DG2);
    assertEquals(Map.of("0.2", 0, "1.0", 5), findArguments(options));
    assertEquals(
        Map.of("0.2", 0, "0.5", 1, "0.5 sampler", 3, "1.0", 5, "0.3", 10),
        findArguments(options.withConstant(0, 1).withConstant(1, 4)));
  }

  @Test
  void takesPushConstantsAndSizesAfterDescriptors() {
    Binary binary = TestShaders.compileSpirv(SPIRV, CompileOptions.of(Gpu.TGL)).binary();
    ByteBuffer result = ResourceBindings.allocateMemory(8);
    var kernel = new ZebinKernel(binary, "main");
    kernel.setBuffer(0, result);
    kernel.setBuffer(5, ResourceBindings.allocateMemory(4096));
    kernel.setValue(7, new byte[] {100, 0, 0, 0});
    byte[] sizes = new byte[7 * Integer.BYTES];
    sizes[5 * Integer.BYTES] = 12;
    kernel.setValue(8, sizes);
    kernel.run(new WorkgroupSize(1, 1, 1), 1, 1, 1);
    assertEquals(List.of(103, 9), List.of(result.getInt(0), result.getInt(4)));
    List<ZeKernel.Argument> arguments =
        Objects.requireNonNull(binary.kernel("main").zeInfo()).arguments();
    assertEquals(9, arguments.stream().mapToInt(ZeKernel.Argument::index).max().orElseThrow());
  }
}
