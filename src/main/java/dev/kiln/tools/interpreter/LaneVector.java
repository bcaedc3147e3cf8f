package dev.kiln.tools.interpreter;

import java.util.Arrays;

/**
 * One scalar IR value in every lane of a subgroup. A uniform value needs only element 0, so that
 * uniform operations execute once.
 */
final class LaneVector {
  static final int MAX_LANES = Integer.SIZE;

  final long[] bits = new long[MAX_LANES];
  final long[] errorBounds = new long[MAX_LANES];

  /** ANDed with a lane to get its array index; 0 if the value is uniform. */
  private int laneIndexMask;

  /** Whether the value is uniform and every element of {@link #bits} contains it. */
  private boolean isBroadcast;

  static LaneVector ofUniform(long bits, long errorBound) {
    var lanes = new LaneVector();
    lanes.fill(bits, errorBound);
    // Threads share constants, so no later call may write to one.
    lanes.broadcastBits();
    return lanes;
  }

  /** Returns the lowest lane in {@code mask}, or {@link #MAX_LANES} if it is empty. */
  static int findFirstLane(int mask) {
    return Integer.numberOfTrailingZeros(mask);
  }

  /** Returns the lowest lane in {@code mask} above {@code lane}, or {@link #MAX_LANES}. */
  static int findNextLane(int mask, int lane) {
    return Integer.numberOfTrailingZeros(mask & (-2 << lane));
  }

  static boolean hasLane(int mask, int lane) {
    return (mask >>> lane & 1) != 0;
  }

  /** Returns the mask of the first {@code laneCount} lanes. */
  static int createMask(int laneCount) {
    return (int) ((1L << laneCount) - 1);
  }

  boolean isUniform() {
    return laneIndexMask == 0;
  }

  long bits(int lane) {
    return bits[lane & laneIndexMask];
  }

  long errorBound(int lane) {
    return errorBounds[lane & laneIndexMask];
  }

  /** Returns the bits as an array that any lane can index. */
  long[] broadcastBits() {
    if (isUniform() && !isBroadcast) {
      Arrays.fill(bits, bits[0]);
      isBroadcast = true;
    }
    return bits;
  }

  /** Prepares for the caller to write the elements of every active lane. */
  void markVarying() {
    laneIndexMask = MAX_LANES - 1;
  }

  LaneValue get(int lane) {
    return new LaneValue(bits(lane), errorBound(lane));
  }

  /**
   * Sets one lane. The caller must set every active lane; inactive lanes have unspecified values.
   */
  void set(int lane, long value, long errorBound) {
    markVarying();
    bits[lane] = value;
    errorBounds[lane] = errorBound;
  }

  void fill(long value, long errorBound) {
    laneIndexMask = 0;
    isBroadcast = false;
    bits[0] = value;
    errorBounds[0] = errorBound;
  }

  /** If all lanes in {@code mask} are equal, converts the vector to its uniform representation. */
  void collapseIfUniform(int mask) {
    int first = findFirstLane(mask);
    for (int lane = first; lane < MAX_LANES; lane = findNextLane(mask, lane)) {
      if (bits(lane) != bits(first) || errorBound(lane) != errorBound(first)) {
        return;
      }
    }
    fill(bits(first), errorBound(first));
  }

  void copyFrom(LaneVector source) {
    laneIndexMask = source.laneIndexMask;
    isBroadcast = false;
    System.arraycopy(source.bits, 0, bits, 0, laneIndexMask + 1);
    System.arraycopy(source.errorBounds, 0, errorBounds, 0, laneIndexMask + 1);
  }

  /** Copies the lanes in {@code mask} from {@code source}, and preserves the other lanes. */
  void mergeLanes(LaneVector source, int mask) {
    expandUniform();
    for (int lane = findFirstLane(mask); lane < MAX_LANES; lane = findNextLane(mask, lane)) {
      bits[lane] = source.bits(lane);
      errorBounds[lane] = source.errorBound(lane);
    }
  }

  void markUndefined(int mask) {
    expandUniform();
    for (int lane = findFirstLane(mask); lane < MAX_LANES; lane = findNextLane(mask, lane)) {
      errorBounds[lane] = ErrorBound.UNKNOWN;
    }
  }

  boolean hasSameBits(LaneVector other, int mask) {
    for (int lane = findFirstLane(mask); lane < MAX_LANES; lane = findNextLane(mask, lane)) {
      if (bits(lane) != other.bits(lane)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the lanes in {@code mask} whose value is nonzero. */
  int computeTrueMask(int mask) {
    return computeNonZeroMask(bits, mask);
  }

  int computeInexactMask(int mask) {
    return computeNonZeroMask(errorBounds, mask);
  }

  private int computeNonZeroMask(long[] values, int mask) {
    if (isUniform()) {
      return values[0] != 0 ? mask : 0;
    }
    int found = 0;
    for (int lane = 0, remaining = mask; remaining != 0; lane++, remaining >>>= 1) {
      found |= values[lane] != 0 ? 1 << lane : 0;
    }
    return found & mask;
  }

  private void expandUniform() {
    if (isUniform()) {
      Arrays.fill(bits, bits[0]);
      Arrays.fill(errorBounds, errorBounds[0]);
      laneIndexMask = MAX_LANES - 1;
    }
  }
}
