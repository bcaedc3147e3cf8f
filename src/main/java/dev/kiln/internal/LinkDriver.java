package dev.kiln.internal;

import dev.kiln.StageSource;
import dev.kiln.elf.ClientApi;
import dev.kiln.elf.StageState;
import dev.kiln.ir.ShaderException;
import dev.kiln.opengl.StageModule;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Orders the phases of the stages that a {@link Session} compiles together. */
final class LinkDriver {
  private final Session session;
  private final CompilerPipeline pipeline;

  LinkDriver(Session session, CompilerPipeline pipeline) {
    this.session = session;
    this.pipeline = pipeline;
  }

  /**
   * Optimizes the stages from first to last, and then calls {@code backEnd} for each from last to
   * first, because a stage's inputs determine the outputs of the one before it.
   */
  <T> List<T> linkStages(List<StageSource> stages, Supplier<T> backEnd) {
    optimizeStages(lowerOpenGlStages(stages));
    List<T> results = new ArrayList<>(stages.size());
    for (int index = stages.size() - 1; index >= 0; index--) {
      session.selectStage(stages, index);
      pipeline.resumeLinkedStage(index, stages.get(index).options().isLastStage());
      results.add(backEnd.get());
    }
    return List.copyOf(results.reversed());
  }

  /**
   * Returns the stages in Vulkan's dialect. The first stage's module is loaded before and after the
   * call.
   */
  private List<StageSource> lowerOpenGlStages(List<StageSource> stages) {
    if (stages.stream()
        .allMatch(s -> getOptions(s).translation().clientApi() == ClientApi.VULKAN)) {
      return stages;
    }
    List<StageModule> modules = new ArrayList<>();
    for (int index = 0; index < stages.size(); index++) {
      session.selectStage(stages, index);
      session.loadModule(stages.get(index).spirv());
      if (pipeline.frontEnd().needsLowering(getOptions(stages.get(index)))) {
        modules.add(pipeline.frontEnd().captureModule(getOptions(stages.get(index))));
      }
    }
    session.selectStage(stages, 0);
    List<StageSource> lowered = new ArrayList<>(stages);
    if (!modules.isEmpty()) {
      if (modules.size() < stages.size()) {
        throw new ShaderException(
            ShaderException.Kind.LINK, "either all stages or none must be OpenGL's SPIR-V");
      }
      List<MemorySegment> spirv = OpenGlLowering.lowerProgram(modules);
      for (int index = 0; index < stages.size(); index++) {
        lowered.set(index, new StageSource(spirv.get(index), stages.get(index).options()));
      }
    }
    session.loadModule(lowered.getFirst().spirv());
    return lowered;
  }

  /** The first stage's module is already loaded. */
  private void optimizeStages(List<StageSource> stages) {
    pipeline.beginLink(stages.size());
    pipeline.addLinkedStage(0, false);
    int lastIndex = stages.size() - 1;
    // This matters only for the inputs of a stage that is neither the first nor the last.
    int lastPreRasterizationIndex =
        lastIndex > 1 && findStage(stages, lastIndex).isPreRasterization()
            ? lastIndex
            : lastIndex - 1;
    for (int index = 1; index <= lastIndex; index++) {
      session.selectStage(stages, index);
      session.loadModule(stages.get(index).spirv());
      pipeline.addLinkedStage(index, index < lastPreRasterizationIndex);
    }
  }

  private StageState.Kind findStage(List<StageSource> stages, int index) {
    session.selectStage(stages, index);
    PipelineOptions options = getOptions(stages.get(index));
    if (options.entryStage() != null) {
      return options.entryStage();
    }
    session.loadModule(stages.get(index).spirv());
    return pipeline.frontEnd().findStage(options);
  }

  static PipelineOptions getOptions(StageSource stage) {
    return ApiAccess.get().getPipelineOptions(stage.options());
  }
}
