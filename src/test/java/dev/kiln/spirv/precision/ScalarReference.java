package dev.kiln.spirv.precision;

import static dev.kiln.spirv.precision.Interval.UNDEFINED;
import static dev.kiln.spirv.precision.IntervalArithmetic.mapCorners;

import java.util.function.DoubleUnaryOperator;

/**
 * The permitted results of the component-wise float functions, from Vulkan's precision table. The
 * hyperbolic functions and their inverses must also be accurate where Vulkan's formula overflows.
 */
record ScalarReference(IntervalArithmetic math) {
  private static final Interval ONE = Interval.of(1);

  Interval evaluateUnary(String function, Interval x) {
    return switch (function) {
      case "Round" ->
          x.map(Math::rint).union(x.map(v -> Math.abs(v % 1) == 0.5 ? v + v % 1 : Math.rint(v)));
      case "RoundEven" -> x.map(Math::rint);
      case "Trunc" -> x.map(ScalarReference::truncate);
      case "FAbs" -> x.map(Math::abs);
      case "FSign" -> x.map(Math::signum);
      case "Floor" -> x.map(Math::floor);
      case "Ceil" -> x.map(Math::ceil);
      case "Fract" -> math.subtract(x, x.map(Math::floor));
      case "Radians" -> math.multiply(x, math.round(Interval.of(Math.PI / 180)));
      case "Degrees" -> math.multiply(x, math.round(Interval.of(180 / Math.PI)));
      case "Sin" -> math.sin(x);
      case "Cos" -> math.cos(x);
      case "Tan" -> math.divide(math.sin(x), math.cos(x));
      case "Asin" -> math.atan2(x, computeComplementRoot(x));
      case "Acos" -> x.low() == -1 ? computeHalfTurn() : math.atan2(computeComplementRoot(x), x);
      case "Atan" -> math.atan2(x, ONE);
      case "Exp" -> math.exp(x);
      case "Exp2" -> math.exp2(x);
      case "Log" -> math.log(x);
      case "Log2" -> math.log2(x);
      case "Sqrt" -> math.sqrt(x);
      case "InverseSqrt" -> math.inverseSqrt(x);
      default -> evaluateHyperbolic(function, x);
    };
  }

  Interval evaluateBinary(String function, Interval x, Interval y) {
    return switch (function) {
      case "OpFDiv" -> math.divide(x, y);
      case "OpFMod" -> computeRemainder(x, y, Math::floor);
      case "OpFRem" -> computeRemainder(x, y, ScalarReference::truncate);
      case "Atan2" -> math.atan2(x, y);
      case "Pow" ->
          x.maxMagnitude() == 0 && y.low() > 0 ? x : math.exp2(math.multiply(y, math.log2(x)));
      case "FMin", "NMin" -> mapCorners(x, y, Math::min);
      case "FMax", "NMax" -> mapCorners(x, y, Math::max);
      case "Step" -> mapCorners(x, y, (edge, value) -> value < edge ? 0 : 1);
      default -> throw new IllegalArgumentException("unknown binary function " + function);
    };
  }

  Interval evaluateTernary(String function, Interval x, Interval y, Interval z) {
    return switch (function) {
      case "FClamp", "NClamp" -> y.high() > z.low() ? UNDEFINED : clamp(x, y, z);
      case "Fma" -> math.add(math.multiply(x, y), z);
      case "FMix" -> mix(x, y, z);
      case "SmoothStep" -> x.high() >= y.low() ? UNDEFINED : smoothStep(x, y, z);
      default -> throw new IllegalArgumentException("unknown ternary function " + function);
    };
  }

  private Interval evaluateHyperbolic(String function, Interval x) {
    return switch (function) {
      case "Sinh" -> sinh(x);
      case "Cosh" -> cosh(x);
      case "Tanh" -> replaceOverflow(math.divide(sinh(x), cosh(x)), x.map(Math::tanh));
      case "Asinh" ->
          x.low() < 0 ? invertHyperbolic(x.negate(), 1).negate() : invertHyperbolic(x, 1);
      case "Acosh" -> x.low() < 1 ? UNDEFINED : invertHyperbolic(x, -1);
      case "Atanh" ->
          math.multiply(math.log(math.divide(math.add(ONE, x), math.subtract(ONE, x))), 0.5);
      default -> throw new IllegalArgumentException("unknown unary function " + function);
    };
  }

  private Interval sinh(Interval x) {
    Interval formula = math.multiply(math.subtract(math.exp(x), math.exp(x.negate())), 0.5);
    return formula.isFinite() ? formula : math.addExponentialError(x.map(Math::sinh), x);
  }

  private Interval cosh(Interval x) {
    Interval formula = math.multiply(math.add(math.exp(x), math.exp(x.negate())), 0.5);
    return formula.isFinite() ? formula : math.addExponentialError(x.map(Math::cosh), x);
  }

  /** Bounds {@code log(x + sqrt(x * x + addend))} for a non-negative {@code x}. */
  private Interval invertHyperbolic(Interval x, double addend) {
    Interval root = math.sqrt(math.add(math.multiply(x, x), Interval.of(addend)));
    return replaceOverflow(
        math.log(math.add(x, root)), x.map(v -> Math.log(v + Math.sqrt(v * v + addend))));
  }

  private Interval replaceOverflow(Interval formula, Interval exact) {
    return formula.isFinite() ? formula : math.addUlpError(exact, 3);
  }

  private Interval computeComplementRoot(Interval x) {
    return math.sqrt(math.subtract(ONE, math.multiply(x, x)));
  }

  /** Bounds pi as a result of atan2. */
  private Interval computeHalfTurn() {
    return math.multiply(math.atan2(ONE, Interval.of(0)), 2);
  }

  private Interval computeRemainder(Interval x, Interval y, DoubleUnaryOperator roundQuotient) {
    return math.subtract(x, math.multiply(y, math.divide(x, y).map(roundQuotient)));
  }

  /** Vulkan permits the distributed form of the formula too, but not its overflow. */
  private Interval mix(Interval x, Interval y, Interval weight) {
    Interval second = math.multiply(y, weight);
    Interval formula = math.add(math.multiply(x, math.subtract(ONE, weight)), second);
    Interval distributed = math.sum(x, math.multiply(x, weight).negate(), second);
    return distributed.isFinite()
        ? formula.union(distributed)
        : math.addAbsoluteError(formula, 2 * math.format().computeUlp(math.format().maxValue));
  }

  private Interval smoothStep(Interval edge0, Interval edge1, Interval x) {
    Interval ratio = math.divide(math.subtract(x, edge0), math.subtract(edge1, edge0));
    if (ratio.isUndefined()) {
      return UNDEFINED;
    }
    Interval t = Interval.of(Math.clamp(ratio.low(), 0, 1), Math.clamp(ratio.high(), 0, 1));
    return math.multiply(math.multiply(t, t), math.subtract(Interval.of(3), math.multiply(t, 2)));
  }

  private static Interval clamp(Interval x, Interval min, Interval max) {
    return mapCorners(mapCorners(x, min, Math::max), max, Math::min);
  }

  static double truncate(double value) {
    return value < 0 ? Math.ceil(value) : Math.floor(value);
  }
}
