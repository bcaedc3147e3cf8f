package dev.kiln.spirv.io;

import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Vulkan's rule for the SubgroupSize built-in. Below SPIR-V 1.6 it is the device's one value,
 * unless the pipeline allows it to vary or requires a size. Lanes past the SIMD width are then
 * inactive.
 */
public final class SubgroupSizes {
  /** The device's subgroup size: one lane for each bit of a ballot's first dword. */
  static final int DEVICE_SIZE = Integer.SIZE;

  private static final int SPIRV_1_6 = 0x0001_0600;

  private SubgroupSizes() {}

  public static boolean usesDeviceSize(SpirvModule module, TranslationOptions options) {
    return !options.subgroupSizeIsSimdWidth() && module.version() < SPIRV_1_6;
  }
}
