package dev.kiln.sim;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Predicate;

/** Reads predicates from the flag registers and writes condition results to them. */
final class FlagRegisters {
  private FlagRegisters() {}

  /** Returns the mask of lanes that the predicate of {@code instruction} enables. */
  static int evaluatePredicate(PredecodedInstruction instruction, ThreadRegisters registers) {
    if (instruction.predicate == Predicate.NONE) {
      return instruction.getLaneMask();
    }
    int shift = getFirstFlagBit(instruction);
    int flag = registers.getInt(getFlagOffset(instruction));
    int lanes = instruction.getLaneMask();
    int passed =
        switch (instruction.predicate) {
          case NONE, NORMAL -> flag >>> shift;
          case ANY -> (flag >>> shift & lanes) != 0 ? -1 : 0;
          case ALL -> (flag >>> shift & lanes) == lanes ? -1 : 0;
          case ANYV -> (readFlagRegister(registers, 0) | readFlagRegister(registers, 1)) >>> shift;
          case ALLV -> (readFlagRegister(registers, 0) & readFlagRegister(registers, 1)) >>> shift;
          case ANY2H, ANY4H, ANY8H, ANY16H, ANY32H ->
              reduceGroupsWithOr(flag, instruction.predicate.groupSize()) >>> shift;
          case ALL2H, ALL4H, ALL8H, ALL16H, ALL32H ->
              ~reduceGroupsWithOr(~flag, instruction.predicate.groupSize()) >>> shift;
        };
    return (instruction.hasOption(InstructionControl.INVERT) ? ~passed : passed) & lanes;
  }

  /**
   * Writes {@code results} to the flag register of {@code instruction}. Bits of lanes outside
   * {@code enabled} are preserved.
   */
  static void writeFlags(
      PredecodedInstruction instruction, ThreadRegisters registers, int enabled, int results) {
    int shift = getFirstFlagBit(instruction);
    int byteOffset = getFlagOffset(instruction);
    registers.setInt(
        byteOffset, (registers.getInt(byteOffset) & ~(enabled << shift)) | results << shift);
  }

  private static int reduceGroupsWithOr(int flag, int size) {
    int any = 0;
    for (int first = 0; first < Integer.SIZE; first += size) {
      int group = BitExtraction.createLowMask(size) << first;
      any |= (flag & group) != 0 ? group : 0;
    }
    return any;
  }

  private static int readFlagRegister(ThreadRegisters registers, int index) {
    return registers.getInt(ThreadRegisters.FLAGS + index * Integer.BYTES);
  }

  private static int getFlagOffset(PredecodedInstruction instruction) {
    return ThreadRegisters.FLAGS + InstructionControl.flag(instruction.control) / 2 * Integer.BYTES;
  }

  private static int getFirstFlagBit(PredecodedInstruction instruction) {
    int bit =
        InstructionControl.flag(instruction.control) % 2 * Short.SIZE + instruction.channelOffset;
    if (bit + instruction.execSize > Integer.SIZE) {
      throw new SimulationException(
          "flag bits [%d, %d) exceed the 32 bits of the flag register"
              .formatted(bit, bit + instruction.execSize));
    }
    return bit;
  }
}
