package dev.kiln.spirv.precision;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The permitted results of the geometric and matrix functions. Vulkan does not bound Determinant
 * and MatrixInverse, so they inherit their bounds from cofactor expansion.
 */
record LinearAlgebraReference(IntervalArithmetic math) {
  private static final Interval ONE = Interval.of(1);

  /** Each operand is a list of components, a matrix in column-major order. */
  List<Interval> evaluate(String function, List<List<Interval>> operands) {
    List<Interval> x = operands.getFirst();
    List<Interval> last = operands.getLast();
    return switch (function) {
      case "Length" -> List.of(computeLength(x));
      case "Distance" ->
          List.of(computeLength(mapIndices(x, i -> math.subtract(x.get(i), last.get(i)))));
      case "Normalize" -> scale(x, math.inverseSqrt(dot(x, x)));
      case "Cross" -> mapIndices(x, i -> cross(x, last, (i + 1) % 3, (i + 2) % 3));
      case "FaceForward" -> faceForward(x, dot(last, operands.get(1)));
      case "Reflect" -> subtract(x, scale(last, math.multiply(dot(last, x), 2)));
      case "Refract" -> refract(x, operands.get(1), last.getFirst());
      case "Determinant" -> List.of(computeDeterminant(x));
      case "MatrixInverse" -> invert(x);
      default -> throw new IllegalArgumentException("unknown vector function " + function);
    };
  }

  private Interval dot(List<Interval> x, List<Interval> y) {
    return math.sum(mapIndices(x, i -> math.multiply(x.get(i), y.get(i))).toArray(Interval[]::new));
  }

  private Interval computeLength(List<Interval> x) {
    Interval square = dot(x, x);
    return math.sqrt(Interval.of(Math.max(square.low(), 0), square.high()));
  }

  private Interval cross(List<Interval> x, List<Interval> y, int first, int second) {
    return math.subtract(
        math.multiply(x.get(first), y.get(second)), math.multiply(x.get(second), y.get(first)));
  }

  private static List<Interval> faceForward(List<Interval> normal, Interval dotProduct) {
    return mapIndices(
        normal,
        i -> {
          Interval component = normal.get(i);
          return (dotProduct.low() < 0 ? component : component.negate())
              .union(dotProduct.high() < 0 ? component : component.negate());
        });
  }

  private List<Interval> refract(List<Interval> incident, List<Interval> normal, Interval eta) {
    Interval cosine = dot(normal, incident);
    Interval sineSquared = math.subtract(ONE, math.multiply(cosine, cosine));
    Interval k = math.subtract(ONE, math.multiply(math.multiply(eta, eta), sineSquared));
    if (k.high() < 0) {
      return mapIndices(incident, _ -> Interval.of(0));
    }
    Interval factor = math.add(math.multiply(eta, cosine), math.sqrt(k));
    return subtract(scale(incident, eta), scale(normal, factor));
  }

  private List<Interval> invert(List<Interval> matrix) {
    int order = getOrder(matrix);
    Interval determinant = computeDeterminant(matrix);
    return mapIndices(
        matrix, i -> math.divide(computeCofactor(matrix, i % order, i / order), determinant));
  }

  private Interval computeDeterminant(List<Interval> matrix) {
    if (matrix.size() == 1) {
      return matrix.getFirst();
    }
    return math.sum(
        IntStream.range(0, getOrder(matrix))
            .mapToObj(row -> math.multiply(matrix.get(row), computeCofactor(matrix, 0, row)))
            .toArray(Interval[]::new));
  }

  private Interval computeCofactor(List<Interval> matrix, int column, int row) {
    int order = getOrder(matrix);
    List<Interval> submatrix = new ArrayList<>();
    for (int i = 0; i < matrix.size(); i++) {
      if (i / order != column && i % order != row) {
        submatrix.add(matrix.get(i));
      }
    }
    Interval minor = computeDeterminant(submatrix);
    return (column + row) % 2 == 0 ? minor : minor.negate();
  }

  private static int getOrder(List<Interval> matrix) {
    return (int) Math.sqrt(matrix.size());
  }

  private List<Interval> scale(List<Interval> x, Interval factor) {
    return mapIndices(x, i -> math.multiply(x.get(i), factor));
  }

  private List<Interval> subtract(List<Interval> x, List<Interval> y) {
    return mapIndices(x, i -> math.subtract(x.get(i), y.get(i)));
  }

  private static List<Interval> mapIndices(List<Interval> x, IntFunction<Interval> function) {
    return IntStream.range(0, x.size()).mapToObj(function).toList();
  }
}
