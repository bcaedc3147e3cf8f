package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;

/** Parses the value of a specialization constant, as {@code --spec} and manifests write it. */
public final class SpecConstantParser {
  private SpecConstantParser() {}

  /**
   * Returns {@code options} with constant {@code id} set to {@code value}: a number, true, false,
   * or bits in hexadecimal.
   *
   * @throws IllegalArgumentException if {@code value} is none of these
   */
  public static CompileOptions applyConstant(CompileOptions options, int id, String value) {
    try {
      if (value.equals("true") || value.equals("false")) {
        return options.withConstant(id, value.equals("true") ? 1 : 0);
      } else if (value.startsWith("0x")) {
        return options.withConstantBits(id, Long.parseUnsignedLong(value.substring(2), 16));
      } else if (value.matches("[-+]?\\d+")) {
        return options.withConstant(
            id, value.startsWith("-") ? Long.parseLong(value) : Long.parseUnsignedLong(value));
      }
      return options.withConstant(id, Double.parseDouble(value));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "'" + value + "' is not a 64-bit number, true or false", e);
    }
  }
}
