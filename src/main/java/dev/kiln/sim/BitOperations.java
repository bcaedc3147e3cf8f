package dev.kiln.sim;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;

/**
 * Computes rotations, bit counts and bit-field operations on sources that are already extended to
 * 64 bits.
 */
final class BitOperations {
  private BitOperations() {}

  static long computeResult(PredecodedInstruction instruction, long a, long b, long c) {
    return switch (instruction.opcode) {
      case ROL -> rotateLeft(a, b, instruction.source0.size);
      case ROR -> rotateLeft(a, -b, instruction.source0.size);
      case BFREV -> Integer.toUnsignedLong(Integer.reverse((int) a));
      case CBIT -> Long.bitCount(BitExtraction.zeroExtend(a, instruction.source0.size));
      case LZD -> Integer.numberOfLeadingZeros((int) a);
      case FBL -> (int) a == 0 ? -1 : Integer.numberOfTrailingZeros((int) a);
      case FBH -> findFirstBitHigh((int) (a < 0 ? ~a : a));
      case BFI1 -> ((1 << (int) a) - 1) << (int) b;
      case BFI2 -> insertBitField((int) a, (int) b, (int) c);
      case BFE ->
          extractBitField((int) a & 31, (int) b & 31, (int) c, instruction.destination.type);
      case BFN -> evaluateTruthTable(InstructionControl.truthTable(instruction.control), a, b, c);
      default ->
          throw SimulationException.ofUnsupported(instruction.opcode.mnemonic() + " of integers");
    };
  }

  private static long rotateLeft(long value, long count, int size) {
    int width = size * Byte.SIZE;
    long bits = BitExtraction.zeroExtend(value, size);
    int left = (int) count & (width - 1);
    return bits << left | bits >>> (width - left);
  }

  private static int findFirstBitHigh(int bits) {
    return bits == 0 ? -1 : Integer.numberOfLeadingZeros(bits);
  }

  private static int insertBitField(int mask, int field, int base) {
    return (field << Integer.numberOfTrailingZeros(mask) & mask) | (base & ~mask);
  }

  private static long extractBitField(int width, int offset, int bits, DataType type) {
    if (width == 0) {
      return 0;
    }
    int high = Math.min(offset + width, Integer.SIZE) - 1;
    return type.isSignedInteger()
        ? BitExtraction.extractSigned(bits, high, offset)
        : Integer.toUnsignedLong(BitExtraction.extractUnsigned(bits, high, offset));
  }

  private static long evaluateTruthTable(int table, long a, long b, long c) {
    long result = 0;
    for (int row = 0; row < Byte.SIZE; row++) {
      if (BitExtraction.isBitSet(table, row)) {
        result |=
            (BitExtraction.isBitSet(row, 0) ? a : ~a)
                & (BitExtraction.isBitSet(row, 1) ? b : ~b)
                & (BitExtraction.isBitSet(row, 2) ? c : ~c);
      }
    }
    return result;
  }
}
