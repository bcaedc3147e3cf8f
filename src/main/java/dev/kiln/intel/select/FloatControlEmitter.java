package dev.kiln.intel.select;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;

/** Programs {@code cr0} according to the shader's float controls. */
public final class FloatControlEmitter {
  private static final int ROUND_TO_ZERO = 3 << 4;
  private static final int KEEP_DENORMALS_64 = 1 << 6;
  private static final int KEEP_DENORMALS_32 = 1 << 7;
  private static final int KEEP_DENORMALS_16 = 1 << 10;

  private final SelectionContext selection;

  FloatControlEmitter(SelectionContext selection) {
    this.selection = selection;
  }

  /**
   * Returns whether {@code controls} requests rounding toward zero for any width. The hardware has
   * one rounding mode for all widths.
   */
  public static boolean roundsToZero(int controls) {
    boolean toZero = isSetForAnyWidth(controls, FloatControls.ROUND_TO_ZERO);
    if (toZero && isSetForAnyWidth(controls, FloatControls.ROUND_TO_EVEN)) {
      throw ShaderException.ofUnsupported(
          "RoundingModeRTZ at one float width with RoundingModeRTE at another");
    }
    return toZero;
  }

  public static boolean preservesDenormals(int controls, int type) {
    return FloatControls.hasMode(controls, type, FloatControls.PRESERVE_DENORMALS);
  }

  private static boolean isSetForAnyWidth(int controls, int mode) {
    return FloatControls.hasMode(controls, Type.B16, mode)
        || FloatControls.hasMode(controls, Type.B32, mode)
        || FloatControls.hasMode(controls, Type.B64, mode);
  }

  /**
   * Sets the modes that the shader declares. The other modes keep their values from thread
   * dispatch.
   */
  void emitInitialModes() {
    int controls = selection.shader.info().floatControls;
    emitControlUpdate(
        computeDenormalBits(controls, FloatControls.FLUSH_DENORMALS)
            | (isSetForAnyWidth(controls, FloatControls.ROUND_TO_EVEN) ? ROUND_TO_ZERO : 0),
        computeDenormalBits(controls, FloatControls.PRESERVE_DENORMALS)
            | (roundsToZero(controls) ? ROUND_TO_ZERO : 0));
  }

  private static int computeDenormalBits(int controls, int mode) {
    return (FloatControls.hasMode(controls, Type.B16, mode) ? KEEP_DENORMALS_16 : 0)
        | (FloatControls.hasMode(controls, Type.B32, mode) ? KEEP_DENORMALS_32 : 0)
        | (FloatControls.hasMode(controls, Type.B64, mode) ? KEEP_DENORMALS_64 : 0);
  }

  boolean roundsToZero() {
    return roundsToZero(selection.shader.info().floatControls);
  }

  boolean flushesHalfDenormals() {
    return FloatControls.hasMode(
        selection.shader.info().floatControls, Type.B16, FloatControls.FLUSH_DENORMALS);
  }

  void emitRoundingMode(boolean toZero) {
    emitControlUpdate(toZero ? 0 : ROUND_TO_ZERO, toZero ? ROUND_TO_ZERO : 0);
  }

  private void emitControlUpdate(int clearMask, int setMask) {
    long control = Operand.toScalar(Operand.ofArf(Arf.CONTROL, 0, DataType.UD));
    if (clearMask != 0) {
      selection.machine.withScalar().emit(Opcode.AND, control, control, Operand.ofUd(~clearMask));
    }
    if (setMask != 0) {
      selection.machine.withScalar().emit(Opcode.OR, control, control, Operand.ofUd(setMask));
    }
  }
}
