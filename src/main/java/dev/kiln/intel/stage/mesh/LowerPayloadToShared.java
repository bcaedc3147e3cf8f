package dev.kiln.intel.stage.mesh;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Rewriter;

/**
 * Keeps a task shader's payload in shared memory if the URB cannot perform one of its accesses: an
 * atomic, or a store of less than a dword. The workgroup copies it to the URB at the end.
 *
 * <p>Costs one scan, and one copy of the shader if it applies.
 */
final class LowerPayloadToShared extends Rewriter {
  private static final int CHUNK_BYTES = UrbOffsets.SLOT_BYTES;

  private final WorkgroupLoop loop;
  private int sharedOffset;

  LowerPayloadToShared(SelectionContext selection) {
    super(selection.arena, selection.shader);
    loop = new WorkgroupLoop(shader);
  }

  void apply() {
    ShaderInfo info = shader.info();
    if (info.mesh.payloadBytes > 0 && needsSharedMemory(shader.ir())) {
      sharedOffset = alignUp(info.compute.sharedBytes, CHUNK_BYTES);
      info.compute.sharedBytes = sharedOffset + countChunks() * CHUNK_BYTES;
      run();
    }
  }

  private static boolean needsSharedMemory(Ir ir) {
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (PayloadAccess.isPayloadAccess(ir, inst)
          && (ir.op(inst) == Op.ATOMIC
              || (ir.op(inst) == Op.STORE && !PayloadAccess.coversDwords(ir, inst)))) {
        return true;
      }
    }
    return false;
  }

  private int countChunks() {
    return Math.ceilDiv(shader.info().mesh.payloadBytes, CHUNK_BYTES);
  }

  @Override
  protected int rewriteInstruction(int inst) {
    Op op = source.op(inst);
    if (op == Op.BARRIER) {
      return builder.emit(op, source.immediate(inst, 0) & ~BarrierFlags.OUTPUTS);
    }
    if (!PayloadAccess.isPayloadAccess(source, inst)) {
      return copyInstruction(inst);
    }
    int offset = emitSharedOffset(getMappedOperand(inst, 1));
    int access =
        MemoryAccessFlags.of(
                MemoryAccessFlags.SHARED,
                Math.min(MemoryAccessFlags.alignment(source.immediate(inst, 0)), CHUNK_BYTES))
            | (source.immediate(inst, 0)
                & (MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT));
    if (op == Op.LOAD) {
      return builder.emitTyped(op, source.type(inst), NONE, offset, access);
    }
    int mark = builder.markOperands();
    builder.pushOperand(NONE);
    builder.pushOperand(offset);
    for (int i = Op.FIRST_DATA_OPERAND; i < source.operandCount(inst); i++) {
      builder.pushOperand(getMappedOperand(inst, i));
    }
    builder.pushOperand(access);
    if (op == Op.ATOMIC) {
      builder.pushOperand(source.immediate(inst, 1));
    }
    return builder.emitWithOperands(op, source.type(inst), mark);
  }

  private int emitSharedOffset(int payloadOffset) {
    return builder.emitWithConstant(Op.IADD, payloadOffset, sharedOffset);
  }

  @Override
  protected void emitEpilogue() {
    loop.emitBarrier(BarrierFlags.SHARED);
    int localIndex =
        builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.LOCAL_INDEX.code(), 0, 0);
    int chunk = loop.beginLoop(localIndex, builder.getInt32(countChunks()), countChunks());
    int offset = builder.emitWithConstant(Op.IMUL, chunk, CHUNK_BYTES);
    int data =
        builder.emitTyped(
            Op.LOAD,
            Type.ofVector(Type.B32, UrbOffsets.DWORDS_PER_SLOT),
            NONE,
            emitSharedOffset(offset),
            MemoryAccessFlags.of(MemoryAccessFlags.SHARED, CHUNK_BYTES));
    int mark = builder.markOperands();
    builder.pushOperand(NONE);
    builder.pushOperand(offset);
    for (int i = 0; i < UrbOffsets.DWORDS_PER_SLOT; i++) {
      builder.pushOperand(builder.extractComponent(data, i));
    }
    builder.pushOperand(MemoryAccessFlags.of(MemoryAccessFlags.TASK_PAYLOAD, CHUNK_BYTES));
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
    loop.endLoop();
  }
}
