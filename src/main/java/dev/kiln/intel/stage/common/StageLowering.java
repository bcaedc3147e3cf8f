package dev.kiln.intel.stage.common;

import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.build.IrBuilder;
import java.util.Locale;

/** The base class of the stage-specific lowering and selection, with the state that they use. */
public abstract class StageLowering {

  public static final int DEFAULT_WIDTH = 16;

  public final StageContext context;
  public final SelectionContext selection;
  public final MetadataBuilder metadata;
  public final ShaderInfo info;
  public final IrBuilder builder;
  public final ThreadPayload payload;
  public final IoUsageAnalysis usage;

  public StageLowering(StageContext context) {
    this.context = context;
    selection = context.selection;
    metadata = context.metadata;
    info = context.info;
    builder = context.builder;
    payload = context.payload;
    usage = context.usage;
  }

  /** Runs the stage-specific passes that precede target lowering. */
  public void prepare() {}

  /** Lays out the inputs and fills in the stage-specific metadata. */
  public abstract void beginLowering();

  /** Lowers {@code inst}, with the contract of {@link Selector#lower}. */
  public int lower(int inst) {
    return Selector.UNCHANGED;
  }

  /** Lowers {@code component} of a stage-specific system value. */
  public abstract int lowerSystemValue(SystemValue value, int component);

  public void endLowering() {}

  public int computeMinWidth() {
    return selection.device.minSimdWidth();
  }

  public int computePreferredWidth() {
    return Math.min(DEFAULT_WIDTH, computeMaxWidth());
  }

  public int computeMaxWidth() {
    return computeMinWidth();
  }

  public boolean needsNarrowKernel() {
    return false;
  }

  /**
   * Returns the number of registers before the push data, including r0, at the current SIMD width.
   */
  public abstract int countFixedRegisters();

  /** Returns the number of registers with per-primitive inputs, which follow the push data. */
  public int countPrimitiveRegisters() {
    return 0;
  }

  /** Returns the number of input registers, which end the payload. */
  public abstract int countInputRegisters();

  public void beginSelection() {}

  /** Selects a stage-specific target operation. */
  public void select(TargetOp op, int inst) {
    throw new IllegalStateException(op + " in a " + info.stage + " shader");
  }

  /**
   * Selects an instruction that lowering left unchanged. Returns false if this stage does not
   * handle it.
   */
  public boolean selectUnlowered(int inst) {
    return false;
  }

  public void endSelection() {}

  /** The IR being lowered. */
  public final Ir sourceIr() {
    return selection.rewriter.source();
  }

  public final int getLoweredOperand(int inst, int index) {
    return selection.rewriter.getLoweredOperand(inst, index);
  }

  /** Emits a read of a payload header dword, indexed from r0.0. */
  public final int emitHeaderDword(int dword) {
    return TargetOp.PAYLOAD_DWORD.emit(builder, dword * Integer.BYTES);
  }

  public final ShaderException createUnavailableError(SystemValue value) {
    return ShaderException.ofInvalid(
        "a " + formatName(info.stage) + " shader has no " + formatName(value));
  }

  private static String formatName(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
