package dev.kiln.tools.server;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.nio.file.Path;

/** The C library functions that Java has no API for. */
final class Posix {
  private static final int OWNER_READ_WRITE = 0600;

  private Posix() {}

  static int getUserId() {
    return callFunction("geteuid", FunctionDescriptor.of(JAVA_INT));
  }

  /** Reading the mask changes it briefly, so no other thread may be creating files. */
  static int getUmask() {
    FunctionDescriptor signature = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    int mask = callFunction("umask", signature, 0777) & 0777;
    callFunction("umask", signature, mask);
    return mask;
  }

  /** Detaches this process from the terminal and the process group of its parent. */
  static void createSession() {
    callFunction("setsid", FunctionDescriptor.of(JAVA_INT));
  }

  static void createFifo(Path file) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      FunctionDescriptor signature = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT);
      if (callFunction("mkfifo", signature, arena.allocateFrom(file.toString()), OWNER_READ_WRITE)
          != 0) {
        throw new IOException("cannot create the FIFO " + file);
      }
    }
  }

  private static int callFunction(String name, FunctionDescriptor signature, Object... arguments) {
    Linker linker = Linker.nativeLinker();
    try {
      return (int)
          linker
              .downcallHandle(linker.defaultLookup().findOrThrow(name), signature)
              .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + name, e);
    }
  }
}
