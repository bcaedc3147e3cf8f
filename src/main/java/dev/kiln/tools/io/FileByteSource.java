package dev.kiln.tools.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * A file on disk or in a zip archive.
 *
 * @param archive the containing archive, or null
 */
public record FileByteSource(Path file, @Nullable Path archive) implements ByteSource {
  @Override
  public long size() {
    try {
      return Files.size(file);
    } catch (IOException reportedWhenRead) {
      return 0;
    }
  }

  @Override
  public byte[] read() throws IOException {
    int size = ByteSource.checkSize(Files.size(file));
    try (CheckedInputStream in = openStream()) {
      // The size of a pipe is unknown. Otherwise one array of the exact size halves the peak
      // memory.
      byte[] content =
          Files.isRegularFile(file) ? IOUtils.toByteArray(in, size) : in.readNBytes(MAX_BYTES + 1);
      ByteSource.checkSize(content.length);
      verifyChecksum(in);
      return content;
    } catch (OutOfMemoryError e) {
      throw new IOException(
          "the content of " + (size >> 20) + " MiB does not fit in the Java heap", e);
    }
  }

  /** Verifies the size and checksum of an archive entry that another process will read. */
  public void verifyArchiveEntry() throws IOException {
    if (archive != null) {
      try (CheckedInputStream in = openStream()) {
        in.skipNBytes(ByteSource.checkSize(Files.size(file)));
        verifyChecksum(in);
      }
    }
  }

  private CheckedInputStream openStream() throws IOException {
    return new CheckedInputStream(Files.newInputStream(file), new CRC32());
  }

  /** The JDK's zip file system does not verify checksums. */
  private void verifyChecksum(CheckedInputStream in) throws IOException {
    if (archive != null
        && (in.read() >= 0
            || !Files.getAttribute(file, "zip:crc").equals(in.getChecksum().getValue()))) {
      throw new IOException("corrupt archive: this entry fails its checksum");
    }
  }
}
