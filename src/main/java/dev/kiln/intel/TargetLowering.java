package dev.kiln.intel;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.ir.LoweringOption;

/** Determines the IR operations that must be lowered before instruction selection. */
public final class TargetLowering {
  /** The operations for which no device has an instruction. */
  private static final int ALWAYS_REQUIRED =
      LoweringOption.toMask(
          LoweringOption.FDIV,
          LoweringOption.FLRP,
          LoweringOption.FMOD,
          LoweringOption.FPOW,
          LoweringOption.LDEXP,
          LoweringOption.INT8,
          LoweringOption.BITFIELD_INSERT,
          LoweringOption.CARRY,
          LoweringOption.BORROW);

  private TargetLowering() {}

  /**
   * Returns the {@link LoweringOption} bits of the operations that {@code device} does not support.
   */
  public static int computeRequiredOptions(DeviceInfo device) {
    return ALWAYS_REQUIRED
        | (device.has(DeviceFeature.INT64) ? 0 : LoweringOption.INT64.bit())
        | (device.has(DeviceFeature.FLOAT64) ? 0 : LoweringOption.FLOAT64.bit())
        | (device.has(DeviceFeature.INTEGER_DIVIDE) ? 0 : LoweringOption.DIVISION.bit());
  }
}
