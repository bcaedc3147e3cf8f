package dev.kiln.intel.stage.mesh;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.TaskState;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Op;

/** Lowers task shaders, whose URB entry has the mesh workgroup counts and the payload. */
public final class TaskStage extends MeshShadingStage {
  private final LowerPayloadToShared payloadToShared;

  public TaskStage(StageContext context) {
    super(context);
    payloadToShared = new LowerPayloadToShared(selection);
  }

  @Override
  public void prepare() {
    payloadToShared.apply();
  }

  @Override
  public void beginLowering() {
    beginStage(Op.EMIT_MESH_TASKS);
    taskPayload.beginLowering();
    setEntryBytes(TaskState.PAYLOAD_OFFSET + info.mesh.payloadBytes);
  }

  @Override
  public int lower(int inst) {
    Op op = sourceIr().op(inst);
    if (op == Op.EMIT_MESH_TASKS) {
      for (int axis = 0; axis < op.operandCount(); axis++) {
        counts[1 + axis] = getLoweredOperand(inst, axis);
      }
      // Each count is below 65,536.
      counts[0] =
          builder.emit(Op.UMUL_32X16, builder.emit(Op.UMUL_32X16, counts[1], counts[2]), counts[3]);
      emitCounts(counts.length);
      return NONE;
    }
    if (!PayloadAccess.isPayloadAccess(sourceIr(), inst)) {
      return op == Op.COMPONENT ? taskPayload.lowerComponent(inst) : Selector.UNCHANGED;
    }
    if (op == Op.STORE) {
      taskPayload.lowerStore(inst, emitOutputHandle());
      return NONE;
    }
    return taskPayload.lowerLoad(inst, TargetOp.URB_READ_OUTPUT, emitOutputHandle());
  }
}
