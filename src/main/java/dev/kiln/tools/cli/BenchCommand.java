package dev.kiln.tools.cli;

import dev.kiln.tools.batch.Failure;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.batch.SpirvLoader;
import dev.kiln.tools.bench.Baseline;
import dev.kiln.tools.bench.Benchmark;
import dev.kiln.tools.bench.BenchmarkJson;
import dev.kiln.tools.bench.BenchmarkResult;
import dev.kiln.tools.bench.BenchmarkTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code kiln bench}. */
@Command(
    name = "bench",
    description = "Times complete compilations, from SPIR-V to ELF, on one warm thread.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  kiln bench shaders --target dg2 --json > before.json",
      "  kiln bench shaders --target dg2 --baseline before.json"
    })
final class BenchCommand extends Subcommand {
  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The maximum JIT warm-up time; by default, ${DEFAULT-VALUE}.")
  private int warmUpSeconds = 60;

  @Option(names = "--cpu-time", description = "Measure thread CPU time instead of wall time.")
  private boolean cpuTime;

  @Option(names = "--json", description = "Print the results as JSON.")
  private boolean json;

  @Option(
      names = "--iterations",
      paramLabel = "N",
      description = "The number of measurements of each shader; by default, ${DEFAULT-VALUE}.")
  private int iterationCount = 15;

  @Option(names = "--separate", description = "Also report each PATH and manifest on its own.")
  private boolean reportsSeparately;

  @Option(
      names = "--baseline",
      paramLabel = "FILE.json",
      description = "Compare the times with those that --json printed earlier.")
  private @Nullable Path baselineFile;

  @Mixin private ShaderArguments shaders = new ShaderArguments();

  @Override
  public Integer call() throws IOException {
    if (iterationCount < 1) {
      throw new UsageException("--iterations is " + iterationCount + ", but must be at least 1");
    }
    if (json && baselineFile != null) {
      throw new UsageException("--json and --baseline cannot be combined");
    }
    Baseline baseline = baselineFile == null ? null : Baseline.read(baselineFile);
    try (Benchmark benchmark = new Benchmark(shaders.createOptions(), cpuTime)) {
      int status = shaders.reportFailures(addSets(benchmark), err());
      if (!benchmark.isEmpty()) {
        printResult(benchmark.run(Duration.ofSeconds(warmUpSeconds), iterationCount), baseline);
      }
      return status;
    }
  }

  private List<Failure> addSets(Benchmark benchmark) throws IOException {
    List<Failure> failures = new ArrayList<>();
    for (ShaderArguments.InputArguments arguments :
        reportsSeparately ? shaders.splitInputs() : List.of(shaders.getAllInputs())) {
      try (InputResolver inputs = shaders.resolveInputs(arguments, invocation(), err());
          SpirvLoader loader = shaders.createLoader()) {
        String name = reportsSeparately ? arguments.formatNames() : "";
        failures.addAll(benchmark.addSet(name, inputs.listInputs(), loader));
      }
    }
    return failures;
  }

  private void printResult(BenchmarkResult result, @Nullable Baseline baseline) {
    List<String> warnings = new ArrayList<>();
    result.findWarning().ifPresent(warnings::add);
    warnings.addAll(baseline == null ? List.of() : baseline.listWarnings(result));
    warnings.forEach(warning -> err().println("kiln: warning: " + warning));
    out()
        .print(
            json
                ? BenchmarkJson.formatResults(result)
                : BenchmarkTable.formatResults(result, baseline));
  }
}
