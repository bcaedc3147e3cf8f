package dev.kiln.tools.server;

import dev.kiln.tools.batch.CompilerPool;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.WorkingDirectoryFileSystem;
import dev.kiln.tools.server.ActivityTracker.Outcome;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Runs the commands of clients. It is thread-safe. */
final class RequestHandler {
  /** These paths denote different files in the server and in the client. */
  private static final List<Path> PROCESS_PATHS =
      Stream.of(
              "/dev/fd",
              "/dev/stdin",
              "/dev/stdout",
              "/dev/stderr",
              "/dev/tty",
              "/proc/self",
              "/proc/thread-self")
          .map(Path::of)
          .toList();

  private final CommandRunner runner;
  private final CompilerPool pool;
  private final ActivityTracker activity;
  private final int umask;
  private final Path logFile;
  private final String javaOptions = Objects.toString(System.getenv("KILN_JAVA_OPTS"), "");

  RequestHandler(
      CommandRunner runner, CompilerPool pool, ActivityTracker activity, int umask, Path logFile) {
    this.runner = runner;
    this.pool = pool;
    this.activity = activity;
    this.umask = umask;
    this.logFile = logFile;
  }

  /** Sends a result only if it equals that of a separate process. */
  void handleRequest(Request request, Connection connection) {
    activity.recordStart();
    AtomicBoolean isDeclined =
        new AtomicBoolean(request.umask() != umask || !request.javaOptions().equals(javaOptions));
    Outcome outcome = Outcome.DECLINED;
    try {
      int status = 0;
      try {
        if (!isDeclined.get()) {
          status = runCommand(request, connection, isDeclined);
        }
        if (!isDeclined.get()) {
          outcome = connection.cancellation().isCancelled() ? Outcome.CANCELLED : Outcome.COMPLETED;
        }
      } finally {
        activity.recordEnd(outcome);
      }
      if (outcome == Outcome.COMPLETED) {
        connection.sendResult(status);
      }
    } catch (IOException e) {
      System.err.println("cannot send the result: " + e);
    } finally {
      connection.closeResponse();
    }
  }

  private int runCommand(Request request, Connection connection, AtomicBoolean isDeclined) {
    Cancellation cancellation = connection.cancellation();
    FileSystem fileSystem =
        new WorkingDirectoryFileSystem(
            request.workingDirectory(),
            file -> {
              if (isProcessPath(file.normalize())) {
                isDeclined.set(true);
                cancellation.cancel();
                cancellation.throwIfCancelled();
              }
            });
    try (PrintWriter out = connection.output().createWriter(OutputRecorder.STANDARD_OUTPUT);
        PrintWriter err = connection.output().createWriter(OutputRecorder.STANDARD_ERROR)) {
      return runner.runCommand(
          new Invocation(fileSystem, connection, cancellation, pool),
          out,
          err,
          request.arguments());
    }
  }

  /** In the server, a symbolic link to /dev/stdout resolves to the log. */
  private boolean isProcessPath(Path file) {
    return file.equals(logFile) || PROCESS_PATHS.stream().anyMatch(file::startsWith);
  }
}
