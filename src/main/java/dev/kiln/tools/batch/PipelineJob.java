package dev.kiln.tools.batch;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.elf.StageState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The SPIR-V stages of one pipeline, to be linked for one target.
 *
 * @param stages the stages in pipeline order
 */
public record PipelineJob(List<Stage> stages) {
  /**
   * One entry point of a pipeline. An input whose module has several contributes each of them.
   *
   * @param inputIndex the index of its input in the list that the pipeline was created from
   */
  public record Stage(int inputIndex, Job job) {
    /** Returns null if the options select no entry point, which linking reports. */
    public StageState.@Nullable Kind kind() {
      return job.options().entryStage();
    }
  }

  // The mesh stages are declared after the fragment stage.
  private static final Comparator<StageState.Kind> PIPELINE_ORDER =
      Comparator.comparing((StageState.Kind kind) -> kind == StageState.Kind.FRAGMENT)
          .thenComparing(Comparator.naturalOrder());

  /** Sorts {@code stages} into pipeline order. */
  public PipelineJob {
    stages =
        stages.stream()
            .sorted(Comparator.comparing(Stage::kind, Comparator.nullsFirst(PIPELINE_ORDER)))
            .toList();
  }

  /** Selects the jobs for {@code gpu} from those of each input of a pipeline. */
  static PipelineJob ofTarget(List<List<Job>> jobsByInput, Gpu gpu) {
    List<Stage> stages = new ArrayList<>();
    for (int index = 0; index < jobsByInput.size(); index++) {
      for (Job job : jobsByInput.get(index)) {
        if (job.options().gpu() == gpu) {
          stages.add(new Stage(index, job));
        }
      }
    }
    return new PipelineJob(stages);
  }

  /**
   * Partitions {@code elements} by the pipeline of their inputs, in the order of first occurrence.
   * An input without a pipeline is a group of its own.
   */
  public static <T> List<List<T>> groupByPipeline(List<T> elements, Function<T, Input> getInput) {
    Map<Object, List<T>> groups = new LinkedHashMap<>();
    for (T element : elements) {
      Path pipeline = getInput.apply(element).pipeline();
      groups
          .computeIfAbsent(pipeline == null ? groups.size() : pipeline, _ -> new ArrayList<>(1))
          .add(element);
    }
    return List.copyOf(groups.values());
  }

  /**
   * Loads {@code inputs} as one pipeline.
   *
   * @throws StageException if an input cannot be loaded
   */
  public static PipelineJob load(
      List<Input> inputs, SpirvLoader loader, Compiler compiler, CompileOptions options) {
    List<Stage> stages = new ArrayList<>();
    for (int index = 0; index < inputs.size(); index++) {
      Input input = inputs.get(index);
      try {
        for (Job job :
            Job.createJobs(compiler, loader.loadSpirv(input), input.adaptOptions(options))) {
          stages.add(new Stage(index, job));
        }
      } catch (IOException | RuntimeException e) {
        throw new StageException(Failure.of(input, "", e));
      }
    }
    return new PipelineJob(stages);
  }

  /** Returns the argument of {@link Compiler#link}. */
  public List<StageSource> toSources() {
    return stages.stream()
        .map(stage -> new StageSource(stage.job.spirv(), stage.job.options()))
        .toList();
  }

  /** Returns the stage that caused {@code error}, or the first stage if that is unknown. */
  Stage findFailedStage(RuntimeException error) {
    return stages.get(error instanceof CompileException e ? e.stageIndex() : 0);
  }

  /** Attributes {@code error} to one of the {@code inputs} that this pipeline was loaded from. */
  public Failure createFailure(List<Input> inputs, RuntimeException error) {
    Stage stage = findFailedStage(error);
    return Failure.of(inputs.get(stage.inputIndex), stage.job.label(), error);
  }

  /** Thrown when an input of a pipeline cannot be loaded. */
  public static final class StageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Failure failure;

    StageException(Failure failure) {
      super(failure.message(), failure.cause());
      this.failure = failure;
    }

    public Failure failure() {
      return failure;
    }
  }
}
