package dev.kiln.intel.subgroup;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;

/** Selects derivatives and quad operations, using register regions. */
final class QuadOpSelector {
  static final int QUAD_SIZE = 4;
  private static final int CACHE_CAPACITY = 4;
  private static final int MAX_SHARING_DISTANCE = 32;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;

  // The most recent results of emitQuadDifferences. Each is valid until the next branch.
  private final int[] cachedDerivatives = new int[CACHE_CAPACITY];
  private final long[] cachedMaskChangeCounts = new long[CACHE_CAPACITY];
  private final long[] cachedDifferences = new long[CACHE_CAPACITY];
  private int nextEntry;

  QuadOpSelector(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
  }

  /** In a quad, lanes 0 and 1 are the upper row and lanes 0 and 2 the left column. */
  void selectDerivative(int inst, Op op) {
    int operand = selection.ir().src0(inst);
    long result = values.allocateResult(inst, DataType.F);
    if (Operand.isScalar(values.getSource(operand))) {
      machine.emitMov(result, Operand.ofF(0));
      return;
    }
    long source = Operand.withType(values.getPackedVector(operand), DataType.F);
    if (selection.device.has(DeviceFeature.FLOAT_REGION_RESTRICTION)
        && (op == Op.DDX_COARSE || op == Op.DDY_COARSE)) {
      long differences = emitQuadDifferences(inst, source);
      machine.emitMov(
          result, createReplicatedRegion(differences, op == Op.DDX_COARSE ? 1 : 2, QUAD_SIZE));
      return;
    }
    switch (op) {
      case DDX_COARSE ->
          emitSubtract(
              result,
              createReplicatedRegion(source, 1, QUAD_SIZE),
              createReplicatedRegion(source, 0, QUAD_SIZE));
      case DDY_COARSE ->
          emitSubtract(
              result,
              createReplicatedRegion(source, 2, QUAD_SIZE),
              createReplicatedRegion(source, 0, QUAD_SIZE));
      case DDX_FINE ->
          emitSubtract(
              result, createReplicatedRegion(source, 1, 2), createReplicatedRegion(source, 0, 2));
      default -> emitFineDdy(result, source);
    }
  }

  /**
   * Returns each lane of {@code source} minus the first lane of its quad, which has both coarse
   * derivatives. A nearby derivative of the same value shares the result.
   */
  private long emitQuadDifferences(int inst, long source) {
    Ir ir = selection.ir();
    for (int i = 0; i < CACHE_CAPACITY; i++) {
      int other = cachedDerivatives[i];
      if (cachedMaskChangeCounts[i] == machine.maskChangeCount()
          && inst - other <= MAX_SHARING_DISTANCE
          && ir.src0(other) == ir.src0(inst)) {
        return cachedDifferences[i];
      }
    }
    long firstLanes = machine.allocateVector(DataType.F);
    long differences = machine.allocateVector(DataType.F);
    machine
        .withNoMask(machine.width())
        .emitMov(firstLanes, createReplicatedRegion(source, 0, QUAD_SIZE));
    machine
        .withNoMask(machine.width())
        .emit(Opcode.ADD, differences, source, Operand.negate(firstLanes));
    cachedDerivatives[nextEntry] = inst;
    cachedMaskChangeCounts[nextEntry] = machine.maskChangeCount();
    cachedDifferences[nextEntry] = differences;
    nextEntry = (nextEntry + 1) % CACHE_CAPACITY;
    return differences;
  }

  private void emitSubtract(long result, long a, long b) {
    machine.emit(Opcode.ADD, result, a, Operand.negate(b));
  }

  /** Returns a region that replicates {@code lane} across each group of {@code length} lanes. */
  private static long createReplicatedRegion(long source, int lane, int length) {
    return Operand.withRegion(Operand.advanceToChannel(source, lane), length, length, 0);
  }

  private void emitFineDdy(long result, long source) {
    // Later float pipes do not support these regions, so moves first expand the upper and lower
    // rows.
    boolean direct = !selection.device.has(DeviceFeature.FLOAT_REGION_RESTRICTION);
    long upper = direct ? Operand.NULL : machine.allocateVector(DataType.F);
    long lower = direct ? Operand.NULL : machine.allocateVector(DataType.F);
    int laneCount = countLanesInTwoRegisters();
    for (int first = 0; first < machine.width(); first += laneCount) {
      for (int lane = first; lane < first + 2; lane++) {
        long above = Operand.withRegion(Operand.advanceToChannel(source, lane), QUAD_SIZE, 2, 0);
        long below = Operand.addByteOffset(above, 2 * Float.BYTES);
        if (direct) {
          machine
              .withNoMask(laneCount / 2)
              .emit(Opcode.ADD, createStridedRegion(result, lane, 2), below, Operand.negate(above));
        } else {
          machine.withNoMask(laneCount / 2).emitMov(createStridedRegion(upper, lane, 2), above);
          machine.withNoMask(laneCount / 2).emitMov(createStridedRegion(lower, lane, 2), below);
        }
      }
    }
    if (!direct) {
      emitSubtract(result, lower, upper);
    }
  }

  void selectBroadcast(int inst, int lane) {
    machine.emitMov(
        values.allocateResult(inst),
        createReplicatedRegion(
            values.getPackedVector(selection.ir().src0(inst)), lane % QUAD_SIZE, QUAD_SIZE));
  }

  void selectSwap(int inst, int mask) {
    long source = values.getPackedVector(selection.ir().src0(inst));
    long result = values.allocateResult(inst);
    int stride = mask == 1 ? 2 : QUAD_SIZE;
    int laneCount = countLanesInTwoRegisters();
    for (int first = 0; first < machine.width(); first += laneCount) {
      for (int lane = first; lane < first + stride; lane++) {
        machine
            .withNoMask(laneCount / stride)
            .emitMov(
                createStridedRegion(result, lane, stride),
                createStridedRegion(source, lane ^ mask, stride));
      }
    }
  }

  private int countLanesInTwoRegisters() {
    return Math.min(machine.width(), 2 * selection.device.minSimdWidth());
  }

  /**
   * Returns the region of {@code vector} that starts at lane {@code first} and has the given {@code
   * stride}.
   */
  static long createStridedRegion(long vector, int first, int stride) {
    return Operand.withStride(Operand.advanceToChannel(vector, first), stride);
  }
}
