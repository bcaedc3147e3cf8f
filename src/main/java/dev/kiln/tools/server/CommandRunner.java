package dev.kiln.tools.server;

import dev.kiln.tools.batch.Invocation;
import java.io.PrintWriter;
import java.util.List;

/** Runs a command line in the server's process. */
@FunctionalInterface
public interface CommandRunner {
  /** Returns the exit status. Text goes to {@code out} and {@code err}. */
  int runCommand(Invocation invocation, PrintWriter out, PrintWriter err, List<String> arguments);
}
