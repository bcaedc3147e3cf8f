package dev.kiln.sim;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Systolic;
import org.jspecify.annotations.Nullable;

/**
 * Executes {@code dpas}. Each stage of the array adds the exact products of one dword, and a float
 * stage then rounds to 32 bits. The unit ignores the float controls.
 */
final class SystolicUnit {
  private final ThreadRegisters registers;

  /** The result of an atomic instruction, which arrives after the next one has read its sources. */
  private @Nullable Result pending;

  private record Result(PredecodedInstruction instruction, int lanes, long[] elements) {}

  SystolicUnit(ThreadRegisters registers) {
    this.registers = registers;
  }

  void execute(PredecodedInstruction instruction, int activeLanes) {
    int columnCount = instruction.execSize;
    int rowCount = InstructionControl.repeatCount(instruction.control);
    double[] right =
        readMatrix(
            instruction.source1,
            Systolic.DEPTH * columnCount * Integer.BYTES / instruction.source1.size);
    double[] left =
        readMatrix(
            instruction.source2,
            rowCount * Systolic.DEPTH * Integer.BYTES / instruction.source2.size);
    double[] addends = readMatrix(instruction.source0, rowCount * columnCount);
    int wordLength = Integer.BYTES / instruction.source1.size;
    long[] elements = new long[addends.length];
    for (int i = 0; i < elements.length; i++) {
      double sum = addends[i];
      for (int stage = 0; stage < Systolic.DEPTH; stage++) {
        int leftWord = i / columnCount * Systolic.DEPTH + stage;
        int rightWord = stage * columnCount + i % columnCount;
        for (int k = 0; k < wordLength; k++) {
          sum += left[leftWord * wordLength + k] * right[rightWord * wordLength + k];
        }
        sum = instruction.isFloat ? (float) sum : sum;
      }
      elements[i] = encodeElement(instruction.destination.type, sum);
    }
    if (pending != null) {
      storeResult(pending);
    }
    pending = new Result(instruction, activeLanes, elements);
    if (!instruction.hasOption(InstructionControl.ATOMIC)) {
      storeResult(pending);
      pending = null;
    }
  }

  private double[] readMatrix(OperandRegion source, int elementCount) {
    double[] elements = new double[elementCount];
    if (!source.isNull) {
      registers.requireGrfRange(source.getOffset(0), elementCount * source.size);
      for (int i = 0; i < elementCount; i++) {
        long bits = registers.get(source.getOffset(0) + i * source.size, source.size);
        elements[i] =
            source.type.isFloat()
                ? Bfloat.decodeFloat(bits, source.type)
                : IntegerUnit.extendToLong(bits, source.size, source.type);
      }
    }
    return elements;
  }

  private static long encodeElement(DataType type, double value) {
    if (type == DataType.BF) {
      return Bfloat.round((float) value);
    }
    return type.isFloat() ? FloatControlState.roundToNearest(value, type.bytes()) : (long) value;
  }

  private void storeResult(Result result) {
    OperandRegion destination = result.instruction.destination;
    registers.requireGrfRange(destination.getOffset(0), result.elements.length * destination.size);
    for (int i = 0; i < result.elements.length; i++) {
      if (BitExtraction.isBitSet(result.lanes, i % result.instruction.execSize)) {
        registers.set(
            destination.getOffset(0) + i * destination.size, destination.size, result.elements[i]);
      }
    }
  }
}
