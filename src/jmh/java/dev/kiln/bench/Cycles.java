package dev.kiln.bench;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.bench.KernelCostModel.KernelCost;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.MeshState;
import dev.kiln.elf.TaskState;
import dev.kiln.memory.ColumnArena;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.math3.stat.correlation.SpearmansCorrelation;

/**
 * Applies Kiln's cycle model to its own binaries and to Mesa's, and compares the cost per
 * invocation at each compiler's best SIMD width. It also compares the model's ranking of Mesa's
 * binaries with Mesa's own estimates.
 */
public final class Cycles {
  private static final int REPORTED_WORST_COUNT = Integer.getInteger("kiln.worst", 5);
  private static final double OUTLIER_RATIO = 1.3;
  private static final int DEFAULT_WIDTH = 16;

  private record Comparison(String name, List<KernelCost> kiln, List<KernelCost> mesa) {
    double computeRatio(ToDoubleFunction<KernelCost> cost) {
      return cost.applyAsDouble(findBest(kiln, cost)) / cost.applyAsDouble(findBest(mesa, cost));
    }

    double computeRatio() {
      return computeRatio(KernelCost::invocationCycles);
    }

    boolean isNarrower() {
      return kiln.getLast().simdWidth() < Math.min(mesa.getLast().simdWidth(), DEFAULT_WIDTH);
    }
  }

  /** The two estimates for one of Mesa's binaries. */
  private record Estimates(KernelCost model, long mesaCycles) {}

  private final Compiler compiler;
  private final CompileOptions options;
  private final KernelCostModel model;
  private final List<Estimates> estimates = new ArrayList<>();

  private Cycles(Compiler compiler, Gpu gpu, ColumnArena arena) {
    this.compiler = compiler;
    options = CompileOptions.of(gpu);
    model = new KernelCostModel(gpu, arena);
  }

  /**
   * The arguments are a target, then a pair for each set: its directory, and the directory of
   * Mesa's dumps. Mesa's statistics are in the file with the latter's name and {@code .csv}.
   */
  public static void main(String[] arguments) throws IOException {
    String target = arguments[0];
    try (Compiler compiler = new Compiler();
        ColumnArena arena = new ColumnArena()) {
      Cycles cycles = new Cycles(compiler, Gpu.valueOf(target.toUpperCase(Locale.ROOT)), arena);
      for (int index = 1; index < arguments.length; index += 2) {
        Path set = Path.of(arguments[index]);
        printSummary(
            target + " " + set.getFileName(),
            cycles.compareSet(set, Path.of(arguments[index + 1])));
      }
      printCorrelation(target + " all kernels", cycles.estimates);
      printCorrelation(
          target + " kernels with loops",
          cycles.estimates.stream().filter(pair -> pair.model.loopCount() > 0).toList());
    }
  }

  private List<Comparison> compareSet(Path set, Path dumps) throws IOException {
    Map<String, List<CSVRecord>> mesaRows = readStatistics(Path.of(dumps + ".csv"));
    List<Comparison> comparisons = new ArrayList<>();
    try (Stream<Path> files = Files.walk(set)) {
      for (Path path : files.sorted().toList()) {
        List<CSVRecord> rows = mesaRows.get(createKey(path));
        if (rows == null) {
          continue;
        }
        try {
          comparisons.add(compareShader(path, rows, dumps));
        } catch (CompileException e) {
          System.out.println("  not compiled: " + path.getFileName() + ": " + e.getMessage());
        }
      }
    }
    return comparisons;
  }

  private Comparison compareShader(Path path, List<CSVRecord> mesaRows, Path dumps)
      throws IOException {
    CompiledShader shader =
        compiler.compile(Files.readAllBytes(path), ShaderSet.applySubgroupSize(options, path));
    int invocationCount =
        switch (shader.metadata().stage()) {
          case ComputeState state -> state.workgroupSize().invocations();
          case TaskState state -> state.workgroup().size().invocations();
          case MeshState state -> state.workgroup().size().invocations();
          default -> 0;
        };
    List<KernelCost> kiln = new ArrayList<>();
    for (Kernel kernel : shader.kernels()) {
      int width = Objects.requireNonNull(kernel.metadata()).execution().simdWidth();
      kiln.add(model.measure(kernel.instructions(), width, invocationCount));
    }
    String name = path.getFileName().toString().replaceFirst("\\.spv$", "");
    List<KernelCost> mesa = new ArrayList<>();
    for (CSVRecord row : mesaRows) {
      int width = Integer.parseInt(row.get("simd"));
      byte[] code = Files.readAllBytes(dumps.resolve(name + ".simd" + width + ".bin"));
      mesa.add(model.measure(code, width, invocationCount));
      estimates.add(new Estimates(mesa.getLast(), Long.parseLong(row.get("cycles"))));
    }
    mesa.sort(Comparator.comparingInt(KernelCost::simdWidth));
    return new Comparison(name, kiln, mesa);
  }

  private static Map<String, List<CSVRecord>> readStatistics(Path file) throws IOException {
    Map<String, List<CSVRecord>> rows = new HashMap<>();
    for (CSVRecord row : ReferenceCsv.readRows(file)) {
      rows.computeIfAbsent(createKey(Path.of(row.get("shader"))), _ -> new ArrayList<>()).add(row);
    }
    return rows;
  }

  /** Identifies a shader by its directory and file name, wherever the set is stored. */
  private static String createKey(Path shader) {
    int count = shader.getNameCount();
    return shader.subpath(Math.max(0, count - 2), count).toString();
  }

  private static KernelCost findBest(List<KernelCost> kernels, ToDoubleFunction<KernelCost> cost) {
    return kernels.stream().min(Comparator.comparingDouble(cost)).orElseThrow();
  }

  private static void printSummary(String title, List<Comparison> comparisons) {
    System.out.printf(
        Locale.ROOT,
        "%s: shaders=%d cycles=%.3f over_%.1f=%d unit_bound=%.3f narrower=%d wide_kernels=%d%n",
        title,
        comparisons.size(),
        computeMeanRatio(comparisons, KernelCost::invocationCycles),
        OUTLIER_RATIO,
        comparisons.stream().filter(shader -> shader.computeRatio() > OUTLIER_RATIO).count(),
        computeMeanRatio(comparisons, KernelCost::unitBoundCycles),
        comparisons.stream().filter(Comparison::isNarrower).count(),
        comparisons.stream().filter(shader -> shader.kiln.size() > 1).count());
    comparisons.stream()
        .sorted(Comparator.<Comparison>comparingDouble(Comparison::computeRatio).reversed())
        .limit(REPORTED_WORST_COUNT)
        .forEach(shader -> printShader("worst", shader));
    comparisons.stream()
        .filter(Comparison::isNarrower)
        .forEach(shader -> printShader("narrower", shader));
  }

  private static void printShader(String label, Comparison shader) {
    System.out.printf(
        Locale.ROOT,
        "  %s: %.2f %s: %s vs %s%n",
        label,
        shader.computeRatio(),
        shader.name,
        findBest(shader.kiln, KernelCost::invocationCycles),
        findBest(shader.mesa, KernelCost::invocationCycles));
  }

  private static double computeMeanRatio(
      List<Comparison> comparisons, ToDoubleFunction<KernelCost> cost) {
    return Math.exp(
        comparisons.stream()
            .mapToDouble(shader -> Math.log(shader.computeRatio(cost)))
            .average()
            .orElse(Double.NaN));
  }

  private static void printCorrelation(String title, List<Estimates> pairs) {
    double[] model = pairs.stream().mapToDouble(pair -> pair.model.threadCycles()).toArray();
    double[] mesa = pairs.stream().mapToDouble(Estimates::mesaCycles).toArray();
    System.out.printf(
        Locale.ROOT,
        "%s: kernels=%d rank_correlation=%.3f%n",
        title,
        pairs.size(),
        pairs.size() < 2 ? Double.NaN : new SpearmansCorrelation().correlation(model, mesa));
  }
}
