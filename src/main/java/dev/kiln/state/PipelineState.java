package dev.kiln.state;

import java.util.List;

/**
 * The graphics pipeline state that a shader is compiled for. The code is valid only in a pipeline
 * with this state.
 *
 * @param samples the rasterization sample count: 1, 2, 4, 8 or 16, or {@link #DYNAMIC_SAMPLES}
 * @param sampleShading whether the pipeline runs the fragment shader per sample even if the shader
 *     does not request it
 * @param alphaToCoverage whether the alpha of color output 0 limits the coverage
 * @param colorTargets a bit mask of the color attachments that exist; writes to others are
 *     discarded
 * @param patchControlPoints the number of vertices in a tessellation control shader's input patch,
 *     or 0 if it is set at draw time
 * @param dynamicAlphaToCoverage whether alpha to coverage is enabled or disabled at draw time; it
 *     has no effect if {@code alphaToCoverage} is set
 * @param colorLocations for each color attachment, the output location that it receives or {@link
 *     #UNUSED_LOCATION}; empty if attachment i receives location i
 * @param conservativeRasterization whether conservative rasterization may be enabled
 * @param variableShadingRate whether a fragment shading rate other than 1x1 may be requested
 * @param meshPipeline whether a mesh shader precedes the fragment shader; a per-primitive input
 *     implies it
 */
public record PipelineState(
    int samples,
    boolean sampleShading,
    boolean alphaToCoverage,
    int colorTargets,
    int patchControlPoints,
    boolean dynamicAlphaToCoverage,
    List<Integer> colorLocations,
    boolean conservativeRasterization,
    boolean variableShadingRate,
    boolean meshPipeline) {
  /** The sample count of code that is correct for every count. */
  public static final int DYNAMIC_SAMPLES = 0;

  /** The location of a color attachment that receives no output. */
  public static final int UNUSED_LOCATION = -1;

  /** The maximum number of color attachments in a pipeline. */
  public static final int MAX_COLOR_TARGETS = 8;

  /** The maximum number of vertices in a patch. */
  public static final int MAX_PATCH_VERTICES = 32;

  /** The maximum sample count. */
  public static final int MAX_SAMPLES = 16;

  /** Any sample count, no alpha to coverage, all color attachments, and any patch size. */
  public static final PipelineState DEFAULT =
      new PipelineState(DYNAMIC_SAMPLES, false, false, (1 << MAX_COLOR_TARGETS) - 1, 0);

  /**
   * Validates the values.
   *
   * @throws IllegalArgumentException if a value is out of range, or two attachments have the same
   *     location
   */
  public PipelineState {
    if (samples < 0 || samples > MAX_SAMPLES || Integer.bitCount(samples) > 1) {
      throw new IllegalArgumentException(
          "the sample count must be 1, 2, 4, 8 or 16, not " + samples);
    }
    if (colorTargets >>> MAX_COLOR_TARGETS != 0) {
      throw new IllegalArgumentException(
          "the color target mask must have at most "
              + MAX_COLOR_TARGETS
              + " bits, not 0x"
              + Integer.toHexString(colorTargets));
    }
    if (patchControlPoints < 0 || patchControlPoints > MAX_PATCH_VERTICES) {
      throw new IllegalArgumentException(
          "the patch control point count must be from 0 to "
              + MAX_PATCH_VERTICES
              + ", not "
              + patchControlPoints);
    }
    colorLocations = List.copyOf(colorLocations);
    validateColorLocations(colorLocations);
  }

  /** A state with static alpha to coverage, no remapped locations and default rasterization. */
  public PipelineState(
      int samples,
      boolean sampleShading,
      boolean alphaToCoverage,
      int colorTargets,
      int patchControlPoints) {
    this(
        samples,
        sampleShading,
        alphaToCoverage,
        colorTargets,
        patchControlPoints,
        false,
        List.of(),
        false,
        false,
        false);
  }

  private static void validateColorLocations(List<Integer> locations) {
    if (locations.size() > MAX_COLOR_TARGETS) {
      throw new IllegalArgumentException(
          "the color location count must be at most "
              + MAX_COLOR_TARGETS
              + ", not "
              + locations.size());
    }
    int usedMask = 0;
    for (int location : locations) {
      if (location == UNUSED_LOCATION) {
        continue;
      }
      if (location < 0 || location >= MAX_COLOR_TARGETS) {
        throw new IllegalArgumentException("a color location must be from 0 to 7, not " + location);
      }
      if ((usedMask >> location & 1) != 0) {
        throw new IllegalArgumentException("two color attachments have the location " + location);
      }
      usedMask |= 1 << location;
    }
  }

  /** A bit for each output location that an existing color attachment receives. */
  public int colorLocationMask() {
    int mask = colorLocations.isEmpty() ? colorTargets : 0;
    for (int attachment = 0; attachment < colorLocations.size(); attachment++) {
      int location = colorLocations.get(attachment);
      if (location != UNUSED_LOCATION && (colorTargets >> attachment & 1) != 0) {
        mask |= 1 << location;
      }
    }
    return mask;
  }

  /** Returns the maximum sample count that the code may run with. */
  public int maxSampleCount() {
    return samples == DYNAMIC_SAMPLES ? MAX_SAMPLES : samples;
  }

  /** Returns a copy with the sample count {@code count}. */
  public PipelineState withSamples(int count) {
    Builder copy = new Builder(this);
    copy.samples = count;
    return copy.build();
  }

  /** Returns a copy with sample shading set to {@code enabled}. */
  public PipelineState withSampleShading(boolean enabled) {
    Builder copy = new Builder(this);
    copy.sampleShading = enabled;
    return copy.build();
  }

  /** Returns a copy with alpha to coverage set to {@code enabled}. */
  public PipelineState withAlphaToCoverage(boolean enabled) {
    Builder copy = new Builder(this);
    copy.alphaToCoverage = enabled;
    return copy.build();
  }

  /** Returns a copy with the color attachments in the bit mask {@code mask}. */
  public PipelineState withColorTargets(int mask) {
    Builder copy = new Builder(this);
    copy.colorTargets = mask;
    return copy.build();
  }

  /** Returns a copy with {@code count} patch control points. */
  public PipelineState withPatchControlPoints(int count) {
    Builder copy = new Builder(this);
    copy.patchControlPoints = count;
    return copy.build();
  }

  /** Returns a copy in which alpha to coverage is set at draw time if {@code dynamic} is true. */
  public PipelineState withDynamicAlphaToCoverage(boolean dynamic) {
    Builder copy = new Builder(this);
    copy.dynamicAlphaToCoverage = dynamic;
    return copy.build();
  }

  /** Returns a copy that maps the color attachments to the output {@code locations}. */
  public PipelineState withColorLocations(List<Integer> locations) {
    Builder copy = new Builder(this);
    copy.colorLocations = locations;
    return copy.build();
  }

  /** Returns a copy with conservative rasterization set to {@code enabled}. */
  public PipelineState withConservativeRasterization(boolean enabled) {
    Builder copy = new Builder(this);
    copy.conservativeRasterization = enabled;
    return copy.build();
  }

  /** Returns a copy with variable shading rates set to {@code enabled}. */
  public PipelineState withVariableShadingRate(boolean enabled) {
    Builder copy = new Builder(this);
    copy.variableShadingRate = enabled;
    return copy.build();
  }

  /** Returns a copy for a pipeline that has a mesh shader if {@code hasMeshShader} is true. */
  public PipelineState withMeshPipeline(boolean hasMeshShader) {
    Builder copy = new Builder(this);
    copy.meshPipeline = hasMeshShader;
    return copy.build();
  }

  /** A mutable copy of the components. */
  private static final class Builder {
    int samples;
    boolean sampleShading;
    boolean alphaToCoverage;
    int colorTargets;
    int patchControlPoints;
    boolean dynamicAlphaToCoverage;
    List<Integer> colorLocations;
    boolean conservativeRasterization;
    boolean variableShadingRate;
    boolean meshPipeline;

    Builder(PipelineState state) {
      samples = state.samples;
      sampleShading = state.sampleShading;
      alphaToCoverage = state.alphaToCoverage;
      colorTargets = state.colorTargets;
      patchControlPoints = state.patchControlPoints;
      dynamicAlphaToCoverage = state.dynamicAlphaToCoverage;
      colorLocations = state.colorLocations;
      conservativeRasterization = state.conservativeRasterization;
      variableShadingRate = state.variableShadingRate;
      meshPipeline = state.meshPipeline;
    }

    PipelineState build() {
      return new PipelineState(
          samples,
          sampleShading,
          alphaToCoverage,
          colorTargets,
          patchControlPoints,
          dynamicAlphaToCoverage,
          colorLocations,
          conservativeRasterization,
          variableShadingRate,
          meshPipeline);
    }
  }
}
