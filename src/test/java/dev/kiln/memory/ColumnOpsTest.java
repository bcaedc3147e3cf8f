package dev.kiln.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Test;

/** Tests the scalar and vector implementations at every length up to several vector lengths. */
class ColumnOpsTest {
  private static final int MAX_LENGTH = 70;

  @Test
  void fillsAndSearchesWithScalarCode() {
    assertFillsExactlyCountElements(new ScalarColumnOps());
    assertFindsFirstMatchWithinCount(new ScalarColumnOps());
  }

  @Test
  void fillsAndSearchesWithVectorApi() {
    Command.runJavaWithVectorApi(VectorProcess.class).assertSuccess();
  }

  static final class VectorProcess {
    private VectorProcess() {}

    static void main() {
      assertFillsExactlyCountElements(new VectorColumnOps());
      assertFindsFirstMatchWithinCount(new VectorColumnOps());
    }
  }

  private static void assertFillsExactlyCountElements(ColumnOps ops) {
    try (Arena arena = Arena.ofConfined()) {
      for (int count = 0; count < MAX_LENGTH; count++) {
        MemorySegment ints = arena.allocate(ValueLayout.JAVA_INT, MAX_LENGTH);
        MemorySegment longs = arena.allocate(ValueLayout.JAVA_LONG, MAX_LENGTH);
        ops.fill(ints.address(), count, -42);
        ops.fillLongs(longs.address(), count, -42);
        for (int i = 0; i < MAX_LENGTH; i++) {
          assertEquals(i < count ? -42 : 0, ints.getAtIndex(ValueLayout.JAVA_INT, i));
          assertEquals(i < count ? -42 : 0, longs.getAtIndex(ValueLayout.JAVA_LONG, i));
        }
      }
    }
  }

  private static void assertFindsFirstMatchWithinCount(ColumnOps ops) {
    try (Arena arena = Arena.ofConfined()) {
      for (int match = 0; match < MAX_LENGTH; match++) {
        MemorySegment ints = arena.allocate(ValueLayout.JAVA_INT, MAX_LENGTH + 1);
        for (int i = match; i < match + 2; i++) {
          ints.setAtIndex(ValueLayout.JAVA_INT, i, 0x1207);
        }
        for (int count = 0; count < MAX_LENGTH; count++) {
          assertEquals(Math.min(match, count), ops.indexOf(ints.address(), count, 0xff, 7));
        }
      }
    }
  }
}
