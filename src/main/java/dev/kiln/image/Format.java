package dev.kiln.image;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Vulkan's uncompressed formats. The layout of each format is parsed from its name.
 *
 * <p>A texel is four dwords, red first. A 64-bit format uses eight, with the low dword of each
 * channel first. Depth is the first channel; stencil is the second, or the first if there is no
 * depth.
 */
public enum Format {
  R4G4_UNORM_PACK8,
  R4G4B4A4_UNORM_PACK16,
  B4G4R4A4_UNORM_PACK16,
  R5G6B5_UNORM_PACK16,
  B5G6R5_UNORM_PACK16,
  R5G5B5A1_UNORM_PACK16,
  B5G5R5A1_UNORM_PACK16,
  A1R5G5B5_UNORM_PACK16,
  R8_UNORM,
  R8_SNORM,
  R8_USCALED,
  R8_SSCALED,
  R8_UINT,
  R8_SINT,
  R8_SRGB,
  R8G8_UNORM,
  R8G8_SNORM,
  R8G8_USCALED,
  R8G8_SSCALED,
  R8G8_UINT,
  R8G8_SINT,
  R8G8_SRGB,
  R8G8B8_UNORM,
  R8G8B8_SNORM,
  R8G8B8_USCALED,
  R8G8B8_SSCALED,
  R8G8B8_UINT,
  R8G8B8_SINT,
  R8G8B8_SRGB,
  B8G8R8_UNORM,
  B8G8R8_SNORM,
  B8G8R8_USCALED,
  B8G8R8_SSCALED,
  B8G8R8_UINT,
  B8G8R8_SINT,
  B8G8R8_SRGB,
  R8G8B8A8_UNORM,
  R8G8B8A8_SNORM,
  R8G8B8A8_USCALED,
  R8G8B8A8_SSCALED,
  R8G8B8A8_UINT,
  R8G8B8A8_SINT,
  R8G8B8A8_SRGB,
  B8G8R8A8_UNORM,
  B8G8R8A8_SNORM,
  B8G8R8A8_USCALED,
  B8G8R8A8_SSCALED,
  B8G8R8A8_UINT,
  B8G8R8A8_SINT,
  B8G8R8A8_SRGB,
  A8B8G8R8_UNORM_PACK32,
  A8B8G8R8_SNORM_PACK32,
  A8B8G8R8_USCALED_PACK32,
  A8B8G8R8_SSCALED_PACK32,
  A8B8G8R8_UINT_PACK32,
  A8B8G8R8_SINT_PACK32,
  A8B8G8R8_SRGB_PACK32,
  A2R10G10B10_UNORM_PACK32,
  A2R10G10B10_SNORM_PACK32,
  A2R10G10B10_USCALED_PACK32,
  A2R10G10B10_SSCALED_PACK32,
  A2R10G10B10_UINT_PACK32,
  A2R10G10B10_SINT_PACK32,
  A2B10G10R10_UNORM_PACK32,
  A2B10G10R10_SNORM_PACK32,
  A2B10G10R10_USCALED_PACK32,
  A2B10G10R10_SSCALED_PACK32,
  A2B10G10R10_UINT_PACK32,
  A2B10G10R10_SINT_PACK32,
  R16_UNORM,
  R16_SNORM,
  R16_USCALED,
  R16_SSCALED,
  R16_UINT,
  R16_SINT,
  R16_SFLOAT,
  R16G16_UNORM,
  R16G16_SNORM,
  R16G16_USCALED,
  R16G16_SSCALED,
  R16G16_UINT,
  R16G16_SINT,
  R16G16_SFLOAT,
  R16G16B16_UNORM,
  R16G16B16_SNORM,
  R16G16B16_USCALED,
  R16G16B16_SSCALED,
  R16G16B16_UINT,
  R16G16B16_SINT,
  R16G16B16_SFLOAT,
  R16G16B16A16_UNORM,
  R16G16B16A16_SNORM,
  R16G16B16A16_USCALED,
  R16G16B16A16_SSCALED,
  R16G16B16A16_UINT,
  R16G16B16A16_SINT,
  R16G16B16A16_SFLOAT,
  R32_UINT,
  R32_SINT,
  R32_SFLOAT,
  R32G32_UINT,
  R32G32_SINT,
  R32G32_SFLOAT,
  R32G32B32_UINT,
  R32G32B32_SINT,
  R32G32B32_SFLOAT,
  R32G32B32A32_UINT,
  R32G32B32A32_SINT,
  R32G32B32A32_SFLOAT,
  R64_UINT,
  R64_SINT,
  R64_SFLOAT,
  R64G64_UINT,
  R64G64_SINT,
  R64G64_SFLOAT,
  R64G64B64_UINT,
  R64G64B64_SINT,
  R64G64B64_SFLOAT,
  R64G64B64A64_UINT,
  R64G64B64A64_SINT,
  R64G64B64A64_SFLOAT,
  B10G11R11_UFLOAT_PACK32,
  D16_UNORM,
  X8_D24_UNORM_PACK32,
  D32_SFLOAT,
  S8_UINT,
  D16_UNORM_S8_UINT,
  D24_UNORM_S8_UINT,
  D32_SFLOAT_S8_UINT;

  private final List<Channel> channels = Channel.parseFormatName(name());
  private final int bytes = channels.stream().mapToInt(Channel::endBit).max().orElseThrow() / 8;

  /**
   * Returns the format with the Vulkan name {@code name}, given without its {@code VK_FORMAT_}
   * prefix.
   */
  public static Optional<Format> named(String name) {
    return Arrays.stream(values()).filter(format -> format.name().equals(name)).findFirst();
  }

  /** Returns the channels in the order in which the format name lists them. */
  public List<Channel> channels() {
    return channels;
  }

  /** Returns the size of one texel in bytes. */
  public int bytes() {
    return this == X8_D24_UNORM_PACK32 ? Integer.BYTES : bytes;
  }

  /** Returns whether a shader reads the channels as integers instead of floats. */
  public boolean isInteger() {
    return channels.getFirst().encoding().isInteger();
  }

  /** Returns whether the channels are 64 bits wide, so that each occupies two dwords of a texel. */
  public boolean isWide() {
    return channels.getFirst().bits() == Long.SIZE;
  }

  /** Returns whether the format has a depth channel. */
  public boolean hasDepth() {
    return name().contains("D16") || name().contains("D24") || name().contains("D32");
  }

  /** Returns whether the format has a stencil channel. */
  public boolean hasStencil() {
    return name().endsWith("S8_UINT");
  }

  /** Returns the texel with default values in all components: zero, with an alpha of one. */
  public int[] defaultTexel() {
    if (isWide()) {
      long one = isInteger() ? 1 : Double.doubleToRawLongBits(1);
      return new int[] {0, 0, 0, 0, 0, 0, (int) one, (int) (one >>> 32)};
    }
    return new int[] {0, 0, 0, isInteger() ? 1 : Float.floatToRawIntBits(1)};
  }

  /** Reads the texel at byte {@code offset} of {@code data}. */
  public int[] unpack(ByteBuffer data, int offset) {
    int[] texel = defaultTexel();
    for (Channel channel : channels) {
      long stored = channel.load(data, offset);
      if (isWide()) {
        texel[2 * channel.component()] = (int) stored;
        texel[2 * channel.component() + 1] = (int) (stored >>> 32);
      } else {
        texel[channel.component()] = channel.encoding().decode((int) stored, channel.bits());
      }
    }
    return texel;
  }

  /**
   * Writes {@code texel} at byte {@code offset} of {@code data}, clamping and rounding each
   * component to its channel.
   */
  public void pack(int[] texel, ByteBuffer data, int offset) {
    for (Channel channel : channels) {
      int component = channel.component();
      long stored =
          isWide()
              ? Integer.toUnsignedLong(texel[2 * component]) | (long) texel[2 * component + 1] << 32
              : channel.encoding().encode(texel[component], channel.bits());
      channel.store(stored, data, offset);
    }
  }
}
