package dev.kiln.intel.isa;

/** A value whose bits are split across several fields of a 128-bit instruction. */
public final class SplitBitfield {
  private final int[] fields;

  /**
   * Creates a split field from {@code fields}, ordered from the most to the least significant bits
   * of the value.
   */
  public SplitBitfield(int... fields) {
    this.fields = fields;
  }

  /** Returns the bits of the instruction's low qword that encode {@code value}. */
  public long encodeLow(long value) {
    return scatterBits(value, false);
  }

  public long encodeHigh(long value) {
    return scatterBits(value, true);
  }

  public long extractValue(long low, long high) {
    long value = 0;
    for (int field : fields) {
      long qword = Bitfield.lowBit(field) < Long.SIZE ? low : high;
      value = value << Bitfield.width(field) | Bitfield.getField(qword, field);
    }
    return value;
  }

  private long scatterBits(long value, boolean highQword) {
    long qword = 0;
    long remaining = value;
    for (int i = fields.length - 1; i >= 0; i--) {
      if ((Bitfield.lowBit(fields[i]) >= Long.SIZE) == highQword) {
        qword |= Bitfield.encodeField(fields[i], (int) remaining);
      }
      remaining >>>= Bitfield.width(fields[i]);
    }
    return qword;
  }
}
