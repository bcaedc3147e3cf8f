package dev.kiln.sim;

import dev.kiln.image.Format;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The formats that each generation's typed messages read and write. The facts are those of the
 * format table in Mesa's ISL, under Vulkan's names, which list packed channels in reverse order.
 */
final class TypedFormats {
  /** Read and written on every generation. A 64-bit texel is bound as two dwords. */
  private static final Set<Format> COMMON =
      findFormats(
          "(R8|R8G8|R8G8B8A8|R16|R16G16|R16G16B16A16|R32|R32G32|R32G32B32A32)_([US](NORM|INT)|SFLOAT)"
              + "|A8B8G8R8_[US](NORM|INT)_PACK32|R64_[US]INT");

  /** Xe-LP converts these on a write, but a read returns the stored dword. */
  private static final Set<Format> RAW_ON_XE_LP =
      EnumSet.of(
          Format.B10G11R11_UFLOAT_PACK32,
          Format.A2B10G10R10_UNORM_PACK32,
          Format.A2B10G10R10_UINT_PACK32);

  private static final Set<Format> WRITE_ONLY_ON_XE_LP =
      EnumSet.of(Format.B8G8R8A8_UNORM, Format.A2R10G10B10_UNORM_PACK32);

  private static final Set<Format> WRITE_ONLY =
      EnumSet.of(Format.R5G6B5_UNORM_PACK16, Format.A1R5G5B5_UNORM_PACK16);

  private TypedFormats() {}

  /** Throws unless {@code deviceInfo} has a typed write, or a typed read, of {@code format}. */
  static void requireSupport(DeviceInfo deviceInfo, Format format, boolean write) {
    boolean supported =
        COMMON.contains(format)
            || RAW_ON_XE_LP.contains(format)
            || (WRITE_ONLY_ON_XE_LP.contains(format)
                && (write || deviceInfo.has(DeviceFeature.EXTENDED_TYPED_READS)))
            || (WRITE_ONLY.contains(format) && write);
    if (!supported) {
      throw new SimulationException(
          "%s has no typed %s of %s".formatted(deviceInfo, write ? "write" : "read", format));
    }
  }

  /** Whether a typed read returns the stored dword instead of the format's channels. */
  static boolean isReadRaw(DeviceInfo deviceInfo, Format format) {
    return !deviceInfo.has(DeviceFeature.EXTENDED_TYPED_READS) && RAW_ON_XE_LP.contains(format);
  }

  private static Set<Format> findFormats(String namePattern) {
    return EnumSet.allOf(Format.class).stream()
        .filter(format -> Pattern.matches(namePattern, format.name()))
        .collect(Collectors.toUnmodifiableSet());
  }
}
