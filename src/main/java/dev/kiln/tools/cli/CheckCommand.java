package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.tools.batch.Failure;
import dev.kiln.tools.batch.Input;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.batch.Job;
import dev.kiln.tools.batch.PipelineJob;
import dev.kiln.tools.batch.SpirvLoader;
import dev.kiln.tools.check.CheckResult;
import dev.kiln.tools.check.PipelineCheck;
import dev.kiln.tools.check.ShaderCheck;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.io.AtomicFileWriter;
import dev.kiln.tools.io.Digest;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code kiln check}. */
@Command(
    name = "check",
    description =
        "Runs shaders on seeded inputs, as unoptimized IR and as machine code, and compares the"
            + " results.",
    sortOptions = false,
    footer = {
      "%nExample:",
      "  kiln check shaders --target lnl --simd 32",
      "  kiln check shaders --device 0 --time"
    })
final class CheckCommand extends Subcommand {
  private static final int DIGEST_PREFIX_LENGTH = 8;

  @Option(names = "--seed", paramLabel = "N", description = "The seed of the generated inputs.")
  private long seed;

  @Option(
      names = {"-v", "--verbose"},
      description = "Also list passing shaders, with their instruction coverage.")
  private boolean verbose;

  @Mixin private DeviceArguments device = new DeviceArguments();

  @Option(
      names = "--time",
      description = "With --device, list passing shaders with the median GPU time of a dispatch.")
  private boolean reportsTime;

  @Option(
      names = "--reproducers",
      paramLabel = "DIR",
      description =
          "With --device, the directory for the Amber script of each failure; by default,"
              + " ${DEFAULT-VALUE}.")
  private Path reproducerDirectory = Path.of("kiln-failures");

  @Mixin private ThreadArguments jobs = new ThreadArguments();

  @Mixin private ShaderArguments shaders = new ShaderArguments();

  private record ReportLine(Status status, String text) {}

  @Override
  public Integer call() throws IOException {
    if (reportsTime && !device.isPresent()) {
      throw new UsageException("--time requires --device");
    }
    try (DeviceRunner runner = device.createRunner(shaders.code())) {
      return checkInputs(runner);
    }
  }

  private int checkInputs(@Nullable DeviceRunner runner) throws IOException {
    int threadCount = jobs.getThreadCount();
    CompileOptions options = shaders.createOptions();
    var counts = new StatusCounts();
    try (InputResolver inputs = shaders.resolveInputs(invocation(), err());
        SpirvLoader loader = shaders.createLoader();
        ExecutorService pool = Executors.newFixedThreadPool(threadCount)) {
      List<CompletableFuture<List<ReportLine>>> pending =
          PipelineJob.groupByPipeline(inputs.listInputs(), input -> input).stream()
              .map(group ->
                  CompletableFuture.supplyAsync(
                      () -> checkGroup(loader, group, options, runner), pool))
              .toList();
      for (CompletableFuture<List<ReportLine>> module : pending) {
        for (ReportLine line : module.join()) {
          counts.addResult(line.status);
          if (verbose || reportsTime || line.status != Status.PASSED) {
            out().println(line.text);
          }
        }
      }
    }
    out().println(counts.formatSummary());
    return counts.getExitStatus();
  }

  /** A device runs only compute shaders, so it reports each stage of a pipeline as skipped. */
  private List<ReportLine> checkGroup(
      SpirvLoader loader,
      List<Input> inputs,
      CompileOptions options,
      @Nullable DeviceRunner runner) {
    if (inputs.getFirst().pipeline() == null || runner != null) {
      return inputs.stream()
          .flatMap(input -> checkInput(loader, input, options, runner).stream())
          .toList();
    }
    try (var compiler = new Compiler()) {
      return checkPipeline(compiler, inputs, PipelineJob.load(inputs, loader, compiler, options));
    } catch (PipelineJob.StageException e) {
      return List.of(createFailureLine(e.failure()));
    }
  }

  private List<ReportLine> checkPipeline(
      Compiler compiler, List<Input> inputs, PipelineJob pipeline) {
    try {
      List<CheckResult> results = PipelineCheck.checkPipeline(compiler, pipeline.toSources(), seed);
      return IntStream.range(0, results.size())
          .mapToObj(index -> {
            PipelineJob.Stage stage = pipeline.stages().get(index);
            return createResultLine(
                inputs.get(stage.inputIndex()), stage.job(), results.get(index));
          })
          .toList();
    } catch (RuntimeException e) {
      return List.of(createFailureLine(pipeline.createFailure(inputs, e)));
    }
  }

  private List<ReportLine> checkInput(
      SpirvLoader loader, Input input, CompileOptions options, @Nullable DeviceRunner runner) {
    try (var compiler = new Compiler()) {
      byte[] spirv = loader.loadSpirv(input);
      return Job.createJobs(compiler, spirv, input.adaptOptions(options)).stream()
          .map(job -> checkJob(compiler, input, spirv, job, runner))
          .toList();
    } catch (IOException | RuntimeException e) {
      return List.of(createFailureLine(input, "", e));
    }
  }

  private ReportLine checkJob(
      Compiler compiler, Input input, byte[] spirv, Job job, @Nullable DeviceRunner runner) {
    try {
      return createResultLine(
          input, job, ShaderCheck.checkShader(compiler, spirv, job.options(), seed, runner));
    } catch (RuntimeException e) {
      return createFailureLine(input, job.label(), e);
    }
  }

  private ReportLine createResultLine(Input input, Job job, CheckResult result) {
    String detail = result.status().name().toLowerCase(Locale.ROOT) + ": " + result.detail();
    if (reportsTime && !result.dispatchNanos().isEmpty()) {
      detail += formatTime(result.dispatchNanos());
    }
    if (result.reproducer() != null) {
      detail += System.lineSeparator() + "  " + saveReproducer(input, result.reproducer());
    }
    return new ReportLine(
        result.status(),
        input.getUniqueName() + (job.label().isEmpty() ? "" : " " + job.label()) + ": " + detail);
  }

  private static String formatTime(List<Long> dispatchNanos) {
    long median = dispatchNanos.stream().sorted().toList().get(dispatchNanos.size() / 2);
    return String.format(
        Locale.ROOT, "; %.1f us (median of %d dispatches)", median / 1e3, dispatchNanos.size());
  }

  /**
   * Writes {@code reproducer} and returns the command that runs it, or the write error. The file
   * name contains a digest of the content, so no other failure's file is replaced.
   */
  private String saveReproducer(Input input, CheckResult.Reproducer reproducer) {
    String arguments =
        device.formatArguments() + " " + shaders.code().formatArguments(reproducer.simd());
    String text =
        "#!amber\n# A failure of kiln check. Reproduce it with: kiln run FILE "
            + arguments
            + "\n"
            + reproducer.script();
    // The name needs no quoting in a shell.
    String name = String.valueOf(input.path().getFileName()).replaceAll("[^\\w.-]", "_");
    Path file =
        reproducerDirectory.resolve(
            name + "." + Digest.of(text).substring(0, DIGEST_PREFIX_LENGTH) + ".amber");
    try {
      new AtomicFileWriter().writeFile(file, text.getBytes(StandardCharsets.UTF_8));
      return "reproduce with: kiln run " + file + " " + arguments;
    } catch (IOException e) {
      return "cannot write " + file + ": " + ErrorMessages.describeException(e);
    }
  }

  private ReportLine createFailureLine(Input input, String label, Exception cause) {
    return createFailureLine(Failure.of(input, label, cause));
  }

  private ReportLine createFailureLine(Failure failure) {
    return new ReportLine(Status.FAILED, shaders.formatFailure(failure));
  }
}
