package dev.kiln.intel.message.memory;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * The range of instructions in which each private array may hold a value: from its first access to
 * its last. An access in a loop counts for the entire outermost loop, because the next iteration
 * may read what it stored. Costs one scan.
 */
final class PrivateArrayLiveRanges {
  private final IntColumn starts;
  private final IntColumn ends;

  PrivateArrayLiveRanges(ColumnArena arena) {
    starts = arena.newIntColumn();
    ends = arena.newIntColumn();
  }

  void analyze(Ir ir, int arrayCount) {
    starts.reset(arrayCount, ir.size());
    ends.reset(arrayCount, Ir.NONE);
    int loopStart = Ir.NONE;
    int loopEnd = Ir.NONE;
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (inst > loopEnd && ir.op(inst) == Op.LOOP) {
        loopStart = inst;
        loopEnd = ir.endOfLoop(inst);
      } else if (LoadStoreOperands.isPrivate(ir, inst)) {
        int array = LoadStoreOperands.getArrayIndex(ir, inst);
        starts.set(array, Math.min(starts.get(array), inst < loopEnd ? loopStart : inst));
        ends.set(array, Math.max(inst, loopEnd));
      }
    }
  }

  /** Returns whether the live range of {@code array} ends before that of {@code other} starts. */
  boolean endsBefore(int array, int other) {
    return ends.get(array) < starts.get(other);
  }
}
