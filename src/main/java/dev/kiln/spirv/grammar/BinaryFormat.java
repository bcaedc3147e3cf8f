package dev.kiln.spirv.grammar;

/** The physical layout of a module and of an instruction. */
public final class BinaryFormat {
  public static final int MAGIC = 0x07230203;
  public static final int HEADER_WORD_COUNT = 5;

  /** The bits of an instruction's first word that contain its opcode. */
  public static final int OPCODE_MASK = 0xffff;

  private BinaryFormat() {}
}
