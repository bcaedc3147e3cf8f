package dev.kiln.spirv.reader;

import dev.kiln.spirv.grammar.OpcodeClass;

/** The instructions of NonSemantic.Shader.DebugInfo.100 that Kiln reads. */
public final class DebugInfo {
  public static final int SOURCE = 35;
  static final int SOURCE_CONTINUED = 102;
  public static final int LINE = 103;

  /** The index of the first operand after the instruction set id and the instruction number. */
  public static final int FIRST_OPERAND = 2;

  private DebugInfo() {}

  /**
   * Returns whether {@code cursor} is on the extended instruction {@code number} of any instruction
   * set.
   */
  public static boolean isInstruction(InstructionCursor cursor, int number) {
    return cursor.opcode().opcodeClass == OpcodeClass.EXTENDED && cursor.literal(1) == number;
  }
}
