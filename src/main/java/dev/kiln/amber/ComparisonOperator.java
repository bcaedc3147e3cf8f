package dev.kiln.amber;

import java.math.BigInteger;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;

/** The operator that compares a buffer value with an expected value. */
enum ComparisonOperator {
  EQ("==", "", order -> order == 0),
  NE("!=", "anything but ", order -> order != 0),
  LT("<", "less than ", order -> order < 0),
  LE("<=", "at most ", order -> order <= 0),
  GT(">", "more than ", order -> order > 0),
  GE(">=", "at least ", order -> order >= 0);

  /** The tolerance that Amber applies to float equality. */
  private static final Tolerance ROUNDING = new Tolerance(1e-6, true);

  final String symbol;
  final String phrase;

  @SuppressWarnings("ImmutableEnumChecker") // The lambdas are stateless.
  private final IntPredicate orderPredicate;

  ComparisonOperator(String symbol, String phrase, IntPredicate orderPredicate) {
    this.symbol = symbol;
    this.phrase = phrase;
    this.orderPredicate = orderPredicate;
  }

  boolean compareValue(ElementField field, long actual, Literal literal, Tolerance tolerance) {
    long expected = field.encodeLiteral(literal);
    if (!field.isFloat()) {
      BigInteger expectedValue = field.decodeInteger(expected);
      BigInteger difference = field.decodeInteger(actual).subtract(expectedValue);
      return orderPredicate.test(
          tolerance.acceptsError(difference.doubleValue(), expectedValue.doubleValue())
              ? 0
              : difference.signum());
    }
    double actualValue = field.decodeValue(actual);
    // Amber compares a half-precision value with the expected value rounded to single precision.
    double expectedValue =
        field.bits() < Float.SIZE ? (float) literal.toDouble() : field.decodeValue(expected);
    if (this == EQ || this == NE) {
      boolean equal =
          DoubleStream.of(actualValue, field.decodeLikeAmber(actual))
              .anyMatch(value ->
                  tolerance.acceptsValue(value, expectedValue)
                      || ROUNDING.acceptsValue(value, expectedValue));
      return orderPredicate.test(equal ? 0 : 1);
    }
    return actualValue < expectedValue
        ? orderPredicate.test(-1)
        : actualValue >= expectedValue && orderPredicate.test(actualValue > expectedValue ? 1 : 0);
  }
}
