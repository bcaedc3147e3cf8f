package dev.kiln.amber;

import java.math.BigInteger;
import java.util.regex.Pattern;

/** A numeric literal of a script. Its encoding depends on the destination field. */
record Literal(String text) {
  private static final Pattern INTEGER = Pattern.compile("[-+]?\\d++|0[xX]\\p{XDigit}++");
  private static final Pattern FLOAT =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?f?|(?i:nan)");

  static boolean isInteger(String token) {
    return INTEGER.matcher(token).matches();
  }

  static boolean isNumber(String token) {
    return isInteger(token) || FLOAT.matcher(token).matches();
  }

  /** Returns the low 64 bits of the integer value. */
  long toLong() {
    if (isInteger(text)) {
      return parseInteger().longValue();
    }
    if (toDouble() != Math.rint(toDouble())) {
      throw new ScriptException("expected an integer, found " + text);
    }
    return (long) toDouble();
  }

  double toDouble() {
    if (isHexadecimal()) {
      return parseInteger().doubleValue();
    }
    return text.equalsIgnoreCase("nan") ? Double.NaN : Double.parseDouble(text);
  }

  private boolean isHexadecimal() {
    return text.regionMatches(true, 0, "0x", 0, 2);
  }

  private BigInteger parseInteger() {
    return isHexadecimal() ? new BigInteger(text.substring(2), 16) : new BigInteger(text);
  }
}
