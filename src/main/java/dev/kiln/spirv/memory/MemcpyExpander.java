package dev.kiln.spirv.memory;

import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;

/**
 * Emits loops over untyped memory, for OpCopyMemorySized and for zero-initializing workgroup
 * memory.
 */
public final class MemcpyExpander extends InstructionTranslator {
  private static final int SIZE = 2;

  private final VariableAllocator allocator;
  private final PointerCursor target;
  private final PointerCursor source;

  public MemcpyExpander(TranslationContext context, VariableAllocator allocator) {
    super(context);
    this.allocator = allocator;
    target = new PointerCursor(context);
    source = new PointerCursor(context);
  }

  public void translateSizedCopy() {
    readPointerOperand(target, 0);
    readPointerOperand(source, 1);
    target.requireWritable();
    MemoryOperands.applyToPointer(cursor, SIZE + 1, target);
    MemoryOperands.applyToSource(cursor, SIZE + 1, source);
    int size = getInt32Operand(SIZE);
    int sizeBits = isConstant(size) ? (int) builder.ir().constantBits(size) : 1;
    int elementSize =
        Integer.lowestOneBit(
            Integer.BYTES | sizeBits | target.computeAlignment(0) | source.computeAlignment(0));
    int count = builder.emitWithConstant(Op.UDIV, size, elementSize);

    int index = beginLoop(builder.getInt32(0), count);
    source.moveByElements(index, elementSize);
    target.moveByElements(index, elementSize);
    int value =
        builder.emitTyped(
            source.selectLoadOpcode(),
            Type.ofBits(elementSize * Byte.SIZE),
            source.base,
            source.emitByteOffset(0),
            source.computeAccessFlags(0, elementSize));
    emitStore(
        target.base, target.emitByteOffset(0), value, target.computeAccessFlags(0, elementSize));
    endLoop(index, builder.getInt32(1));
  }

  /**
   * Emits a loop that zeroes workgroup memory. Its dwords are interleaved among {@code
   * invocationCount} invocations.
   */
  void zeroSharedMemory(int invocationCount) {
    int dwordSize = builder.getInt32(Integer.BYTES);
    int first = builder.emit(Op.IMUL, emitSystemValue(SystemValue.LOCAL_INDEX, 0), dwordSize);
    int stride = builder.emit(Op.IMUL, invocationCount, dwordSize);
    int offset = beginLoop(first, builder.getInt32(info.compute.sharedBytes));
    emitStore(
        Ir.NONE,
        offset,
        builder.getInt32(0),
        MemoryAccessFlags.of(MemoryAccessFlags.SHARED, Integer.BYTES));
    endLoop(offset, stride);
  }

  private void readPointerOperand(PointerCursor pointer, int operand) {
    pointer.readFromId(cursor.id(operand));
    requireOperand(
        pointer.hasQualifier(PointerCursor.EXPLICIT),
        operand,
        "must point to memory with an explicit layout");

    allocator.resolvePointer(pointer);
  }

  /**
   * Begins a loop from {@code first} to {@code end}, exclusive, and returns its induction variable.
   */
  private int beginLoop(int first, int end) {
    builder.beginLoop(LoopHint.NONE);
    int counter = builder.emitLoopPhi(first);
    builder.emitBreakIf(builder.emit(Op.UGE, counter, end));
    return counter;
  }

  private void endLoop(int counter, int step) {
    builder.setBackEdgeValue(counter, builder.emit(Op.IADD, counter, step));
    builder.endLoop();
  }

  private void emitStore(int base, int offset, int value, int access) {
    int mark = builder.markOperands();
    builder.pushOperand(base);
    builder.pushOperand(offset);
    builder.pushOperand(value);
    builder.pushOperand(access);
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
  }
}
