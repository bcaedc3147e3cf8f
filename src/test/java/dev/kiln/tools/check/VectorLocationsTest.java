package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shaders in which the index of a vector's first component has the bits of the null operand. */
@Tag("slow")
class VectorLocationsTest {
  private static final String BLUR =
      """
      #version 460
      #extension GL_EXT_control_flow_attributes : require
      const int N = TAP_COUNT;
      layout(binding = 0) uniform sampler2D image;
      layout(push_constant) uniform Push { vec2 texel; };
      layout(location = 0) in vec2 uv;
      layout(location = 0) out vec4 color;
      void main() {
        vec4 sum = vec4(0);
        [[unroll]] for (int y = 0; y < N; y++)
          [[unroll]] for (int x = 0; x < N; x++)
            sum += texture(image, uv + vec2(x - N / 2, y - N / 2) * texel);
        color = sum / (N * N);
      }
      """;

  @ParameterizedTest
  @ValueSource(ints = {36, 37, 40, 41})
  void matchesInterpreterOnLargeBlur(int tapCount) {
    try (var harness = new DifferentialHarness()) {
      assertEquals(
          Optional.empty(),
          harness
              .loadShader("frag", BLUR.replace("TAP_COUNT", Integer.toString(tapCount)), 0)
              .findMismatch(DifferentialHarness.createOptions("frag", Gpu.TGL, 16, 128)));
      assertEquals(1, harness.computeComparedRatio());
    }
  }
}
