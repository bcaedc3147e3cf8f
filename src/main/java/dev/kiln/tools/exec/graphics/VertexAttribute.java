package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Format;
import dev.kiln.tools.exec.Varyings;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The source of one vertex input. The offset and stride are in bytes. */
public record VertexAttribute(
    int location, Format format, ByteBuffer data, int offset, int stride, boolean perInstance) {

  /**
   * Stores the attribute value in {@code inputs}. An out-of-bounds fetch returns the default value.
   */
  void fetchAttribute(int vertex, int instance, Varyings inputs) {
    long byteOffset = offset + Integer.toUnsignedLong(perInstance ? instance : vertex) * stride;
    int[] dwords =
        byteOffset + format.bytes() <= data.limit()
            ? format.unpack(data, (int) byteOffset)
            : format.defaultTexel();
    // A 64-bit attribute has no default components, and must not overwrite the following location.
    inputs.set(location, format.isWide() ? Arrays.copyOf(dwords, format.bytes() / 4) : dwords);
  }
}
