package dev.kiln.tools.io;

/** Content that has no file, such as standard input. */
public record MemoryByteSource(byte[] content) implements ByteSource {
  @Override
  public long size() {
    return content.length;
  }

  @Override
  public byte[] read() {
    return content;
  }
}
