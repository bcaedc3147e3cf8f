package dev.kiln.tools.check.generate;

import java.math.BigInteger;

/**
 * Generates array indices that are in bounds although their intermediate values wrap at 2^32. The
 * GLSL function {@code opaque} is an identity that neither algebraic rules nor range analysis can
 * simplify.
 */
final class IndexExpressions {
  /** The product of two consecutive integers is even, so the mask is 0. */
  static final String DECLARATION =
      "uint opaque(uint x) { return x ^ -((pushed[0] * (pushed[0] + 1u)) & 1u); }";

  private static final BigInteger MODULUS = BigInteger.ONE.shiftLeft(Integer.SIZE);

  private final RandomChoices random;
  private final ExpressionGenerator expressions;

  IndexExpressions(RandomChoices random, ExpressionGenerator expressions) {
    this.random = random;
    this.expressions = expressions;
  }

  /** Generates an expression whose value is less than {@code length}. */
  String generateIndex(int length) {
    if (random.nextOneIn(6)) {
      return formatDword(random.nextInt(length));
    }
    String index = generateRemainder(length);
    int bias = chooseBias();
    int factor =
        random.nextOneIn(2) ? 2 * random.nextIntInclusive(1, 6) + 1 : (int) random.nextLong() | 1;
    int inverse = BigInteger.valueOf(factor).modInverse(MODULUS).intValue();
    return switch (random.nextInt(8)) {
      case 0 -> index;
      case 1 -> "opaque(%s)".formatted(index);
      case 2 -> "opaque(%s + %s) - %2$s".formatted(index, formatDword(bias));
      case 3 -> "int(opaque(%s - %s)) + int(%2$s)".formatted(index, formatDword(bias));
      case 4 -> "%2$s - opaque(%2$s - %1$s)".formatted(index, formatDword(bias));
      case 5 -> "opaque(%s * %s) * %s".formatted(index, formatDword(factor), formatDword(inverse));
      case 6 -> "opaque(%s * %s) * %s".formatted(index, formatDword(inverse), formatDword(factor));
      default ->
          "opaque((%s + %s) * %s) * %s - %2$s"
              .formatted(index, formatDword(bias), formatDword(inverse), formatDword(factor));
    };
  }

  /**
   * Generates loads or stores of two adjacent elements, whose indices share a biased variable.
   *
   * @param element the element expression, with {@code $i} for its index
   * @param variable the uint that is stored, or that accumulates the loads
   */
  String generateAdjacentAccesses(String element, int length, String variable) {
    int bias = chooseBias();
    String accesses =
        random.nextOneIn(2) ? "%1$s = %3$s; %2$s = ~%3$s;" : "%3$s += %1$s * 3u + %2$s;";
    return "{ uint biased = opaque(%s + %s); %s }"
        .formatted(
            generateRemainder(length - 1),
            formatDword(bias),
            accesses.formatted(
                element.replace("$i", "biased - " + formatDword(bias)),
                element.replace("$i", "biased - " + formatDword(bias - 1)),
                variable));
  }

  private String generateRemainder(int divisor) {
    return "(%s %% %du)"
        .formatted(expressions.generateValue(GlslScalarType.UINT, random.nextOneIn(3)), divisor);
  }

  /** Biases near a large power of two put a byte offset's constant part near 2^31 or 2^32. */
  private int chooseBias() {
    return switch (random.nextInt(4)) {
      case 0 -> random.nextIntInclusive(-3, 3);
      case 1 -> (int) random.nextLong();
      default -> (1 << random.nextIntInclusive(27, 31)) + random.nextIntInclusive(-1, 2);
    };
  }

  private static String formatDword(int bits) {
    return "0x" + Integer.toHexString(bits) + "u";
  }
}
