package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class FloatControlStateTest {
  private static final int NEAREST = 0x00;
  private static final int UP = 0x10;
  private static final int DOWN = 0x20;
  private static final int TOWARD_ZERO = 0x30;

  /**
   * Tests values at the midpoint of two adjacent floats, and infinitesimally close to the midpoint
   * and both ends.
   */
  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void roundsOnceInEachMode(int size) {
    long maxFiniteBits = size == 2 ? 0x7bff : 0x7f7f_ffff;
    LongStream samples =
        LongStream.concat(
            LongStream.of(0, 1, maxFiniteBits - 1),
            new SplittableRandom(3).longs(2000, 0, maxFiniteBits));
    samples.forEach(lower -> {
      double low = FloatControlState.decodeFloat(lower, size);
      double high = FloatControlState.decodeFloat(lower + 1, size);
      double middle = new BigDecimal(low).add(new BigDecimal(high)).doubleValue() / 2;
      assertRoundsInAllModes(lower, lower, low, 1, size);
      assertRoundsInAllModes(lower, lower, middle, -1, size);
      assertRoundsInAllModes(lower, lower + (lower & 1), middle, 0, size);
      assertRoundsInAllModes(lower, lower + 1, middle, 1, size);
      assertRoundsInAllModes(lower, lower + 1, high, -1, size);
      assertEquals(lower, FloatControlState.roundToSize(UP, low, 0, size));
    });
  }

  @Test
  void overflowsOnlyAwayFromZero() {
    assertEquals(0x7c00, FloatControlState.roundToSize(NEAREST, 1e60, 0, 2));
    assertEquals(0x7bff, FloatControlState.roundToSize(TOWARD_ZERO, 1e60, 0, 2));
    assertEquals(0xff7f_ffffL, FloatControlState.roundToSize(UP, -1e60, 0, 4));
    assertEquals(
        0x7c00, FloatControlState.roundToSize(TOWARD_ZERO, Double.POSITIVE_INFINITY, 0, 2));
  }

  private static void assertRoundsInAllModes(
      long lower, long nearest, double value, int error, int size) {
    long sign = 1L << (size * Byte.SIZE - 1);
    assertEquals(nearest, FloatControlState.roundToSize(NEAREST, value, error, size));
    assertEquals(lower + 1, FloatControlState.roundToSize(UP, value, error, size));
    assertEquals(lower, FloatControlState.roundToSize(DOWN, value, error, size));
    assertEquals(lower, FloatControlState.roundToSize(TOWARD_ZERO, value, error, size));
    assertEquals(sign | lower, FloatControlState.roundToSize(UP, -value, -error, size));
    assertEquals(sign | (lower + 1), FloatControlState.roundToSize(DOWN, -value, -error, size));
  }
}
