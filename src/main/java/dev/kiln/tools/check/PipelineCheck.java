package dev.kiln.tools.check;

import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.StageSource;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.elf.Binary;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PackedVarying;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.sim.SimulationException;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.interpreter.ErrorBound;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a linked pipeline against its unlinked stages. Each test case runs through the pipeline:
 * the outputs of a stage's linked code are the inputs of the next stage. Every stage is compared
 * with its unlinked, unoptimized IR, and the rasterized positions must have the same bits as those
 * of the separately compiled code.
 */
public final class PipelineCheck {
  private static final int MAX_ATTEMPTS = 18;
  private static final int TARGET_COMPARISON_COUNT = 9;
  private static final long STEP_LIMIT = 2 * DifferentialTester.RUN_STEP_LIMIT;

  private final List<Stage> stages = new ArrayList<>();
  private final @Nullable Tessellation tessellation;
  private long stepCount;

  /** One stage and its results so far. */
  private static final class Stage {
    final ShaderUnderTest shader;
    final Metadata metadata;
    final List<LinkedKernel> linkedKernels;
    final @Nullable ExecutableShader separateCode;
    final InstructionCoverage coverage;
    int comparedCount;
    String skipReason = "no test case reaches this stage with a comparable output";
    @Nullable String failure;

    Stage(ShaderUnderTest shader, CompiledShader linked) {
      this.shader = shader;
      metadata = linked.metadata();
      Binary binary = linked.binary();
      linkedKernels =
          binary.kernels().getFirst().listVariants().stream()
              .map(kernel -> LinkedKernel.load(binary, kernel))
              .toList();
      separateCode = kind().isPreRasterization() ? loadCode(shader.compileToElf()) : null;
      coverage = new InstructionCoverage(shader.reference);
    }

    /** Successive test cases alternate between the kernels. */
    LinkedKernel selectKernel(int attempt) {
      return linkedKernels.get(attempt % linkedKernels.size());
    }

    StageState.Kind kind() {
      return metadata.stage().kind();
    }

    @Nullable List<PackedVarying> getLayout(
        Function<VaryingLayout, @Nullable List<PackedVarying>> side) {
      VaryingLayout layout = metadata.varyingLayout();
      return layout == null ? null : side.apply(layout);
    }

    CheckResult toResult() {
      if (failure != null) {
        return CheckResult.ofFailure(failure);
      }
      return comparedCount == 0
          ? CheckResult.ofSkip(skipReason)
          : new CheckResult(
              Status.PASSED, Math.round(100 * coverage.computeRatio()) + "% coverage, linked");
    }

    private static ExecutableShader loadCode(byte[] elf) {
      return Driver.load(ElfReader.read(elf), ShaderUnderTest.INSTRUCTION_LIMIT);
    }
  }

  private record LinkedKernel(int simdWidth, ExecutableShader code) {
    static LinkedKernel load(Binary binary, Kernel kernel) {
      return new LinkedKernel(
          Objects.requireNonNull(kernel.metadata()).execution().simdWidth(),
          Driver.loadKernel(binary, kernel, ShaderUnderTest.INSTRUCTION_LIMIT));
    }
  }

  /**
   * The inputs of the next stage in one test case.
   *
   * @param separate those of the separately compiled code; null once they may be undefined
   */
  private record StageInputs(
      StageLink reference, VaryingFeed linked, @Nullable VaryingFeed separate) {}

  PipelineCheck(Compiler compiler, List<StageSource> sources, List<CompiledShader> linked) {
    for (int index = 0; index < sources.size(); index++) {
      StageSource source = sources.get(index);
      byte[] spirv = source.spirv().toArray(ValueLayout.JAVA_BYTE);
      stages.add(
          new Stage(new ShaderUnderTest(compiler, spirv, source.options()), linked.get(index)));
    }
    tessellation =
        stages.stream()
            .filter(stage ->
                stage.kind() == StageState.Kind.TESS_CONTROL
                    || stage.kind() == StageState.Kind.TESS_EVALUATION)
            .map(stage -> stage.shader.reference.info().tessellation)
            .reduce(Tessellation::mergeWith)
            .orElse(null);
  }

  /**
   * Links {@code sources}, checks them on inputs determined by {@code seed}, and returns a result
   * for each.
   *
   * @throws CompileException if the pipeline does not link
   */
  public static List<CheckResult> checkPipeline(
      Compiler compiler, List<StageSource> sources, long seed) {
    List<StageSource> validating =
        sources.stream()
            .map(source -> new StageSource(source.spirv(), source.options().withValidation(true)))
            .toList();
    return new PipelineCheck(compiler, validating, compiler.link(validating)).run(seed);
  }

  List<CheckResult> run(long seed) {
    compareLayouts();
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !shouldStop(); attempt++) {
      var unfed = new VaryingFeed(List.of(), new Varyings(), tessellation);
      StageInputs inputs =
          new StageInputs(new StageLink(null, unfed, _ -> ErrorBound.EXACT), unfed, unfed);
      StageInputs generated = inputs;
      for (int index = 0; index < stages.size() && inputs != null; index++) {
        boolean isFed = stages.get(index).getLayout(VaryingLayout::inputs) != null;
        inputs =
            tryStage(index, isFed ? inputs : generated, attempt, (seed << Byte.SIZE) + attempt);
      }
    }
    return stages.stream().map(Stage::toResult).toList();
  }

  private void compareLayouts() {
    for (int index = 1; index < stages.size(); index++) {
      List<PackedVarying> outputs = stages.get(index - 1).getLayout(VaryingLayout::outputs);
      List<PackedVarying> inputs = stages.get(index).getLayout(VaryingLayout::inputs);
      if (!Objects.equals(outputs, inputs)) {
        stages.get(index).failure =
            "the input layout is " + inputs + ", but the previous stage's outputs are " + outputs;
      }
    }
  }

  private boolean shouldStop() {
    int minCount = stages.stream().mapToInt(stage -> stage.comparedCount).min().orElseThrow();
    return stages.stream().anyMatch(stage -> stage.failure != null)
        || minCount >= TARGET_COMPARISON_COUNT
        || stepCount > (minCount == 0 ? 4 * STEP_LIMIT : STEP_LIMIT);
  }

  /** Returns the inputs of the next stage, or null if the test case ends at stage {@code index}. */
  private @Nullable StageInputs tryStage(int index, StageInputs inputs, int attempt, long seed) {
    Stage stage = stages.get(index);
    TestCase testCase;
    try {
      testCase =
          stage.shader.createTestCase(
              stage.selectKernel(attempt).simdWidth(),
              InputDistribution.ofAttempt(attempt),
              seed,
              DifferentialTester.RUN_STEP_LIMIT,
              InputConstraints.ofSimulator(stage.metadata.bindings()),
              inputs.reference);
    } catch (UndefinedBehaviorException e) {
      stepCount += e.stepCount();
      stage.skipReason = String.valueOf(e.getMessage());
      return null;
    }
    stepCount += testCase.tracker().stepCount();
    try {
      return runStage(index, inputs, testCase, attempt);
    } catch (SimulationException | ShaderExecutionException e) {
      boolean isExcused =
          e instanceof ShaderExecutionException error
              ? error.isUnsupported()
              : testCase.tracker().mayFault();
      stage.skipReason = String.valueOf(e.getMessage());
      stage.failure = isExcused ? null : stage.skipReason;
      return null;
    }
  }

  private @Nullable StageInputs runStage(
      int index, StageInputs inputs, TestCase testCase, int attempt) {
    Stage stage = stages.get(index);
    Stage next = index + 1 < stages.size() ? stages.get(index + 1) : null;
    boolean hasLinkedOutputs = stage.getLayout(VaryingLayout::outputs) != null;
    StageState.Kind nextKind = next == null ? StageState.Kind.FRAGMENT : next.kind();
    var run =
        new LinkedStageRun(
            testCase,
            inputs.linked.feedShader(stage.selectKernel(attempt).code()),
            hasLinkedOutputs ? nextKind : null,
            tessellation);
    Optional<String> mismatch = run.findMismatch();
    List<InvocationOutput> separate =
        mismatch.isPresent() || stage.separateCode == null || inputs.separate == null
            ? null
            : testCase.runProgram(inputs.separate.feedShader(stage.separateCode));
    if (separate != null && !nextKind.isPreRasterization()) {
      mismatch = run.findPositionMismatch(separate);
    }
    if (mismatch.isPresent()) {
      stage.failure =
          "%s (SIMD%d, inputs %d; linked)".formatted(mismatch.get(), testCase.width(), attempt);
      return null;
    }
    if (testCase.hasComparableOutput()) {
      stage.comparedCount++;
      stage.coverage.addExecuted(testCase.tracker().executedInstructions());
    } else {
      stage.skipReason = DifferentialTester.describeSkipReason(testCase);
    }
    if (next == null || !hasLinkedOutputs) {
      return inputs;
    }
    return run.canFeedNextStage() ? createInputs(run, separate, next) : null;
  }

  private StageInputs createInputs(
      LinkedStageRun run, @Nullable List<InvocationOutput> separate, Stage consumer) {
    ShaderInfoSnapshot info = consumer.shader.reference.info();
    long[] bounds =
        IntStream.range(0, InterfaceDeclarations.ADDRESS_COUNT)
            .mapToLong(address -> run.computeInputErrorBound(info, address))
            .toArray();
    return new StageInputs(
        new StageLink(
            run.testCase.resources(),
            run.completedOutputs,
            address -> address < bounds.length ? bounds[address] : ErrorBound.EXACT),
        run.linkedOutputs,
        separate == null || run.hasUndefinedOutput(info)
            ? null
            : VaryingFeed.ofOutputs(separate, tessellation));
  }
}
