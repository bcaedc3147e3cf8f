package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.StandardStreams;
import dev.kiln.tools.io.WorkingDirectoryFileSystem;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A working directory and binary standard streams for {@code kiln compile} in this JVM. */
final class Workspace implements StandardStreams {
  private final Path directory;
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private byte[] input = {};

  Workspace(Path directory) {
    this.directory = directory;
  }

  Command compile(String... arguments) {
    output.reset();
    String[] commandLine =
        Stream.concat(Stream.of("compile"), Stream.of(arguments)).toArray(String[]::new);
    Invocation invocation =
        new Invocation(new WorkingDirectoryFileSystem(directory), this, new Cancellation(), null);
    return Kiln.runInvocation(invocation, commandLine);
  }

  /** Asserts that compiling exits with {@code status} and prints {@code message}. */
  void assertRejected(int status, String message, String... arguments) {
    Command result = compile(arguments);
    TestFiles.assertContains(message, result.err());
    assertEquals(status, result.status(), result.err());
  }

  void writeFile(String name, String text) throws IOException {
    TestFiles.writeFile(directory.resolve(name), text);
  }

  byte[] readFile(String name) throws IOException {
    return Files.readAllBytes(directory.resolve(name));
  }

  void setInput(byte[] content) {
    input = content;
  }

  byte[] getOutput() {
    return output.toByteArray();
  }

  @Override
  public byte[] readInput() {
    return input;
  }

  @Override
  public void writeOutput(byte[] content) {
    output.writeBytes(content);
  }

  @Override
  public boolean isTerminal() {
    return false;
  }

  @Override
  public void printProgress(String text) {
    throw new AssertionError("progress without a terminal: " + text);
  }
}
