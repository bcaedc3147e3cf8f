package dev.kiln.bench;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Locale;

/** Measures how time and memory scale when a shader has ten times as many statements. */
public final class Scaling {
  private static final int SMALL_STATEMENT_COUNT = 2_000;
  private static final int LARGE_STATEMENT_COUNT = 20_000;
  private static final Duration DURATION_PER_SHAPE = Duration.ofSeconds(8);

  private enum Shape {
    STRAIGHT,
    BRANCHY,
    /**
     * The first half of the statements define values that the second half uses, so all are live at
     * once.
     */
    MANY_LIVE;

    String generateStatement(int i, int count) {
      return switch (this) {
        case STRAIGHT ->
            "%1$s = %1$s * %2$s + %3$d.5;".formatted(getVariableName(i), getVariableName(i + 1), i);
        case BRANCHY ->
            "if (%1$s > %3$d.0) { %2$s = data[id + %3$du]; } else { %1$s += %2$s; }"
                .formatted(getVariableName(i), getVariableName(i + 1), i);
        case MANY_LIVE ->
            i < count / 2
                ? "float t%1$d = a; a = a * b + %1$d.5;".formatted(i)
                : "a = a * t%d + b;".formatted(count - 1 - i);
      };
    }

    private static char getVariableName(int i) {
      return (char) ('a' + i % 3);
    }
  }

  private Scaling() {}

  /** The only argument is a target. */
  public static void main(String[] arguments) {
    CompileOptions options = CompileOptions.of(Gpu.valueOf(arguments[0].toUpperCase(Locale.ROOT)));
    MemorySegment output = ShaderSet.allocateOutputBuffer();
    for (Shape shape : Shape.values()) {
      MemorySegment[] modules = {
        generateModule(shape, SMALL_STATEMENT_COUNT), generateModule(shape, LARGE_STATEMENT_COUNT)
      };
      long[] minNanos = {Long.MAX_VALUE, Long.MAX_VALUE};
      try (Compiler small = new Compiler();
          Compiler large = new Compiler()) {
        Compiler[] compilers = {small, large};
        for (long end = System.nanoTime() + DURATION_PER_SHAPE.toNanos();
            System.nanoTime() < end; ) {
          for (int i = 0; i < modules.length; i++) {
            long start = System.nanoTime();
            compilers[i].compileInto(modules[i], options, output);
            minNanos[i] = Math.min(minNanos[i], System.nanoTime() - start);
          }
        }
        System.out.printf(
            Locale.ROOT,
            "%s: small_ms=%.1f large_ms=%.1f time=%.1f memory=%.1f%n",
            shape,
            minNanos[0] / 1e6,
            minNanos[1] / 1e6,
            (double) minNanos[1] / minNanos[0],
            (double) large.memoryInUse() / small.memoryInUse());
      }
    }
  }

  private static MemorySegment generateModule(Shape shape, int statementCount) {
    StringBuilder text =
        new StringBuilder(
            """
            #version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer Data { float data[]; };
            void main() {
              uint id = gl_GlobalInvocationID.x;
              float a = data[id], b = data[id + 1u], c = data[id + 2u];
            """);
    for (int i = 0; i < statementCount; i++) {
      text.append(shape.generateStatement(i, statementCount)).append('\n');
    }
    text.append("data[id] = a + b + c;\n}\n");
    try (SourceCompiler compiler = new SourceCompiler()) {
      SourceOptions options =
          SourceOptions.of(Language.GLSL).withStage(SourceStage.ofExtension("comp").orElseThrow());
      return MemorySegment.ofArray(compiler.compile(text.toString(), "scaling.comp", options));
    }
  }
}
