package dev.kiln.spirv.core;

import static dev.kiln.ir.MatrixTile.DEPTH;
import static dev.kiln.ir.MatrixTile.ROW_COUNT;
import static dev.kiln.memory.PowersOfTwo.roundUpToPowerOfTwo;
import static dev.kiln.spirv.grammar.MatrixShape.COLUMN;
import static dev.kiln.spirv.grammar.MatrixShape.ROW;

import dev.kiln.ir.MatrixTarget;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.spirv.grammar.MatrixShape;

/**
 * Distributes the elements of cooperative matrices over the lanes of a subgroup, so that they are
 * the operands of {@link MatrixTile}s. The layout does not depend on the component type, so a
 * conversion moves no element. A matrix is padded to whole tiles. The tile of a small matrix is
 * smaller, and is repeated if it has fewer entries than there are lanes.
 *
 * <p>The list of an accumulator has its tiles in row-major order. In the list of an A or a B, each
 * dword of a tile is replaced by a <em>chunk</em>: one eighth of the elements along the depth axis.
 *
 * <p>A product is the same if the rows of A and C, or the depth axes of A and B, are permuted
 * alike. Where a register contains several rows of a tile, a permutation gives each lane adjacent
 * rows, which one message transfers in a column-major access.
 *
 * <p>Each coordinate is the sum of a term of the element index and of one term for each lane bit.
 */
public final class MatrixLayout {
  /** The smallest extent of a tile that any target multiplies. */
  private static final int MIN_NATIVE_EXTENT = 8;

  private final IrBuilder builder;
  private MatrixTarget target = MatrixTarget.GENERIC;
  private int laneCount;
  private int maxTileColumnCount;
  private boolean permutesRows;
  private boolean permutesDepth;

  MatrixLayout(IrBuilder builder) {
    this.builder = builder;
  }

  /** Selects the layout for subgroups of {@code subgroupSize} lanes on {@code newTarget}. */
  public void reset(MatrixTarget newTarget, int subgroupSize) {
    target = newTarget;
    laneCount = subgroupSize;
    maxTileColumnCount =
        target.tileColumnCount() == 0 ? laneCount : Math.min(laneCount, target.tileColumnCount());
    permutesRows = false;
    permutesDepth = false;
  }

  /** Adapts the layout to a column-major access to a matrix of {@code shape}. */
  public void preferColumnMajor(int shape) {
    permutesRows |= MatrixShape.use(shape) == MatrixShape.ACCUMULATOR;
    permutesDepth |= MatrixShape.use(shape) == MatrixShape.RIGHT;
  }

  public MatrixTarget target() {
    return target;
  }

  public int laneCount() {
    return laneCount;
  }

  /** Returns the number of entries of one tile along {@code axis}, which is a power of two. */
  public int getTileExtent(int shape, int axis) {
    int extent = MatrixShape.extent(shape, axis);
    if (extent < MIN_NATIVE_EXTENT) {
      return roundUpToPowerOfTwo(extent);
    }
    if (isDepthAxis(shape, axis)) {
      return DEPTH;
    }
    return axis == ROW
        ? ROW_COUNT
        : Math.clamp(Integer.lowestOneBit(extent), MIN_NATIVE_EXTENT, maxTileColumnCount);
  }

  /** Returns the number of tiles along {@code axis}. */
  public int countTiles(int shape, int axis) {
    return Math.ceilDiv(
        MatrixShape.extent(shape, axis), getTileExtent(shape, axis) * getEntryExtent(shape, axis));
  }

  /** Returns the number of elements, or of chunks, that each lane has of one tile. */
  public int countTileEntries(int shape) {
    return Math.ceilDiv(getTileExtent(shape, ROW) * getTileExtent(shape, COLUMN), laneCount);
  }

  /** Returns the number of elements in a chunk, or 1 for an accumulator. */
  public int getChunkLength(int shape) {
    return MatrixShape.use(shape) == MatrixShape.ACCUMULATOR
        ? 1
        : Math.ceilDiv(MatrixShape.extent(shape, MatrixShape.getDepthAxis(shape)), DEPTH);
  }

  /** Returns the number of elements in each lane. */
  public int countElements(int shape) {
    return countTiles(shape, ROW)
        * countTiles(shape, COLUMN)
        * countTileEntries(shape)
        * getChunkLength(shape);
  }

  /** Returns the coordinate along {@code axis} of {@code element} in {@code lane}. */
  public int getCoordinate(int shape, int axis, int element, int lane) {
    int chunkLength = getChunkLength(shape);
    int entryCount = countTileEntries(shape);
    int entry = element / chunkLength % entryCount * laneCount + lane;
    int tileWidth = getTileExtent(shape, COLUMN);
    int tileExtent = getTileExtent(shape, axis);
    int position = (axis == ROW ? entry / tileWidth : entry) % tileExtent;
    if (isDepthAxis(shape, axis)) {
      return (permutesDepth && tileExtent == DEPTH ? permute(position) : position) * chunkLength
          + element % chunkLength;
    }
    int tile = element / chunkLength / entryCount;
    return axis == ROW
        ? tile / countTiles(shape, COLUMN) * ROW_COUNT
            + (permutesRows && tileExtent == ROW_COUNT ? permute(position) : position)
        : tile % countTiles(shape, COLUMN) * tileWidth + position;
  }

  /** Returns whether {@code element} is padding beyond the end of {@code axis} in some lane. */
  public boolean mayBePadding(int shape, int axis, int element) {
    return getCoordinate(shape, axis, element, laneCount - 1) >= MatrixShape.extent(shape, axis);
  }

  /** Emits whether {@code element} of the current lane precedes the end of {@code axis}. */
  public int emitIsInside(int shape, int axis, int element) {
    int limit = MatrixShape.extent(shape, axis) - getCoordinate(shape, axis, element, 0);
    return builder.emitWithConstant(Op.ULT, emitLaneTerm(shape, axis), Math.max(limit, 0));
  }

  /** Emits the coordinate along {@code axis} of element 0 of the current lane. */
  public int emitLaneTerm(int shape, int axis) {
    int sum = builder.getInt32(0);
    for (int bit = 1; bit < laneCount; ) {
      // Adjacent lane bits whose weights double form one field.
      int firstBit = bit;
      int weight = getCoordinate(shape, axis, 0, firstBit);
      do {
        bit *= 2;
      } while (bit < laneCount && getCoordinate(shape, axis, 0, bit) == weight * (bit / firstBit));
      if (weight != 0) {
        int field = emitLaneField(firstBit, bit / firstBit);
        sum = builder.emit(Op.IADD, sum, builder.emitWithConstant(Op.IMUL, field, weight));
      }
    }
    return sum;
  }

  /** Emits {@code lane / divisor % modulus}, where both are powers of two. */
  public int emitLaneField(int divisor, int modulus) {
    int lane = builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.LANE.code(), 0, 0);
    int quotient = builder.emitWithConstant(Op.USHR, lane, Integer.numberOfTrailingZeros(divisor));
    return builder.emitWithConstant(Op.AND, quotient, modulus - 1);
  }

  private int permute(int position) {
    int rowsPerRegister = laneCount / maxTileColumnCount;
    return position % rowsPerRegister * (ROW_COUNT / rowsPerRegister) + position / rowsPerRegister;
  }

  private int getEntryExtent(int shape, int axis) {
    return isDepthAxis(shape, axis) ? getChunkLength(shape) : 1;
  }

  private static boolean isDepthAxis(int shape, int axis) {
    return MatrixShape.use(shape) != MatrixShape.ACCUMULATOR
        && axis == MatrixShape.getDepthAxis(shape);
  }
}
