package dev.kiln.tools.check;

import dev.kiln.image.Image;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.ShadowMemory;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The initial content of memory that a shader can read or write.
 *
 * @param generatedBytes the bytes of a buffer that have been generated; null for an image
 */
record MemoryRegion(String name, ByteBuffer initial, @Nullable BitSet generatedBytes) {
  static final int MAX_BUFFER_BYTES = 1 << 18;

  /** Random fill for bytes that no execution should read, so that such a read causes a mismatch. */
  private static final ByteBuffer POISON_BYTES = ResourceBindings.allocateMemory(MAX_BUFFER_BYTES);

  static {
    new SplittableRandom(0).longs(MAX_BUFFER_BYTES / Long.BYTES).forEach(POISON_BYTES::putLong);
  }

  static MemoryRegion ofBuffer(String name, int bytes) {
    return new MemoryRegion(
        name, ResourceBindings.allocateMemory(bytes).put(0, POISON_BYTES, 0, bytes), new BitSet());
  }

  static MemoryRegion ofImage(String name, Image image) {
    return new MemoryRegion(name, image.data(), null);
  }

  /** Returns the bytes for a {@code component} of {@code load}, which its first read generates. */
  long readOrGenerateBits(
      int offset, int size, InstructionSnapshot load, int component, InputGenerator generator) {
    if (generatedBytes != null && generatedBytes.nextClearBit(offset) < offset + size) {
      long bits = generator.generateLoadValue(load, component);
      for (int i = 0; i < size; i++) {
        if (!generatedBytes.get(offset + i)) {
          initial.put(offset + i, (byte) (bits >>> (i * Byte.SIZE)));
        }
      }
      generatedBytes.set(offset, offset + size);
    }
    return ShadowMemory.readBits(initial, offset, size);
  }
}
