package dev.kiln.tools.batch;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Explanation;
import dev.kiln.Gpu;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Collects the compile reports of inputs for several targets. */
public final class Analyzer {
  private final Compiler compiler;
  private final SpirvLoader loader;
  private final List<CompileOptions> targets;
  private final Consumer<Failure> failures;

  /** A failure goes to {@code failures}, and affects only its own entry point and target. */
  public Analyzer(
      Compiler compiler,
      SpirvLoader loader,
      List<CompileOptions> targets,
      Consumer<Failure> failures) {
    this.compiler = compiler;
    this.loader = loader;
    this.targets = targets;
    this.failures = failures;
  }

  /**
   * Returns the reports by the name of their shader.
   *
   * @param inputs the inputs of one pipeline, or one input that has none
   */
  public Map<String, Map<Gpu, Explanation>> explainInputs(List<Input> inputs) {
    Map<String, Map<Gpu, Explanation>> reports = new LinkedHashMap<>();
    List<List<Job>> jobsByInput = new ArrayList<>();
    for (Input input : inputs) {
      try {
        jobsByInput.add(
            Job.createJobs(
                compiler,
                loader.loadSpirv(input),
                targets.stream().map(input::adaptOptions).toList()));
      } catch (IOException | RuntimeException e) {
        failures.accept(Failure.of(input, "", e));
        return reports;
      }
    }
    if (inputs.getFirst().pipeline() == null) {
      jobsByInput.getFirst().forEach(job -> explainJob(inputs.getFirst(), job, reports));
    } else {
      for (CompileOptions target : targets) {
        explainPipeline(inputs, PipelineJob.ofTarget(jobsByInput, target.gpu()), reports);
      }
    }
    return reports;
  }

  private void explainJob(Input input, Job job, Map<String, Map<Gpu, Explanation>> reports) {
    try {
      // A failure may have unloaded the module.
      compiler.load(job.spirv());
      addReport(input, job, compiler.explainLoaded(job.options()), reports);
    } catch (CompileException e) {
      failures.accept(Failure.of(input, job.formatLabel(targets.size()), e));
    }
  }

  private void explainPipeline(
      List<Input> inputs, PipelineJob pipeline, Map<String, Map<Gpu, Explanation>> reports) {
    try {
      List<Explanation> explanations = compiler.explainLinked(pipeline.toSources());
      for (int index = 0; index < explanations.size(); index++) {
        PipelineJob.Stage stage = pipeline.stages().get(index);
        addReport(inputs.get(stage.inputIndex()), stage.job(), explanations.get(index), reports);
      }
    } catch (CompileException e) {
      PipelineJob.Stage stage = pipeline.findFailedStage(e);
      failures.accept(
          Failure.of(inputs.get(stage.inputIndex()), stage.job().formatLabel(targets.size()), e));
    }
  }

  private static void addReport(
      Input input, Job job, Explanation explanation, Map<String, Map<Gpu, Explanation>> reports) {
    String name = input.getUniqueName() + (job.label().isEmpty() ? "" : ", " + job.label());
    reports.computeIfAbsent(name, _ -> new LinkedHashMap<>()).put(job.options().gpu(), explanation);
  }
}
