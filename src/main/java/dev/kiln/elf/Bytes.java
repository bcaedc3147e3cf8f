package dev.kiln.elf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable byte sequence, such as a kernel's code. */
public final class Bytes {
  private final byte[] content;

  private Bytes(byte[] content) {
    this.content = content;
  }

  /** Copies the remaining bytes of {@code buffer} without changing its position. */
  public static Bytes copyOf(ByteBuffer buffer) {
    return copyWithPadding(buffer, 0);
  }

  static Bytes copyWithPadding(ByteBuffer buffer, int zeroByteCount) {
    byte[] content = new byte[buffer.remaining() + zeroByteCount];
    buffer.get(buffer.position(), content, 0, buffer.remaining());
    return new Bytes(content);
  }

  /** The number of bytes. */
  public int size() {
    return content.length;
  }

  /** A read-only, little-endian view. */
  public ByteBuffer asBuffer() {
    return ByteBuffer.wrap(content).asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A copy that the caller may change. */
  public byte[] toArray() {
    return content.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && Arrays.equals(content, bytes.content);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(content);
  }

  @Override
  public String toString() {
    return content.length + " bytes";
  }
}
