package dev.kiln.amber;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.EntryPoint;
import dev.kiln.elf.StageState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.glsl.SourceStage;
import java.util.Map;

/** Derives compile options from the pipelines of a script and passes them to a loader. */
final class CompileOptionsFactory {
  /** The subgroup size that the keyword MAX selects. */
  static final int MAX_SUBGROUP_SIZE = 32;

  /**
   * The entry point and options of one pipeline stage.
   *
   * @param constants the bits of the specialization constants, by ID
   */
  record StageConfig(
      SourceStage stage, String name, Map<Integer, Long> constants, SubgroupControl subgroups) {
    static StageConfig of(SourceStage stage, String name) {
      return new StageConfig(stage, name, Map.of(), SubgroupControl.DEFAULT);
    }

    StageConfig withSubgroups(SubgroupControl control) {
      return new StageConfig(stage, name, constants, control);
    }
  }

  /**
   * The pipeline state that affects code generation.
   *
   * @param colorTargets a mask with one bit per color location
   * @param hasSubgroupControl whether the pipeline has a SUBGROUP block
   */
  record PipelineConfig(
      int samples,
      int colorTargets,
      boolean robust,
      boolean hasSubgroupControl,
      boolean variableShadingRate,
      boolean hasMeshShader) {}

  private final Compiler compiler;
  private final CompileOptions options;
  private final Amber.Loader loader;

  CompileOptionsFactory(Compiler compiler, CompileOptions options, Amber.Loader loader) {
    this.loader = loader;
    this.compiler = compiler;
    this.options = options;
  }

  /** Returns the subgroup size that the keyword MIN selects. */
  int getMinSubgroupSize() {
    return options.gpu().minimumSimd();
  }

  /** Returns the device address of a buffer that is bound as {@code addressable}. */
  long getMappedAddress() {
    return loader.getMappedAddress();
  }

  ExecutableShader loadShader(byte[] spirv, StageConfig entry, PipelineConfig pipeline) {
    StageState.Kind stage =
        entry
            .stage()
            .compilerStage()
            .orElseThrow(() -> ScriptException.ofUnsupported("the " + entry.stage() + " stage"));
    CompileOptions stageOptions =
        options
            .withEntry(new EntryPoint(entry.name(), stage))
            .withSimd(selectSimdWidth(entry))
            .withSubgroups(getSubgroupControl(entry, pipeline))
            .withState(
                options
                    .state()
                    .withSamples(pipeline.samples())
                    .withColorTargets(pipeline.colorTargets())
                    .withVariableShadingRate(pipeline.variableShadingRate())
                    .withMeshPipeline(pipeline.hasMeshShader()));
    if (pipeline.robust()) {
      stageOptions = stageOptions.withRobustAccess(true);
    }
    for (Map.Entry<Integer, Long> constant : entry.constants().entrySet()) {
      stageOptions = stageOptions.withConstantBits(constant.getKey(), constant.getValue());
    }
    return loader.load(compiler, spirv, stageOptions);
  }

  /**
   * The vertex, tessellation and geometry stages never run at SIMD32. Without subgroup size
   * control, their SubgroupSize below SPIR-V 1.6 is 32 with inactive lanes, which satisfies a
   * required size of 32.
   *
   * <p>The conformance suite runs compute scripts without a SUBGROUP block only on devices without
   * subgroup size control, and they assume that no lane below SubgroupSize is inactive. Their
   * SubgroupSize is therefore the SIMD width.
   */
  private static SubgroupControl getSubgroupControl(StageConfig entry, PipelineConfig pipeline) {
    if (entry.stage() == SourceStage.COMPUTE && !pipeline.hasSubgroupControl()) {
      return new SubgroupControl(0, /* allowVaryingSize= */ true, /* requireFull= */ false);
    }
    return (hasFixedWidth(entry.stage())
            && entry.subgroups().requiredSize() == SubgroupControl.DEVICE_SIZE)
        ? SubgroupControl.DEFAULT
        : entry.subgroups();
  }

  /** Returns the requested SIMD width, or 0 for a stage whose width is fixed. */
  private int selectSimdWidth(StageConfig entry) {
    return hasFixedWidth(entry.stage()) ? 0 : options.simd();
  }

  private static boolean hasFixedWidth(SourceStage stage) {
    return stage
        .compilerStage()
        .filter(kind -> kind.isPreRasterization() && !kind.hasWorkgroup())
        .isPresent();
  }
}
