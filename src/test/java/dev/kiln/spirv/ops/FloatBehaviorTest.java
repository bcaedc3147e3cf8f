package dev.kiln.spirv.ops;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Float results that Vulkan leaves undefined and that applications rely on, in the simulator. */
class FloatBehaviorTest {
  @SuppressWarnings("InlineFormatString") // The script is too long to read inline.
  private static final String SCRIPT =
      """
      #!amber
      SHADER compute test GLSL TARGET_ENV spv1.3
      #version 460
      #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
      layout(local_size_x = 1) in;
      layout(binding = 0) readonly buffer In { float inputs[]; };
      layout(binding = 1) buffer Out { float results[]; };
      // Each case has its own inputs, so that no two cases share a subexpression.
      #define LOAD(k) inputs[8 * CASE + k]
      #define NAN (LOAD(0) / LOAD(1))
      #define MINUS_TWO LOAD(2)
      #define HUGE LOAD(3)
      #define TINY LOAD(4)
      #define TWO_TO_24 LOAD(5)
      #define FRACTION LOAD(6)
      #define INF (LOAD(7) / LOAD(1))
      // Kiln folds this after inlining; glslang does not.
      float createNan() { float zero = 0.0; return zero / zero; }
      float sumPowers(float x) {
        float sum = 0;
        for (int i = 1; i <= 5; i++) sum += pow(x, float(i));
        return sum;
      }
      float sumComponents(vec3 v) { return v.x + v.y + v.z; }
      void main() {
      %s
      }
      END
      BUFFER inputs DATA_TYPE float DATA %s END
      BUFFER results DATA_TYPE float SIZE %d FILL 12345
      PIPELINE compute p
        ATTACH test
        BIND BUFFER inputs AS storage DESCRIPTOR_SET 0 BINDING 0
        BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
      END
      RUN p 1 1 1
      %s
      """;

  private static final String INPUTS = "0 0 -2 1e30 1e-30 16777216 0.375 1 ";

  private record Case(String expression, double expected) {}

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void multipliesSmallIntegerPowersOfNegativeBase(Gpu gpu) {
    List<Case> cases = new ArrayList<>();
    for (int exponent = 0; exponent <= 8; exponent++) {
      double expected = Math.pow(-2, exponent);
      cases.add(new Case("pow(MINUS_TWO, %d.0)".formatted(exponent), expected));
      cases.add(new Case("pow(float16_t(MINUS_TWO), %d.0hf)".formatted(exponent), expected));
    }
    cases.add(new Case("sumPowers(MINUS_TWO)", -22));
    assertResults(gpu, cases);
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void saturatesNanToZero(Gpu gpu) {
    List<Case> cases = new ArrayList<>();
    for (String nan :
        List.of(
            "NAN",
            "createNan()",
            "sqrt(MINUS_TWO)",
            "abs(NAN)",
            "exp2(NAN)",
            "fract(INF)",
            "pow(NAN, 2.0)",
            "pow(MINUS_TWO, FRACTION)",
            "length(vec2(NAN, 1))")) {
      for (String saturation :
          List.of(
              "clamp(%s, 0.0, 1.0)",
              "clamp(%s, 0.0, 0.5)",
              "clamp(%s, 0.0, FRACTION)",
              "max(%s, 0.0)",
              "min(1.0, max(0.0, %s))",
              "max(min(%s, 1.0), 0.0)",
              "clamp(min(%s, 1.0), 0.0, 1.0)",
              "smoothstep(0.0, 1.0, %s)",
              "max(min(float16_t(%s), 1.0hf), 0.0hf)",
              "max(min(double(%s), 1.0lf), 0.0lf)")) {
        cases.add(new Case(saturation.formatted(nan), 0));
      }
    }
    cases.add(new Case("max(0.0, min(1.0, createNan()))", 0));
    for (String type : List.of("float16_t", "float", "double")) {
      cases.add(new Case("min(%1$s(createNan()), %1$s(1))".formatted(type), 1));
    }
    cases.add(new Case("min(sqrt(MINUS_TWO), 1.0)", 0));
    cases.add(new Case("min(NAN * NAN, 1.0)", 0));
    assertResults(gpu, cases);
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void returnsOneFromStepForNan(Gpu gpu) {
    assertResults(
        gpu,
        List.of(
            new Case("step(FRACTION, NAN)", 1),
            new Case("step(NAN, FRACTION)", 1),
            new Case("step(0.0, NAN)", 1),
            new Case("step(FRACTION, FRACTION)", 1),
            new Case("step(FRACTION, MINUS_TWO)", 0),
            new Case("MINUS_TWO * step(0.5, NAN)", -2),
            new Case("mix(FRACTION, MINUS_TWO, step(0.5, NAN))", -2),
            new Case("mix(NAN, MINUS_TWO, step(0.0, FRACTION))", -2)));
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void keepsSourceOrderIfReassociationCancelsOrOverflows(Gpu gpu) {
    assertResults(
        gpu,
        List.of(
            new Case(
                "sumComponents(floor(TWO_TO_24 + FRACTION * vec3(0.5, 0.25, 1))"
                    + " - TWO_TO_24 - FRACTION)",
                -1.125),
            new Case(
                "sumComponents(TINY * vec3(MINUS_TWO, FRACTION, 1) * HUGE * HUGE) * TINY", -0.625),
            new Case(
                "sumComponents(HUGE * vec3(MINUS_TWO, FRACTION, 1) * TINY * TINY) * HUGE", -0.625),
            new Case("dot(vec2(HUGE, HUGE * 2.0) * TINY, vec2(HUGE)) * TINY", 3),
            new Case("dot(vec2(HUGE, -HUGE * FRACTION) * TINY, vec2(HUGE)) * TINY", 0.625),
            new Case("min(INF * (1.0 - FRACTION), 7.0) + max(INF * (1.0 - FRACTION), 7.0) > 99", 1),
            new Case("sqrt(MINUS_TWO) * sqrt(MINUS_TWO)", 2)));
  }

  private static void assertResults(Gpu gpu, List<Case> cases) {
    var statements = new StringBuilder();
    var expectations = new StringBuilder();
    for (int index = 0; index < cases.size(); index++) {
      Case testCase = cases.get(index);
      statements.append(
          "{ const int CASE = %d; results[CASE] = float(%s); }\n"
              .formatted(index, testCase.expression()));
      expectations.append(
          "EXPECT results IDX %d TOLERANCE 0.0001 EQ %s\n"
              .formatted(index * Float.BYTES, testCase.expected()));
    }
    AmberAssertions.assertPasses(
        SCRIPT.formatted(statements, INPUTS.repeat(cases.size()), cases.size(), expectations),
        CompileOptions.of(gpu));
  }
}
