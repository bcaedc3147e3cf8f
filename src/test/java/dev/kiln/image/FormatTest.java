package dev.kiln.image;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FormatTest {
  private static int packTexel(Format format, int[] texel) {
    ByteBuffer data = ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN);
    format.pack(texel, data, 0);
    return data.getInt(0);
  }

  @Test
  void packsChannelsInOrderOfFormatName() {
    int[] orange = TexelConversions.toBits(1, 0.5f, 0, 1);
    assertEquals(0xff0080ff, packTexel(Format.R8G8B8A8_UNORM, orange));
    assertEquals(0xffff8000, packTexel(Format.B8G8R8A8_UNORM, orange));
    assertEquals(0xff00bcff, packTexel(Format.A8B8G8R8_SRGB_PACK32, orange));
    assertEquals(0xfc00, packTexel(Format.R5G6B5_UNORM_PACK16, orange));
    assertEquals(0xc00803ff, packTexel(Format.A2B10G10R10_UNORM_PACK32, orange));
    assertEquals(0x38003c00, packTexel(Format.R16G16_SFLOAT, orange));
    assertEquals(0x07ffffff, packTexel(Format.D24_UNORM_S8_UINT, new int[] {orange[0], 7}));
  }

  @Test
  void clampsOutOfRangeValues() {
    assertEquals(0x7f81, packTexel(Format.R8G8_SNORM, TexelConversions.toBits(-3, 3)));
    assertEquals(0x7f80, packTexel(Format.R8G8_SINT, new int[] {-500, 500}));
    assertEquals(
        0x7bf << 11,
        packTexel(Format.B10G11R11_UFLOAT_PACK32, TexelConversions.toBits(-1, 1e9f, 0)));
    assertArrayEquals(
        TexelConversions.toBits(-1, 0, 0, 1),
        Format.R8_SNORM.unpack(ByteBuffer.wrap(new byte[] {-128}), 0));
  }

  @Test
  void roundTripsTexelsInEveryFormat() {
    var random = new Random(1);
    for (Format format : Format.values()) {
      for (int iteration = 0; iteration < 50; iteration++) {
        byte[] bytes = new byte[format.bytes()];
        for (int i = 0; i < bytes.length; i++) {
          bytes[i] = (byte) (random.nextInt() & 0xb5); // The mask excludes NaN exponents.
        }
        int[] texel = format.unpack(ByteBuffer.wrap(bytes), 0);
        ByteBuffer repacked = ByteBuffer.allocate(bytes.length);
        format.pack(texel, repacked, 0);
        assertArrayEquals(texel, format.unpack(repacked, 0), format.name());
      }
    }
  }
}
