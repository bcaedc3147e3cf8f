package dev.kiln.bench;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Prints the nanoseconds that a new JVM needs to create a compiler and compile one module. Without
 * an argument it exits immediately, which gives the time of an empty JVM.
 */
public final class FirstCompile {
  private FirstCompile() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length > 0) {
      System.out.println(measureNanos(Files.readAllBytes(Path.of(arguments[0]))));
    }
  }

  private static long measureNanos(byte[] spirv) {
    long start = System.nanoTime();
    Compiler compiler = new Compiler();
    compiler.compile(spirv, CompileOptions.of(Gpu.TGL));
    return System.nanoTime() - start;
  }
}
