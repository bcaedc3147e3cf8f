package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** Buffers standard output and standard error in the order of their writes. It is thread-safe. */
final class OutputRecorder {
  static final int STANDARD_OUTPUT = 1;
  static final int STANDARD_ERROR = 2;

  /** Consecutive bytes for the file descriptor {@code descriptor}. */
  record Chunk(int descriptor, ByteArrayOutputStream content) {}

  private final List<Chunk> chunks = new ArrayList<>();

  synchronized void appendBytes(int descriptor, byte[] bytes, int offset, int length) {
    if (chunks.isEmpty() || chunks.getLast().descriptor() != descriptor) {
      chunks.add(new Chunk(descriptor, new ByteArrayOutputStream()));
    }
    chunks.getLast().content().write(bytes, offset, length);
  }

  synchronized List<Chunk> listChunks() {
    return List.copyOf(chunks);
  }

  PrintWriter createWriter(int descriptor) {
    OutputStream stream =
        new OutputStream() {
          @Override
          public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            appendBytes(descriptor, bytes, offset, length);
          }
        };
    return new PrintWriter(stream, true, UTF_8);
  }
}
