package dev.kiln.tools.io;

import dev.kiln.CompileOptions;
import java.io.IOException;
import java.nio.file.Path;

/** The source of an input's bytes. Implementations are thread-safe. */
public interface ByteSource {
  /**
   * Prevents a large file, or an archive entry with a large declared size, from exhausting the
   * heap.
   */
  int MAX_BYTES = 256 << 20;

  /** A file on disk. */
  static ByteSource of(Path file) {
    return new FileByteSource(file, null);
  }

  /** Returns the approximate content size, which is used to order the work queue. */
  long size();

  byte[] read() throws IOException;

  /** Returns the compile options for this source, given the command-line {@code options}. */
  default CompileOptions adaptOptions(CompileOptions options) {
    return options;
  }

  /** Returns a key that is equal only for sources with the same content and option overrides. */
  default String computeIdentity() throws IOException {
    return Digest.of(read());
  }

  /** Throws if {@code bytes} exceeds {@link #MAX_BYTES}. */
  static int checkSize(long bytes) throws IOException {
    if (bytes < 0 || bytes > MAX_BYTES) {
      throw new IOException(
          "the content size of " + bytes + " bytes is out of range [0, " + MAX_BYTES + "]");
    }
    return (int) bytes;
  }

  /** An invalid input, whose {@code error} is reported when it is read. */
  class InvalidSource implements ByteSource {
    private final IOException error;

    public InvalidSource(IOException error) {
      this.error = error;
    }

    public InvalidSource(String message) {
      this(new IOException(message));
    }

    public IOException error() {
      return error;
    }

    @Override
    public long size() {
      return 0;
    }

    @Override
    public byte[] read() throws IOException {
      throw error;
    }
  }

  /**
   * A directory or archive that cannot be listed. It is reported as a failure and reserves no
   * output name.
   */
  final class UnreadableContainer extends InvalidSource {
    public UnreadableContainer(IOException error) {
      super(error);
    }
  }
}
