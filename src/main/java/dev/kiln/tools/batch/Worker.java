package dev.kiln.tools.batch;

import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.shaderc.SourceDiagnosticsException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The per-thread worker of a batch. It reads each module once and writes all of its outputs. */
final class Worker {
  private final SpirvLoader loader;
  private final BatchOptions options;
  private final CachingCompiler compiler;
  private final OutputDirectory output;
  private final Cancellation cancellation;

  Worker(
      SpirvLoader loader,
      BatchOptions options,
      CachingCompiler compiler,
      OutputDirectory output,
      Cancellation cancellation) {
    this.cancellation = cancellation;
    this.loader = loader;
    this.options = options;
    this.compiler = compiler;
    this.output = output;
  }

  /** Compiles the first duplicate of {@code item}, and writes the outputs for all of them. */
  void compileItem(WorkItem item) {
    List<List<Job>> jobsByInput = new ArrayList<>();
    for (List<InputResult> duplicates : item.stages()) {
      try {
        if (duplicates.getFirst().failures.isEmpty()) {
          jobsByInput.add(loadJobs(duplicates.getFirst()));
        }
      } catch (SourceDiagnosticsException e) {
        if (duplicates.size() > 1) {
          // The message contains the file name, so each duplicate is compiled separately.
          item.splitDuplicates().forEach(this::compileItem);
          return;
        }
        duplicates.getFirst().addReadFailure(e);
        if (duplicates.getFirst().input.byteSource() instanceof ProgramStage) {
          // The message is about the whole program.
          break;
        }
      } catch (IOException | RuntimeException e) {
        cancellation.throwIfCancelled();
        duplicates.forEach(result -> result.addReadFailure(e));
      }
    }
    if (item.hasFailure()) {
      // The earlier outputs of the other stages are outdated too.
      item.stages().stream()
          .flatMap(List::stream)
          .filter(result -> result.failures.isEmpty())
          .forEach(result -> result.isUnreadable = true);
    } else if (item.isPipeline()) {
      options
          .targets()
          .forEach(target -> linkPipeline(item, PipelineJob.ofTarget(jobsByInput, target.gpu())));
    } else {
      jobsByInput.getFirst().forEach(job -> compileJob(item.stages().getFirst(), job));
    }
  }

  private List<Job> loadJobs(InputResult result) throws IOException {
    Input input = result.input;
    SharedModule shared = result.sharedModule;
    byte[] module = shared != null ? shared.getOrLoad(() -> loadModule(input)) : loadModule(input);
    return output.nameJobs(
        input,
        compiler.loadModule(module, options.targets().stream().map(input::adaptOptions).toList()));
  }

  private void linkPipeline(WorkItem item, PipelineJob pipeline) {
    List<PipelineJob.Stage> stages = pipeline.stages();
    List<CompileResult> compiled;
    try {
      compiled = compiler.linkOrFetch(pipeline);
    } catch (RuntimeException e) {
      cancellation.throwIfCancelled();
      PipelineJob.Stage failed = pipeline.findFailedStage(e);
      item.stages()
          .get(failed.inputIndex())
          .forEach(result -> result.addFailure(formatLabel(failed.job()), e));
      for (int index = 0; index < stages.size(); index++) {
        for (InputResult result : item.stages().get(stages.get(index).inputIndex())) {
          discardOutputs(result, stages.get(index).job(), index);
        }
      }
      return;
    }
    for (int index = 0; index < stages.size(); index++) {
      PipelineJob.Stage stage = stages.get(index);
      writeResults(item.stages().get(stage.inputIndex()), stage.job(), compiled.get(index), index);
    }
  }

  private byte[] loadModule(Input input) throws IOException {
    Cache cache = options.cache();
    // A cached module may have the file names of a copy of the source.
    return cache != null && input.isSource() && !options.needsExplanation()
        ? cache.loadModule(input, loader)
        : loader.loadSpirv(input);
  }

  private void compileJob(List<InputResult> duplicates, Job job) {
    CompileResult compiled;
    try {
      compiled = compiler.compileOrFetch(job);
    } catch (RuntimeException e) {
      // Cancellation is not a failure of the shader, so its earlier outputs are kept.
      cancellation.throwIfCancelled();
      for (InputResult result : duplicates) {
        result.addFailure(formatLabel(job), e);
        discardOutputs(result, job, 0);
      }
      return;
    }
    writeResults(duplicates, job, compiled, 0);
  }

  private void writeResults(
      List<InputResult> duplicates, Job job, CompileResult compiled, int stageIndex) {
    writeResult(duplicates.getFirst(), job, compiled, stageIndex);
    duplicates
        .subList(1, duplicates.size())
        .forEach(other -> writeResult(other, job, compiled.asDuplicate(), stageIndex));
  }

  private void writeResult(InputResult result, Job job, CompileResult compiled, int stageIndex) {
    try {
      Path stem = output.reserveJobName(result.input, job);
      Map<String, byte[]> files = new LinkedHashMap<>();
      for (OutputFormat format : options.formats()) {
        files.put(format.extension(), compiled.renderOutput(format, stem.getFileName().toString()));
      }
      files.putAll(compiler.renderDumps(stageIndex));
      result.outputs.addAll(output.writeOutputs(stem, files));
      result.kernels.add(compiled.toStatistics(result.input.getUniqueName()));
    } catch (IOException | RuntimeException e) {
      result.addFailure(formatLabel(job), e);
    }
  }

  /** Replaces the outputs of the failed {@code job} with its pass dumps. */
  private void discardOutputs(InputResult result, Job job, int stageIndex) {
    try {
      Path stem = output.reserveJobName(result.input, job);
      output.deleteOutputs(result, stem);
      output.writeOutputs(stem, compiler.renderDumps(stageIndex));
    } catch (IOException e) {
      result.addFailure(formatLabel(job), e);
    }
  }

  private String formatLabel(Job job) {
    return job.formatLabel(options.targets().size());
  }
}
