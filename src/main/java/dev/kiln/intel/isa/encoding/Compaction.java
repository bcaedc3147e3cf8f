package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.isSet;
import static dev.kiln.intel.isa.Bitfield.mask;
import static dev.kiln.intel.isa.Bitfield.ofBits;
import static dev.kiln.intel.isa.Bitfield.withField;

import dev.kiln.intel.device.EncodingVersion;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.Opcode;
import java.util.List;

/**
 * Converts between the 128-bit native encoding and the 64-bit compacted encoding of an instruction.
 */
final class Compaction {
  /** The result for an instruction that has no compacted encoding. */
  static final long NOT_COMPACTABLE = CompactionTable.MISSING;

  static final int WIDE_DST = ofBits(63, 56);
  static final int WIDE_SRC0 = ofBits(79, 72);
  static final int WIDE_SRC1 = ofBits(111, 104);
  static final int WIDE_SRC2 = ofBits(127, 120);
  private static final int SRC0 = ofBits(47, 40);
  private static final int SRC1 = ofBits(63, 56);
  private static final int SRC2 = ofBits(55, 48);
  private static final int IMMEDIATE = ofBits(63, 52);

  // Holder classes defer building a generation's tables until their first use.
  private static final class XeLp {
    static final Compaction TABLES = new Compaction(EncodingVersion.GFX12);
  }

  private static final class XeHpg {
    static final Compaction TABLES = new Compaction(EncodingVersion.GFX12_5);
  }

  private static final class Xe2 {
    static final Compaction TABLES = new Compaction(EncodingVersion.GFX20);
  }

  private final CompactLayout layout;

  /**
   * The mask of the opcode and scoreboard fields, which have the same position in both encodings.
   */
  private final long sharedFieldMask;

  private Compaction(EncodingVersion version) {
    layout = CompactLayout.of(version);
    sharedFieldMask = mask(EncodingFields.OPCODE) | mask(EncodingLayout.of(version).swsb());
  }

  static Compaction of(EncodingVersion version) {
    return switch (version) {
      case GFX12 -> XeLp.TABLES;
      case GFX12_5 -> XeHpg.TABLES;
      case GFX20, GFX30 -> Xe2.TABLES;
    };
  }

  /**
   * Returns the compacted encoding of the instruction {@code high:low}, or {@link
   * #NOT_COMPACTABLE}.
   */
  long compactInstruction(Opcode opcode, long low, long high) {
    return switch (opcode.format()) {
      case SYNC, UNARY, BINARY -> compactBasic(low, high);
      case TERNARY -> compactTernary(low, high, layout.ternaryControl(), layout.ternarySources());
      case SYSTOLIC ->
          compactTernary(low, high, layout.systolicControl(), layout.systolicSources());
      case NO_OPERANDS -> (low & sharedFieldMask) | mask(EncodingFields.COMPACTED);
      default -> NOT_COMPACTABLE;
    };
  }

  /** Returns the register number fields of a compacted instruction. */
  long encodeRegisterNumbers(int destination, int source0, int source1, int source2) {
    return (long) destination << layout.destination()
        | (long) source0 << SRC0
        | (long) source1 << SRC1
        | (long) source2 << SRC2;
  }

  private long compactBasic(long low, long high) {
    long last;
    long fields = high;
    if (hasImmediate(low)) {
      int value = getField(high, EncodingFields.IMMEDIATE);
      DataType type = decodeImmediateType(low, high);
      int narrow = compactImmediate(type, value);
      boolean fits = type.bytes() < Long.BYTES && expandImmediate(type, narrow) == value;
      last = fits ? encodeField(IMMEDIATE, narrow) : NOT_COMPACTABLE;
      fields &= ~mask(EncodingFields.IMMEDIATE);
    } else {
      last = layout.source1().findIndex(low, high) | encodeField(SRC1, getField(high, WIDE_SRC1));
    }
    return compactCommonFields(low, high)
        | last
        | layout.control().findIndex(low, fields)
        | layout.types().findIndex(low, fields)
        | layout.subregisters().findIndex(low, fields)
        | layout.source0().findIndex(low, fields);
  }

  private long compactTernary(
      long low, long high, CompactionTable control, CompactionTable sources) {
    return compactCommonFields(low, high)
        | encodeField(SRC1, getField(high, WIDE_SRC1))
        | encodeField(SRC2, getField(high, WIDE_SRC2))
        | control.findIndex(low, high)
        | sources.findIndex(low, high)
        | layout.ternarySubregisters().findIndex(low, high);
  }

  /** Returns the low qword of the native encoding of {@code compacted}. */
  long expandLow(long compacted, Opcode opcode) {
    long low =
        (compacted & sharedFieldMask)
            | encodeField(WIDE_DST, getField(compacted, layout.destination()));
    for (CompactionTable table : getTables(opcode)) {
      low |= table.expandLow(compacted);
    }
    return low;
  }

  long expandHigh(long compacted, Opcode opcode) {
    long high =
        encodeField(WIDE_SRC0, getField(compacted, SRC0))
            | encodeField(WIDE_SRC1, getField(compacted, SRC1));
    for (CompactionTable table : getTables(opcode)) {
      high |= table.expandHigh(compacted);
    }
    if (opcode.sourceCount() > 2) {
      return high | encodeField(WIDE_SRC2, getField(compacted, SRC2));
    }
    long low = expandLow(compacted, opcode);
    if (!hasImmediate(low)) {
      return high;
    }
    return withField(
        high,
        EncodingFields.IMMEDIATE,
        expandImmediate(decodeImmediateType(low, high), getField(compacted, IMMEDIATE)));
  }

  private List<CompactionTable> getTables(Opcode opcode) {
    return switch (opcode.format()) {
      case TERNARY ->
          List.of(layout.ternaryControl(), layout.ternarySources(), layout.ternarySubregisters());
      case SYSTOLIC ->
          List.of(layout.systolicControl(), layout.systolicSources(), layout.ternarySubregisters());
      default ->
          List.of(
              layout.control(),
              layout.types(),
              layout.subregisters(),
              layout.source0(),
              layout.source1());
    };
  }

  private long compactCommonFields(long low, long high) {
    return (low & sharedFieldMask)
        | mask(EncodingFields.COMPACTED)
        | encodeField(layout.destination(), getField(low, WIDE_DST))
        | encodeField(SRC0, getField(high, WIDE_SRC0));
  }

  private static boolean hasImmediate(long low) {
    return (low & (mask(EncodingFields.SRC0_IMMEDIATE) | mask(EncodingFields.LAST_IMMEDIATE))) != 0;
  }

  private static DataType decodeImmediateType(long low, long high) {
    boolean first = isSet(low, EncodingFields.SRC0_IMMEDIATE);
    return DataType.ofImmediate(
        first ? getField(low, EncodingFields.SRC0_TYPE) : getField(high, EncodingFields.SRC1_TYPE));
  }

  /**
   * Returns the 12 bits of {@code value} that a compacted instruction stores: the highest of a
   * float, the lowest of an integer.
   */
  private static int compactImmediate(DataType type, int value) {
    return type == DataType.F || type == DataType.HF ? value >>> 20 : value & 0xfff;
  }

  private static int expandImmediate(DataType type, int narrow) {
    int signed = narrow << 20 >> 20;
    return switch (type) {
      case F -> narrow << 20;
      case HF -> replicateWord(narrow << 4);
      case D -> signed;
      case W -> replicateWord(signed);
      case UW -> replicateWord(narrow);
      default -> narrow;
    };
  }

  /**
   * Replicates the 16-bit immediate {@code value} in both halves of a dword, as the encoding
   * requires.
   */
  static int replicateWord(int value) {
    return value << Short.SIZE | (value & 0xffff);
  }
}
