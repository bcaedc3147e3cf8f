package dev.kiln.image;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Filter;
import org.junit.jupiter.api.Test;

class SampledImageTest {
  /** Creates a texture in which each texel contains its linear index. */
  private static SampledImage createIndexTexture(
      ImageViewType viewType, int size, int slices, int levels, Sampler sampler) {
    Image image = Image.allocate(viewType, Format.R32_SFLOAT, size, size, slices, levels, 1);
    for (int i = 0; i < image.data().limit() / 4; i++) {
      image.data().putFloat(4 * i, i);
    }
    return new SampledImage(image, sampler);
  }

  private static SampledImage create2dTexture(Filter filter, AddressMode mode) {
    return createIndexTexture(ImageViewType.PLANE, 4, 1, 3, Sampler.of(filter, mode));
  }

  private static float sampleRed(SampledImage texture, Lookup lookup, float lod) {
    return Float.intBitsToFloat(texture.sample(lookup, lod)[0]);
  }

  @Test
  void wrapsCoordinatesInEachAddressMode() {
    Lookup outOfBounds = Lookup.of(1.3f, 0.3f);
    assertEquals(5, sampleRed(create2dTexture(Filter.NEAREST, AddressMode.REPEAT), outOfBounds, 0));
    assertEquals(
        6, sampleRed(create2dTexture(Filter.NEAREST, AddressMode.MIRRORED_REPEAT), outOfBounds, 0));
    assertEquals(
        7, sampleRed(create2dTexture(Filter.NEAREST, AddressMode.CLAMP_TO_EDGE), outOfBounds, 0));
    assertEquals(
        0, sampleRed(create2dTexture(Filter.NEAREST, AddressMode.CLAMP_TO_BORDER), outOfBounds, 0));
  }

  @Test
  void interpolatesTexelsAndMipLevels() {
    SampledImage texture = create2dTexture(Filter.LINEAR, AddressMode.REPEAT);
    Lookup center = Lookup.of(0.5f, 0.5f);
    assertEquals(7.5f, sampleRed(texture, center, 0));
    assertEquals(12.5f, sampleRed(texture, center, 0.5f));
    assertEquals(20, sampleRed(texture, center.withMinLod(2), 0));
    assertEquals(8.5f, sampleRed(texture, center.withOffset(1, 0), 0));
    assertEquals(0.5f, sampleRed(texture, center.withReference(7), 0));
    assertArrayEquals(TexelConversions.toBits(9, 10, 6, 5), texture.gather(center, 0));
    assertEquals(1, texture.computeLod(center.coordinates(), new float[] {0.5f, 0}, new float[2]));
  }

  @Test
  void filtersAcrossCubeSeams() {
    SampledImage cube =
        createIndexTexture(
            ImageViewType.CUBE_ARRAY, 1, 12, 1, Sampler.of(Filter.LINEAR, AddressMode.REPEAT));
    assertEquals(3, sampleRed(cube, Lookup.of(0, -2, 0, 0), 0));
    assertEquals(8, sampleRed(cube, Lookup.of(1, 0, 1, 1), 0));
    assertArrayEquals(new int[] {1, 1, 2}, cube.image().size(0));
  }
}
