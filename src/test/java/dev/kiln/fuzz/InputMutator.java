package dev.kiln.fuzz;

import java.util.Arrays;
import java.util.Random;

/** Applies a seeded, format-independent mutation to a file. */
final class InputMutator {
  private InputMutator() {}

  static byte[] mutateBytes(byte[] original, Random random) {
    byte[] bytes = original.clone();
    int offset = random.nextInt(bytes.length);
    switch (random.nextInt(8)) {
      case 0 -> bytes = Arrays.copyOf(bytes, offset);
      case 1 -> bytes[offset] = (byte) random.nextInt();
      case 2, 3 -> bytes[offset] = bytes[random.nextInt(bytes.length)];
      default -> bytes[offset] ^= (byte) (1 << random.nextInt(Byte.SIZE));
    }
    return bytes;
  }
}
