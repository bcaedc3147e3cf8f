package dev.kiln.intel.message.sampler;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Computes the level of detail from explicit gradients, with the formulas of the Vulkan
 * specification.
 */
final class GradientToLodLowering {
  private final IrBuilder builder;

  GradientToLodLowering(IrBuilder builder) {
    this.builder = builder;
  }

  /** Emits the LOD of {@code request}. {@code sizes} are the base level's extents as floats. */
  int emitLod(TextureRequest request, int[] sizes) {
    int squared;
    if (request.hasDimension(TextureOperands.DIM_CUBE)) {
      int maxSquaredLength =
          builder.emit(
              Op.FMAX,
              emitSquaredFaceLength(request.coordinates, request.ddx),
              emitSquaredFaceLength(request.coordinates, request.ddy));
      // Face coordinates range from -1 to 1, so one unit is half the face size in texels.
      int scale =
          emitMultiply(
              emitMultiply(sizes[0], builder.getFloat(Type.B32, 0.5)),
              builder.emit(Op.FRCP, emitMajorAxisMagnitude(request.coordinates)));
      squared = emitMultiply(maxSquaredLength, emitMultiply(scale, scale));
    } else {
      squared =
          builder.emit(
              Op.FMAX,
              emitSquaredTexelLength(request.ddx, sizes, request.axisCount()),
              emitSquaredTexelLength(request.ddy, sizes, request.axisCount()));
    }
    return emitMultiply(builder.emit(Op.FLOG2, squared), builder.getFloat(Type.B32, 0.5));
  }

  /** Emits the maximum magnitude of the components of {@code direction}. */
  int emitMajorAxisMagnitude(int[] direction) {
    return builder.emit(
        Op.FMAX,
        builder.emit(Op.FMAX, emitAbs(direction[0]), emitAbs(direction[1])),
        emitAbs(direction[2]));
  }

  /** Emits the squared length of {@code gradient} in texels. */
  private int emitSquaredTexelLength(int[] gradient, int[] sizes, int axisCount) {
    int sum = Ir.NONE;
    for (int axis = 0; axis < axisCount; axis++) {
      sum = emitAddSquare(sum, emitMultiply(gradient[axis], sizes[axis]));
    }
    return sum;
  }

  /**
   * Emits the squared length of {@code gradient} on the cube face, times the major axis squared.
   * Subtracting its component along {@code direction} zeroes the major axis, so all three axes can
   * be summed.
   */
  private int emitSquaredFaceLength(int[] direction, int[] gradient) {
    int negatedRatio =
        builder.emit(
            Op.FNEG,
            emitMultiply(
                selectMajorAxisComponent(direction, gradient),
                builder.emit(Op.FRCP, selectMajorAxisComponent(direction, direction))));
    int sum = Ir.NONE;
    for (int axis = 0; axis < 3; axis++) {
      sum =
          emitAddSquare(sum, builder.emit(Op.FFMA, direction[axis], negatedRatio, gradient[axis]));
    }
    return sum;
  }

  private int selectMajorAxisComponent(int[] direction, int[] vector) {
    int yExceedsX = builder.emit(Op.FGE, emitAbs(direction[1]), emitAbs(direction[0]));
    int zIsMajor =
        builder.emit(
            Op.FGE,
            emitAbs(direction[2]),
            builder.emit(Op.FMAX, emitAbs(direction[0]), emitAbs(direction[1])));
    return builder.emit(
        Op.SELECT, zIsMajor, vector[2], builder.emit(Op.SELECT, yExceedsX, vector[1], vector[0]));
  }

  private int emitAddSquare(int sum, int value) {
    return sum == Ir.NONE ? emitMultiply(value, value) : builder.emit(Op.FFMA, value, value, sum);
  }

  private int emitMultiply(int a, int b) {
    return builder.emit(Op.FMUL, a, b);
  }

  private int emitAbs(int value) {
    return builder.emit(Op.FABS, value);
  }
}
