package dev.kiln.spirv.io;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Op;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.NumericType;

/**
 * Keeps outputs in SSA variables and stores them when a vertex is complete. Used by the stages
 * whose invocations do not share outputs.
 */
public final class OutputVariables extends InstructionTranslator {
  private final IoComponentTable ioComponents;
  private final IoComponentAccess ioAccess;
  private final StreamOutputMap streamOutputs;
  // Indexed like {@code streamOutputs}: the SSA variable of each output.
  private final IntColumn variables;

  public OutputVariables(
      ColumnArena arena,
      TranslationContext context,
      IoComponentTable ioComponents,
      IoComponentAccess ioAccess,
      StreamOutputMap streamOutputs) {
    super(context);
    this.ioComponents = ioComponents;
    this.ioAccess = ioAccess;
    this.streamOutputs = streamOutputs;
    variables = arena.newIntColumn();
  }

  public void reset() {
    streamOutputs.reset();
    variables.clear();
  }

  /**
   * Assigns consecutive SSA variables, from {@code firstVariable}, to the output components that
   * were just added.
   */
  public void bindVariables(int firstVariable) {
    for (int next = firstVariable; variables.size() < streamOutputs.size(); next++) {
      variables.add(next);
    }
  }

  /** Emits stores for the outputs of {@code stream} that have been written. */
  public void storeOutputs(int stream) {
    context.stepLimit.addSteps(variables.size());
    for (int output = 0; output < variables.size(); output++) {
      int variable = variables.get(output);
      if (streamOutputs.stream(output) == stream && context.variables.isWritten(variable)) {
        int value = context.variables.readVariable(variable);
        if (builder.ir().op(value) != Op.UNDEF) {
          ioAccess.store(streamOutputs.ioComponent(output), NONE, NONE, value);
        }
      }
    }
  }

  /**
   * Stores the outputs at the end of the shader and completes their description in {@code
   * ShaderInfo}.
   */
  public void finishOutputs(boolean withFeedback) {
    if (info.stage != StageState.Kind.GEOMETRY) {
      storeOutputs(0);
    }
    if (info.stage == StageState.Kind.GEOMETRY || withFeedback) {
      recordStreamOutputs(withFeedback);
    }
    if ((info.outputs[VaryingSlot.DISTANCES] | info.outputs[VaryingSlot.DISTANCES + 1]) == 0) {
      info.clipDistances = 0;
      info.cullDistances = 0;
    }
  }

  private void recordStreamOutputs(boolean withFeedback) {
    for (int output = 0; output < streamOutputs.size(); output++) {
      int ioComponent = streamOutputs.ioComponent(output);
      BuiltIn builtIn = ioComponents.builtIn(ioComponent);
      if (ioComponents.exists(ioComponent)
          && (builtIn == null || builtIn.slot != BuiltIn.NO_SLOT)) {
        streamOutputs.recordInShaderInfo(
            output,
            ioComponents.address(ioComponent),
            NumericType.getDwordCount(types.numericType(ioComponents.type(ioComponent))),
            withFeedback);
      }
    }
  }
}
