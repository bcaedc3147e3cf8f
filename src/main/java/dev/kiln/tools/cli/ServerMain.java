package dev.kiln.tools.cli;

import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.server.Server;
import dev.kiln.tools.server.ServerOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/** The entry point of the process that {@code kiln server start} creates. */
final class ServerMain {
  private ServerMain() {}

  public static void main(String[] arguments) throws IOException {
    Server.runServer(ServerOptions.decodeArguments(arguments), ServerMain::runCommand);
  }

  private static int runCommand(
      Invocation invocation, PrintWriter out, PrintWriter err, List<String> arguments) {
    String[] commandLine = arguments.toArray(String[]::new);
    return Main.createCommandLine(invocation, commandLine)
        .setOut(out)
        .setErr(err)
        .execute(commandLine);
  }
}
