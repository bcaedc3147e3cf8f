package dev.kiln.intel.subgroup;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Passes a value of up to 64 bits through phis as two dwords, because a target may not support
 * wider phis.
 */
public final class SplitDwordPhi {
  private final IrBuilder builder;

  public SplitDwordPhi(IrBuilder builder) {
    this.builder = builder;
  }

  public int emitLowDword(int value) {
    int type = builder.ir().type(value);
    return type == Type.B64
        ? builder.emit(Op.UNPACK_LOW, value)
        : type == Type.B32 ? value : builder.emitConversion(Op.U2U, Type.B32, value);
  }

  public int emitHighDword(int value) {
    return builder.ir().type(value) == Type.B64
        ? builder.emit(Op.UNPACK_HIGH, value)
        : builder.getInt32(0);
  }

  public int joinDwords(int type, int low, int high) {
    return type == Type.B64
        ? builder.emit(Op.PACK, low, high)
        : type == Type.B32 ? low : builder.emitConversion(Op.U2U, type, low);
  }

  /**
   * Ends an IF, and returns {@code value} for the lanes that entered it and zero for the others.
   */
  public int endIfElseZero(int value) {
    int low = emitLowDword(value);
    int high = emitHighDword(value);
    builder.endIf();
    int zero = builder.getInt32(0);
    return joinDwords(
        builder.ir().type(value), builder.emitIfPhi(low, zero), builder.emitIfPhi(high, zero));
  }

  /**
   * Returns the value of {@code low} and {@code high} at the single BREAK of the loop that just
   * ended.
   */
  public int emitExitPhi(int type, int low, int high) {
    int lowResult = builder.emitSingleExitPhi(low);
    return joinDwords(type, lowResult, builder.emitSingleExitPhi(high));
  }
}
