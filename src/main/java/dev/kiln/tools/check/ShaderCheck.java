package dev.kiln.tools.check;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles a shader and checks the machine code against the shader's semantics. */
public final class ShaderCheck {
  /** A variant is compiled only if one of these distributions produces a comparable output. */
  private static final List<InputDistribution> SCREENING_DISTRIBUTIONS =
      List.of(InputDistribution.UNIT, InputDistribution.SMALL);

  private static final double MIN_COVERAGE = 0.4;

  private ShaderCheck() {}

  /**
   * Checks {@code spirv} on inputs determined by {@code seed}. If coverage is low or no output is
   * comparable, other specialization constant values are tried.
   *
   * @throws CompileException if the shader does not compile
   */
  public static CheckResult checkShader(
      Compiler compiler, byte[] spirv, CompileOptions options, long seed) {
    return checkShader(compiler, spirv, options, seed, null);
  }

  /** Checks {@code spirv} on {@code device}, or in the simulator if that is null. */
  public static CheckResult checkShader(
      Compiler compiler,
      byte[] spirv,
      CompileOptions options,
      long seed,
      @Nullable DeviceRunner device) {
    CompileOptions validatingOptions = options.withValidation(true);
    byte[] elf = compiler.compile(spirv, validatingOptions).elf();
    var shader = new ShaderUnderTest(compiler, spirv, validatingOptions);
    var tester = new DifferentialTester(shader, elf, device);
    CheckResult result = tester.run(seed);
    return switch (result.status()) {
      case FAILED -> result;
      case SKIPPED ->
          tester.isUnsupported()
              ? result
              : findFirstResult(SpecConstantVariants.generateAll(shader), seed, device)
                  .orElse(result);
      case PASSED ->
          tester.getCoverageRatio() >= MIN_COVERAGE
              ? result
              : findFirstResult(
                      SpecConstantVariants.generateWidthVariants(shader).stream(), seed, device)
                  .orElse(result);
    };
  }

  private static Optional<CheckResult> findFirstResult(
      Stream<SpecConstantVariants.Variant> variants, long seed, @Nullable DeviceRunner device) {
    return variants
        .filter(variant ->
            SCREENING_DISTRIBUTIONS.stream()
                .anyMatch(distribution -> hasComparableOutput(variant.shader(), distribution)))
        .map(variant -> checkVariant(variant, seed, device))
        .filter(other -> other.status() != Status.SKIPPED)
        .findFirst();
  }

  private static boolean hasComparableOutput(
      ShaderUnderTest shader, InputDistribution distribution) {
    int width = IrCheckpoint.chooseSimdWidth(shader.reference, shader.options);
    try {
      return shader
          .createTestCase(width, distribution, 0, DifferentialTester.RUN_STEP_LIMIT)
          .hasComparableOutput();
    } catch (UndefinedBehaviorException e) {
      return false;
    }
  }

  private static CheckResult checkVariant(
      SpecConstantVariants.Variant variant, long seed, @Nullable DeviceRunner device) {
    CheckResult result;
    try {
      result =
          new DifferentialTester(variant.shader(), variant.shader().compileToElf(), device)
              .run(seed);
    } catch (CompileException e) {
      // The shader may be invalid with constant values that the user did not specify.
      String message = String.valueOf(e.getMessage());
      result =
          e.kind() == CompileException.Kind.INTERNAL
              ? CheckResult.ofFailure(message)
              : CheckResult.ofSkip(message);
    }
    return result.withDetailSuffix(" with" + variant.description());
  }
}
