package dev.kiln.tools.interpreter;

import dev.kiln.image.Image;
import dev.kiln.image.Lookup;
import dev.kiln.image.SampledImage;
import dev.kiln.ir.TextureOperands;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Evaluates one lane's filtered sample, gather or LOD query. The error bound is valid for linear
 * filters over texels within the tracker's contrast. Where the result is discontinuous, both ends
 * of the operand intervals are evaluated.
 */
final class SampleEvaluator {
  private static final int COORDINATE_COUNT = 4;
  private static final int AXIS_COUNT = 3;

  /** Smaller than the fixed-point LOD precision that Vulkan requires. */
  private static final double LEVEL_PRECISION = 0x1p-11;

  private static final double UNBOUNDED_LEVEL_ERROR = 1000;
  private static final double ROUNDING = 0x1p-21;

  private final Subgroup subgroup;
  private final InstructionSnapshot inst;
  private final int lane;
  private final SampledImage texture;
  private final Image image;
  private final int kind;
  private final float[] coordinates = new float[COORDINATE_COUNT];
  private final double[] coordinateErrors = new double[COORDINATE_COUNT];

  private float level;
  private double levelError;

  SampleEvaluator(Subgroup subgroup, InstructionSnapshot inst, int lane, SampledImage texture) {
    this.subgroup = subgroup;
    this.inst = inst;
    this.lane = lane;
    this.texture = texture;
    image = texture.image();
    kind = TextureOperands.kind(inst.immediate(0));
    for (int axis = 0; axis < COORDINATE_COUNT; axis++) {
      LaneValue coordinate = readOperand(TextureOperands.COORDINATES + axis);
      coordinates[axis] = coordinate.asFloat();
      coordinateErrors[axis] = coordinate.getAbsoluteError();
    }
    for (int axis = 0; image.shape().isCube() && axis < AXIS_COUNT; axis++) {
      coordinateErrors[axis] += ROUNDING * computeMajorAxisLength(coordinates);
    }
  }

  /** Returns the major-axis length of a cube direction, or 1 for other image types. */
  private double computeMajorAxisLength(float[] point) {
    return image.shape().isCube()
        ? Math.max(Math.abs(point[0]), Math.max(Math.abs(point[1]), Math.abs(point[2])))
        : 1;
  }

  /** Returns the maximum number of level-0 texels per unit of a coordinate. */
  private double computeTexelDensity(float[] point) {
    return Arrays.stream(image.size(0), 0, image.shape().axes()).max().orElse(1)
        / computeMajorAxisLength(point);
  }

  List<LaneValue> evaluateLookup() {
    if (kind != TextureOperands.GATHER) {
      computeLevel();
    }
    if (kind == TextureOperands.QUERY_LEVEL) {
      float[] levels = texture.queryLod(level);
      return List.of(
          LaneValue.ofFloat(levels[0], computeLevelRange()),
          LaneValue.ofFloat(levels[1], levelError)
              .withDefinedness(levelError < UNBOUNDED_LEVEL_ERROR));
    }
    int[] texel = sampleTexel(0);
    boolean shadow = inst.hasOperand(TextureOperands.REFERENCE);
    List<LaneValue> values = new ArrayList<>();
    double error = subgroup.tracker.isEnabled() ? computeTexelError(texel, shadow) : 0;
    for (int i = 0; i < (shadow && kind != TextureOperands.GATHER ? 1 : texel.length); i++) {
      values.add(LaneValue.of(texel[i], ErrorBound.ofError(error)));
    }
    return List.copyOf(values);
  }

  private double computeTexelError(int[] texel, boolean shadow) {
    double density = computeTexelDensity(coordinates);
    double texelDisplacement = 0;
    for (int axis = 0; axis < image.shape().spatialCoordinates(); axis++) {
      texelDisplacement += coordinateErrors[axis] * density;
      if (!isOffsetValid(axis)) {
        return Double.POSITIVE_INFINITY;
      }
    }
    double levelRange = kind == TextureOperands.GATHER ? 0 : computeLevelRange();
    double reference = readOperand(TextureOperands.REFERENCE).getAbsoluteError();
    if (!(Double.isFinite(texelDisplacement + levelRange)
        && reference < 0x1p-8
        && hasUniqueLayer())) {
      return Double.POSITIVE_INFINITY;
    }
    boolean isDiscontinuous = kind == TextureOperands.GATHER || image.format().isInteger();
    if (isDiscontinuous) {
      boolean isConstant =
          texelDisplacement + levelRange < 0.25
              && Arrays.equals(sampleTexel(-1), texel)
              && Arrays.equals(sampleTexel(1), texel);
      return isConstant ? 0 : Double.POSITIVE_INFINITY;
    }
    double contrast = shadow ? 1 : subgroup.tracker.contrast();
    double error = contrast * Math.min(texelDisplacement + levelRange, 1) + ROUNDING;
    if (shadow && reference > 0) {
      error +=
          Math.abs(
              Float.intBitsToFloat(sampleTexel(-1)[0]) - Float.intBitsToFloat(sampleTexel(1)[0]));
    }
    return error;
  }

  private boolean isOffsetValid(int axis) {
    LaneValue offset = readOperand(TextureOperands.OFFSETS + axis);
    int offsetLimit = kind == TextureOperands.GATHER ? 32 : 8;
    return offset.isExact() && offset.asInt() >= -offsetLimit && offset.asInt() < offsetLimit;
  }

  private boolean hasUniqueLayer() {
    int axis = image.shape().spatialCoordinates();
    return !image.shape().isArray()
        || Math.rint(coordinates[axis] - coordinateErrors[axis])
            == Math.rint(coordinates[axis] + coordinateErrors[axis]);
  }

  /**
   * Samples with every operand at the low ({@code direction} -1) or high (1) end of its interval,
   * or unmodified (0).
   */
  private int[] sampleTexel(int direction) {
    float[] perturbed = coordinates.clone();
    for (int axis = 0; direction != 0 && axis < COORDINATE_COUNT; axis++) {
      perturbed[axis] = (float) (coordinates[axis] + 2 * direction * coordinateErrors[axis]);
    }
    int[] offset = new int[AXIS_COUNT];
    Arrays.setAll(offset, axis -> readOperand(TextureOperands.OFFSETS + axis).asInt());
    Lookup lookup = Lookup.of(perturbed).withOffset(offset);
    if (inst.hasOperand(TextureOperands.REFERENCE)) {
      lookup = lookup.withReference(perturbOperand(TextureOperands.REFERENCE, direction));
    }
    if (inst.hasOperand(TextureOperands.MIN_LEVEL)) {
      lookup = lookup.withMinLod(perturbOperand(TextureOperands.MIN_LEVEL, direction));
    }
    return kind == TextureOperands.GATHER
        ? texture.gather(lookup, TextureOperands.gatheredComponent(inst.immediate(0)))
        : texture.sample(lookup, direction == 0 ? level : (float) (level + direction * levelError));
  }

  private float perturbOperand(int position, int direction) {
    LaneValue value = readOperand(position);
    return direction == 0
        ? value.asFloat()
        : (float) (value.asFloat() + 2 * direction * value.getAbsoluteError());
  }

  /** Returns the width of the interval of the clamped LOD. */
  private double computeLevelRange() {
    if (!(levelError < Double.POSITIVE_INFINITY)) {
      return Double.POSITIVE_INFINITY;
    }
    float finest = texture.queryLod((float) (level - levelError))[0];
    float coarsest =
        texture
            .queryLod(
                (float)
                    (levelError < UNBOUNDED_LEVEL_ERROR
                        ? level + levelError
                        : UNBOUNDED_LEVEL_ERROR))[0];
    return coarsest - finest + readOperand(TextureOperands.MIN_LEVEL).getAbsoluteError();
  }

  private void computeLevel() {
    LaneValue explicitLevel = readOperand(TextureOperands.LEVEL);
    level = explicitLevel.asFloat();
    levelError = explicitLevel.getAbsoluteError();
    if (kind != TextureOperands.SAMPLE_LEVEL) {
      addGradients();
    }
    levelError += level == Math.rint(level) && levelError == 0 ? 0 : LEVEL_PRECISION;
  }

  private void addGradients() {
    float[] origin = kind == TextureOperands.SAMPLE_GRADIENT ? coordinates : getQuadOrigin();
    double major = computeMajorAxisLength(origin);
    float[][] gradients = new float[2][AXIS_COUNT];
    double error = 0;
    double length = 0;
    for (int axis = 0; axis < image.shape().spatialCoordinates(); axis++) {
      for (int direction = 0; direction < gradients.length; direction++) {
        LaneValue gradient = computeGradient(direction, axis);
        gradients[direction][axis] = gradient.asFloat();
        error += gradient.getAbsoluteError();
        length = Math.max(length, Math.abs(gradient.asFloat()) / major);
      }
      error += image.shape().isCube() ? length * coordinateErrors[axis] : 0;
    }
    // Cube gradients may be computed as differences after projection, whereas these are tangents.
    boolean projected = image.shape().isCube() && kind != TextureOperands.SAMPLE_GRADIENT;
    error += projected ? 2 * length * length * major : 0;
    float gradientLevel = texture.computeLod(origin, gradients[0], gradients[1]);
    double scale = Math.pow(2, gradientLevel);
    double texels = error * computeTexelDensity(origin);
    boolean isAlwaysMagnified =
        (scale + texels) * Math.pow(2, level + levelError) < 1
            && kind != TextureOperands.QUERY_LEVEL;
    level += gradientLevel;
    if (!isAlwaysMagnified) {
      // If the scale may be zero, the LOD error is large; it is infinite only if the operands are
      // undefined.
      levelError +=
          scale > texels
              ? Math.log(scale / (scale - texels)) / Math.log(2)
              : UNBOUNDED_LEVEL_ERROR + texels;
    }
  }

  /**
   * Returns the origin of implicit gradients, which selects the cube face that they are computed
   * on.
   */
  private float[] getQuadOrigin() {
    float[] point = new float[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      point[axis] =
          subgroup.readOperand(inst, TextureOperands.COORDINATES + axis, lane & ~3).asFloat();
    }
    return point;
  }

  private LaneValue computeGradient(int direction, int axis) {
    if (kind == TextureOperands.SAMPLE_GRADIENT) {
      return readOperand((direction == 0 ? TextureOperands.DDX : TextureOperands.DDY) + axis);
    }
    LaneValue near = subgroup.readOperand(inst, TextureOperands.COORDINATES + axis, lane & ~3);
    LaneValue far =
        subgroup.readOperand(inst, TextureOperands.COORDINATES + axis, (lane & ~3) + 1 + direction);
    float difference = far.asFloat() - near.asFloat();
    return LaneValue.ofFloat(
            difference,
            near.getAbsoluteError() + far.getAbsoluteError() + ROUNDING * Math.abs(difference))
        .withDefinedness(subgroup.isQuadActive(lane));
  }

  private LaneValue readOperand(int position) {
    return subgroup.readOperand(inst, position, lane);
  }
}
