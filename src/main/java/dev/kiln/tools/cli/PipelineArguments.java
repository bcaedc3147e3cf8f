package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.batch.SpecConstantParser;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The arguments that specify the Vulkan pipeline state of the shaders. */
final class PipelineArguments {
  @Option(
      names = "--spec",
      paramLabel = "ID=VALUE",
      description = "A specialization constant: a number, true, false, or its bits as 0x...")
  private Map<Integer, String> constants = new LinkedHashMap<>();

  @Option(
      names = "--robust",
      description = "Enable robust buffer and image access (bounds checks).")
  private boolean robust;

  @Option(
      names = "--samples",
      paramLabel = "N",
      description = "The sample count per pixel; by default, set at draw time.")
  private int samples = PipelineState.DEFAULT.samples();

  @Option(names = "--sample-shading", description = "Shade each sample rather than each pixel.")
  private boolean sampleShading;

  @Option(
      names = "--alpha-to-coverage",
      description = "Derive coverage from the alpha of color output 0.")
  private boolean alphaToCoverage;

  @Option(
      names = "--color-targets",
      paramLabel = "MASK",
      description = "A bit for each color attachment; by default, ${DEFAULT-VALUE}.")
  private int colorTargets = PipelineState.DEFAULT.colorTargets();

  @Option(
      names = "--patch-control-points",
      paramLabel = "N",
      description = "The vertex count of an input patch; by default, set at draw time.")
  private int patchControlPoints = PipelineState.DEFAULT.patchControlPoints();

  @Option(
      names = "--dynamic-alpha-to-coverage",
      description = "Enable or disable alpha to coverage at draw time.")
  private boolean dynamicAlphaToCoverage;

  @Option(
      names = "--color-locations",
      paramLabel = "LOCATION",
      split = ",",
      description = "The output location of each color attachment, or -1 for none.")
  private List<Integer> colorLocations = new ArrayList<>();

  @Option(
      names = "--conservative-rasterization",
      description = "Draws may rasterize conservatively.")
  private boolean conservativeRasterization;

  @Option(
      names = "--variable-shading-rate",
      description = "Draws may have a fragment shading rate other than 1x1.")
  private boolean variableShadingRate;

  @Option(names = "--mesh-pipeline", description = "Fragment shaders follow a mesh shader.")
  private boolean meshPipeline;

  @Option(
      names = "--subgroup-size",
      paramLabel = "8|16|32",
      description = "Require this subgroup size.")
  private int subgroupSize;

  @Option(
      names = "--allow-varying-subgroup-size",
      description = "Below SPIR-V 1.6, let gl_SubgroupSize be the SIMD width rather than 32.")
  private boolean allowVaryingSubgroupSize;

  @Option(
      names = "--require-full-subgroups",
      description = "Give each subgroup of a workgroup gl_SubgroupSize active lanes.")
  private boolean requireFullSubgroups;

  CompileOptions applyTo(CompileOptions baseOptions) {
    CompileOptions options = applyState(baseOptions.withRobustAccess(robust));
    for (Map.Entry<Integer, String> constant : constants.entrySet()) {
      options = withConstant(options, constant.getKey(), constant.getValue());
    }
    return options;
  }

  private CompileOptions applyState(CompileOptions options) {
    try {
      return options
          .withSubgroups(
              new SubgroupControl(subgroupSize, allowVaryingSubgroupSize, requireFullSubgroups))
          .withState(
              new PipelineState(
                      samples, sampleShading, alphaToCoverage, colorTargets, patchControlPoints)
                  .withDynamicAlphaToCoverage(dynamicAlphaToCoverage)
                  .withColorLocations(colorLocations)
                  .withConservativeRasterization(conservativeRasterization)
                  .withVariableShadingRate(variableShadingRate)
                  .withMeshPipeline(meshPipeline));
    } catch (IllegalArgumentException e) {
      throw new UsageException(e.getMessage());
    }
  }

  private static CompileOptions withConstant(CompileOptions options, int id, String value) {
    try {
      return SpecConstantParser.applyConstant(options, id, value);
    } catch (IllegalArgumentException e) {
      throw new UsageException("--spec " + id + ": " + e.getMessage());
    }
  }
}
