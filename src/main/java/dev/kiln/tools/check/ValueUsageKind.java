package dev.kiln.tools.check;

/**
 * How a shader uses a value. If it has several uses, the constant declared last takes precedence.
 */
enum ValueUsageKind {
  COPIED,
  BITS,
  /** An integer that is converted to a float. */
  INT_TO_FLOAT,
  FLOAT,
  /** A float that is converted to a count or an index. */
  FLOAT_TO_INDEX,
  /** Contains packed 16-bit floats. */
  HALF_FLOATS,
  /** Contains one or more bfloat16 values. */
  BFLOATS,
  /** Tested for equality. */
  SELECTOR,
  INDEX,
  /** A factor of an index. */
  STRIDE,
  /** An operand of an ordered comparison, such as a count or an extent. */
  LIMIT,
  DIVISOR,
  /** A buffer address, or its low dword. */
  POINTER,
  POINTER_HIGH,
  /** The address of an acceleration structure, or either of its dwords. */
  SCENE_ADDRESS;

  ValueUsageKind mergeWith(ValueUsageKind other) {
    return compareTo(other) >= 0 ? this : other;
  }

  /** Returns whether a large value would cause an out-of-bounds access or a long loop. */
  boolean controlsExecution() {
    return compareTo(SELECTOR) >= 0;
  }
}
