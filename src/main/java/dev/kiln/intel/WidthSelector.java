package dev.kiln.intel;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.timing.InvocationCost;
import dev.kiln.intel.message.MessageSelector;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.stage.StageSelector;
import dev.kiln.intel.stage.common.StageLowering;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the SIMD widths to try for a shader, and records the reason for the result.
 *
 * <p>A stage that prefers SIMD16 also gets SIMD32 where {@link WidthCostPredictor} expects it to
 * fit and to be faster: in place of SIMD16 for a workgroup, and as an additional <em>wide
 * kernel</em> for a fragment shader.
 */
final class WidthSelector {

  /** The predicted speedup from which SIMD32 replaces SIMD16. */
  private static final double MIN_SPEEDUP = 1.1;

  /** The predicted speedup that is worth the compile time of a second kernel. */
  private static final double MIN_WIDE_KERNEL_SPEEDUP = 1.4;

  /**
   * The cycles below which a fragment shader without loads gets no second kernel. The pixel back
   * end limits such a shader: Mesa's model charges 900 cycles for a SIMD16 render target write.
   */
  private static final int MIN_ARITHMETIC_CYCLES = 600;

  /**
   * The shared memory per invocation with which all threads can be resident at SIMD32. An Xe-core
   * has 128 KiB for at most 128 threads.
   */
  private static final int MAX_SHARED_BYTES_PER_INVOCATION = 32;

  private final SelectionContext selection;
  private final StageSelector stages;
  private final MessageSelector messages;
  private @Nullable WidthCostPredictor predictor;
  private int minWidth;
  private int width;
  private boolean hasWideKernel;
  private WidthReason reason = WidthReason.STAGE_LIMIT;
  private int rejectedPressure;
  private int rejectedBudget;

  WidthSelector(SelectionContext selection, StageSelector stages, MessageSelector messages) {
    this.selection = selection;
    this.stages = stages;
    this.messages = messages;
  }

  /** Chooses the first width to try. The analyses of instruction selection must have run. */
  void beginShader(BackEndOptions options) {
    int requiredWidth = selection.shader.info().requiredSubgroupSize;
    minWidth = stages.computeMinWidth();
    int maxWidth = stages.computeMaxWidth();
    hasWideKernel = false;
    rejectedPressure = 0;
    rejectedBudget = 0;
    if (requiredWidth != 0) {
      if (requiredWidth < minWidth || requiredWidth > maxWidth) {
        throw ShaderException.ofUnsupported(
            "a subgroup size of %d (this shader can use %d to %d on this GPU)"
                .formatted(requiredWidth, minWidth, maxWidth));
      }
      setWidth(requiredWidth, WidthReason.REQUIRED_SUBGROUP_SIZE);
    } else if (options.simd() != 0) {
      setWidth(Math.max(options.simd(), minWidth), WidthReason.REQUESTED);
    } else {
      setWidth(DeviceInfo.MAX_SIMD_WIDTH, WidthReason.LATENCY_HIDING);
      limitWidth(messages.computeMaxWidth(), WidthReason.SCRATCH_LIMIT);
    }
    limitWidth(messages.getWidthLimit(), WidthReason.RAY_QUERIES);
    limitWidth(maxWidth, WidthReason.STAGE_LIMIT);
    if (requiredWidth != 0 || options.simd() != 0) {
      minWidth = width;
    } else if (width > minWidth) {
      applyPreference(options);
    }
  }

  /** Returns the width to try next for the primary kernel. */
  int getWidth() {
    return width;
  }

  boolean canNarrow() {
    return width > minWidth && !hasWideKernel;
  }

  /** Returns whether to compile a SIMD32 kernel in addition to the primary one. */
  boolean hasWideKernel() {
    return hasWideKernel;
  }

  /**
   * Drops the wide kernel or else halves the width, because the code needs {@code pressure}
   * registers and did not fit in {@code budget}.
   */
  void rejectWidth(int pressure, int budget) {
    setWidth(hasWideKernel ? width : width / 2, WidthReason.REGISTER_PRESSURE);
    hasWideKernel = false;
    rejectedPressure = pressure;
    rejectedBudget = budget;
  }

  WidthChoice describeChoice() {
    return new WidthChoice(
        hasWideKernel ? DeviceInfo.MAX_SIMD_WIDTH : width,
        reason,
        rejectedPressure,
        rejectedBudget);
  }

  /** Narrows to the stage's preferred width, unless SIMD32 is expected to be faster. */
  private void applyPreference(BackEndOptions options) {
    ShaderInfo info = selection.shader.info();
    int preferredWidth = stages.computePreferredWidth();
    int invocationCount = info.stage.hasWorkgroup() ? info.compute.countInvocations() : 0;
    if (preferredWidth >= width) {
      return;
    }
    if (info.stage.hasWorkgroup() && invocationCount <= preferredWidth) {
      setWidth(preferredWidth, WidthReason.WORKGROUP_SIZE);
    } else if (info.stage.hasWorkgroup()
        && info.compute.sharedBytes > MAX_SHARED_BYTES_PER_INVOCATION * invocationCount) {
      setWidth(preferredWidth, WidthReason.SHARED_MEMORY);
    } else {
      compareWidths(options, invocationCount);
    }
  }

  private void compareWidths(BackEndOptions options, int invocationCount) {
    if (predictor == null) {
      predictor = new WidthCostPredictor(selection);
    }
    int budget = RegisterModeSelector.computeWideBudget(options);
    predictor.analyzeShader(budget);
    boolean needsNarrowKernel = stages.needsNarrowKernel();
    double speedup =
        predictCost(predictor, StageLowering.DEFAULT_WIDTH, invocationCount)
            / predictCost(predictor, DeviceInfo.MAX_SIMD_WIDTH, invocationCount);
    int registerCount = predictor.predictRegisters(DeviceInfo.MAX_SIMD_WIDTH);
    if (registerCount > budget) {
      setWidth(StageLowering.DEFAULT_WIDTH, WidthReason.PREDICTED_PRESSURE);
      rejectedPressure = registerCount;
      rejectedBudget = budget;
    } else if (speedup < (needsNarrowKernel ? MIN_WIDE_KERNEL_SPEEDUP : MIN_SPEEDUP)) {
      setWidth(StageLowering.DEFAULT_WIDTH, WidthReason.SMALL_GAIN);
    } else if (needsNarrowKernel
        && !predictor.hasLoads()
        && predictor.predictCycles(StageLowering.DEFAULT_WIDTH) < MIN_ARITHMETIC_CYCLES) {
      setWidth(StageLowering.DEFAULT_WIDTH, WidthReason.SHORT_SHADER);
    } else if (!stages.hasRoomForPayload(DeviceInfo.MAX_SIMD_WIDTH)) {
      setWidth(StageLowering.DEFAULT_WIDTH, WidthReason.PAYLOAD_SIZE);
    } else if (needsNarrowKernel) {
      width = StageLowering.DEFAULT_WIDTH;
      hasWideKernel = true;
    }
  }

  private double predictCost(WidthCostPredictor costs, int simdWidth, int invocationCount) {
    DeviceInfo device = selection.device;
    int registerCount = Math.min(costs.predictRegisters(simdWidth), device.maxRegisterCount());
    return InvocationCost.computeCycles(
        costs.predictCycles(simdWidth),
        InvocationCost.countActiveLanes(simdWidth, invocationCount),
        device.withRegisterCount(registerCount).registerMode().threadsPerEu());
  }

  private void limitWidth(int limit, WidthReason limitReason) {
    if (width > limit) {
      setWidth(Math.max(limit, minWidth), limitReason);
    }
  }

  private void setWidth(int newWidth, WidthReason newReason) {
    width = newWidth;
    reason = newReason;
  }
}
