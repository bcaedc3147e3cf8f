package dev.kiln.sim;

import dev.kiln.image.Image;
import java.util.Arrays;

/**
 * Converts texels to and from the four dwords of a message. The hardware has no 64-bit channels, so
 * R64 is bound as R32G32.
 */
final class Texel {
  private Texel() {}

  static int[] readTexel(Image image, int offset) {
    int[] dwords = image.format().unpack(image.data(), offset);
    return image.format().isWide() ? new int[] {dwords[0], dwords[1], 0, 1} : dwords;
  }

  static void writeTexel(Image image, int offset, int[] texel) {
    image
        .format()
        .pack(image.format().isWide() ? Arrays.copyOf(texel, 8) : texel, image.data(), offset);
  }
}
