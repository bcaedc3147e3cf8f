package dev.kiln.tools.interpreter;

import dev.kiln.ir.SystemValue;
import java.util.List;

/** The system values of the invocations from index {@code first} on, with x varying fastest. */
record WorkgroupIds(
    List<Integer> size,
    List<Integer> count,
    int workgroup,
    int first,
    int width,
    boolean hasQuadDerivatives)
    implements StageIo {
  static int computeVolume(List<Integer> extents) {
    return extents.get(0) * extents.get(1) * extents.get(2);
  }

  @Override
  public LaneValue readSystemValue(int lane, SystemValue systemValue, int axis) {
    int index = computeLocalIndex(first + lane);
    return LaneValue.of(
        switch (systemValue) {
          case LOCAL_ID -> computeCoordinate(axis, index, size);
          case LOCAL_INDEX -> index;
          case GLOBAL_ID ->
              computeCoordinate(axis, workgroup, count) * size.get(axis)
                  + computeCoordinate(axis, index, size);
          case WORKGROUP_ID -> computeCoordinate(axis, workgroup, count);
          case WORKGROUP_COUNT -> count.get(axis);
          case WORKGROUP_SIZE -> size.get(axis);
          case SUBGROUP_ID -> first / width;
          case SUBGROUP_COUNT -> Math.ceilDiv(computeVolume(size), width);
          default -> throw StageIo.createUnsupportedException(systemValue);
        });
  }

  /** With quad derivative groups, each four lanes map to a 2x2 block of invocations. */
  private int computeLocalIndex(int position) {
    if (!hasQuadDerivatives) {
      return position;
    }
    int rowLength = size.getFirst();
    int indexInRowPair = position % (2 * rowLength);
    return position
        - indexInRowPair
        + (indexInRowPair >> 1 & 1) * rowLength
        + indexInRowPair / 4 * 2
        + (indexInRowPair & 1);
  }

  private static int computeCoordinate(int axis, int index, List<Integer> extents) {
    return axis == 0
        ? index % extents.get(0)
        : computeCoordinate(axis - 1, index / extents.get(0), extents.subList(1, extents.size()));
  }
}
