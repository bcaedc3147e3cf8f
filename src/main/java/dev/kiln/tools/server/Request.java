package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A client's command line and the process state that affects its result.
 *
 * @param javaOptions the value of {@code KILN_JAVA_OPTS}
 */
record Request(
    int umask,
    String javaOptions,
    Path workingDirectory,
    boolean isTerminal,
    List<String> arguments) {
  /**
   * Reads NUL-terminated UTF-8 fields: the components in order, with the argument count before the
   * arguments. Throws if the request is truncated, malformed or not valid UTF-8.
   */
  static Request read(InputStream input) throws IOException {
    try {
      return readFields(input);
    } catch (NumberFormatException | InvalidPathException e) {
      throw new IOException("the request is malformed: " + e.getMessage(), e);
    }
  }

  private static Request readFields(InputStream input) throws IOException {
    int umask = Integer.parseInt(readField(input).strip(), 8);
    String javaOptions = readField(input);
    Path workingDirectory = Path.of(readField(input)).toRealPath();
    boolean isTerminal = Boolean.parseBoolean(readField(input));
    List<String> arguments = new ArrayList<>();
    for (int remaining = Integer.parseInt(readField(input)); remaining > 0; remaining--) {
      arguments.add(readField(input));
    }
    return new Request(umask, javaOptions, workingDirectory, isTerminal, arguments);
  }

  private static String readField(InputStream input) throws IOException {
    ByteArrayOutputStream field = new ByteArrayOutputStream();
    for (int value = input.read(); value != 0; value = input.read()) {
      if (value < 0) {
        throw new EOFException("the client exited before the end of its request");
      }
      field.write(value);
    }
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(field.toByteArray())).toString();
  }
}
