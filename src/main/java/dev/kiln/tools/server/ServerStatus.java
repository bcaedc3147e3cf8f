package dev.kiln.tools.server;

import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The content of the status file, from which the launcher reads the first field.
 *
 * @param activeCount the commands that are running
 * @param completedCount the commands that ran to completion
 * @param cancelledCount the commands whose client exited first
 * @param declinedCount the commands that the client had to run in its own JVM
 */
public record ServerStatus(
    long processId,
    String fingerprint,
    boolean isWarm,
    long activeCount,
    long completedCount,
    long cancelledCount,
    long declinedCount) {
  private static final int LINE_LENGTH = 255;

  /** Every line has the same length, so one write replaces the previous line. */
  String encodeLine() {
    String line =
        Stream.of(
                processId,
                fingerprint,
                isWarm,
                activeCount,
                completedCount,
                cancelledCount,
                declinedCount)
            .map(Object::toString)
            .collect(Collectors.joining(" "));
    return line + " ".repeat(LINE_LENGTH - line.length()) + "\n";
  }

  /** Returns empty if the server has not written {@code line} yet. */
  static Optional<ServerStatus> parseLine(String line) {
    if (!line.endsWith("\n")) {
      return Optional.empty();
    }
    Iterator<String> fields = List.of(line.split(" ")).iterator();
    return Optional.of(
        new ServerStatus(
            Long.parseLong(fields.next()),
            fields.next(),
            Boolean.parseBoolean(fields.next()),
            Long.parseLong(fields.next()),
            Long.parseLong(fields.next()),
            Long.parseLong(fields.next()),
            Long.parseLong(fields.next())));
  }
}
