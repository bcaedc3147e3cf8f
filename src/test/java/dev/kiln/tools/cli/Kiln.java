package dev.kiln.tools.cli;

import dev.kiln.testing.Command;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.StandardStreams;
import dev.kiln.tools.io.WorkingDirectoryFileSystem;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Arrays;

/** Runs the command line in this JVM. */
final class Kiln {
  private Kiln() {}

  /** As in the server, compile uses a file system with which {@code Path.of} does not mix. */
  private static Invocation createInvocation(String[] arguments) {
    return arguments.length > 0 && arguments[0].equals("compile")
        ? new Invocation(
            new WorkingDirectoryFileSystem(Path.of("").toAbsolutePath()),
            StandardStreams.ofProcess(),
            new Cancellation(),
            null)
        : Invocation.ofProcess();
  }

  static Command run(Object... arguments) {
    String[] commandLine = Arrays.stream(arguments).map(Object::toString).toArray(String[]::new);
    return runInvocation(createInvocation(commandLine), commandLine);
  }

  static Command runInvocation(Invocation invocation, String[] commandLine) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.createCommandLine(invocation, commandLine)
            .setOut(new PrintWriter(out, true))
            .setErr(new PrintWriter(err, true))
            .execute(commandLine);
    return new Command(status, out.toString(), err.toString());
  }
}
