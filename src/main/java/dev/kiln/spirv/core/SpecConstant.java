package dev.kiln.spirv.core;

/**
 * The value of one specialization constant.
 *
 * @param id the constant's SpecId
 * @param kind how {@code value} is interpreted
 * @param value an integer, the bits of a double, or the raw bits of the constant
 */
public record SpecConstant(int id, ValueKind kind, long value) {
  /** An INTEGER or FLOAT value is converted to the constant's type; BITS are used unchanged. */
  public enum ValueKind {
    INTEGER,
    FLOAT,
    BITS
  }

  /**
   * Returns an integer {@code value} for a constant of any type. For a boolean, any nonzero value
   * is true.
   */
  public static SpecConstant ofInteger(int id, long value) {
    return new SpecConstant(id, ValueKind.INTEGER, value);
  }

  /** Returns a floating-point {@code value} for a float constant. */
  public static SpecConstant ofFloat(int id, double value) {
    return new SpecConstant(id, ValueKind.FLOAT, Double.doubleToRawLongBits(value));
  }

  /** Returns raw {@code bits}, as stored in a VkSpecializationInfo. */
  public static SpecConstant ofBits(int id, long bits) {
    return new SpecConstant(id, ValueKind.BITS, bits);
  }
}
