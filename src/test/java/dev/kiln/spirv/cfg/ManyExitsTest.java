package dev.kiln.spirv.cfg;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import dev.kiln.spirv.AssemblyDispatch;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loops with enough exits and variables that breaks are deferred and guards are merged. */
final class ManyExitsTest {
  private static final int EXIT_COUNT = 75;
  private static final int ITERATION_COUNT = 3;
  private static final int INVOCATION_COUNT = 32;

  /** Invocation {@code i} exits at step {@code 8 * i}; the last three never do. */
  private static final int STEPS_PER_INVOCATION = 8;

  /** Each exit statement is taken where {@code s == stop}, after step {@code s}. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "if (s == stop) break;",
        "if (s >= stop) { if (s == stop) break; }",
        "if (s == stop) continue;",
        "if (s == stop) return;",
        "switch (int(s - stop)) { case 0: return; case 1: break; }",
        "for (uint k = 0; k <= stop % 2; k++) if (s == stop) return;"
      })
  void preservesVariablesAtEachExit(String exit) {
    var shader =
        new ComputeShader(
            """
            layout(local_size_x = 32) in;
            layout(binding = 0) buffer Data { uint iterationCount; uint results[]; };
            uint j = 0, tail = 0;
            %s
            void iterate(uint stop) {
              for (; j < iterationCount; j++) { uint s; %s tail++; }
              tail += 100;
            }
            void main() {
              uint i = gl_LocalInvocationIndex;
              uint sum = 1000000 * i;
              iterate(8 * i);
              %s
              results[i] = sum + 7 * j + 50000 * tail;
            }
            """
                .formatted(
                    repeatForEachExit("uint v# = 0;"),
                    repeatForEachExit("s = 75 * j + #; v# += s; " + exit),
                    repeatForEachExit("sum += (# + 1) * v#;")));
    shader.runOnTargets(
        List.of(Gpu.LNL),
        build -> {
          ByteBuffer data =
              ResourceBindings.allocateMemory(4 + 4 * INVOCATION_COUNT).putInt(0, ITERATION_COUNT);
          build.run(new ResourceBindings().bind(0, 0, Descriptor.of(data)));
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            assertEquals(computeExpected(exit, i), data.getInt(4 + 4 * i), "invocation " + i);
          }
        });
  }

  /** In SSA form, values that are defined under one guard are used under later ones. */
  @Test
  void preservesValuesAcrossMergedGuards() {
    new AssemblyDispatch()
        .assertResults(
            """
            %stop = OpIMul %int %i %c6; %s0 = OpCopyObject %int %c0; %t0 = OpCopyObject %int %c0
            """
                + IntStream.range(0, EXIT_COUNT)
                    .mapToObj(index ->
                        """
                        %s@ = OpIAdd %int %s# %c1; %t@ = OpIAdd %int %t# %i
                        %exit# = OpIEqual %bool %s# %stop
                        OpSelectionMerge %next# None; OpBranchConditional %exit# %leave# %next#
                        leave#: OpStore %at %t@; OpReturn
                        next#: OpNop
                        """
                            .replace("#", Integer.toString(index))
                            .replace("@", Integer.toString(index + 1)))
                    .collect(joining())
                + "%sum = OpIAdd %int %t5 %t40; OpStore %at %sum; OpReturn",
            i -> i * (6 * i < EXIT_COUNT ? 6 * i + 1 : 45));
  }

  private static int computeExpected(String exit, int invocation) {
    int sum = 1_000_000 * invocation;
    int tail = 0;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      boolean isExited = false;
      for (int index = 0; index < EXIT_COUNT && !isExited; index++) {
        int step = EXIT_COUNT * iteration + index;
        sum += (index + 1) * step;
        isExited = step == STEPS_PER_INVOCATION * invocation;
      }
      if (!isExited) {
        tail++;
      } else if (!exit.contains("continue")) {
        return sum + 7 * iteration + 50_000 * (exit.contains("return") ? tail : tail + 100);
      }
    }
    return sum + 7 * ITERATION_COUNT + 50_000 * (tail + 100);
  }

  private static String repeatForEachExit(String template) {
    return IntStream.range(0, EXIT_COUNT)
        .mapToObj(index -> template.replace("#", Integer.toString(index)))
        .collect(joining("\n"));
  }
}
