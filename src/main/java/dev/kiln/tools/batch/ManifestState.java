package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;

/** The {@code state} of a manifest entry. It has a key for each pipeline state option. */
final class ManifestState {
  private ManifestState() {}

  /** Returns {@code options} with the values that {@code state} specifies. */
  static CompileOptions applyState(ManifestObject state, CompileOptions options) {
    PipelineState pipeline = options.state();
    SubgroupControl subgroups = options.subgroups();
    return state
        .getBoolean("robust")
        .map(options::withRobustAccess)
        .orElse(options)
        .withState(
            new PipelineState(
                state.getInteger("samples").orElse(pipeline.samples()),
                state.getBoolean("sampleShading").orElse(pipeline.sampleShading()),
                state.getBoolean("alphaToCoverage").orElse(pipeline.alphaToCoverage()),
                state.getInteger("colorTargets").orElse(pipeline.colorTargets()),
                state.getInteger("patchControlPoints").orElse(pipeline.patchControlPoints()),
                state
                    .getBoolean("dynamicAlphaToCoverage")
                    .orElse(pipeline.dynamicAlphaToCoverage()),
                state.getIntegers("colorLocations").orElse(pipeline.colorLocations()),
                state
                    .getBoolean("conservativeRasterization")
                    .orElse(pipeline.conservativeRasterization()),
                state.getBoolean("variableShadingRate").orElse(pipeline.variableShadingRate()),
                state.getBoolean("meshPipeline").orElse(pipeline.meshPipeline())))
        .withSubgroups(
            new SubgroupControl(
                state.getInteger("subgroupSize").orElse(subgroups.requiredSize()),
                state.getBoolean("allowVaryingSubgroupSize").orElse(subgroups.allowVaryingSize()),
                state.getBoolean("requireFullSubgroups").orElse(subgroups.requireFull())));
  }
}
