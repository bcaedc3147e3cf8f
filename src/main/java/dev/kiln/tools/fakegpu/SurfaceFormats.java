package dev.kiln.tools.fakegpu;

import dev.kiln.image.Format;

/** The values of a surface state's format field. */
final class SurfaceFormats {
  static final int RAW = 0x1ff;

  private SurfaceFormats() {}

  static Format decodeFormat(int code) {
    return switch (code) {
      case 0x000 -> Format.R32G32B32A32_SFLOAT;
      case 0x001 -> Format.R32G32B32A32_SINT;
      case 0x002 -> Format.R32G32B32A32_UINT;
      case 0x040 -> Format.R32G32B32_SFLOAT;
      case 0x041 -> Format.R32G32B32_SINT;
      case 0x042 -> Format.R32G32B32_UINT;
      case 0x080 -> Format.R16G16B16A16_UNORM;
      case 0x081 -> Format.R16G16B16A16_SNORM;
      case 0x082 -> Format.R16G16B16A16_SINT;
      case 0x083 -> Format.R16G16B16A16_UINT;
      case 0x084 -> Format.R16G16B16A16_SFLOAT;
      case 0x085 -> Format.R32G32_SFLOAT;
      case 0x086 -> Format.R32G32_SINT;
      case 0x087 -> Format.R32G32_UINT;
      case 0x0c0 -> Format.B8G8R8A8_UNORM;
      case 0x0c1 -> Format.B8G8R8A8_SRGB;
      case 0x0c2 -> Format.A2B10G10R10_UNORM_PACK32;
      case 0x0c4 -> Format.A2B10G10R10_UINT_PACK32;
      case 0x0c7 -> Format.R8G8B8A8_UNORM;
      case 0x0c8 -> Format.R8G8B8A8_SRGB;
      case 0x0c9 -> Format.R8G8B8A8_SNORM;
      case 0x0ca -> Format.R8G8B8A8_SINT;
      case 0x0cb -> Format.R8G8B8A8_UINT;
      case 0x0cc -> Format.R16G16_UNORM;
      case 0x0cd -> Format.R16G16_SNORM;
      case 0x0ce -> Format.R16G16_SINT;
      case 0x0cf -> Format.R16G16_UINT;
      case 0x0d0 -> Format.R16G16_SFLOAT;
      case 0x0d1 -> Format.A2R10G10B10_UNORM_PACK32;
      case 0x0d3 -> Format.B10G11R11_UFLOAT_PACK32;
      case 0x0d6 -> Format.R32_SINT;
      case 0x0d7 -> Format.R32_UINT;
      case 0x0d8 -> Format.R32_SFLOAT;
      case 0x100 -> Format.R5G6B5_UNORM_PACK16;
      case 0x102 -> Format.A1R5G5B5_UNORM_PACK16;
      case 0x106 -> Format.R8G8_UNORM;
      case 0x107 -> Format.R8G8_SNORM;
      case 0x108 -> Format.R8G8_SINT;
      case 0x109 -> Format.R8G8_UINT;
      case 0x10a -> Format.R16_UNORM;
      case 0x10b -> Format.R16_SNORM;
      case 0x10c -> Format.R16_SINT;
      case 0x10d -> Format.R16_UINT;
      case 0x10e -> Format.R16_SFLOAT;
      case 0x140 -> Format.R8_UNORM;
      case 0x141 -> Format.R8_SNORM;
      case 0x142 -> Format.R8_SINT;
      case 0x143 -> Format.R8_UINT;
      case 0x193 -> Format.R8G8B8_UNORM;
      case 0x194 -> Format.R8G8B8_SNORM;
      case 0x19b -> Format.R16G16B16_SFLOAT;
      case 0x19c -> Format.R16G16B16_UNORM;
      case 0x19d -> Format.R16G16B16_SNORM;
      case 0x1b0 -> Format.R16G16B16_UINT;
      case 0x1b1 -> Format.R16G16B16_SINT;
      case 0x1b3 -> Format.A2B10G10R10_SNORM_PACK32;
      case 0x1b6 -> Format.A2B10G10R10_SINT_PACK32;
      case 0x1c8 -> Format.R8G8B8_UINT;
      case 0x1c9 -> Format.R8G8B8_SINT;
      default -> throw DispatchFault.ofUnmodeled("the surface format 0x%x".formatted(code));
    };
  }
}
