package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.tools.server.RequestAccess;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Checks that a request is either read, or rejected with the exception that the server logs. */
public final class ServerRequestFuzzer {
  private ServerRequestFuzzer() {}

  static List<byte[]> createSeeds() {
    return Stream.of("0022||.|false|0|", "077|-Xmx1g|corpus|true|3|compile|ä.frag|--target=lnl|")
        .map(fields -> fields.replace('|', '\0').getBytes(UTF_8))
        .toList();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] request) {
    try {
      RequestAccess.readRequest(request);
    } catch (IOException _) {
      // The client then runs the command in its own JVM.
    }
  }
}
