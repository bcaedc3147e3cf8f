package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Reads text files with the same decoding as shader sources, and reports decoding errors as {@link
 * IOException}.
 */
public final class TextFile {
  private TextFile() {}

  public static String read(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new IOException(file + ": is a directory");
    }
    try {
      return SourceFileReader.read(file);
    } catch (SourceException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Rejects a {@code path} with undecodable bytes, because it could collide with other paths. */
  public static void requireDecoded(String path, String messagePrefix) throws IOException {
    if (path.contains(SourceFileReader.REPLACEMENT_CHARACTER)) {
      throw new IOException(
          messagePrefix + "the path '" + path + "' is not UTF-8; save the file as UTF-8");
    }
  }
}
