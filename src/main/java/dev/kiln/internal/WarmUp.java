package dev.kiln.internal;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** Warms up the JIT by compiling bundled copies of some corpus shaders. */
public final class WarmUp {
  private static final List<String> SHADERS =
      List.of(
          "forward.frag",
          "linear.vert",
          "tonemap.frag",
          "tiled.comp",
          "billboard.vert",
          "reflections.frag",
          "simulate.comp");

  private WarmUp() {}

  public static void run(Compiler compiler, CompileOptions options, Duration duration) {
    long start = System.nanoTime();
    List<byte[]> modules = SHADERS.stream().map(WarmUp::readModule).toList();
    do {
      modules.forEach(module -> compiler.compile(module, options));
    } while (Duration.ofNanos(System.nanoTime() - start).compareTo(duration) < 0);
  }

  /** Loads and links the classes that every compilation needs. */
  public static void compileSmallShader(Compiler compiler) {
    compiler.compile(readModule("linear.vert"), CompileOptions.of(Gpu.TGL));
  }

  private static byte[] readModule(String shader) {
    try (InputStream module =
        WarmUp.class
            .getModule()
            .getResourceAsStream("dev/kiln/internal/warm-up/" + shader + ".spv")) {
      return Objects.requireNonNull(module).readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
