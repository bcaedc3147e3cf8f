package dev.kiln.intel.mir;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import java.util.Arrays;

/**
 * Allocates flag registers round-robin and caches the value in each, to avoid recomputing
 * conditions. There is no live range analysis: a caller uses a flag for only a few instructions.
 *
 * <p>A <em>test</em> is a flag number with an inversion bit.
 */
public final class FlagRegisterAllocator {
  /** The result of {@link #findCachedTest} if no flag contains the key. */
  public static final int MISSING = -1;

  /** The cache key of the flag that contains the execution mask. */
  static final int LIVE_CHANNELS = -1;

  private static final int EMPTY = 0;
  private static final int INVERTED = Arf.MAX_FLAGS;
  private static final int RESERVED_FLAG = 2;

  private final int[] keys = new int[Arf.MAX_FLAGS];
  private final int[] tests = new int[Arf.MAX_FLAGS];
  private final int[] depths = new int[Arf.MAX_FLAGS];
  private final int[] remainingUseCounts = new int[Arf.MAX_FLAGS];
  private int flagCount;
  private int lastAllocated;
  private int halvesPerFlag;
  private int next;
  private int depth;
  private boolean reserved;

  FlagRegisterAllocator() {}

  void reset(DeviceInfo device, int width) {
    flagCount = device.flagRegisterCount() * 2;
    halvesPerFlag = width > Short.SIZE ? 2 : 1;
    next = 0;
    lastAllocated = 0;
    depth = 0;
    reserved = false;
    Arrays.fill(keys, EMPTY);
  }

  public static int flag(int test) {
    return test & ~INVERTED;
  }

  public static boolean isInverted(int test) {
    return (test & INVERTED) != 0;
  }

  public static int invertTest(int test) {
    return test ^ INVERTED;
  }

  /** Reserves one flag for the entire program: f1.0, and also f1.1 at SIMD32. */
  public int reserveFlag() {
    reserved = true;
    return RESERVED_FLAG;
  }

  /** Allocates a flag with one bit per lane. It is valid at least until the next allocation. */
  public int allocateFlag() {
    return allocateFlag(halvesPerFlag);
  }

  /** Allocates an entire 32-bit flag register. */
  public int allocateFlagRegister() {
    return allocateFlag(2);
  }

  /**
   * Allocates the next {@code halfCount} subregisters without remaining uses, or the next ones in
   * order if all are in use.
   */
  private int allocateFlag(int halfCount) {
    int oldest = findNextUsable(next, halfCount);
    int flag = oldest;
    while (hasRemainingUses(flag) || hasRemainingUses(flag + halfCount - 1)) {
      flag = findNextUsable(flag + halfCount, halfCount);
      if (flag == oldest || flag == (lastAllocated & -halfCount)) {
        flag = oldest;
        break;
      }
    }
    lastAllocated = flag;
    next = flag + halfCount;
    keys[flag] = EMPTY;
    keys[flag + halfCount - 1] = EMPTY;
    if (keys[flag & ~1] == LIVE_CHANNELS) {
      keys[flag & ~1] = EMPTY;
    }
    return flag;
  }

  /** Returns the first unreserved, aligned flag at or after {@code start}, wrapping around. */
  private int findNextUsable(int start, int halfCount) {
    int flag = alignUp(start, halfCount);
    if (reserved && flag >= RESERVED_FLAG && flag < RESERVED_FLAG + halvesPerFlag) {
      flag = RESERVED_FLAG + halfCount;
    }
    return flag < flagCount ? flag : 0;
  }

  private boolean hasRemainingUses(int flag) {
    return keys[flag] != EMPTY && remainingUseCounts[flag] > 0;
  }

  /** Returns the valid cached test for {@code key}, or {@link #MISSING}. */
  public int findCachedTest(int key) {
    for (int flag = 0; flag < flagCount; flag++) {
      if (keys[flag] == key) {
        remainingUseCounts[flag]--;
        return tests[flag];
      }
    }
    return MISSING;
  }

  /** Caches {@code test} for {@code key}, an IR value with {@code useCount} remaining uses. */
  public void cacheTest(int key, int test, int useCount) {
    int flag = flag(test);
    keys[flag] = key;
    tests[flag] = test;
    remainingUseCounts[flag] = useCount;
    depths[flag] = depth;
  }

  /**
   * Invalidates the flags that were written at a nesting depth above {@code minDepth}, after a
   * branch changed the execution mask. {@code newDepth} is the current depth.
   */
  void invalidateOnMaskChange(int newDepth, int minDepth) {
    depth = newDepth;
    for (int flag = 0; flag < flagCount; flag++) {
      if (keys[flag] == LIVE_CHANNELS || depths[flag] > minDepth) {
        keys[flag] = EMPTY;
      }
    }
  }
}
