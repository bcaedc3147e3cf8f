package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Reads source files in the encodings and line endings that editors produce. */
public final class SourceFileReader {
  /** Replaces each byte sequence that is malformed in the file's encoding. */
  public static final String REPLACEMENT_CHARACTER = "\uFFFD";

  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /**
   * The second byte of a Shift-JIS, GBK or Big5 character can be 0x5C. At the end of a comment the
   * preprocessor would read it as a line continuation, and drop the next line of code.
   */
  private static final Pattern TRAIL_BYTE_BACKSLASH =
      Pattern.compile("(?<=\\P{ASCII})\\\\(?=[\\r\\n])");

  /** glslang counts only line feeds as lines. */
  private static final Pattern LONE_CARRIAGE_RETURN = Pattern.compile("\\r(?!\\n)");

  private SourceFileReader() {}

  /**
   * Decodes a file as its byte-order mark specifies, or else as UTF-8. Shader languages are ASCII
   * outside comments and strings, so replacing the bytes of a legacy encoding changes no code.
   *
   * @throws SourceException if the file contains a NUL character
   */
  public static String read(Path file) throws IOException {
    return read(Files.newInputStream(file), file);
  }

  /** Decodes and closes {@code content} like {@link #read(Path)}. Messages name {@code file}. */
  public static String read(InputStream content, Path file) throws IOException {
    String text = decodeText(content);
    if (text.indexOf('\r') >= 0) {
      text = LONE_CARRIAGE_RETURN.matcher(text).replaceAll("\n");
    }
    if (text.indexOf('\0') >= 0) {
      throw new SourceException(
          file
              + ": error: the file is binary, or UTF-16 without a byte-order mark; save it as"
              + " UTF-8");
    }
    return text.contains(REPLACEMENT_CHARACTER)
        ? TRAIL_BYTE_BACKSLASH.matcher(text).replaceAll(REPLACEMENT_CHARACTER)
        : text;
  }

  /** The path in an {@code #include} directive, where a backslash also separates directories. */
  public static String normalizeIncludePath(String path) {
    return path.replace('\\', '/');
  }

  private static String decodeText(InputStream content) throws IOException {
    try (BOMInputStream input =
        BOMInputStream.builder()
            .setInputStream(content)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get()) {
      String charsetName = Objects.requireNonNullElse(input.getBOMCharsetName(), UTF_8.name());
      return new String(input.readAllBytes(), Charset.forName(charsetName));
    }
  }

  static String stripByteOrderMark(String text) {
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(BYTE_ORDER_MARK.length()) : text;
  }
}
