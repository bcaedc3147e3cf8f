package dev.kiln.spirv.cfg;

import dev.kiln.amber.AmberAssertions;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each test runs eight invocations, which write to their own element of a buffer of zeros. */
class AbortTest {
  private static void assertResults(String functions, int... expected) {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute shader GLSL TARGET_ENV spv1.5
        #version 460
        #extension GL_EXT_abort : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Results { uint results[]; };
        #define ID gl_LocalInvocationIndex
        %s
        END
        BUFFER results DATA_TYPE uint32 SIZE 8 FILL 0
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN pipeline 1 1 1
        EXPECT results IDX 0 EQ %s
        """
            .formatted(
                functions,
                IntStream.of(expected)
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining(" "))));
  }

  @Test
  void keepsEarlierStoresAndSkipsLaterStores() {
    assertResults(
        """
        void fail() { abortEXT("invocation %u", ID); }
        void main() {
          results[ID] = 1;
          if (ID == 2) abortEXT();
          results[ID] = 2;
          if (ID == 4) { fail(); results[ID] = 9; }
          results[ID] = 3;
          fail();
          results[ID] = 4;
        }
        """,
        3, 3, 1, 3, 2, 3, 3, 3);
  }

  @Test
  void exitsNestedCallsAndLoops() {
    assertResults(
        """
        uint check(uint round) {
          for (uint i = 0; i <= round; i++) {
            if (i == ID && i % 2 == 1) abortEXT("odd");
          }
          return 1;
        }
        void add(uint round) {
          switch (ID) {
            case 5: break;
            default: { uint step = check(round); results[ID] += step; }
          }
          results[ID] += 10;
        }
        void main() {
          for (uint round = 0; round <= ID; round++) {
            do { add(round); } while (results[ID] == 999);
          }
          results[ID] += 100;
        }
        """,
        111, 11, 133, 33, 155, 160, 177, 77);
  }

  @Test
  void exitsLoopWhoseCalleeAlwaysAborts() {
    assertResults(
        """
        void fail() { abortEXT(); }
        void main() {
          for (uint round = 0; round < ID / 4; round++) {
            results[ID] += 1;
            fail();
            results[ID] += 10;
          }
          results[ID] += 100;
        }
        """,
        100,
        100,
        100,
        100,
        1,
        1,
        1,
        1);
  }
}
