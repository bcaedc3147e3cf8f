package dev.kiln.intel.stage.mesh;

import dev.kiln.elf.TaskState;
import dev.kiln.intel.mir.ByteRepacker;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/** Lowers loads and stores of the task payload to URB messages, which transfer only dwords. */
final class PayloadAccess {
  private final SelectionContext selection;
  private final IrBuilder builder;
  private final UrbEntryAccess entry;
  private final ByteRepacker repacker;
  private final int[] dwords = new int[2 * Type.MAX_COMPONENTS];

  // The components of each lowered vector load, and for each source instruction the index of its
  // first component.
  private final IntColumn components;
  private final IntColumn firstComponents;

  PayloadAccess(SelectionContext selection, UrbEntryAccess entry) {
    this.selection = selection;
    this.entry = entry;
    builder = selection.shader.builder();
    repacker = new ByteRepacker(builder);
    components = selection.arena.newIntColumn();
    firstComponents = selection.arena.newIntColumn();
  }

  /** Returns whether {@code inst}, which may have any opcode, accesses the payload. */
  static boolean isPayloadAccess(Ir ir, int inst) {
    return switch (ir.op(inst)) {
      case LOAD, LOAD_INVARIANT, STORE, ATOMIC ->
          LoadStoreOperands.getAddressSpace(ir, inst) == MemoryAccessFlags.TASK_PAYLOAD;
      default -> false;
    };
  }

  /** Returns whether the load or store {@code access} covers entire dwords. */
  static boolean coversDwords(Ir ir, int access) {
    return isDwordAligned(ir, access)
        && LoadStoreOperands.getByteSize(ir, access) % Integer.BYTES == 0;
  }

  private static boolean isDwordAligned(Ir ir, int access) {
    return MemoryAccessFlags.alignment(ir.immediate(access, 0)) >= Integer.BYTES;
  }

  void beginLowering() {
    components.clear();
    firstComponents.reset(
        selection.shader.info().mesh.payloadBytes > 0 ? selection.rewriter.source().size() : 0, 0);
  }

  /** Lowers {@code store}, which {@link #coversDwords}. */
  void lowerStore(int store, int handle) {
    Ir sourceIr = selection.rewriter.source();
    repacker.clear();
    for (int i = Op.FIRST_DATA_OPERAND; i < sourceIr.operandCount(store); i++) {
      repacker.append(selection.rewriter.getLoweredOperand(store, i));
    }
    int count = repacker.size() / Integer.BYTES;
    for (int i = 0; i < count; i++) {
      dwords[i] = repacker.extractValue(i * Integer.BYTES, Integer.BYTES);
    }
    setAddress(handle, selection.rewriter.getLoweredOperand(store, 1));
    entry.emitWrites(TargetOp.URB_WRITE, dwords, count);
  }

  /** Lowers {@code load} to the reads {@code op}. A vector has no value but its components. */
  int lowerLoad(int load, TargetOp op, int handle) {
    Ir sourceIr = selection.rewriter.source();
    int offset = selection.rewriter.getLoweredOperand(load, 1);
    int totalBytes = LoadStoreOperands.getByteSize(sourceIr, load);
    repacker.clear();
    if (isDwordAligned(sourceIr, load)) {
      int count = Math.ceilDiv(totalBytes, Integer.BYTES);
      setAddress(handle, offset);
      entry.emitReads(op, dwords, count);
      for (int i = 0; i < count; i++) {
        repacker.append(dwords[i]);
      }
    }
    while (repacker.size() < totalBytes) {
      int address = builder.emitWithConstant(Op.IADD, offset, repacker.size());
      repacker.append(
          emitSubDwordRead(
              op, handle, address, MemoryAccessFlags.alignment(sourceIr.immediate(load, 0))));
    }
    int type = sourceIr.type(load);
    int size = Type.byteSize(type);
    firstComponents.set(load, components.size());
    for (int i = 0; i < Type.componentCount(type); i++) {
      components.add(repacker.extractValue(i * size, size));
    }
    return Type.componentCount(type) == 1 ? components.last() : Ir.NONE;
  }

  /** Lowers the COMPONENT {@code inst} if its operand is a payload load. */
  int lowerComponent(int inst) {
    Ir sourceIr = selection.rewriter.source();
    return isPayloadAccess(sourceIr, sourceIr.src0(inst))
        ? components.get(firstComponents.get(sourceIr.src0(inst)) + sourceIr.src1(inst))
        : Selector.UNCHANGED;
  }

  private int emitSubDwordRead(TargetOp op, int handle, int address, int bytes) {
    setAddress(handle, builder.emitWithConstant(Op.AND, address, -Integer.BYTES));
    entry.emitReads(op, dwords, 1);
    // The shift count is taken modulo 32, which leaves the byte's position in its dword.
    int shift = builder.emitWithConstant(Op.IMUL, address, Byte.SIZE);
    return builder.emitConversion(
        Op.U2U, Type.ofBits(bytes * Byte.SIZE), builder.emit(Op.USHR, dwords[0], shift));
  }

  private void setAddress(int handle, int byteOffset) {
    entry.setAddress(handle, byteOffset, 1, TaskState.PAYLOAD_OFFSET);
  }
}
