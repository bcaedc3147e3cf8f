package dev.kiln.tools.cli;

import dev.kiln.tools.server.ServerControl;
import dev.kiln.tools.server.ServerDirectory;
import dev.kiln.tools.server.ServerOptions;
import dev.kiln.tools.server.ServerStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code kiln server}. */
@Command(
    name = "server",
    description = "Starts, stops or inspects the server that speeds up 'kiln compile'.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  kiln server start --idle-timeout 3600",
      "  kiln server status",
      "  kiln server stop"
    })
final class ServerCommand extends Subcommand {
  private static final String NOT_RUNNING_MESSAGE = "no server is running";

  enum Action {
    START,
    STOP,
    STATUS
  }

  @Parameters(paramLabel = "ACTION", description = "start, stop or status.")
  private Action action = Action.STATUS;

  @Option(
      names = "--idle-timeout",
      paramLabel = "SECONDS",
      description = "Exit after this long without a command; by default, ${DEFAULT-VALUE}.")
  private int idleSeconds = 1800;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description =
          "The maximum time for compiling built-in shaders in the background; by default,"
              + " ${DEFAULT-VALUE}.")
  private int warmUpSeconds = 120;

  @Override
  public Integer call() throws IOException {
    if (idleSeconds < 1) {
      throw new UsageException("--idle-timeout is " + idleSeconds + ", but must be at least 1");
    }
    if (warmUpSeconds < 0) {
      throw new UsageException("--warm-up is " + warmUpSeconds + ", but must be at least 0");
    }
    ServerDirectory directory = new ServerDirectory(getLauncherPath("kiln.server.directory"));
    ServerControl control = new ServerControl(directory);
    return switch (action) {
      case START -> startServer(control, directory);
      case STOP -> {
        out().println(control.stopServer() ? "server stopped" : NOT_RUNNING_MESSAGE);
        yield 0;
      }
      case STATUS -> {
        Optional<ServerStatus> status = control.findStatus();
        out().println(status.map(ServerCommand::formatStatus).orElse(NOT_RUNNING_MESSAGE));
        yield status.isPresent() ? 0 : Main.EXIT_FAILURE;
      }
    };
  }

  private int startServer(ServerControl control, ServerDirectory directory) throws IOException {
    Optional<ServerStatus> running = control.findStatus();
    if (running.isPresent()) {
      out().println("server already running: pid " + running.get().processId());
      return 0;
    }
    ServerOptions options =
        new ServerOptions(
            directory,
            getLauncherPath("kiln.corpus"),
            Duration.ofSeconds(idleSeconds),
            Duration.ofSeconds(warmUpSeconds));
    out()
        .println(
            "server started: pid " + control.startServer(ServerMain.class, options).processId());
    return 0;
  }

  private static String formatStatus(ServerStatus status) {
    return "server running: pid "
        + status.processId()
        + (status.isWarm() ? ", ready" : ", warming up")
        + "; commands: "
        + status.activeCount()
        + " active, "
        + status.completedCount()
        + " completed, "
        + status.cancelledCount()
        + " cancelled, "
        + status.declinedCount()
        + " declined";
  }

  private static Path getLauncherPath(String property) {
    String path = System.getProperty(property);
    if (path == null) {
      throw new UsageException("the server needs the kiln launcher script, which sets " + property);
    }
    return Path.of(path).toAbsolutePath();
  }
}
