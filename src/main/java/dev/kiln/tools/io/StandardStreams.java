package dev.kiln.tools.io;

import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;

/** The binary standard streams and the terminal of one invocation. */
public interface StandardStreams {
  /** Reads standard input to its end, or to {@link ByteSource#MAX_BYTES} + 1 bytes. */
  byte[] readInput() throws IOException;

  /** Writes {@code content} to standard output. */
  void writeOutput(byte[] content) throws IOException;

  /** Returns whether standard input and standard output are both a terminal. */
  boolean isTerminal();

  /** Prints {@code text} to the terminal without buffering. */
  void printProgress(String text);

  /** Returns the streams of this process. */
  static StandardStreams ofProcess() {
    return new StandardStreams() {
      @Override
      public byte[] readInput() throws IOException {
        return System.in.readNBytes(ByteSource.MAX_BYTES + 1);
      }

      @Override
      public void writeOutput(byte[] content) throws IOException {
        // System.out would hide a write error.
        new FileOutputStream(FileDescriptor.out).write(content);
      }

      @Override
      @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null without a terminal.
      public boolean isTerminal() {
        Console console = System.console();
        return console != null && console.isTerminal();
      }

      @Override
      public void printProgress(String text) {
        System.out.print(text);
        System.out.flush();
      }
    };
  }
}
