package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.StageLowering;

/** A stage in which each lane produces one vertex and writes it at the end of the thread. */
abstract class SingleVertexStage extends StageLowering {
  final VueMap outputs;
  private final UrbWriter writer;
  private final int handleRegister;

  SingleVertexStage(StageContext context, int handleRegister) {
    super(context);
    this.handleRegister = handleRegister;
    outputs = new VueMap(context);
    writer = new UrbWriter(selection);
  }

  @Override
  public void beginLowering() {
    writer.clear();
    outputs.addOutputsToMetadata();
    outputs.setEntrySlotCount(outputs.vertexSlotCount());
  }

  @Override
  public final int lower(int inst) {
    return switch (sourceIr().op(inst)) {
      case LOAD_INPUT -> lowerInput(inst, sourceIr().immediate(inst, 0));
      case STORE_OUTPUT -> {
        writer.setVertexOutput(
            outputs.getDwordOffset(sourceIr().immediate(inst, 0)), getLoweredOperand(inst, 2));
        yield NONE;
      }
      default -> Selector.UNCHANGED;
    };
  }

  /** Lowers a LOAD_INPUT of the {@code VaryingSlot} address {@code address}. */
  abstract int lowerInput(int inst, int address);

  @Override
  public final void endLowering() {
    writer.setDestination(TargetOp.PAYLOAD_REGISTER.emit(builder, handleRegister), 0, NONE);
    writer.completeHeader();
    writer.flush(false, true);
  }

  @Override
  public final int countFixedRegisters() {
    return handleRegister + 1;
  }
}
