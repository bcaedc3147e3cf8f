package dev.kiln.bench;

import dev.kiln.Compiler;
import dev.kiln.bench.ShaderSet.Shader;
import dev.kiln.tools.bench.JitMonitor;
import dev.kiln.tools.bench.Timings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVRecord;

/**
 * {@code Speed TARGET DIRECTORY...} compares warm compiles with Mesa's. After one warm-up on all
 * directories, it times both compilers on each in turn, so that a drift in the machine's speed
 * affects them alike. Run it in the project's root.
 */
public final class Speed {
  private static final Duration MAX_WARM_UP = Duration.ofSeconds(60);
  private static final int ITERATION_COUNT = 7;

  private final Compiler compiler;
  private final String target;
  private final MemorySegment output = ShaderSet.allocateOutputBuffer();

  private Speed(Compiler compiler, String target) {
    this.compiler = compiler;
    this.target = target;
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    List<ShaderSet> sets = new ArrayList<>();
    for (int i = 1; i < arguments.length; i++) {
      sets.add(ShaderSet.readDirectory(arguments[i], arguments[0]));
    }
    try (Compiler compiler = new Compiler()) {
      Speed speed = new Speed(compiler, arguments[0]);
      JitMonitor jit = new JitMonitor();
      while (!jit.isWarmUpOver(MAX_WARM_UP)) {
        jit.runIteration(() -> sets.forEach(speed::timeKiln));
      }
      for (int i = 0; i < sets.size(); i++) {
        speed.compareSet(Path.of(arguments[i + 1]), sets.get(i));
      }
    }
  }

  /** Prints the ratios over the shaders that both compilers compile. */
  private void compareSet(Path directory, ShaderSet set) throws IOException, InterruptedException {
    // Mesa is first, so that the JIT can finish any queued methods before Kiln is timed.
    Map<Path, Double> mesaMicrosByPath = timeMesa(directory);
    Timings iteration =
        Stream.generate(() -> timeKiln(set))
            .limit(ITERATION_COUNT)
            .sorted(Comparator.comparingLong(Timings::computeTotalNanos))
            .toList()
            .get(ITERATION_COUNT / 2);
    List<Double> kilnMicros = new ArrayList<>();
    List<Double> mesaMicros = new ArrayList<>();
    for (int i = 0; i < set.shaders().size(); i++) {
      // Mesa compiles only the first entry point of a module.
      Double micros = mesaMicrosByPath.remove(set.shaders().get(i).path().toRealPath());
      if (micros != null) {
        mesaMicros.add(micros);
        kilnMicros.add(iteration.nanos()[i] / 1e3);
      }
    }
    System.out.printf(
        Locale.ROOT,
        "%s %s: shaders=%d mesa_s=%.2f kiln_ms=%.0f total=%.1fx median=%.1fx heap_bytes=%d%n",
        target,
        directory.getFileName(),
        kilnMicros.size(),
        computeSum(mesaMicros) / 1e6,
        computeSum(kilnMicros) / 1e3,
        computeSum(mesaMicros) / computeSum(kilnMicros),
        computeMedian(mesaMicros) / computeMedian(kilnMicros),
        iteration.heapBytes());
  }

  private Timings timeKiln(ShaderSet set) {
    List<Shader> shaders = set.shaders();
    return Timings.measure(
        shaders.size(),
        i -> compiler.compileInto(shaders.get(i).spirv(), shaders.get(i).options(), output),
        System::nanoTime);
  }

  private Map<Path, Double> timeMesa(Path directory) throws IOException, InterruptedException {
    Path file = Files.createTempFile("mesa", ".csv");
    try {
      Process process =
          new ProcessBuilder(
                  "scripts/reference",
                  "time",
                  directory.toString(),
                  "--target",
                  target,
                  "--csv",
                  file.toString())
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      if (process.waitFor() != 0) {
        throw new IOException("scripts/reference exited with status " + process.exitValue());
      }
      return readTimes(file);
    } finally {
      Files.delete(file);
    }
  }

  private static Map<Path, Double> readTimes(Path file) throws IOException {
    Map<Path, Double> microsByPath = new HashMap<>();
    for (CSVRecord row : ReferenceCsv.readRows(file)) {
      microsByPath.put(Path.of(row.get("shader")), Double.valueOf(row.get("compile_us")));
    }
    return microsByPath;
  }

  private static double computeSum(List<Double> values) {
    return values.stream().mapToDouble(Double::doubleValue).sum();
  }

  private static double computeMedian(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
