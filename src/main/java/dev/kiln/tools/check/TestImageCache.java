package dev.kiln.tools.check;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.ir.Op;
import dev.kiln.ir.TextureOperands;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.TextureExecutor;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A shared cache of seeded images. Floats are in [0, 1], and integers are small. */
final class TestImageCache {
  static final int VARIANT_COUNT = 16;
  private static final int LAYER_COUNT = 3;
  private static final int SAMPLE_COUNT = 4;

  /** The SPIR-V image formats, starting at enumerant 1. */
  private static final List<Format> SPIRV_FORMATS =
      Stream.of(
              """
              R32G32B32A32_SFLOAT R16G16B16A16_SFLOAT R32_SFLOAT R8G8B8A8_UNORM R8G8B8A8_SNORM
              R32G32_SFLOAT R16G16_SFLOAT B10G11R11_UFLOAT_PACK32 R16_SFLOAT R16G16B16A16_UNORM
              A2B10G10R10_UNORM_PACK32 R16G16_UNORM R8G8_UNORM R16_UNORM R8_UNORM R16G16B16A16_SNORM
              R16G16_SNORM R8G8_SNORM R16_SNORM R8_SNORM R32G32B32A32_SINT R16G16B16A16_SINT
              R8G8B8A8_SINT R32_SINT R32G32_SINT R16G16_SINT R8G8_SINT R16_SINT R8_SINT
              R32G32B32A32_UINT R16G16B16A16_UINT R8G8B8A8_UINT R32_UINT A2B10G10R10_UINT_PACK32
              R32G32_UINT R16G16_UINT R8G8_UINT R16_UINT R8_UINT R64_UINT R64_SINT\
              """
                  .split("\\s+", -1))
          .map(Format::valueOf)
          .toList();

  private record Key(
      ImageViewType shape,
      Format format,
      boolean mipmapped,
      int samples,
      boolean wide,
      float contrast,
      boolean lowPrecision,
      int variant) {}

  private static final Map<Key, Image> CACHE = new ConcurrentHashMap<>();

  private TestImageCache() {}

  /**
   * Returns a read-only image that is compatible with the instruction {@code use}.
   *
   * @param declaredFormat the SPIR-V image format enumerant, or 0 if unknown
   */
  static Image getImage(
      InstructionSnapshot use,
      boolean storage,
      int declaredFormat,
      InputGenerator generator,
      int variant) {
    InputDistribution distribution = generator.distribution();
    int texture = use.immediate(0);
    boolean integer = TextureOperands.hasFlag(texture, TextureOperands.INTEGER);
    Format format = integer ? Format.R32G32B32A32_UINT : Format.R32G32B32A32_SFLOAT;
    if (storage && declaredFormat > 0 && declaredFormat <= SPIRV_FORMATS.size()) {
      format = SPIRV_FORMATS.get(declaredFormat - 1);
    } else if (use.op() == Op.IMAGE_ATOMIC) {
      format = integer ? Format.R32_UINT : Format.R32_SFLOAT;
    }
    ImageViewType shape = TextureExecutor.getViewType(texture);
    boolean multisampled = TextureOperands.hasFlag(texture, TextureOperands.MULTISAMPLED);
    boolean mipmapped =
        !storage
            && !multisampled
            && shape != ImageViewType.BUFFER
            && !generator.constraints().isForDevice();
    int samples = multisampled ? SAMPLE_COUNT : 1;
    return CACHE.computeIfAbsent(
        new Key(
            shape,
            format,
            mipmapped,
            samples,
            distribution == InputDistribution.LARGE_EXTENTS,
            storage ? 1 : distribution.getContrast(),
            distribution == InputDistribution.LOW_PRECISION,
            Math.floorMod(variant, VARIANT_COUNT)),
        TestImageCache::createImage);
  }

  /** Maps each image's resource entry to the instruction with the strictest format requirement. */
  static Int2ObjectMap<InstructionSnapshot> findImageUses(IrSnapshot snapshot) {
    Int2ObjectMap<InstructionSnapshot> uses = new Int2ObjectOpenHashMap<>();
    InstructionSnapshot[] userOf = new InstructionSnapshot[snapshot.size()];
    for (InstructionSnapshot inst : snapshot.instructions().reversed()) {
      InstructionSnapshot user = userOf[inst.index()];
      switch (inst.op()) {
        case TEXTURE, TEXTURE_IMPLICIT, IMAGE_LOAD, IMAGE_STORE, IMAGE_ATOMIC -> {
          if (userOf[inst.operand(0)] == null || inst.op() == Op.IMAGE_ATOMIC) {
            userOf[inst.operand(0)] = inst;
          }
        }
        case RESOURCE -> {
          if (user != null) {
            uses.merge(inst.immediate(0), user, TestImageCache::chooseStricterUse);
          }
        }
        default -> {
          for (int i = 0; user != null && i < inst.operandCount(); i++) {
            userOf[inst.operand(i)] = user;
          }
        }
      }
    }
    return uses;
  }

  static InstructionSnapshot chooseStricterUse(InstructionSnapshot a, InstructionSnapshot b) {
    return b.op() == Op.IMAGE_ATOMIC ? b : a;
  }

  private static Image createImage(Key key) {
    ImageViewType shape = key.shape;
    int width =
        shape == ImageViewType.BUFFER
            ? 1024
            : shape.isCube() || shape == ImageViewType.VOLUME ? 16 : key.wide ? 256 : 64;
    int height =
        shape.axes() == 1 ? 1 : shape.isCube() ? width : shape == ImageViewType.VOLUME ? 12 : 32;
    int slices = shape == ImageViewType.VOLUME ? 8 : shape.isCube() ? ImageViewType.CUBE_FACES : 1;
    Image image =
        Image.allocate(
            shape,
            key.format,
            width,
            height,
            slices * (shape.isArray() ? LAYER_COUNT : 1),
            key.mipmapped ? 5 : 1,
            key.samples);
    var random = new SplittableRandom(key.variant);
    int[] texel = new int[8];
    double[] minValues =
        random.doubles(texel.length).map(fraction -> fraction * (1 - key.contrast)).toArray();
    for (int offset = 0; offset < image.data().limit(); offset += key.format.bytes()) {
      Arrays.setAll(
          texel,
          i ->
              key.format.isInteger()
                  ? random.nextInt(4)
                  : Float.floatToRawIntBits(
                      key.lowPrecision
                          ? random.nextInt(3) / 2f
                          : (float) (minValues[i] + key.contrast * random.nextFloat())));
      key.format.pack(texel, image.data(), offset);
    }
    return image;
  }
}
