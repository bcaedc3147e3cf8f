package dev.kiln.intel.matrix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Execution;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests bfloat16 scalars, and the operations on cooperative matrices other than products. */
class MatrixOperationsTest {
  private static final List<Gpu> TARGETS = List.of(Gpu.TGL, Gpu.LNL);

  private static final String PRODUCT =
      """
      layout(binding = 0) buffer Data { float16_t factors[256]; float sums[]; };
      void main() {
        coopmat<float16_t, SCOPE, 16, 16, gl_MatrixUseA> left;
        coopMatLoad(left, factors, 0, 16, 0);
        coopmat<float, SCOPE, 16, 16, gl_MatrixUseAccumulator> sum = coopmat<float, SCOPE, 16, 16, gl_MatrixUseAccumulator>(1);
        coopMatStore(coopMatMulAdd(left, coopmat<float16_t, SCOPE, 16, 16, gl_MatrixUseB>(2), sum), sums, 0, 16, 0);
      }
      """;

  @Test
  void convertsAndMultipliesBfloats() {
    // The last is above a tie by less than a float can represent.
    double[] inputs = {257, 259, -0.3, 3.4e38, Double.NaN, -1e30, 1 + 0x1p-8, 1 + 0x1p-8 + 0x1p-40};
    int[] fromDouble = {0x4380, 0x4382, 0xbe9a, 0x7f80, 0x7fc0, 0xf14a, 0x3f80, 0x3f81};
    new ComputeShader(
            MatrixProductCase.EXTENSIONS
                + """
                layout(local_size_x = 8) in;
                struct Lane { double wide; float narrow; float widened; int integer; bfloat16_t results[4]; uint padding; };
                layout(binding = 0, scalar) buffer Data { Lane lanes[]; };
                void main() {
                  uint i = gl_LocalInvocationIndex;
                  lanes[i].results[0] = bfloat16_t(lanes[i].wide);
                  lanes[i].results[1] = bfloat16_t(lanes[i].narrow);
                  lanes[i].results[2] = bfloat16_t(1001 * int(i) - 3000);
                  lanes[i].results[3] = dot(bf16vec3(i, 3, 0.5), bf16vec3(100, i, -1));
                  lanes[i].widened = float(lanes[i].results[0]);
                  lanes[i].integer = int(lanes[i].results[2]);
                }
                """)
        .runOnTargets(
            TARGETS,
            build -> {
              ByteBuffer data = ResourceBindings.allocateMemory(32 * inputs.length);
              for (int i = 0; i < inputs.length; i++) {
                data.putDouble(32 * i, inputs[i]).putFloat(32 * i + 8, (float) inputs[i]);
              }
              build.run(new ResourceBindings().bind(0, 0, Descriptor.of(data)));
              for (int i = 0; i < inputs.length; i++) {
                assertEquals(fromDouble[i], data.getChar(32 * i + 20), "double " + i);
                assertEquals(
                    i == 7 ? 0x3f80 : fromDouble[i], data.getChar(32 * i + 22), "float " + i);
                assertEquals(
                    roundToEightBits(103 * i - 0.5),
                    ComponentType.BF16.get(data, 16 * i + 13),
                    "dot " + i);
                assertEquals(fromDouble[i] << 16, data.getInt(32 * i + 12), "widened " + i);
                assertEquals(
                    (int) roundToEightBits(1001 * i - 3000),
                    data.getInt(32 * i + 16),
                    "integer " + i);
              }
            });
  }

  @Test
  void appliesElementOperationsThroughEveryAddressSpace() {
    new ComputeShader(
            MatrixProductCase.EXTENSIONS
                + """
                    #define MATRIX(type) coopmat<type, gl_ScopeSubgroup, 8, 16, gl_MatrixUseAccumulator>
                    layout(local_size_x = 32) in;
                    layout(buffer_reference) buffer Source { i16vec2 pairs[]; };
                    layout(push_constant) uniform Push { Source source; uint stride; };
                    layout(binding = 0) buffer Result { int elementCount; int unused[3]; float transposed[]; };
                    shared uvec4 stage[16];
                shared struct { float16_t first; float16_t elements[128]; } record;
                    void main() {
                      MATRIX(int16_t) integers;
                      if (gl_SubgroupID == 0) {
                        coopMatLoad(integers, source.pairs, 4, stride, gl_CooperativeMatrixLayoutRowMajor);
                        integers = -(integers * int16_t(3) + integers) / MATRIX(int16_t)(int16_t(2));
                        coopMatStore(MATRIX(float16_t)(integers), stage, 0, 2, gl_CooperativeMatrixLayoutRowMajor);
                        elementCount = integers.length() * int(gl_SubgroupSize);
                    if (integers.length() > 40) elementCount = (-integers)[40];
                      }
                      barrier();
                      MATRIX(float16_t) halves;
                      coopMatLoad(halves, stage, 0, 2, gl_CooperativeMatrixLayoutRowMajor);
                  if (gl_SubgroupID == 0) coopMatStore(halves, record.elements, 0, 8, 1);
                  barrier();
                  coopMatLoad(halves, record.elements, 0, 8, 1);
                      MATRIX(float) floats = MATRIX(float)(halves);
                      floats = floats * floats - floats * 0.5;
                      for (uint i = 0; i < min(stride * 8, floats.length()); i++) floats[i] = min(floats[i], 9000);
                      coopMatStore(floats, transposed, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
                    }
                """)
        .runOnTargets(
            TARGETS,
            build -> {
              ByteBuffer source = ResourceBindings.allocateMemory(512);
              IntStream.range(0, 256).forEach(i -> source.putShort(2 * i, (short) (i - 100)));
              ByteBuffer result = ResourceBindings.allocateMemory(16 + 512);
              var bindings =
                  new ResourceBindings()
                      .bind(0, 0, Descriptor.of(result))
                      .mapMemory(ResourceBindings.DEFAULT_MAPPED_ADDRESS, source);
              bindings
                  .pushConstants()
                  .putLong(0, ResourceBindings.DEFAULT_MAPPED_ADDRESS)
                  .putInt(8, 12);
              build.run(bindings);
              assertEquals(128, result.getInt(0));
              for (int i = 0; i < 128; i++) {
                float value = -2 * (8 + i % 8 * 24 + i / 8 - 100);
                assertEquals(
                    Math.min(value * value - value / 2, 9000),
                    result.getFloat(16 + 4 * i),
                    0,
                    "element " + i);
              }
            });
  }

  @ParameterizedTest
  @CsvSource({"LNL, 64, 32, true", "LNL, 48, 16, true", "DG2, 8, 8, true", "MTL, 64, 32, false"})
  void selectsFullSubgroupsAndReportsSystolicUse(
      Gpu gpu, int workgroupSize, int expectedWidth, boolean hasDpas) {
    byte[] spirv = compileProduct("gl_ScopeSubgroup", workgroupSize);
    try (var compiler = new Compiler()) {
      byte[] elf = compiler.compile(spirv, CompileOptions.of(gpu)).elf();
      Execution execution = ElfReader.read(elf).kernels().getFirst().metadata().execution();
      assertEquals(expectedWidth, execution.simdWidth());
      assertEquals(hasDpas, execution.usesSystolicArray());
      assertEquals(
          hasDpas, new String(elf, StandardCharsets.ISO_8859_1).contains("has_dpas: true"));
    }
  }

  @Test
  void rejectsWorkgroupScopeByName() {
    byte[] spirv = compileProduct("gl_ScopeWorkgroup", 64);
    try (var compiler = new Compiler()) {
      CompileException error =
          assertThrows(
              CompileException.class, () -> compiler.compile(spirv, CompileOptions.of(Gpu.LNL)));
      assertEquals(CompileException.Kind.UNSUPPORTED, error.kind());
      assertTrue(error.toString().contains("scope is not Subgroup"), error::toString);
    }
  }

  private static byte[] compileProduct(String scope, int workgroupSize) {
    return new ComputeShader(
            MatrixProductCase.EXTENSIONS
                + "layout(local_size_x = "
                + workgroupSize
                + ") in;\n"
                + PRODUCT.replace("SCOPE", scope))
        .spirv();
  }

  private static double roundToEightBits(double value) {
    int exponent = Math.getExponent(value) - 7;
    return Math.scalb(Math.rint(Math.scalb(value, -exponent)), exponent);
  }
}
