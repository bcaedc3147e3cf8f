package dev.kiln.tools.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The settings of a server.
 *
 * @param corpus the shaders that the warm-up compiles
 */
public record ServerOptions(
    ServerDirectory directory, Path corpus, Duration idleTimeout, Duration warmUpDuration) {
  List<String> encodeArguments() {
    return Stream.of(directory.path(), corpus, idleTimeout, warmUpDuration)
        .map(Object::toString)
        .toList();
  }

  public static ServerOptions decodeArguments(String[] arguments) {
    return new ServerOptions(
        new ServerDirectory(Path.of(arguments[0])),
        Path.of(arguments[1]),
        Duration.parse(arguments[2]),
        Duration.parse(arguments[3]));
  }
}
