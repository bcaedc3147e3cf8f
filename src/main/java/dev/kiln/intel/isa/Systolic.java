package dev.kiln.intel.isa;

/**
 * The operands of {@code dpas}, which are packed matrices that start at a register and have no
 * regions. The destination and source 0 have one row for each repetition and one column for each
 * channel. Source 1 has {@link #DEPTH} rows of one dword for each channel, and source 2 has {@link
 * #DEPTH} dwords for each repetition. A null source 0 is zero.
 */
public final class Systolic {
  /** The number of dwords that one channel multiplies. The hardware supports no other depth. */
  public static final int DEPTH = 8;

  /** The operand index of the destination. Lower indices are the sources. */
  public static final int DESTINATION = 3;

  private Systolic() {}

  /** Returns the size of {@code operand}, whose index in a {@code dpas} is {@code operandIndex}. */
  public static int countOperandBytes(long control, int operandIndex, long operand) {
    int rowCount = InstructionControl.repeatCount(control);
    int columnCount = InstructionControl.execSize(control);
    return switch (operandIndex) {
      case 1 -> DEPTH * columnCount * Integer.BYTES;
      case 2 -> rowCount * DEPTH * Integer.BYTES;
      default -> rowCount * columnCount * Operand.type(operand).bytes();
    };
  }
}
