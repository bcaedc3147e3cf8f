package dev.kiln.tools.check;

import dev.kiln.CompiledShader;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.elf.Binary;
import dev.kiln.elf.Binding;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.sim.SimulationException;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compares the code of one ELF file with its shader on inputs from each {@link InputDistribution},
 * until the comparison count is reached, coverage stops increasing, or the step limit is exceeded.
 */
final class DifferentialTester {
  private static final int MAX_ATTEMPTS = 32;

  /**
   * Executing an instruction does not guarantee that its result is observed, so a fast shader is
   * compared this many times.
   */
  private static final int TARGET_COMPARISON_COUNT = 16;

  /** The maximum number of consecutive attempts that add no coverage. */
  private static final int MAX_ATTEMPTS_WITHOUT_NEW_COVERAGE = 14;

  private static final double TARGET_COVERAGE = 0.9;

  // The limits are counts of interpreter steps.
  static final long RUN_STEP_LIMIT = 2_000_000;

  /** Applies until the first comparison, both to the total and to a single-invocation test case. */
  private static final long SEARCH_STEP_LIMIT = 10 * RUN_STEP_LIMIT;

  private final ShaderUnderTest shader;
  private final byte[] elf;
  private final long instructionLimit;
  private final InstructionCoverage coverage;
  private final @Nullable DeviceRunner device;
  private final InputConstraints constraints;
  private final List<Long> dispatchNanos = new ArrayList<>();
  private String skipReason = "";
  private boolean isUnsupported;

  private int comparedCount;
  private int attemptsWithoutNewCoverage;
  private int faultCount;
  private long stepCount;
  private long maxRunStepCount;

  DifferentialTester(ShaderUnderTest shader, byte[] elf) {
    this(shader, elf, ShaderUnderTest.INSTRUCTION_LIMIT);
  }

  /** Runs the code on {@code device}, or in the simulator if that is null. */
  DifferentialTester(ShaderUnderTest shader, byte[] elf, @Nullable DeviceRunner device) {
    this(shader, elf, ShaderUnderTest.INSTRUCTION_LIMIT, device);
  }

  /**
   * The check fails if the code executes more than {@code instructionLimit} instructions in one
   * workgroup.
   */
  DifferentialTester(ShaderUnderTest shader, byte[] elf, long instructionLimit) {
    this(shader, elf, instructionLimit, null);
  }

  private DifferentialTester(
      ShaderUnderTest shader, byte[] elf, long instructionLimit, @Nullable DeviceRunner device) {
    this.device = device;
    this.instructionLimit = instructionLimit;
    this.shader = shader;
    this.elf = elf;
    coverage = new InstructionCoverage(shader.reference);
    List<Binding> bindings = CompiledShader.read(elf).metadata().bindings();
    constraints =
        device == null
            ? InputConstraints.ofSimulator(bindings)
            : new InputConstraints(device.getMappedAddress(), true, bindings);
  }

  /** Returns the fraction of instructions that the compared test cases executed. */
  double getCoverageRatio() {
    return coverage.computeRatio();
  }

  /** Returns whether the shader was skipped because the device does not support it. */
  boolean isUnsupported() {
    return isUnsupported;
  }

  /**
   * Checks each kernel of the shader, and returns the primary one's result unless another fails.
   */
  CheckResult run(long seed) {
    Binary binary = ElfReader.read(elf);
    Kernel kernel = binary.kernels().getFirst();
    CheckResult result = checkKernel(binary, kernel, seed);
    Kernel wideKernel = kernel.wideKernel();
    if (wideKernel == null || result.status() == Status.FAILED || isUnsupported) {
      return result;
    }
    CheckResult wideResult =
        new DifferentialTester(shader, elf, instructionLimit).checkKernel(binary, wideKernel, seed);
    return wideResult.status() == Status.FAILED ? wideResult : result;
  }

  private CheckResult checkKernel(Binary binary, Kernel kernel, long seed) {
    try {
      return runTestCases(binary, kernel, seed);
    } catch (SimulationException | ShaderExecutionException e) {
      isUnsupported = e instanceof ShaderExecutionException error && error.isUnsupported();
      return new CheckResult(
          isUnsupported ? Status.SKIPPED : Status.FAILED, String.valueOf(e.getMessage()));
    }
  }

  private CheckResult runTestCases(Binary binary, Kernel kernel, long seed) {
    ExecutableShader code =
        device == null
            ? Driver.loadKernel(binary, kernel, instructionLimit)
            : device.loadShader(CompiledShader.read(elf), dispatchNanos::add);
    int width = Objects.requireNonNull(kernel.metadata()).execution().simdWidth();
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !shouldStop(attempt); attempt++) {
      TestCase testCase =
          createTestCase(
              width, InputDistribution.ofAttempt(attempt), (seed << Byte.SIZE) + attempt);
      // The code runs at least once, because a shader without outputs must still terminate.
      if (testCase != null && (shouldCompare(testCase) || attempt == 0)) {
        Optional<String> mismatch = compareOutputs(testCase, code);
        if (mismatch.isPresent()) {
          return createFailure(testCase, mismatch.get(), attempt);
        }
      }
    }
    String faultSummary = faultCount == 0 ? "" : "; " + faultCount + " test cases faulted";
    return comparedCount == 0
        ? CheckResult.ofSkip(skipReason)
        : new CheckResult(
            Status.PASSED,
            Math.round(100 * coverage.computeRatio()) + "% coverage" + faultSummary,
            dispatchNanos,
            null);
  }

  /** The script is written first, because finding the failing pass runs {@code testCase} again. */
  private CheckResult createFailure(TestCase testCase, String mismatch, int attempt) {
    CheckResult.Reproducer reproducer =
        device == null
            ? null
            : new CheckResult.Reproducer(
                ReproducerWriter.formatScript(shader, CompiledShader.read(elf), testCase),
                shader.options.simd());
    String detail =
        "%s (SIMD%d, inputs %d; first mismatch after %s)"
            .formatted(
                mismatch,
                testCase.width(),
                attempt,
                shader.findFirstFailingPass(testCase, shader.options));
    return new CheckResult(Status.FAILED, detail, List.of(), reproducer);
  }

  private boolean shouldStop(int attemptCount) {
    if (comparedCount == 0) {
      return stepCount > SEARCH_STEP_LIMIT
          || (maxRunStepCount == 0 && attemptCount >= InputDistribution.values().length);
    }
    if (coverage.computeRatio() < TARGET_COVERAGE) {
      return stepCount > 2 * RUN_STEP_LIMIT
          || attemptsWithoutNewCoverage >= MAX_ATTEMPTS_WITHOUT_NEW_COVERAGE;
    }
    return comparedCount >= TARGET_COMPARISON_COUNT
        || (comparedCount > 1 && stepCount > RUN_STEP_LIMIT / 2)
        || stepCount > RUN_STEP_LIMIT;
  }

  private @Nullable TestCase createTestCase(int width, InputDistribution distribution, long seed) {
    attemptsWithoutNewCoverage++;
    try {
      TestCase testCase =
          shader.createTestCase(width, distribution, seed, getStepLimit(distribution), constraints);
      stepCount += testCase.tracker().stepCount();
      maxRunStepCount = Math.max(maxRunStepCount, testCase.tracker().stepCount());
      if (skipReason.isEmpty() || testCase.hasOutput()) {
        skipReason = describeSkipReason(testCase);
      }
      // A Level Zero surface can extend over other buffers, so it does not discard such a store.
      if (device != null
          && (testCase.tracker().mayFault() || testCase.tracker().hasOutOfBoundsStore())) {
        if (testCase.hasComparableOutput()) {
          skipReason = "the inputs cause an out-of-bounds access, which is undefined on a device";
        }
        return null;
      }
      return testCase;
    } catch (UndefinedBehaviorException e) {
      stepCount += e.stepCount();
      skipReason = skipReason.isEmpty() ? String.valueOf(e.getMessage()) : skipReason;
      return null;
    }
  }

  private long getStepLimit(InputDistribution distribution) {
    return switch (distribution) {
      case SINGLE_INVOCATION -> comparedCount == 0 ? SEARCH_STEP_LIMIT : RUN_STEP_LIMIT;
      // A full-range loop count is usually far larger than a small one, so a higher limit would not
      // help.
      case FULL_RANGE ->
          maxRunStepCount == 0 ? RUN_STEP_LIMIT : Math.min(2 * maxRunStepCount, RUN_STEP_LIMIT);
      default -> RUN_STEP_LIMIT;
    };
  }

  private boolean shouldCompare(TestCase testCase) {
    return testCase.hasComparableOutput()
        && (comparedCount < TARGET_COMPARISON_COUNT
            || coverage.isIncreasedBy(testCase.tracker().executedInstructions()));
  }

  private Optional<String> compareOutputs(TestCase testCase, ExecutableShader code) {
    Optional<String> mismatch;
    try {
      mismatch = testCase.findMismatch(code);
    } catch (ShaderExecutionException e) {
      if (e.isUnsupported()) {
        throw e;
      }
      return Optional.of(String.valueOf(e.getMessage()));
    } catch (SimulationException e) {
      faultCount++;
      skipReason = "out-of-bounds access: " + e.getMessage();
      return testCase.tracker().mayFault()
          ? Optional.empty()
          : Optional.of(String.valueOf(e.getMessage()));
    }
    if (testCase.hasComparableOutput()) {
      attemptsWithoutNewCoverage =
          coverage.addExecuted(testCase.tracker().executedInstructions())
              ? 0
              : attemptsWithoutNewCoverage;
      comparedCount++;
    }
    return mismatch;
  }

  static String describeSkipReason(TestCase testCase) {
    if (!testCase.hasOutput()) {
      return "the shader writes no output";
    }
    InstructionSnapshot inst = testCase.tracker().firstUndefined();
    return "all outputs are undefined, subject to a data race, or too inexact"
        + (inst == null ? "" : ", first at " + inst.op().mnemonic());
  }
}
