package dev.kiln.intel.stage.fragment;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.state.PipelineState;

/** Emits reads of the multisample state: constants where it is static, otherwise pushed values. */
final class SampleState {
  private SampleState() {}

  static boolean hasDynamicCount(PipelineState state) {
    return state.samples() == PipelineState.DYNAMIC_SAMPLES;
  }

  static int emitCount(StageContext context) {
    return hasDynamicCount(context.state)
        ? PushDataReader.emitDwordLoad(context.builder, Source.SAMPLE_COUNT, 0)
        : context.builder.getInt32(context.state.samples());
  }

  /**
   * Selects {@code perPixelValue} in a draw with one sample. Such a draw is dispatched per pixel,
   * so the payload fields that {@code perSampleValue} comes from are undefined.
   */
  static int selectPerSample(StageContext context, int perSampleValue, int perPixelValue) {
    if (!hasDynamicCount(context.state)) {
      return perSampleValue;
    }
    IrBuilder builder = context.builder;
    int singleSampled =
        builder.emitWithConstant(
            Op.IEQ, PushDataReader.emitDwordLoad(builder, Source.SAMPLE_COUNT, 0), 1);
    return builder.emit(Op.SELECT, singleSampled, perPixelValue, perSampleValue);
  }

  /** Selects {@code disabledValue} in a draw without alpha to coverage. */
  static int selectAlphaToCoverage(StageContext context, int enabledValue, int disabledValue) {
    if (context.state.alphaToCoverage()) {
      return enabledValue;
    }
    IrBuilder builder = context.builder;
    int disabled =
        builder.emitWithConstant(
            Op.IEQ, PushDataReader.emitDwordLoad(builder, Source.ALPHA_TO_COVERAGE, 0), 0);
    return builder.emit(Op.SELECT, disabled, disabledValue, enabledValue);
  }
}
