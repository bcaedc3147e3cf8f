package dev.kiln.spirv.ops;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.spirv.SpirvFixture;
import dev.kiln.spirv.core.SpecConstant;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Compares the expansions of GLSL functions, constant-folded on specialization constants, with
 * Java's functions.
 */
class GlslFunctionsTest {
  /**
   * A relative error well below the 4,096 ULP that Vulkan allows for the inverse trigonometric
   * functions.
   */
  private static final double TOLERANCE = 5e-5;

  private static final int STEP_COUNT = 400;

  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  @Test
  void computesInverseTrigonometricFunctionsAccuratelyNearZero() {
    for (double magnitude : new double[] {1, 1e-5}) {
      assertMatchesOverRange("asin(x)", -magnitude, magnitude, Math::asin);
      assertMatchesOverRange("acos(x)", -magnitude, magnitude, Math::acos);
      assertMatchesOverRange("atan(x)", -magnitude * 9, magnitude * 9, Math::atan);
    }
    assertMatchesOverRange("atan(x)", 1e3, 1e30, Math::atan);
  }

  @Test
  void computesAtan2InEveryQuadrant() {
    for (double y : new double[] {-2, -0.01, 0.3, 5}) {
      assertMatchesOverRange("atan(y, x)", -4, 4, y, (a, b) -> Math.atan2(b, a));
    }
    assertEquals(0, evaluateExpression(0, 0));
  }

  @Test
  void matchesReferenceForExponentialFunctions() {
    assertMatchesOverRange("exp(x)", -20, 20, Math::exp);
    assertMatchesOverRange("log(x)", 1.5, 1e6, Math::log);
    assertMatchesOverRange("tan(x)", -1.5, 1.5, Math::tan);
    assertMatchesOverRange("sinh(x)", -9, -0.1, Math::sinh);
    assertMatchesOverRange("cosh(x)", -9, 9, Math::cosh);
    assertMatchesOverRange("tanh(x)", 0.1, 200, Math::tanh);
    assertMatchesOverRange("tanh(x)", -200, -0.1, Math::tanh);
    assertMatchesOverRange("sinh(asinh(x))", -90, -0.1, x -> x);
    assertMatchesOverRange("cosh(acosh(x))", 1, 90, x -> x);
    assertMatchesOverRange("tanh(atanh(x))", 0.1, 0.99, x -> x);
  }

  @Test
  void matchesReferenceForCommonFunctions() {
    assertMatchesOverRange(
        "degrees(x) + radians(x)", 1, 9, x -> Math.toDegrees(x) + Math.toRadians(x));
    assertMatchesOverRange(
        "smoothstep(1.0, 3.0, x)", 1.1, 3, x -> Math.pow((x - 1) / 2, 2) * (4 - x));
    assertMatchesOverRange("step(0.5, x)", 0, 1, x -> x < 0.5 ? 0 : 1);
    assertMatchesOverRange("distance(vec2(x, 1), vec2(2, 4))", 0, 9, x -> Math.hypot(x - 2, 3));
    assertMatchesOverRange("cross(vec3(x, 2, 3), vec3(5, 7, 11)).y", 2, 9, x -> 15 - 11 * x);
    assertMatchesOverRange(
        "reflect(vec2(x, 1), vec2(0.6, 0.8)).x", 4, 9, x -> x - 1.2 * (0.6 * x + 0.8));
    assertMatchesOverRange(
        "faceforward(vec2(1, 2), vec2(x, 0), vec2(1, 1)).y", -1, 1, x -> x < 0 ? 2 : -2);
    assertMatchesOverRange(
        "refract(vec2(0.6, -0.8), vec2(0, 1), x).y", 0.1, 1.6, x -> -Math.sqrt(1 - 0.36 * x * x));
    assertMatchesOverRange("refract(vec2(0.6, -0.8), vec2(0, 1), x).y", 1.7, 3, _ -> 0);
  }

  @Test
  void computesMatrixInverseDeterminantAndTranspose() {
    String matrix = "mat4(x, 2, 0, 1, 3, 9, 1, 0, -1, 2, 8, 4, 2, 0, 1, 7)";
    assertMatchesOverRange(
        "dot((" + matrix + " * inverse(" + matrix + "))[2], vec4(1, 2, 3, 4))", 5, 9, _ -> 3);
    assertMatchesOverRange("determinant(mat3(x, 2, 3, 4, 5, 6, 7, 8, 10))", 2, 9, x -> 2 * x - 5);
    assertMatchesOverRange(
        "(vec2(x, 1) * transpose(mat2x3(1, 2, 3, 4, 5, 6))).z", 1, 9, x -> 3 * x + 6);
  }

  @Test
  void multipliesMatrixChainByLeftOrRightVector() {
    String chain = "(mat3x2(x, 2, 3, 4, 5, 6) * (mat2x3(1, 0, 2, 0, x, 1) * mat2(1, 2, x, 1)))";
    assertMatchesOverRange("(" + chain + " * vec2(1, 1)).y", 1, 9, x -> 32 + 26 * x);
    assertMatchesOverRange("(vec2(0, 1) * " + chain + ").y", 1, 9, x -> 6 + 18 * x);
  }

  @Test
  void roundTripsNormalizedIntegers() {
    assertMatchesOverRange(
        "unpackSnorm4x8(packSnorm4x8(vec4(-1, x, 1, -1))).y",
        -1.2,
        1.2,
        x -> Math.rint((float) Math.clamp(x, -1, 1) * 127f) / 127);
    assertMatchesOverRange(
        "unpackUnorm2x16(packUnorm2x16(vec2(1, x))).y",
        -0.2,
        1.2,
        x -> Math.rint((float) Math.clamp(x, 0, 1) * 65535f) / 65535);
  }

  private void assertMatchesOverRange(
      String expression, double start, double end, DoubleUnaryOperator expected) {
    assertMatchesOverRange(expression, start, end, 0, (x, _) -> expected.applyAsDouble(x));
  }

  private void assertMatchesOverRange(
      String expression, double start, double end, double y, DoubleBinaryOperator expected) {
    modules.translate(
        modules.compileGlsl(
            SourceStage.COMPUTE,
            """
            #version 450
            layout(constant_id = 0) const float first = 0;
            layout(constant_id = 1) const float second = 0;
            layout(binding = 0) buffer Result { float result; };
            void main() { float x = first; float y = second; result = %s; }
            """
                .formatted(expression)));
    for (int step = 0; step <= STEP_COUNT; step++) {
      float x = (float) (start + (end - start) * step / STEP_COUNT);
      double expectedValue = expected.applyAsDouble(x, y);
      assertEquals(
          expectedValue,
          evaluateExpression(x, y),
          Math.abs(expectedValue) * TOLERANCE,
          expression + " at " + x);
    }
  }

  private double evaluateExpression(double x, double y) {
    modules.translator.translate(
        0,
        new TranslationOptions(
            List.of(SpecConstant.ofFloat(0, x), SpecConstant.ofFloat(1, y)), false, false));
    Ir ir = modules.shader.ir();
    int value = ir.operand(modules.findInstructions(Op.STORE).getFirst(), 2);
    assertTrue(ir.isConstant(value));
    return Float.intBitsToFloat((int) ir.constantBits(value));
  }
}
