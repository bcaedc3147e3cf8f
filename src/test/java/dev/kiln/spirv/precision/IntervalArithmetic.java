package dev.kiln.spirv.precision;

import static dev.kiln.spirv.precision.Interval.UNDEFINED;

import java.util.function.DoubleBinaryOperator;

/**
 * The operations whose error Vulkan's precision table states directly, over intervals. Doubles get
 * the single-precision bounds counted in their own ULP, which is stricter than Vulkan.
 *
 * @param preservesDenormals false if any denormal operand or result may be flushed to zero
 */
record IntervalArithmetic(FloatFormat format, boolean preservesDenormals) {
  private static final double LN_2 = Math.log(2);

  /** Adds the results of overflow and of flushing denormals to {@code exact}. */
  Interval applyRange(Interval exact) {
    double max = format.maxValue;
    var result =
        new Interval(
            exact.low() < -max ? Double.NEGATIVE_INFINITY : Math.min(exact.low(), max),
            exact.high() > max ? Double.POSITIVE_INFINITY : Math.max(exact.high(), -max));
    return preservesDenormals || result.minMagnitude() >= format.minNormal
        ? result
        : result.union(Interval.of(0));
  }

  /** Rounds outward. The bounds of a double are already rounded, so they move by one ULP. */
  Interval round(Interval exact) {
    if (format == FloatFormat.F64) {
      return applyRange(Interval.of(Math.nextDown(exact.low()), Math.nextUp(exact.high())));
    }
    return applyRange(Interval.of(roundDown(exact.low()), -roundDown(-exact.high())));
  }

  private double roundDown(double value) {
    double ulp = format.computeUlp(value);
    return Math.floor(value / ulp) * ulp;
  }

  Interval addUlpError(Interval exact, double ulpCount) {
    return applyRange(
        Interval.of(
            exact.low() - ulpCount * format.computeUlp(exact.low()),
            exact.high() + ulpCount * format.computeUlp(exact.high())));
  }

  Interval addAbsoluteError(Interval exact, double error) {
    return applyRange(Interval.of(exact.low() - error, exact.high() + error));
  }

  Interval add(Interval a, Interval b) {
    return round(mapCorners(a, b, Double::sum));
  }

  Interval subtract(Interval a, Interval b) {
    return add(a, b.negate());
  }

  /** Bounds the sum of {@code terms} in every order of addition. */
  Interval sum(Interval... terms) {
    if (terms.length <= 2) {
      return terms.length == 1 ? terms[0] : add(terms[0], terms[1]);
    }
    Interval exact = Interval.of(0);
    double magnitude = 0;
    for (Interval term : terms) {
      exact = mapCorners(exact, term, Double::sum);
      magnitude += term.maxMagnitude();
    }
    double errorPerAddition =
        format.computeUlp(magnitude) + (preservesDenormals ? 0 : format.minNormal);
    return magnitude > format.maxValue
        ? UNDEFINED
        : addAbsoluteError(exact, (terms.length - 1) * errorPerAddition);
  }

  Interval multiply(Interval a, Interval b) {
    return round(mapCorners(a, b, (x, y) -> x * y));
  }

  Interval multiply(Interval a, double factor) {
    return multiply(a, Interval.of(factor));
  }

  /** Vulkan bounds a quotient only if the divisor and its reciprocal are both normal. */
  Interval divide(Interval a, Interval b) {
    return b.minMagnitude() < format.minNormal || b.maxMagnitude() > 1 / format.minNormal
        ? UNDEFINED
        : divideByAnyDivisor(a, b);
  }

  Interval divideByAnyDivisor(Interval a, Interval b) {
    return b.contains(0) ? UNDEFINED : addUlpError(mapCorners(a, b, (x, y) -> x / y), 2.5);
  }

  Interval inverseSqrt(Interval a) {
    return a.low() <= 0 ? UNDEFINED : addUlpError(a.map(x -> 1 / Math.sqrt(x)), 2);
  }

  Interval sqrt(Interval a) {
    if (a.low() < 0 || a.high() == 0) {
      return a.low() < 0 ? UNDEFINED : a;
    }
    return a.low() == 0
        ? sqrt(Interval.of(a.high())).union(Interval.of(0))
        : divideByAnyDivisor(Interval.of(1), inverseSqrt(a));
  }

  Interval exp(Interval a) {
    return addExponentialError(a.map(Math::exp), a);
  }

  Interval exp2(Interval a) {
    return addExponentialError(a.map(x -> Math.pow(2, x)), a);
  }

  /** The term {@code 2 |x|} is capped where every result has overflowed or underflowed. */
  Interval addExponentialError(Interval exact, Interval operand) {
    double magnitude = Math.min(operand.maxMagnitude(), 2 * format.maxExponent);
    return addUlpError(exact, (format == FloatFormat.F16 ? 1 : 3) + 2 * magnitude);
  }

  Interval log(Interval a) {
    return addLogarithmError(a.map(Math::log), a);
  }

  Interval log2(Interval a) {
    return addLogarithmError(a.map(x -> Math.log(x) / LN_2), a);
  }

  private Interval addLogarithmError(Interval exact, Interval operand) {
    if (operand.low() <= 0) {
      return UNDEFINED;
    }
    Interval relative = addUlpError(exact, 3);
    return operand.high() < 0.5 || operand.low() > 2
        ? relative
        : relative.union(addAbsoluteError(exact, format == FloatFormat.F16 ? 0x1p-7 : 0x1p-21));
  }

  Interval sin(Interval a) {
    return addSineError(a.map(Math::sin), a);
  }

  Interval cos(Interval a) {
    return addSineError(a.map(Math::cos), a);
  }

  /** Vulkan has no bound outside [-pi, pi]; the result must still be in the range of a sine. */
  private Interval addSineError(Interval exact, Interval operand) {
    return addAbsoluteError(
        operand.maxMagnitude() <= Math.PI ? exact : Interval.of(-1, 1),
        format == FloatFormat.F16 ? 0x1p-7 : 0x1p-11);
  }

  /** A zero {@code y} may have either sign, which selects pi or -pi if {@code x} is negative. */
  Interval atan2(Interval y, Interval x) {
    if (y.isUndefined() || x.isUndefined() || (y.contains(0) && x.contains(0))) {
      return UNDEFINED;
    }
    Interval exact =
        y.contains(0) && x.low() < 0
            ? Interval.of(-Math.PI, Math.PI)
            : mapCorners(y, x, Math::atan2);
    return addUlpError(exact, format == FloatFormat.F16 ? 5 : 4096);
  }

  /** Applies a function that is monotonic in each operand. */
  static Interval mapCorners(Interval a, Interval b, DoubleBinaryOperator function) {
    return b.isFinite()
        ? a.map(x -> function.applyAsDouble(x, b.low()))
            .union(a.map(x -> function.applyAsDouble(x, b.high())))
        : UNDEFINED;
  }
}
