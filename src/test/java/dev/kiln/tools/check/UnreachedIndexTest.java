package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A constant index may be out of bounds in code that does not run, as after unrolling. */
class UnreachedIndexTest {
  private static final String SHADER =
      """
      #version 460
      #extension GL_EXT_nonuniform_qualifier : require
      layout(push_constant) uniform Pushed { uint pushed[8]; };
      layout(binding = 0) uniform Block { uvec4 values[8]; } blocks[LENGTH];
      layout(binding = 1) buffer Output { uint result; };
      layout(binding = 2) uniform sampler2D images[3];
      bool isOddProduct(uint x) { return (x * (x + 1u) & 1u) != 0u; }
      void main() {
        uint sum = blocks[1].values[2].y;
        for (uint trip = 1u; trip < 2u; trip++) {
          uint i = trip * INDEX;
          if (isOddProduct(pushed[0])) sum += blocks[i].values[1].x;
          if (isOddProduct(pushed[1])) {
            sum += pushed[i] + blocks[0].values[i].x + uint(textureLod(images[i], vec2(0), 0).x);
          }
        }
        atomicMax(result, sum);
      }
      """;

  @ParameterizedTest
  @CsvSource({
    "comp, 3, 3u", "comp, 3, 65536u", "comp, 3, 0xffffffffu", "comp, '', 65536u",
    "vert, 3, 3u", "vert, 3, 0x80000000u", "vert, '', 2047u", "frag, 3, 2047u"
  })
  void accessesNoMissingDescriptor(String stage, String length, String index) {
    try (var harness = new DifferentialHarness()) {
      DifferentialHarness.Case program =
          harness.loadShader(stage, SHADER.replace("LENGTH", length).replace("INDEX", index), 0);
      for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
        assertEquals(
            Optional.empty(),
            program.findMismatch(DifferentialHarness.createOptions(stage, gpu, 16, 128)));
      }
      assertEquals(1, harness.computeComparedRatio());
    }
  }
}
