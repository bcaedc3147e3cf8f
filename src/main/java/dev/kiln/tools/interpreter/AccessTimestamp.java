package dev.kiln.tools.interpreter;

/**
 * The time, workgroup, subgroup and lane of a memory access, packed in a long. A timestamp that
 * covers several accesses has wildcards in the fields that differ.
 */
final class AccessTimestamp {
  static final long NONE = 0;

  private static final long VALID_BIT = 1L << 31;
  private static final int ANY_LANE = 0x3f;
  private static final int ANY_SUBGROUP = 0x3fff;
  private static final int ANY_GROUP = Integer.MAX_VALUE;

  private AccessTimestamp() {}

  static long of(int time, int group, int subgroup, int lane) {
    int invocationId = (group * (ANY_SUBGROUP + 1) + subgroup * (ANY_LANE + 1) + lane) & ANY_GROUP;
    return (long) time << Integer.SIZE | VALID_BIT | invocationId;
  }

  /**
   * Returns whether {@code earlier} is ordered before {@code later}, given the times of the last
   * workgroup and subgroup barriers of the later invocation.
   */
  static boolean happensBefore(long earlier, long later, int groupBarrier, int subgroupBarrier) {
    int differingBits = (int) (earlier ^ later);
    int time = (int) (earlier >>> Integer.SIZE);
    return earlier == NONE
        || differingBits == 0
        || (differingBits >= 0 && differingBits <= ANY_LANE && time < subgroupBarrier)
        || (differingBits >= 0 && differingBits <= ANY_SUBGROUP && time < groupBarrier);
  }

  static long mergeTimestamps(long earlier, long later) {
    int differingBits = (int) (earlier ^ later);
    return later
        | (differingBits <= ANY_LANE
            ? ANY_LANE
            : differingBits <= ANY_SUBGROUP ? ANY_SUBGROUP : ANY_GROUP);
  }
}
