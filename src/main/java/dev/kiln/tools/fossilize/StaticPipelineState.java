package dev.kiln.tools.fossilize;

import dev.kiln.state.PipelineState;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The fields of {@link PipelineState} that a pipeline specifies statically for one stage. */
sealed interface StaticPipelineState {
  StaticPipelineState EMPTY = new Empty();

  /** Returns {@code defaults} with the fields that the pipeline specifies replaced. */
  PipelineState applyTo(PipelineState defaults);

  /** The state of a stage that depends on no pipeline state. */
  record Empty() implements StaticPipelineState {
    @Override
    public PipelineState applyTo(PipelineState defaults) {
      return defaults;
    }
  }

  /** The state of a stage that may write a primitive's shading rate. */
  record PrimitiveRate(boolean takesEffect) implements StaticPipelineState {
    @Override
    public PipelineState applyTo(PipelineState defaults) {
      return defaults.withVariableShadingRate(takesEffect);
    }
  }

  /** The state of a tessellation control shader. */
  record Patch(int controlPointCount) implements StaticPipelineState {
    @Override
    public PipelineState applyTo(PipelineState defaults) {
      return defaults.withPatchControlPoints(controlPointCount);
    }
  }

  /** The state of a fragment shader. A component is null if it is dynamic or unspecified. */
  record Fragment(
      @Nullable Integer samples,
      @Nullable Double minSampleShading,
      @Nullable Boolean alphaToCoverage,
      boolean dynamicAlphaToCoverage,
      @Nullable Integer colorTargets,
      List<Integer> colorLocations,
      boolean conservativeRasterization,
      boolean variableShadingRate,
      @Nullable Boolean meshPipeline)
      implements StaticPipelineState {
    @Override
    public PipelineState applyTo(PipelineState defaults) {
      PipelineState state =
          defaults.withSamples(Objects.requireNonNullElse(samples, defaults.samples()));
      return state
          .withSampleShading(
              minSampleShading == null
                  ? defaults.sampleShading()
                  : minSampleShading * state.maxSampleCount() > 1)
          .withAlphaToCoverage(
              Objects.requireNonNullElse(alphaToCoverage, defaults.alphaToCoverage()))
          .withDynamicAlphaToCoverage(
              alphaToCoverage == null
                  && (dynamicAlphaToCoverage || defaults.dynamicAlphaToCoverage()))
          .withColorTargets(Objects.requireNonNullElse(colorTargets, defaults.colorTargets()))
          .withColorLocations(colorTargets == null ? defaults.colorLocations() : colorLocations)
          .withConservativeRasterization(conservativeRasterization)
          .withVariableShadingRate(variableShadingRate)
          .withMeshPipeline(Objects.requireNonNullElse(meshPipeline, defaults.meshPipeline()));
    }
  }
}
