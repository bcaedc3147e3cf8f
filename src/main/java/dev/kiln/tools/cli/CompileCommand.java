package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.tools.batch.Batch;
import dev.kiln.tools.batch.BatchOptions;
import dev.kiln.tools.batch.BatchResult;
import dev.kiln.tools.batch.Cache;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.batch.KernelStatistics;
import dev.kiln.tools.batch.OutputFormat;
import dev.kiln.tools.batch.OverwriteGuard;
import dev.kiln.tools.batch.Shard;
import dev.kiln.tools.batch.SpirvLoader;
import dev.kiln.tools.batch.StatisticsFile;
import dev.kiln.tools.io.AtomicFileWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code kiln compile}. */
@Command(
    name = "compile",
    description = "Compiles shaders, preserving their directory structure.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  kiln compile shaders -o out --stats out/stats.csv",
      "  kiln compile blur.comp -D RADIUS=4 --target lnl --emit elf,asm,html",
      "  kiln compile game.foz --target dg2 --target 0xe20b --cache ~/.cache/kiln",
      "  kiln compile a.frag --output-file a.elf --depfile a.elf.d",
      "  kiln compile --manifest permutations.json -o out",
      "  kiln compile @list.txt --shard 3/8 --timeout 10 --stats stats/3.csv"
    })
final class CompileCommand extends Subcommand {
  private static final long MEBIBYTE = 1 << 20;

  @Mixin private OutputArguments outputs = new OutputArguments();

  @Option(
      names = "--emit",
      paramLabel = "FORMAT",
      split = ",",
      description = "Any of elf (the default), bin, asm, ir, json and html.")
  private List<OutputFormat> formats = new ArrayList<>();

  @Option(
      names = "--stats",
      paramLabel = "FILE.csv",
      description = "Write statistics, one row per kernel.")
  private @Nullable Path statistics;

  @Option(
      names = "--verify",
      description = "Check the machine code against the hardware restrictions.")
  private boolean verifying;

  @Option(
      names = "--dump-after",
      paramLabel = "PASS",
      split = ",",
      description = "Write the IR or machine code after these passes.")
  private List<String> dumpAfter = new ArrayList<>();

  @Mixin private ThreadArguments jobs = new ThreadArguments();

  @Option(
      names = "--shard",
      paramLabel = "I/N",
      description = "Compile only shard I of N, where I starts at 1.")
  private @Nullable String shard;

  @Option(names = "--cache", paramLabel = "DIR", description = "Reuse the results of earlier runs.")
  private @Nullable Path cacheDirectory;

  @Option(
      names = "--memory",
      paramLabel = "MIB",
      description =
          "The off-heap memory limit for each thread, and for shaderc; by default,"
              + " ${DEFAULT-VALUE}.")
  private int mebibytes = (int) (Compiler.DEFAULT_MEMORY_LIMIT / MEBIBYTE);

  @Mixin private ShaderArguments shaders = new ShaderArguments();

  @Override
  public Integer call() throws IOException {
    long start = System.nanoTime();
    int threadCount = jobs.getThreadCount();
    Shard selectedShard = parseShard();
    OptimizerArguments optimizer = shaders.code().optimizer();
    Path ruleHitsFile = outputs.ruleHits();
    RuleHitCounter ruleHits = ruleHitsFile == null ? null : optimizer.countRuleHits();
    BatchOptions options = createBatchOptions();
    outputs.checkOptions(options, statistics);
    try (InputResolver inputs = shaders.resolveInputs(invocation(), err());
        SpirvLoader loader = shaders.createLoader(options.memoryLimit(), invocation())) {
      OverwriteGuard guard = new OverwriteGuard(() -> addRuleFiles(inputs.findReadFiles(loader)));
      Map<Gpu, Path> statisticsFiles = getStatisticsFiles(options);
      outputs.requireSingleOutput(inputs.listInputs().size(), "inputs");
      outputs.checkFiles(options, statisticsFiles.values(), guard);
      Batch batch =
          new Batch(inputs.listInputs(), selectedShard, loader, options, guard, invocation());
      BatchResult result;
      try (Progress progress = Progress.of(batch.stepCount(), invocation())) {
        result = batch.run(threadCount, progress::advanceStep);
      }
      int status = shaders.reportFailures(result.failures(), err());
      printSummary(options, result, Duration.ofNanos(System.nanoTime() - start));
      writeStatistics(statisticsFiles, result);
      Path depfile = outputs.depfile();
      if (depfile != null) {
        writeReport(depfile, batch.formatDepfile(addRuleFiles(inputs.listPathLists())));
      }
      if (ruleHitsFile != null && ruleHits != null) {
        writeReport(ruleHitsFile, ruleHits.formatTable().getBytes(StandardCharsets.UTF_8));
      }
      checkPassNames(result);
      return status;
    }
  }

  private List<Path> addRuleFiles(Collection<Path> inputFiles) {
    return Stream.concat(inputFiles.stream(), shaders.code().optimizer().rules().paths().stream())
        .toList();
  }

  private Shard parseShard() {
    try {
      return shard == null ? Shard.ALL : Shard.parse(shard);
    } catch (IllegalArgumentException e) {
      throw new UsageException("--shard " + shard + ": " + e.getMessage());
    }
  }

  private BatchOptions createBatchOptions() throws IOException {
    if (mebibytes < 1) {
      throw new UsageException("--memory is " + mebibytes + ", but must be at least 1 MiB");
    }
    for (String pass : dumpAfter) {
      if (!pass.matches("[\\w-]+")) {
        throw new UsageException("--dump-after: '" + pass + "' is not the name of a pass");
      }
    }
    return new BatchOptions(
        shaders.createTargetOptions(),
        formats.isEmpty() ? EnumSet.of(OutputFormat.ELF) : EnumSet.copyOf(formats),
        new TreeSet<>(dumpAfter),
        outputs.getDirectory(invocation()),
        outputs.getFile(),
        verifying,
        mebibytes * MEBIBYTE,
        cacheDirectory == null || outputs.ruleHits() != null ? null : new Cache(cacheDirectory));
  }

  private void printSummary(BatchOptions options, BatchResult result, Duration elapsed) {
    if (result.failures().size() > 1) {
      err().println("\nFailures by cause:");
      result.formatCauses().forEach(err()::println);
    }
    if (options.cache() != null) {
      options
          .cache()
          .getWriteError()
          .ifPresent(error -> err().println("kiln: warning: cache write failed: " + error));
    }
    err().println(result.formatSummary(elapsed));
  }

  /** With several targets, stats.csv becomes stats.tgl.csv and so on. */
  private Map<Gpu, Path> getStatisticsFiles(BatchOptions options) {
    Map<Gpu, Path> files = new LinkedHashMap<>();
    if (statistics == null) {
      return files;
    }
    for (CompileOptions target : options.targets()) {
      Path file = statistics;
      if (options.targets().size() > 1) {
        file =
            file.resolveSibling(
                file.getFileName()
                    .toString()
                    .replaceFirst("(\\.csv)?$", "." + target.gpu().shortName() + "$1"));
      }
      files.put(target.gpu(), file);
    }
    return files;
  }

  private void writeStatistics(Map<Gpu, Path> files, BatchResult result) throws IOException {
    for (Map.Entry<Gpu, Path> file : files.entrySet()) {
      List<KernelStatistics> rows =
          result.kernels().stream().filter(row -> row.gpu() == file.getKey()).toList();
      writeReport(file.getValue(), StatisticsFile.write(rows));
    }
  }

  private void writeReport(Path file, byte[] content) throws IOException {
    if (Invocation.isStandardStream(file)) {
      invocation().streams().writeOutput(content);
    } else {
      new AtomicFileWriter().writeFile(file, content);
    }
  }

  /**
   * The executed passes depend on the shader, so an unknown name can be detected only afterward.
   */
  private void checkPassNames(BatchResult result) {
    for (String pass : dumpAfter) {
      if (!result.kernels().isEmpty() && !result.passesRun().contains(pass)) {
        throw new UsageException(
            "--dump-after: no pass named '"
                + pass
                + "' ran; executed passes: "
                + String.join(" ", result.passesRun()));
      }
    }
  }
}
