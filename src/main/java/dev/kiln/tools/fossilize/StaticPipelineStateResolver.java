package dev.kiln.tools.fossilize;

import static dev.kiln.tools.fossilize.FossilizeJson.findExtension;

import dev.kiln.elf.StageState;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.fossilize.FossilizeJson.Document;
import dev.kiln.tools.fossilize.FossilizeJson.Pipeline;
import dev.kiln.tools.fossilize.FossilizeJson.RenderPass;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Derives the static state of pipelines. A stage gets only the state that affects its code, so that
 * more stages are deduplicated.
 */
final class StaticPipelineStateResolver {
  private static final int RENDERING_INFO = 1000044002;
  private static final int DYNAMIC_PATCH_CONTROL_POINTS = 1000377000;
  private static final int DYNAMIC_SAMPLES = 1000455005;
  private static final int DYNAMIC_ALPHA_TO_COVERAGE = 1000455007;
  private static final int COLOR_LOCATION_INFO = 1000232001;
  private static final int CONSERVATIVE_STATE_INFO = 1000101001;
  private static final int DYNAMIC_CONSERVATIVE_MODE = 1000455014;
  private static final int SHADING_RATE_INFO = 1000226001;
  private static final int DYNAMIC_SHADING_RATE = 1000226000;
  private static final int COMBINER_KEEP = 0;
  private static final int MESH_STAGE_BIT = 0x80;
  private static final FossilizeJson.Extent ONE_PIXEL = new FossilizeJson.Extent(1, 1);
  static final int LIBRARY_INFO = 1000320002;
  private static final int LIBRARY_PRE_RASTERIZATION = 2;
  private static final int LIBRARY_OUTPUT_INTERFACE = 8;
  private static final long ATTACHMENT_UNUSED = 0xffff_ffffL;
  private static final String NULL_HANDLE = "0000000000000000";

  private final FossilizeDatabase database;
  private final Map<String, RenderPass> renderPasses = new HashMap<>();

  StaticPipelineStateResolver(FossilizeDatabase database) {
    this.database = database;
  }

  StaticPipelineState resolveState(Pipeline pipeline, StageState.Kind stage) throws IOException {
    return switch (stage) {
      case FRAGMENT -> resolveFragmentState(pipeline);
      case TESS_CONTROL -> new StaticPipelineState.Patch(getPatchControlPoints(pipeline));
      case VERTEX, GEOMETRY, MESH ->
          new StaticPipelineState.PrimitiveRate(usesPrimitiveShadingRate(pipeline));
      default -> StaticPipelineState.EMPTY;
    };
  }

  private static int getPatchControlPoints(Pipeline pipeline) {
    FossilizeJson.Patches patches = pipeline.tessellationState();
    return patches == null || isDynamic(pipeline, DYNAMIC_PATCH_CONTROL_POINTS)
        ? 0
        : patches.patchControlPoints();
  }

  private StaticPipelineState resolveFragmentState(Pipeline pipeline) throws IOException {
    FossilizeJson.Multisample state = pipeline.multisampleState();
    boolean dynamicAlpha =
        isDynamic(pipeline, DYNAMIC_ALPHA_TO_COVERAGE)
            || (state == null && isLibraryWithout(pipeline, LIBRARY_OUTPUT_INTERFACE));
    return new StaticPipelineState.Fragment(
        state == null || isDynamic(pipeline, DYNAMIC_SAMPLES) ? null : state.rasterizationSamples(),
        state == null
            ? null
            : Double.valueOf(state.sampleShadingEnable() == 0 ? 0 : state.minSampleShading()),
        (state == null || dynamicAlpha) ? null : state.alphaToCoverageEnable() != 0,
        dynamicAlpha,
        computeColorTargets(pipeline),
        getColorLocations(pipeline),
        mayRasterizeConservatively(pipeline),
        mayVaryShadingRate(pipeline),
        isLibraryWithout(pipeline, LIBRARY_PRE_RASTERIZATION) ? null : hasMeshShader(pipeline));
  }

  private static boolean hasMeshShader(Pipeline pipeline) {
    return FossilizeJson.getElements(pipeline.stages()).stream()
        .anyMatch(stage -> stage.stage() == MESH_STAGE_BIT);
  }

  /** As a signed integer, VK_ATTACHMENT_UNUSED is {@link PipelineState#UNUSED_LOCATION}. */
  private static List<Integer> getColorLocations(Pipeline pipeline) {
    return findExtension(pipeline.pNext(), COLOR_LOCATION_INFO).stream()
        .flatMap(info -> FossilizeJson.getElements(info.colorAttachmentLocations()).stream())
        .map(Long::intValue)
        .toList();
  }

  private static boolean mayRasterizeConservatively(Pipeline pipeline) {
    FossilizeJson.Rasterization state = pipeline.rasterizationState();
    return isDynamic(pipeline, DYNAMIC_CONSERVATIVE_MODE)
        || isLibraryWithout(pipeline, LIBRARY_PRE_RASTERIZATION)
        || (state != null
            && findExtension(state.pNext(), CONSERVATIVE_STATE_INFO)
                .filter(info -> info.conservativeRasterizationMode() != 0)
                .isPresent());
  }

  private static boolean mayVaryShadingRate(Pipeline pipeline) {
    return isDynamic(pipeline, DYNAMIC_SHADING_RATE)
        || findExtension(pipeline.pNext(), SHADING_RATE_INFO)
            .filter(info ->
                !ONE_PIXEL.equals(info.fragmentSize())
                    || FossilizeJson.getElements(info.combinerOps()).stream()
                        .anyMatch(op -> op != COMBINER_KEEP))
            .isPresent();
  }

  /** The first combiner merges the pipeline's rate with the primitive's. */
  private static boolean usesPrimitiveShadingRate(Pipeline pipeline) {
    return isDynamic(pipeline, DYNAMIC_SHADING_RATE)
        || findExtension(pipeline.pNext(), SHADING_RATE_INFO).stream()
            .flatMap(info -> FossilizeJson.getElements(info.combinerOps()).stream().limit(1))
            .anyMatch(op -> op != COMBINER_KEEP);
  }

  /**
   * Whether {@code pipeline} is a library that gets the state of {@code subset} when it is linked.
   */
  private static boolean isLibraryWithout(Pipeline pipeline, int subset) {
    return findExtension(pipeline.pNext(), LIBRARY_INFO)
        .filter(info -> (info.flags() & subset) == 0)
        .isPresent();
  }

  private @Nullable Integer computeColorTargets(Pipeline pipeline) throws IOException {
    String hash = pipeline.renderPass();
    if (hash != null && !hash.equals(NULL_HANDLE)) {
      List<FossilizeJson.Subpass> subpasses =
          FossilizeJson.getElements(loadRenderPass(hash).subpasses());
      if (pipeline.subpass() < 0 || pipeline.subpass() >= subpasses.size()) {
        throw new IOException(
            "subpass " + pipeline.subpass() + " is out of range [0, " + subpasses.size() + ")");
      }
      return computeAttachmentMask(
          FossilizeJson.getElements(subpasses.get(pipeline.subpass()).colorAttachments()),
          color -> color.attachment() != ATTACHMENT_UNUSED);
    }
    // Without blend state this may be a library, whose attachments are named when it is linked.
    return findExtension(pipeline.pNext(), RENDERING_INFO)
        .filter(_ -> pipeline.colorBlendState() != null)
        .map(info ->
            computeAttachmentMask(
                FossilizeJson.getElements(info.colorAttachmentFormats()), format -> format != 0))
        .orElse(null);
  }

  private RenderPass loadRenderPass(String hash) throws IOException {
    RenderPass pass = renderPasses.get(hash);
    if (pass == null) {
      FossilizeDatabase.Entry entry =
          FossilizeJson.requireMember(
              database.getEntries(FossilizeDatabase.Tag.RENDER_PASS).get(hash),
              "render pass " + hash);
      Document document = Document.parse(entry, entry.readPayload());
      pass =
          FossilizeJson.requireSingleEntry(
              document.renderPasses() != null ? document.renderPasses() : document.renderPasses2(),
              "render pass");
      renderPasses.put(hash, pass);
    }
    return pass;
  }

  private static <T> int computeAttachmentMask(List<T> attachments, Predicate<T> exists) {
    if (attachments.size() > PipelineState.MAX_COLOR_TARGETS) {
      throw new IllegalArgumentException(
          "the pipeline has "
              + attachments.size()
              + " color attachments, but the maximum is "
              + PipelineState.MAX_COLOR_TARGETS);
    }
    return IntStream.range(0, attachments.size())
        .filter(index -> exists.test(attachments.get(index)))
        .map(index -> 1 << index)
        .sum();
  }

  private static boolean isDynamic(Pipeline pipeline, int state) {
    FossilizeJson.Dynamic dynamic = pipeline.dynamicState();
    return dynamic != null && FossilizeJson.getElements(dynamic.dynamicState()).contains(state);
  }
}
