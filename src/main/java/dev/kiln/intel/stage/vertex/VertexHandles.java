package dev.kiln.intel.stage.vertex;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** The input vertices' handles in the payload of a geometry or tessellation control shader. */
final class VertexHandles {
  private final StageContext context;
  private final IrBuilder builder;
  private int firstRegister;
  private int vertexCount;
  private boolean shared;

  VertexHandles(StageContext context) {
    this.context = context;
    builder = context.builder;
  }

  /**
   * Sets the first register and the number of the handles.
   *
   * @param sharedByLanes whether all lanes have the same primitive, so that each handle is a single
   *     dword
   */
  void setLayout(int first, int inputVertexCount, boolean sharedByLanes) {
    firstRegister = first;
    vertexCount = inputVertexCount;
    shared = sharedByLanes;
  }

  /** Returns the first register after the handles. */
  int getEndRegister() {
    return firstRegister + vertexCount;
  }

  /** Emits the handle of a vertex. */
  int emitHandle(int vertex) {
    int registerShift = context.selection.device.registerShift();
    if (builder.ir().isConstant(vertex)) {
      int index = (int) Math.min(builder.ir().constantBits(vertex), vertexCount - 1);
      return shared
          ? TargetOp.PAYLOAD_DWORD.emit(
              builder, (firstRegister << registerShift) + index * Integer.BYTES)
          : TargetOp.PAYLOAD_REGISTER.emit(builder, firstRegister + index);
    }
    return TargetOp.VERTEX_HANDLE.emit(builder, Type.B32, vertex, 0);
  }

  void selectHandle(int inst) {
    SelectionContext selection = context.selection;
    MachineBuilder machine = selection.machine;
    int vertex = selection.ir().operand(inst, 0);
    boolean uniform = selection.values.isUniform(vertex);
    long index = selection.values.getSource(vertex);
    long offset =
        uniform ? machine.allocateScalar(DataType.UD) : machine.allocateVector(DataType.UD);
    long shift = Operand.ofUd(shared ? 2 : selection.device.registerShift());
    (uniform ? machine.withScalar() : machine).emit(Opcode.SHL, offset, index, shift);
    if (!shared && !uniform) {
      long lanes = context.payload.emitLaneIndices();
      long start = offset;
      offset = machine.allocateVector(DataType.UD);
      machine.emit(Opcode.MAD, offset, start, lanes, Operand.ofUw(Integer.BYTES));
    }
    long handle = selection.values.allocateResult(inst);
    machine
        .withOptions(shared ? 0 : MachineInstructionFlags.CONSECUTIVE)
        .emitGather(
            handle,
            context.payload.getRegister(firstRegister),
            shared ? 1 : vertexCount,
            Operand.selectSubelement(offset, DataType.UW, 0));
  }
}
