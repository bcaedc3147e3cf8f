package dev.kiln.intel.subgroup;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Selects reductions and scans of 32-bit and 64-bit values. Inactive lanes are set to the
 * operation's identity, and then ranges of lanes are combined without the execution mask.
 */
final class ReductionSelector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final LaneOpEmitter laneOps;
  private Op op = Op.IADD;
  private int type = Type.B32;

  ReductionSelector(SelectionContext selection, LaneOpEmitter laneOps) {
    this.laneOps = laneOps;
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
  }

  /** Returns whether one instruction of {@code device} applies {@code op} to {@code type}. */
  static boolean canCombine(DeviceInfo device, Op op, int type) {
    if (type != Type.B64) {
      return op != Op.IMUL;
    }
    return op.hasFloatOperands()
        ? device.has(DeviceFeature.FLOAT64)
        : op == Op.IADD && device.has(DeviceFeature.INT64);
  }

  /**
   * Returns the identity element of {@code op} for {@code type}. Float identities have at least 32
   * bits.
   */
  static long getIdentity(Op op, int type) {
    boolean wide = type == Type.B64;
    return switch (op) {
      case IMUL -> 1;
      case AND, UMIN -> Type.bitMask(type);
      case IMIN -> Type.bitMask(type) >>> 1;
      case IMAX -> ~(Type.bitMask(type) >>> 1);
      case FMUL -> encodeFloat(1, wide);
      case FMIN -> encodeFloat(Double.POSITIVE_INFINITY, wide);
      case FMAX -> encodeFloat(Double.NEGATIVE_INFINITY, wide);
      default -> 0;
    };
  }

  private static long encodeFloat(double value, boolean wide) {
    return wide ? Double.doubleToRawLongBits(value) : Float.floatToRawIntBits((float) value);
  }

  void selectReduce(int inst, int clusterSize) {
    boolean isEntireSubgroup = clusterSize == 0 || clusterSize >= machine.width();
    long lanes = emitMaskedSource(inst, isEntireSubgroup);
    if (isEntireSubgroup) {
      for (int half = machine.width() / 2; half > 1; half /= 2) {
        long folded =
            Operand.withType(
                machine.allocateBlock(selection.device.countRegisters(half * Type.byteSize(type))),
                getDataType());
        emitCombine(half, folded, lanes, Operand.advanceToChannel(lanes, half));
        lanes = folded;
      }
      long result = machine.allocateScalar(getDataType());
      emitCombine(1, result, Operand.selectElement(lanes, 0), Operand.selectElement(lanes, 1));
      values.bindLocation(inst, result);
      return;
    }
    emitScan(lanes, clusterSize);
    long result = values.allocateResult(inst, getDataType());
    long last = Operand.advanceToChannel(lanes, clusterSize - 1);
    if (clusterSize < selection.device.minSimdWidth()) {
      // Only dword moves support a region that replicates an element within each cluster.
      int dwordCount = Type.byteSize(type) / Integer.BYTES;
      for (int dword = 0; dword < dwordCount; dword++) {
        long source = Operand.selectSubelement(last, DataType.UD, dword);
        machine.emitMov(
            Operand.selectSubelement(result, DataType.UD, dword),
            Operand.withRegion(source, clusterSize * dwordCount, clusterSize, 0));
      }
      return;
    }
    for (int first = 0; first < machine.width(); first += clusterSize) {
      machine
          .withLaneGroup(clusterSize, first)
          .emitMov(Operand.advanceToChannel(result, first), Operand.selectElement(last, first));
    }
  }

  void selectInclusiveScan(int inst) {
    long lanes = emitMaskedSource(inst, false);
    emitScan(lanes, machine.width());
    values.bindLocation(inst, lanes);
  }

  void selectExclusiveScan(int inst) {
    long lanes = emitMaskedSource(inst, true);
    long shifted = machine.allocateVector(getDataType());
    machine.withScalar().emitMov(shifted, getIdentityOperand());
    // Ranges that double in length keep each destination within one register.
    for (int first = 1, length = 1;
        first < machine.width();
        first += length, length = Math.min(2 * length, countLanesPerRegister())) {
      long previous = Operand.advanceToChannel(lanes, first - 1);
      machine.withNoMask(length).emitMov(Operand.advanceToChannel(shifted, first), previous);
    }
    emitScan(shifted, machine.width());
    values.bindLocation(inst, shifted);
  }

  /**
   * Returns the operand of {@code inst} with the identity in its inactive lanes. The caller may
   * overwrite the result unless {@code isReadOnly}.
   */
  private long emitMaskedSource(int inst, boolean isReadOnly) {
    Ir ir = selection.ir();
    op = Op.ofCode(ir.immediate(inst, 0));
    type = ir.type(inst);
    long source = values.getSource(ir.src0(inst), getDataType());
    boolean areAllLanesActive = laneOps.areAllLanesActive();
    if (areAllLanesActive && isReadOnly && isPackedVector(source)) {
      return source;
    }
    long lanes = machine.allocateVector(getDataType());
    if (!areAllLanesActive) {
      machine.withNoMask(machine.width()).emitMov(lanes, getIdentityOperand());
    }
    // A copy could be coalesced with its source, whose inactive lanes are live.
    machine.emit(
        machine.withAllLanes().takeControl(Opcode.MOV), lanes, source, Operand.NULL, Operand.NULL);
    return lanes;
  }

  private boolean isPackedVector(long operand) {
    return Operand.isVirtual(operand)
        && Operand.stride(operand) == 1
        && Operand.isLinear(operand)
        && Operand.offset(machine.normalizeOperand(operand)) == 0;
  }

  /**
   * Scans in steps: each one combines the last lane of a range's lower half into its upper half.
   */
  private void emitScan(long lanes, int clusterSize) {
    int span = Math.min(machine.width(), 2 * countLanesPerRegister());
    // A destination's stride is at most four dwords.
    int maxStridedHalf = type == Type.B64 ? 1 : 2;
    for (int half = 1; half < clusterSize; half *= 2) {
      if (half > maxStridedHalf) {
        for (int first = half; first < machine.width(); first += 2 * half) {
          long upper = Operand.advanceToChannel(lanes, first);
          emitCombine(half, upper, upper, Operand.selectElement(lanes, first - 1));
        }
        continue;
      }
      for (int first = 0; first < machine.width(); first += span) {
        for (int lane = first + half; lane < first + 2 * half; lane++) {
          long upper = QuadOpSelector.createStridedRegion(lanes, lane, 2 * half);
          emitCombine(
              span / (2 * half),
              upper,
              upper,
              QuadOpSelector.createStridedRegion(lanes, first + half - 1, 2 * half));
        }
      }
    }
  }

  private void emitCombine(int execSize, long destination, long a, long b) {
    machine.withNoMask(execSize);
    switch (op) {
      case IADD, FADD -> machine.emit(Opcode.ADD, destination, a, b);
      case FMUL -> machine.emit(Opcode.MUL, destination, a, b);
      case AND -> machine.emit(Opcode.AND, destination, a, b);
      case OR -> machine.emit(Opcode.OR, destination, a, b);
      case XOR -> machine.emit(Opcode.XOR, destination, a, b);
      case IMIN, UMIN, FMIN ->
          machine.withCondition(ConditionalModifier.LT, 0).emit(Opcode.SEL, destination, a, b);
      default ->
          machine.withCondition(ConditionalModifier.GE, 0).emit(Opcode.SEL, destination, a, b);
    }
  }

  private int countLanesPerRegister() {
    return selection.device.registerBytes() / Type.byteSize(type);
  }

  private long getIdentityOperand() {
    return values.materializeConstant(getDataType(), getIdentity(op, type));
  }

  private DataType getDataType() {
    int bytes = Type.byteSize(type);
    return op.hasFloatOperands()
        ? DataType.ofFloat(bytes)
        : op == Op.IMIN || op == Op.IMAX ? DataType.ofSigned(bytes) : DataType.ofUnsigned(bytes);
  }
}
