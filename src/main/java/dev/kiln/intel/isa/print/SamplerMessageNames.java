package dev.kiln.intel.isa.print;

import static dev.kiln.intel.isa.print.MessageDescription.getField;
import static dev.kiln.intel.isa.print.MessageDescription.ofOperation;

import dev.kiln.intel.device.DeviceInfo;
import org.jspecify.annotations.Nullable;

/** Names the messages of the sampler. */
final class SamplerMessageNames {
  private static final int XE2_MESSAGE_SET = 3;

  private SamplerMessageNames() {}

  /** Returns null for an unknown message type. */
  static @Nullable MessageDescription describe(DeviceInfo device, int descriptor) {
    int type = getField(descriptor, 16, 12);
    String surface = DataPortMessageNames.formatSurface(descriptor);
    String query = findQueryName(type);
    if (query != null) {
      return ofOperation(query, surface);
    }
    String operation = findSampleName(type, device.samplerMessageSet() >= XE2_MESSAGE_SET);
    return operation == null
        ? null
        : ofOperation(
            operation,
            getField(descriptor, 31, 31) == 0 ? "" : "per-lane offsets",
            surface,
            "sampler " + getField(descriptor, 11, 8));
  }

  /** Names the messages that use no sampler state. */
  private static @Nullable String findQueryName(int type) {
    return switch (type) {
      case 0x07, 0x1b -> "texel fetch";
      case 0x0a -> "texture size query";
      case 0x0b -> "sample count query";
      case 0x1a -> "texel fetch at LOD 0";
      case 0x1c, 0x1e -> "multisample texel fetch";
      case 0x1d -> "multisample control fetch";
      default -> null;
    };
  }

  private static @Nullable String findSampleName(int type, boolean hasXe2Messages) {
    return switch (type) {
      case 0x00 -> "texture sample";
      case 0x01 -> "texture sample with bias";
      case 0x02 -> "texture sample with LOD";
      case 0x03 -> "shadow sample";
      case 0x04 -> "texture sample with gradients";
      case 0x05 -> "shadow sample with bias";
      case 0x06 -> "shadow sample with LOD";
      case 0x08, 0x0f -> "texture gather";
      case 0x09 -> "texture LOD query";
      case 0x10, 0x15 -> "shadow gather";
      case 0x11 -> "texture gather with offsets";
      case 0x12 ->
          hasXe2Messages ? "texture sample with minimum LOD" : "shadow gather with offsets";
      case 0x13 -> "shadow sample with minimum LOD";
      case 0x14 -> "shadow sample with gradients";
      case 0x18 -> "texture sample at LOD 0";
      case 0x19 -> "shadow sample at LOD 0";
      default -> null;
    };
  }
}
