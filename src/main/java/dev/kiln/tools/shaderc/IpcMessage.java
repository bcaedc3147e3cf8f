package dev.kiln.tools.shaderc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One line of the protocol between the two processes. Its delimiters distinguish it from a
 * truncated line and from JVM output.
 *
 * @param requestId associates a response with its request
 */
record IpcMessage(long requestId, Kind kind, List<byte[]> parts) {
  enum Kind {
    /** The server has loaded shaderc. */
    READY,
    /**
     * The working directory (empty for that of the process), then the encoded fields of a {@link
     * SourceCompileRequest}.
     */
    COMPILE,
    /** The compiled SPIR-V module. */
    MODULE,
    /** Diagnostics, each line of which starts with a file name. */
    DIAGNOSTICS,
    /** An error other than a source diagnostic. */
    ERROR
  }

  private static final String START = "<kiln ";
  private static final String END = " kiln>";

  static IpcMessage ofText(long requestId, Kind kind, List<String> fields) {
    return new IpcMessage(
        requestId, kind, fields.stream().map(field -> field.getBytes(UTF_8)).toList());
  }

  static Optional<IpcMessage> parse(String line) {
    if (!line.startsWith(START) || !line.endsWith(END)) {
      return Optional.empty();
    }
    String[] fields = line.substring(START.length(), line.length() - END.length()).split(" ", -1);
    List<byte[]> parts = Stream.of(fields).skip(2).map(Base64.getDecoder()::decode).toList();
    return Optional.of(new IpcMessage(Long.parseLong(fields[0]), Kind.valueOf(fields[1]), parts));
  }

  List<String> decodeFields() {
    return parts.stream().map(part -> new String(part, UTF_8)).toList();
  }

  String encodeLine() {
    return parts.stream()
        .map(part -> " " + Base64.getEncoder().encodeToString(part))
        .collect(Collectors.joining("", START + requestId + " " + kind, END + "\n"));
  }
}
