package dev.kiln.intel.regalloc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class LoopPhiCoalescingTest {
  @ParameterizedTest
  @ValueSource(strings = {"0u", "gl_LocalInvocationIndex"})
  void keepsPhisWithEqualInitialValuesInSeparateRegisters(String lane) {
    var shader =
        new ComputeShader(
            """
            layout(local_size_x = 1) in;
            layout(binding = 0) buffer Data { int rounds; int start[1]; int gaps[]; };
            void main() {
              int up = 3 * start[%s], down = up;
              for (int i = 0; i < rounds; i++) {
                gaps[i] = up - down;
                ivec2 next = ivec2(up + 1, down - 1);
                if (i == 2) next = ivec2(down + up, up * down);
                up = next.x;
                down = next.y;
              }
            }
            """
                .formatted(lane));
    shader.runOnEveryTarget(build -> {
      ByteBuffer data = ResourceBindings.allocateMemory(32).putInt(0, 4).putInt(4, 2);
      build.run(new ResourceBindings().bind(0, 0, Descriptor.of(data)));
      int[] gaps = new int[4];
      data.asIntBuffer().get(2, gaps);
      assertEquals("[0, 2, 4, -20]", Arrays.toString(gaps));
    });
  }

  /**
   * With a uniform trip count the values are scalar, and the iterations of the other fused EU must
   * not overwrite them.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"0u; [22, 22, 22, 22]", "gl_LocalInvocationIndex; [22, 1, 83, 22]"})
  void preservesLoopExitValuesAcrossIterations(String lane, String expected) {
    var shader =
        new ComputeShader(
            """
            layout(local_size_x = 4) in;
            layout(binding = 0) readonly buffer Rounds { int rounds[]; };
            layout(binding = 1) buffer Results { int results[]; };
            void main() {
              int i = 0, sum = 0;
              do sum = 2 * sum + ++i; while (i < rounds[%s]);
              results[gl_LocalInvocationIndex] = 10 * sum - 9 * i;
            }
            """
                .formatted(lane));
    shader.runOnEveryTarget(build -> {
      ByteBuffer tripCounts = ResourceBindings.allocateMemory(16);
      tripCounts.asIntBuffer().put(new int[] {2, 1, 3, 2});
      ByteBuffer results = ResourceBindings.allocateMemory(16);
      build.run(
          new ResourceBindings()
              .bind(0, 0, Descriptor.of(tripCounts))
              .bind(0, 1, Descriptor.of(results)));
      int[] actual = new int[4];
      results.asIntBuffer().get(actual);
      assertEquals(expected, Arrays.toString(actual));
    });
  }
}
