package dev.kiln.link;

import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation;
import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.ArrayList;
import java.util.List;

/**
 * Optimizes the varyings between the stages of one pipeline. One instance is reused for every
 * pipeline.
 *
 * <p>The stages are visited twice. From first to last, each is translated, {@link #linkInputs}
 * propagates what the previous stage outputs, and the optimized stage is suspended. From last to
 * first, {@link #resumeStage} removes the outputs that the next stage does not read, which can make
 * inputs dead in turn, and packs the inputs that remain. Both directions therefore reach through
 * any number of stages without iteration.
 */
public final class Linker {
  private final ColumnArena arena;
  private final Shader shader;
  private final InputPropagation propagation;
  private final VaryingRenumbering renumbering;
  private final List<LinkedStage> stages = new ArrayList<>();

  // The instructions of the current shader that read an input.
  private final IntColumn inputReads;

  private int stageCount;

  public Linker(ColumnArena arena, Shader shader) {
    this.arena = arena;
    this.shader = shader;
    propagation = new InputPropagation(arena, shader);
    renumbering = new VaryingRenumbering(shader);
    inputReads = arena.newIntColumn();
  }

  public void beginPipeline(int stageCount) {
    this.stageCount = stageCount;
  }

  /**
   * Matches the inputs of the translated shader, which is stage {@code index}, with the outputs of
   * the previous stage, and propagates those outputs.
   *
   * @param preservesRounding whether a later stage may compute the position from this stage's
   *     outputs. Values that are not invariant could round differently after propagation.
   * @throws ShaderException if the stages are out of order or an input has no matching output
   */
  public void linkInputs(int index, InterfaceReflection reflection, boolean preservesRounding) {
    if (index == stages.size()) {
      stages.add(new LinkedStage(arena, shader));
    }
    LinkedStage stage = stages.get(index);
    reflection.describeInterface(stage.inputs, stage.outputs);
    stage.hasLinkedOutputs = false;
    if (index == 0) {
      return;
    }
    LinkedStage producer = stages.get(index - 1);
    ShaderInfo info = shader.info();
    StageOrder.requireOrder(producer.info().stage, info.stage);
    IoInstructions.collectInputReads(shader.ir(), inputReads);
    InterfaceMatcher.matchInputs(shader.ir(), inputReads, stage.inputs, producer, reflection);
    info.fragment.followsMeshShader |= producer.info().stage == StageState.Kind.MESH;
    producer.hasLinkedOutputs = StageOrder.isDirectlyConnected(producer.info(), info);
    if (!producer.hasLinkedOutputs) {
      return;
    }
    shareTessellationDomain(producer.info().tessellation, info);
    // Every output of a tessellation control shader is invariant.
    if (!preservesRounding || info.stage == StageState.Kind.TESS_CONTROL) {
      propagation.propagateOutputs(producer, inputReads);
    }
  }

  /** Saves the optimized shader as stage {@code index}. The last stage simply stays current. */
  public void suspendStage(int index) {
    if (index < stageCount - 1) {
      stages.get(index).save();
    }
  }

  /**
   * Makes stage {@code index} current, with packed varyings. Later stages are resumed first.
   *
   * @param isLastStage whether no separately compiled stage can follow the last of the linked ones
   */
  public void resumeStage(int index, boolean isLastStage) {
    LinkedStage stage = stages.get(index);
    if (index < stageCount - 1) {
      stage.snapshot.restore();
    } else if (isLastStage && StageOrder.feedsRasterizer(shader.info())) {
      stage.save();
      // Restoring discards the use counts.
      stage.snapshot.restore();
      stage.outputMap.assignRequiredAddresses(stage.outputValues);
      stage.hasLinkedOutputs = true;
    }
    if (stage.hasLinkedOutputs) {
      renumbering.renumberOutputs(stage.outputMap);
    }
    renumbering.removeDeadReads();
    if (index > 0 && stages.get(index - 1).hasLinkedOutputs) {
      LinkedStage producer = stages.get(index - 1);
      IoInstructions.collectInputReads(shader.ir(), inputReads);
      producer.outputMap.assignAddresses(shader, inputReads, stage.inputs, producer.outputValues);
      renumbering.renumberInputs(producer.outputMap, inputReads);
    }
  }

  /** Either stage may declare the domain, and both need it to locate the outer levels. */
  private static void shareTessellationDomain(
      ShaderInfo.Tessellation control, ShaderInfo consumer) {
    if (consumer.stage != StageState.Kind.TESS_EVALUATION) {
      return;
    }
    if (control.domain == Tessellation.Domain.UNSPECIFIED) {
      control.domain = consumer.tessellation.domain;
    } else if (consumer.tessellation.domain == Tessellation.Domain.UNSPECIFIED) {
      consumer.tessellation.domain = control.domain;
    }
  }
}
