package dev.kiln.tools.fakegpu;

import dev.kiln.image.CompareOp;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Border;
import dev.kiln.image.Sampler.Filter;
import dev.kiln.sim.Device;
import dev.kiln.sim.StateHeaps;
import dev.kiln.sim.Surface;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Decodes the surface and sampler states that a kernel refers to. An image's texels are stored
 * linearly whatever its tiling, which is consistent because only kernels access a tiled image.
 */
final class DriverStateHeaps implements StateHeaps {
  private static final int SURFACE_1D = 0;
  private static final int SURFACE_2D = 1;
  private static final int SURFACE_3D = 2;
  private static final int SURFACE_BUFFER = 4;
  private static final int SURFACE_NULL = 7;
  private static final int SELECT_ZERO = 0;
  private static final int SELECT_ONE = 1;
  private static final int SELECT_RED = 4;
  private static final int ALPHA = 3;
  private static final int MIP_FILTER_NONE = 0;
  private static final int MIP_FILTER_LINEAR = 3;
  private static final float LOD_SCALE = 256;

  private final BoundMemory memory;
  private final StreamerState state;
  private final Dwords descriptor;

  DriverStateHeaps(BoundMemory memory, StreamerState state, Dwords descriptor) {
    this.memory = memory;
    this.state = state;
    this.descriptor = descriptor;
  }

  @Override
  public Surface readSurface(int index) {
    long pool = state.bindingTableBase() != 0 ? state.bindingTableBase() : state.surfaceBase();
    long table = pool + (descriptor.getBits(4, 20, 5) << 5);
    Dwords entry = memory.readDwords(table + (long) index * Integer.BYTES, Integer.BYTES);
    return decodeSurface(state.surfaceBase() + entry.getOffset(0, 6));
  }

  @Override
  public Surface readBindlessSurface(int offset) {
    return decodeSurface(state.bindlessBase() + Integer.toUnsignedLong(offset));
  }

  @Override
  public Sampler readSampler(int index) {
    return readBindlessSampler(
        (int) descriptor.getOffset(3, 5) + index * Device.SAMPLER_STATE_BYTES);
  }

  @Override
  public Sampler readBindlessSampler(int offset) {
    Dwords sampler =
        memory.readDwords(
            state.dynamicBase() + Integer.toUnsignedLong(offset), Device.SAMPLER_STATE_BYTES);
    int mipFilter = sampler.getBits(0, 21, 20);
    List<AddressMode> addressModes =
        List.of(
            decodeAddressMode(sampler.getBits(3, 8, 6)),
            decodeAddressMode(sampler.getBits(3, 5, 3)),
            decodeAddressMode(sampler.getBits(3, 2, 0)));
    if (sampler.getBits(0, 13, 1) != 0) {
      throw DispatchFault.ofUnmodeled("a sampler with a LOD bias");
    }
    return new Sampler(
        toFilter(sampler.getBits(0, 19, 17) != 0),
        toFilter(sampler.getBits(0, 16, 14) != 0),
        toFilter(mipFilter == MIP_FILTER_LINEAR),
        addressModes,
        addressModes.contains(AddressMode.CLAMP_TO_BORDER)
            ? readBorder(sampler)
            : Border.TRANSPARENT_BLACK,
        0,
        sampler.getBits(1, 31, 20) / LOD_SCALE,
        mipFilter == MIP_FILTER_NONE ? 0 : sampler.getBits(1, 19, 8) / LOD_SCALE,
        decodeComparison(sampler),
        !sampler.isSet(3, 10));
  }

  /** The field holds the condition for a result of 0. Level Zero can only leave it at "always". */
  private static CompareOp decodeComparison(Dwords sampler) {
    if (sampler.getBits(1, 3, 1) != 0) {
      throw DispatchFault.ofUnmodeled("a sampler with a shadow function");
    }
    return CompareOp.NEVER;
  }

  private Border readBorder(Dwords sampler) {
    long address = state.dynamicBase() + (sampler.getBits(2, 23, 6) << 6);
    Dwords color = memory.readDwords(address, 4 * Float.BYTES);
    if (color.get(0) != 0) {
      return Border.OPAQUE_WHITE;
    }
    return color.get(ALPHA) != 0 ? Border.OPAQUE_BLACK : Border.TRANSPARENT_BLACK;
  }

  private static Filter toFilter(boolean isLinear) {
    return isLinear ? Filter.LINEAR : Filter.NEAREST;
  }

  private static AddressMode decodeAddressMode(int code) {
    return switch (code) {
      case 0 -> AddressMode.REPEAT;
      case 1 -> AddressMode.MIRRORED_REPEAT;
      case 2 -> AddressMode.CLAMP_TO_EDGE;
      case 4 -> AddressMode.CLAMP_TO_BORDER;
      case 5 -> AddressMode.MIRROR_CLAMP_TO_EDGE;
      default -> throw DispatchFault.ofUnmodeled("the sampler address mode " + code);
    };
  }

  private Surface decodeSurface(long stateAddress) {
    Dwords surface = memory.readDwords(stateAddress, Device.SURFACE_STATE_BYTES);
    int type = surface.getBits(0, 31, 29);
    if (type == SURFACE_NULL) {
      return Surface.NULL;
    }
    ByteBuffer data = memory.sliceToEnd(surface.getQword(8));
    return type == SURFACE_BUFFER
        ? decodeBuffer(surface, data)
        : Surface.of(decodeImage(surface, data));
  }

  private static Surface decodeBuffer(Dwords surface, ByteBuffer data) {
    long elementCount =
        ((long) surface.getBits(3, 31, 21) << 21
                | surface.getBits(2, 29, 16) << 7
                | surface.getBits(2, 6, 0))
            + 1;
    int formatCode = surface.getBits(0, 26, 18);
    if (formatCode == SurfaceFormats.RAW) {
      return Surface.of(data.limit((int) Math.min(elementCount, data.limit())));
    }
    Format format = SurfaceFormats.decodeFormat(formatCode);
    data.limit((int) Math.min(elementCount * format.bytes(), data.limit()));
    return Surface.of(Image.buffer(format, data));
  }

  private static Image decodeImage(Dwords surface, ByteBuffer data) {
    Format format = SurfaceFormats.decodeFormat(surface.getBits(0, 26, 18));
    requireIdentitySwizzle(surface, format);
    if (surface.getBits(4, 28, 18) != 0 || surface.getBits(5, 31, 21) != 0) {
      throw DispatchFault.ofUnmodeled("an image view with a first layer or an offset");
    }
    int firstLevel = surface.getBits(5, 7, 4);
    var image =
        new Image(
            decodeViewType(surface),
            format,
            surface.getBits(2, 13, 0) + 1,
            surface.getBits(2, 29, 16) + 1,
            surface.getBits(3, 31, 21) + 1,
            firstLevel + surface.getBits(5, 3, 0) + 1,
            1 << surface.getBits(4, 5, 3),
            data);
    return image.fromLevel(firstLevel);
  }

  private static ImageViewType decodeViewType(Dwords surface) {
    boolean isArray = surface.isSet(0, 28);
    int type = surface.getBits(0, 31, 29);
    return switch (type) {
      case SURFACE_1D -> isArray ? ImageViewType.LINE_ARRAY : ImageViewType.LINE;
      case SURFACE_2D -> isArray ? ImageViewType.PLANE_ARRAY : ImageViewType.PLANE;
      case SURFACE_3D -> ImageViewType.VOLUME;
      default -> throw DispatchFault.ofUnmodeled("the surface type " + type);
    };
  }

  /** A component that {@code format} lacks may also select the constant that it would read as. */
  private static void requireIdentitySwizzle(Dwords surface, Format format) {
    for (int component = 0; component <= ALPHA; component++) {
      int select = surface.getBits(7, 27 - 3 * component, 25 - 3 * component);
      boolean isDefault =
          component >= format.channels().size()
              && select == (component == ALPHA ? SELECT_ONE : SELECT_ZERO);
      if (select != SELECT_RED + component && !isDefault) {
        throw DispatchFault.ofUnmodeled(
            "the channel selects 0x%03x on %s".formatted(surface.getBits(7, 27, 16), format));
      }
    }
  }
}
