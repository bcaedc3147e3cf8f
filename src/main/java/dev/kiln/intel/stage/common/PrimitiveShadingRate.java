package dev.kiln.intel.stage.common;

import dev.kiln.ir.Op;
import dev.kiln.ir.build.IrBuilder;

/** The hardware's encoding of a primitive shading rate: its width and height as half floats. */
public final class PrimitiveShadingRate {
  public static final int ONE_PIXEL = 0x3c00_3c00;

  /** Moves bits 3:2 to the exponent of the low half, and bits 1:0 to that of the high half. */
  private static final int EXPONENT_MULTIPLIER = 1 << 26 | 1 << 8;

  private static final int EXPONENT_MASK = 0x0c00_0c00;

  private PrimitiveShadingRate() {}

  /**
   * Encodes {@code rate}, a PrimitiveShadingRateKHR with two bits for the logarithm of each size.
   */
  public static int emitEncoding(IrBuilder builder, int rate) {
    int product = builder.emit(Op.UMUL_32X16, builder.getInt32(EXPONENT_MULTIPLIER), rate);
    int exponents = builder.emitWithConstant(Op.AND, product, EXPONENT_MASK);
    return builder.emitWithConstant(Op.IADD, exponents, ONE_PIXEL);
  }
}
