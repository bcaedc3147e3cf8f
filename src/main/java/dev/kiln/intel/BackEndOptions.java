package dev.kiln.intel;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.stage.StageSelector;
import dev.kiln.ir.MatrixTarget;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;

/**
 * The options of one back-end compilation.
 *
 * @param simd the SIMD width, or 0 to let the back end choose
 * @param registerBudget the maximum number of registers to allocate, or 0 for all
 * @param robust whether out-of-bounds accesses must be bounds-checked
 */
public record BackEndOptions(
    DeviceInfo device,
    int simd,
    int registerBudget,
    boolean robust,
    PipelineState state,
    SubgroupControl subgroups)
    implements MatrixTarget {

  @Override
  public int tileColumnCount() {
    return device.has(DeviceFeature.SYSTOLIC) ? device.minSimdWidth() : 0;
  }

  @Override
  public boolean hasNarrowAccumulators() {
    return device.has(DeviceFeature.NARROW_ACCUMULATORS);
  }

  /**
   * Unless a size is required or requested, it is the largest that leaves no subgroup partly
   * filled, because every lane owns elements of each matrix.
   */
  @Override
  public int selectMatrixSubgroupSize(int invocationCount) {
    if (subgroups.requiredSize() != 0) {
      return subgroups.requiredSize();
    }
    int size = Integer.lowestOneBit(invocationCount | simd | SubgroupControl.DEVICE_SIZE);
    return size < device.minSimdWidth() && size != simd
        ? SubgroupControl.DEVICE_SIZE
        : Math.max(size, StageSelector.computeMinWorkgroupWidth(device, invocationCount));
  }
}
