package dev.kiln.spirv.memory;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;

/**
 * Alias analysis for copies: scans the IR in program order and records the last instruction that
 * may have written each kind of memory. It scans on demand, so it has no cost for a shader without
 * large copies. Buffers may alias each other unless one is {@link MemoryAccessFlags#RESTRICT}.
 */
final class MemoryWriteTracker extends InstructionTranslator {
  private static final int UNKNOWN_RESOURCE = -1;

  private final IntColumn lastWritesByArray;
  private final IntColumn lastWritesByResource;
  private final IntColumn openLoops;
  private int scanEnd;
  // After a barrier, the writes of other invocations to buffers and shared memory are visible.
  private int lastBarrier;
  private int lastSharedWrite;
  private int lastBufferWrite;
  private int lastUnrestrictedWrite;
  private int lastUnknownResourceWrite;

  MemoryWriteTracker(ColumnArena arena, TranslationContext context) {
    super(context);
    lastWritesByArray = arena.newIntColumn();
    lastWritesByResource = arena.newIntColumn();
    openLoops = arena.newIntColumn();
  }

  void reset() {
    lastWritesByArray.clear();
    lastWritesByResource.clear();
    openLoops.reset(1, Ir.NONE);
    scanEnd = Ir.FIRST;
    lastBarrier = Ir.NONE;
    lastSharedWrite = Ir.NONE;
    lastBufferWrite = Ir.NONE;
    lastUnrestrictedWrite = Ir.NONE;
    lastUnknownResourceWrite = Ir.NONE;
  }

  /** Scans the instructions before {@code end} that have not been scanned yet. */
  void scanTo(int end) {
    Ir ir = builder.ir();
    for (; scanEnd < end; scanEnd++) {
      Op op = ir.op(scanEnd);
      switch (op) {
        case LOOP -> openLoops.add(scanEnd);
        case END_LOOP -> openLoops.pop();
        case STORE, ATOMIC -> recordWrite(ir.operand(scanEnd, 0), ir.immediate(scanEnd, 0));
        case IMAGE_STORE, IMAGE_ATOMIC -> recordBufferWrite(UNKNOWN_RESOURCE, false);
        case STORE_OUTPUT, DEMOTE, TERMINATE, EMIT_VERTEX, END_PRIMITIVE, CLOCK -> {}
        default -> lastBarrier = op.hasSideEffect() ? scanEnd : lastBarrier;
      }
    }
  }

  /** Whether a loop that begins after {@code inst} encloses the end of the scanned code. */
  boolean hasOpenLoopAfter(int inst) {
    return openLoops.last() > inst;
  }

  /**
   * Whether a scanned instruction after {@code inst} may change what a {@link Op#LOAD} with this
   * {@code base} operand and {@code access} immediate reads.
   */
  boolean mayBeWrittenAfter(int inst, int base, int access) {
    int lastWrite =
        switch (MemoryAccessFlags.space(access)) {
          case MemoryAccessFlags.PRIVATE ->
              getOrNone(lastWritesByArray, (int) builder.ir().constantBits(base));
          case MemoryAccessFlags.SHARED, MemoryAccessFlags.TASK_PAYLOAD ->
              Math.max(lastBarrier, lastSharedWrite);
          default -> Math.max(lastBarrier, findLastBufferWrite(base, access));
        };
    return lastWrite > inst;
  }

  private int findLastBufferWrite(int base, int access) {
    int resource = findResource(base);
    if (resource == UNKNOWN_RESOURCE) {
      return lastBufferWrite;
    }
    return Math.max(
        getOrNone(lastWritesByResource, resource),
        MemoryAccessFlags.hasQualifier(access, MemoryAccessFlags.RESTRICT)
            ? lastUnknownResourceWrite
            : lastUnrestrictedWrite);
  }

  private void recordWrite(int base, int access) {
    switch (MemoryAccessFlags.space(access)) {
      case MemoryAccessFlags.PRIVATE ->
          recordWriteAt(lastWritesByArray, (int) builder.ir().constantBits(base));
      case MemoryAccessFlags.SHARED, MemoryAccessFlags.TASK_PAYLOAD -> lastSharedWrite = scanEnd;
      default ->
          recordBufferWrite(
              findResource(base),
              MemoryAccessFlags.hasQualifier(access, MemoryAccessFlags.RESTRICT));
    }
  }

  private void recordBufferWrite(int resource, boolean isRestrict) {
    lastBufferWrite = scanEnd;
    if (resource == UNKNOWN_RESOURCE) {
      lastUnknownResourceWrite = scanEnd;
    } else {
      recordWriteAt(lastWritesByResource, resource);
    }
    if (resource == UNKNOWN_RESOURCE || !isRestrict) {
      lastUnrestrictedWrite = scanEnd;
    }
  }

  private int findResource(int base) {
    Ir ir = builder.ir();
    return ir.op(base) == Op.RESOURCE ? ir.immediate(base, 0) : UNKNOWN_RESOURCE;
  }

  private void recordWriteAt(IntColumn lastWrites, int index) {
    lastWrites.extend(index + 1, Ir.NONE);
    lastWrites.set(index, scanEnd);
  }

  private static int getOrNone(IntColumn lastWrites, int index) {
    return index < lastWrites.size() ? lastWrites.get(index) : Ir.NONE;
  }
}
