package dev.kiln.intel.isa;

import static dev.kiln.intel.isa.Bitfield.ofBit;
import static dev.kiln.intel.isa.Bitfield.ofBits;

/**
 * The bit positions of the 128-bit instruction fields that are the same in every generation; {@code
 * EncodingLayout} has the others. Fields below bit 64 are in the low qword, and the others in the
 * high qword.
 */
public final class EncodingFields {
  public static final int OPCODE = ofBits(6, 0);
  public static final int PREDICATE_INVERT = ofBit(28);
  public static final int COMPACTED = ofBit(29);
  public static final int NO_MASK = ofBit(31);
  public static final int ATOMIC = ofBit(32);
  public static final int SATURATE = ofBit(34);

  /**
   * Accumulator write, branch control or serialization; on Xe2, bit 0 of the destination's byte
   * offset.
   */
  public static final int OPTION = ofBit(33);

  /** The conditional modifier, or the function of a math, sync or send instruction. */
  public static final int FUNCTION = ofBits(95, 92);

  public static final int DST_INDIRECT = ofBit(35);
  public static final int DST_TYPE = ofBits(39, 36);
  public static final int DST_STRIDE = ofBits(49, 48);
  public static final int DST_REGISTER = ofBits(63, 50);

  public static final int SRC0_TYPE = ofBits(43, 40);
  public static final int SRC0_ABSOLUTE = ofBit(44);
  public static final int SRC0_NEGATE = ofBit(45);
  public static final int SRC0_IMMEDIATE = ofBit(46);
  public static final int SRC0 = ofBits(87, 64);

  /** Set if source 1 is an immediate, or source 2 in a ternary instruction. */
  public static final int LAST_IMMEDIATE = ofBit(47);

  public static final int SRC1_TYPE = ofBits(91, 88);
  public static final int SRC1 = ofBits(119, 96);
  public static final int SRC1_ABSOLUTE = ofBit(120);
  public static final int SRC1_NEGATE = ofBit(121);
  public static final int IMMEDIATE = ofBits(127, 96);
  static final int IMMEDIATE_HIGH = ofBits(95, 64);
  public static final int JIP = IMMEDIATE;
  public static final int UIP = IMMEDIATE_HIGH;

  // Subfields of SRC0 and SRC1. The first two also apply to a ternary source.
  public static final int SOURCE_HORIZONTAL = ofBits(1, 0);
  public static final int SOURCE_REGISTER = ofBits(15, 2);
  public static final int SOURCE_INDIRECT = ofBit(16);
  public static final int SOURCE_WIDTH = ofBits(19, 17);
  public static final int SOURCE_VERTICAL = ofBits(22, 20);

  /** Set for a VxH indirect region; on Xe2, bit 0 of the byte offset of source 0. */
  public static final int SOURCE_EXTRA = ofBit(23);

  // Subfields of DST_REGISTER and SOURCE_REGISTER.
  public static final int IS_GRF = ofBit(0);
  public static final int SUBREGISTER = ofBits(5, 1);
  public static final int NUMBER = ofBits(13, 6);
  public static final int ADDRESS_OFFSET = ofBits(9, 0);
  public static final int ADDRESS_WORD = ofBits(13, 10);

  public static final int TERNARY_DST_TYPE = ofBits(38, 36);
  public static final int TERNARY_FLOAT = ofBit(39);
  public static final int TERNARY_DST_STRIDE = ofBit(48);
  public static final int TERNARY_SRC0_TYPE = ofBits(42, 40);
  public static final int TERNARY_SRC0_VERTICAL_LOW = ofBit(35);
  public static final int TERNARY_SRC0_VERTICAL_HIGH = ofBit(43);
  public static final int TERNARY_SRC0 = ofBits(79, 64);
  public static final int TERNARY_SRC1_TYPE = ofBits(90, 88);
  public static final int TERNARY_SRC1_VERTICAL_LOW = ofBit(83);
  public static final int TERNARY_SRC1_VERTICAL_HIGH = ofBit(91);
  public static final int TERNARY_SRC1_ABSOLUTE = ofBit(86);
  public static final int TERNARY_SRC1_NEGATE = ofBit(87);
  public static final int TERNARY_SRC1 = ofBits(111, 96);
  public static final int TERNARY_SRC2_TYPE = ofBits(82, 80);
  public static final int TERNARY_SRC2_ABSOLUTE = ofBit(84);
  public static final int TERNARY_SRC2_NEGATE = ofBit(85);
  public static final int TERNARY_SRC2 = ofBits(127, 112);

  public static final int BFN_CONDITION = ofBits(45, 44);
  public static final int BFN_TABLE_LOW = ofBits(87, 84);
  public static final int BFN_TABLE_HIGH = FUNCTION;

  /** The repeat count minus 1. */
  public static final int SYSTOLIC_REPEAT_COUNT = ofBits(45, 43);

  /** The base-2 logarithm of the depth. */
  public static final int SYSTOLIC_DEPTH = ofBits(49, 48);

  /** Nonzero if source 1 or source 2 has elements of 2 or 4 bits. */
  public static final int SYSTOLIC_SUB_BYTE = ofBits(87, 84);

  public static final int END_OF_THREAD = ofBit(34);
  public static final int SURFACE_OFFSET = ofBit(39);
  public static final int EXTENDED_ADDRESS_DWORD = ofBits(42, 40);
  public static final int DESCRIPTOR_IN_ADDRESS = ofBit(48);
  public static final int EXTENDED_IN_ADDRESS = ofBit(49);
  public static final int SECOND_PAYLOAD_LENGTH = ofBits(103, 99);

  // Subfields of the message descriptor and the extended descriptor.
  public static final int DESCRIPTOR_PAYLOAD_LENGTH = ofBits(28, 25);
  public static final int DESCRIPTOR_RESPONSE_LENGTH = ofBits(24, 20);
  public static final int EXTENDED_PAYLOAD_LENGTH = ofBits(10, 6);

  /**
   * The extended descriptor bits that Xe2 encodes in the instruction when the descriptor is in the
   * address register.
   */
  public static final int EXTENDED_IMMEDIATE_OFFSET = 0xfff8f000;

  public static final SplitBitfield DESCRIPTOR =
      new SplitBitfield(
          ofBits(123, 122), ofBits(71, 67), ofBits(55, 51), ofBits(121, 113), ofBits(91, 81));

  /** The extended descriptor bits from {@link #EXTENDED_DESCRIPTOR_SHIFT} upward. */
  public static final SplitBitfield EXTENDED_DESCRIPTOR =
      new SplitBitfield(
          ofBits(127, 124), ofBits(97, 96), ofBits(65, 64), ofBits(47, 35), ofBits(103, 99));

  public static final int EXTENDED_DESCRIPTOR_SHIFT = 6;

  private EncodingFields() {}
}
