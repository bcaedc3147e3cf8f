package dev.kiln.intel.stage.vertex;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.Varying;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.ThreadPayload;
import dev.kiln.intel.stage.common.UrbMessages;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Reads a slot of all vertices of a patch in one message, with one lane per vertex. All lanes of a
 * tessellation evaluation thread have the same patch, so the resulting dwords are uniform values.
 */
final class PatchVertexLoader {
  private final SelectionContext selection;
  private final IrBuilder builder;
  private final ThreadPayload payload;
  private final UrbMessages urb;

  PatchVertexLoader(StageContext context) {
    selection = context.selection;
    builder = context.builder;
    payload = context.payload;
    urb = context.urb;
  }

  /** Emits a read of {@code dword} of the constant vertex index {@code vertex}. */
  int emitDwordRead(UrbReader reader, int handle, int vertex, int dword) {
    int laneCount = selection.device.minSimdWidth();
    int lastVertex =
        builder.emitWithConstant(
            Op.IADD, PushDataReader.emitDwordLoad(builder, Source.PATCH_VERTICES, 0), -1);
    int mark = builder.markOperands();
    builder.pushOperand(handle);
    builder.pushOperand(lastVertex);
    int header =
        TargetOp.PATCH_HEADER.emitWithOperands(builder, Type.B32, mark, vertex & -laneCount);

    int slot = reader.findMessageSlot(dword, false);
    int type = Type.ofVector(Type.B32, reader.countMessageDwords(slot, false));
    int patchRead =
        TargetOp.URB_READ_PATCH.emit(
            builder, type, header, (Varying.PATCH_VERTEX_SLOT + slot) * UrbOffsets.DWORDS_PER_SLOT);
    int dwordInMessage = dword - slot * UrbOffsets.DWORDS_PER_SLOT;
    return TargetOp.PATCH_DWORD.emit(
        builder, Type.B32, patchRead, dwordInMessage * laneCount + vertex % laneCount);
  }

  /** Selects the per-vertex addresses. Vertex indices are clamped to the patch's last vertex. */
  void selectHeader(int inst) {
    MachineBuilder machine = selection.machine;
    Ir ir = selection.ir();
    int laneCount = machine.width();
    long vertexIndices = payload.emitLaneIndices();
    int firstVertex = TargetOp.getImmediate(ir, inst);
    if (firstVertex != 0) {
      long first = vertexIndices;
      vertexIndices = machine.allocateVector(DataType.UW);
      machine
          .withNoMask(laneCount)
          .emit(Opcode.ADD, vertexIndices, first, Operand.ofUw(firstVertex));
    }
    long handle = selection.values.getSource(ir.operand(inst, 0));
    long last = selection.values.getSource(ir.operand(inst, 1));
    long vertices = machine.allocateVector(DataType.UD);
    machine
        .withNoMask(laneCount)
        .withCondition(ConditionalModifier.LT, 0)
        .emit(Opcode.SEL, vertices, vertexIndices, last);
    long vertexIndices16 = Operand.selectSubelement(vertices, DataType.UW, 0);

    boolean inBytes = selection.device.has(DeviceFeature.LSC_URB);
    long header = machine.allocateBlock(inBytes ? 1 : 2);
    if (inBytes) {
      int stride = Varying.PATCH_VERTEX_STRIDE * UrbOffsets.DWORDS_PER_SLOT * Integer.BYTES;
      machine
          .withNoMask(laneCount)
          .emit(Opcode.MAD, header, handle, vertexIndices16, Operand.ofUw(stride));
    } else {
      long offsets = Operand.addByteOffset(header, selection.device.registerBytes());
      machine.withNoMask(laneCount).emitMov(header, handle);
      machine
          .withNoMask(laneCount)
          .emit(Opcode.MUL, offsets, vertices, Operand.ofUw(Varying.PATCH_VERTEX_STRIDE));
    }
    selection.values.bindLocation(inst, Operand.toScalar(header));
  }

  void selectRead(int inst) {
    Ir ir = selection.ir();
    int count = Type.componentCount(ir.type(inst));
    long header = Operand.withStride(selection.values.getSource(ir.operand(inst, 0)), 1);
    long response = urb.emitUnmaskedRead(header, TargetOp.getImmediate(ir, inst), count);
    for (int i = 0; i < count; i++) {
      selection.values.bindComponent(
          inst,
          i,
          Operand.toScalar(Operand.addByteOffset(response, i << selection.device.registerShift())));
    }
  }

  void selectDword(int inst) {
    Ir ir = selection.ir();
    int patchRead = ir.operand(inst, 0);
    long first =
        Type.componentCount(ir.type(patchRead)) == 1
            ? selection.values.getSource(patchRead)
            : selection.values.getComponent(patchRead, 0);
    selection.values.bindLocation(
        inst, Operand.addByteOffset(first, TargetOp.getImmediate(ir, inst) * Integer.BYTES));
  }
}
