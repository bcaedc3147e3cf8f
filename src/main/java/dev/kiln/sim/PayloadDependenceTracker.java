package dev.kiln.sim;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import java.util.BitSet;

/**
 * Determines whether the execution of one thread depends on marked dwords of its payload, or on the
 * clock. The analysis is dynamic and conservative: any read of a marked byte is a dependence, with
 * two exceptions. A copy marks its destination, and a {@code mad} that multiplies a marked float by
 * zero yields its addend.
 */
final class PayloadDependenceTracker {
  private static final int TIMESTAMP_BYTES = 16;

  private final ThreadRegisters registers;
  private final BitSet markedBytes = new BitSet();
  private boolean dependent;

  PayloadDependenceTracker(ThreadRegisters registers) {
    this.registers = registers;
    markedBytes.set(ThreadRegisters.TIMESTAMP, ThreadRegisters.TIMESTAMP + TIMESTAMP_BYTES);
  }

  boolean isDependent() {
    return dependent;
  }

  void markDword(int byteOffset) {
    markedBytes.set(byteOffset, byteOffset + Integer.BYTES);
  }

  void recordRead(int byteOffset, int size) {
    dependent |= countMarkedBytes(byteOffset, size) != 0;
  }

  void recordWrite(int byteOffset, int size) {
    markedBytes.clear(byteOffset, byteOffset + size);
  }

  /** Records the accesses of an arithmetic {@code instruction}, before it executes. */
  void recordInstruction(PredecodedInstruction instruction, int activeLanes) {
    if (dependent) {
      return;
    }
    int lanes =
        instruction.opcode == Opcode.SEL
            ? activeLanes
            : activeLanes & FlagRegisters.evaluatePredicate(instruction, registers);
    int copiedLanes = 0;
    for (int remainingLanes = lanes; remainingLanes != 0; remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      if (isDwordCopy(instruction) && isMarkedDword(instruction.source0, lane)) {
        copiedLanes |= 1 << lane;
      } else {
        recordRead(instruction.source0, lane);
        if (!hasNeutralProduct(instruction, lane)) {
          recordRead(instruction.source1, lane);
          recordRead(instruction.source2, lane);
        }
      }
    }
    OperandRegion destination = instruction.destination;
    for (int remainingLanes = destination.isInRegister() ? lanes : 0;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int byteOffset = destination.resolveOffset(registers, lane);
      markedBytes.set(
          byteOffset, byteOffset + destination.size, BitExtraction.isBitSet(copiedLanes, lane));
    }
  }

  private void recordRead(OperandRegion source, int lane) {
    if (source.isInRegister()) {
      recordRead(source.resolveOffset(registers, lane), source.size);
    }
  }

  private static boolean isDwordCopy(PredecodedInstruction instruction) {
    return instruction.opcode == Opcode.MOV
        && instruction.destination.isDirect()
        && instruction.destination.type == instruction.source0.type
        && instruction.condition == ConditionalModifier.NONE
        && !instruction.source0.hasModifier()
        && !instruction.saturate;
  }

  /** Returns whether a {@code mad} yields its addend, whatever its marked factor is. */
  private boolean hasNeutralProduct(PredecodedInstruction instruction, int lane) {
    OperandRegion addend = instruction.source0;
    if (instruction.opcode != Opcode.MAD
        || addend.type != DataType.F
        || addend.hasModifier()
        || FloatControlState.roundsDown(registers.getInt(ThreadRegisters.CONTROL))) {
      return false;
    }
    // The sign of the product decides a sum with -0, to which a denormal may be flushed.
    int addendBits = (int) addend.readBits(registers, lane);
    return (addendBits == 0 || Math.abs(Float.intBitsToFloat(addendBits)) >= Float.MIN_NORMAL)
        && (isZeroTimesMarked(instruction.source1, instruction.source2, lane)
            || isZeroTimesMarked(instruction.source2, instruction.source1, lane));
  }

  private boolean isZeroTimesMarked(OperandRegion zero, OperandRegion marked, int lane) {
    return zero.type == DataType.F
        && marked.type == DataType.F
        && zero.isDirect()
        && countMarkedBytes(zero.getOffset(lane), zero.size) == 0
        && Float.intBitsToFloat((int) zero.readBits(registers, lane)) == 0
        && isMarkedDword(marked, lane);
  }

  private boolean isMarkedDword(OperandRegion source, int lane) {
    return source.isDirect()
        && source.size == Integer.BYTES
        && countMarkedBytes(source.getOffset(lane), source.size) == Integer.BYTES;
  }

  private int countMarkedBytes(int byteOffset, int size) {
    int count = 0;
    for (int i = 0; i < size; i++) {
      count += markedBytes.get(byteOffset + i) ? 1 : 0;
    }
    return count;
  }
}
