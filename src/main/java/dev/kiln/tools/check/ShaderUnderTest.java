package dev.kiln.tools.check;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.interpreter.Interpreter;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import dev.kiln.tools.interpreter.UndefinedValueTracker;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A shader under test and its unoptimized IR, which is the reference. */
final class ShaderUnderTest {
  /**
   * Code that executes this many instructions in one thread group is considered an infinite loop.
   */
  static final long INSTRUCTION_LIMIT = 50_000_000;

  final Compiler compiler;
  final byte[] spirv;
  final CompileOptions options;
  final IrSnapshot reference;
  private @Nullable ValueUsageAnalysis usage;

  ShaderUnderTest(Compiler compiler, byte[] spirv, CompileOptions options) {
    this.compiler = compiler;
    this.spirv = spirv;
    this.options = options;
    reference = IrSnapshotCollector.captureUnoptimized(compiler, spirv, options);
  }

  /** Returns the same module with {@code newOptions}. */
  ShaderUnderTest withOptions(CompileOptions newOptions) {
    return new ShaderUnderTest(compiler, spirv, newOptions);
  }

  byte[] compileToElf() {
    return compiler.compile(spirv, options).elf();
  }

  /**
   * Generates inputs and runs the reference on them.
   *
   * @throws UndefinedBehaviorException if the inputs cause undefined behavior
   */
  TestCase createTestCase(int width, InputDistribution distribution, long seed, long stepLimit) {
    return createTestCase(width, distribution, seed, stepLimit, InputConstraints.SIMULATOR);
  }

  TestCase createTestCase(
      int width,
      InputDistribution distribution,
      long seed,
      long stepLimit,
      InputConstraints constraints) {
    return createTestCase(width, distribution, seed, stepLimit, constraints, StageLink.NONE);
  }

  TestCase createTestCase(
      int width,
      InputDistribution distribution,
      long seed,
      long stepLimit,
      InputConstraints constraints,
      StageLink link) {
    usage = usage == null ? new ValueUsageAnalysis(reference) : usage;
    return new TestCase(
        reference,
        width,
        chooseDrawState(seed),
        new InputGenerator(seed, distribution, usage, constraints),
        stepLimit,
        link);
  }

  /** With a dynamic sample count, {@code seed} selects the count. */
  private PipelineState chooseDrawState(long seed) {
    PipelineState state = options.state();
    if (state.samples() != PipelineState.DYNAMIC_SAMPLES) {
      return state;
    }
    int choiceCount = Integer.numberOfTrailingZeros(PipelineState.MAX_SAMPLES) + 1;
    return state.withSamples(1 << Math.floorMod(seed, choiceCount));
  }

  /** Returns the name of the first pass whose output fails {@code testCase} in the interpreter. */
  String findFirstFailingPass(TestCase testCase, CompileOptions compileOptions) {
    for (Map.Entry<String, IrSnapshot> pass :
        IrSnapshotCollector.captureAfterEachPass(compiler, spirv, compileOptions).entrySet()) {
      var interpreter =
          new Interpreter(
              pass.getValue(),
              testCase.width(),
              UndefinedValueTracker.ofDisabled(IrCheckpoint.STEP_LIMIT));
      try {
        if (testCase.findMismatch(interpreter.createExecutable()).isPresent()) {
          return pass.getKey();
        }
      } catch (UndefinedBehaviorException undefinedBehavior) {
        return pass.getKey();
      }
    }
    return "the back end";
  }
}
