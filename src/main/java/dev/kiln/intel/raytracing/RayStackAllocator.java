package dev.kiln.intel.raytracing;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryOperands;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Assigns a slot to each query by first fit over live intervals. A slot costs the driver a stack
 * for every lane of the GPU, so queries that are never live together share one. Costs one scan.
 */
final class RayStackAllocator {
  static final int MAX_SLOTS = 256;

  // Indexed by query: its first instruction, its live interval and its first slot.
  private final IntColumn firstInstructions;
  private final IntColumn starts;
  private final IntColumn ends;
  private final IntColumn firstSlots;
  private final BitColumn resumedQueries;

  /** Indexed by slot: the last instruction at which it is in use. */
  private final IntColumn slotEnds;

  RayStackAllocator(ColumnArena arena) {
    firstInstructions = arena.newIntColumn();
    starts = arena.newIntColumn();
    ends = arena.newIntColumn();
    firstSlots = arena.newIntColumn();
    resumedQueries = arena.newBitColumn();
    slotEnds = arena.newIntColumn();
  }

  /** Allocates the queries of {@code ir}, whose array lengths are {@code lengths}. */
  void allocateSlots(Ir ir, UseCountAnalysis uses, IntColumn lengths) {
    firstInstructions.reset(lengths.size(), NONE);
    starts.reset(lengths.size(), ir.size());
    ends.reset(lengths.size(), NONE);
    resumedQueries.reset(lengths.size());
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (ir.op(inst).isRayQuery() && uses.isLive(inst)) {
        recordUse(ir, inst, lengths.get(ir.immediate(inst, 0)));
      }
    }
    firstSlots.clear();
    slotEnds.clear();
    for (int query = 0; query < lengths.size(); query++) {
      firstSlots.add(ends.get(query) == NONE ? 0 : assignSlots(query, lengths.get(query)));
    }
  }

  int slotCount() {
    return slotEnds.size();
  }

  int getFirstSlot(int query) {
    return firstSlots.get(query);
  }

  /** Returns whether {@code query} may be traced more than once after an initialization. */
  boolean isResumed(int query) {
    return resumedQueries.get(query);
  }

  private void recordUse(Ir ir, int inst, int length) {
    int query = ir.immediate(inst, 0);
    if (firstInstructions.get(query) == NONE) {
      firstInstructions.set(query, inst);
    }
    if (ir.op(inst) == Op.RAY_QUERY_PROCEED
        && ir.op(ir.operand(inst, RayQueryOperands.STATE)) != Op.RAY_QUERY_INITIALIZE) {
      resumedQueries.set(query);
    }
    // The query is live throughout each enclosing loop that does not initialize it first.
    int first = firstInstructions.get(query);
    boolean isDominated =
        length == 1 && ir.op(first) == Op.RAY_QUERY_INITIALIZE && ir.isVisible(first, inst);
    int outerRegion = isDominated ? ir.region(first) : NONE;
    extendInterval(query, inst, inst);
    for (int region = ir.region(inst); region != outerRegion; region = ir.region(region)) {
      if (ir.op(region) == Op.LOOP) {
        extendInterval(query, region, ir.endOfLoop(region));
      }
    }
  }

  private void extendInterval(int query, int start, int end) {
    starts.set(query, Math.min(starts.get(query), start));
    ends.set(query, Math.max(ends.get(query), end));
  }

  private int assignSlots(int query, int length) {
    int first = 0;
    for (int slot = 0; slot < slotEnds.size() && slot < first + length; slot++) {
      first = slotEnds.get(slot) < starts.get(query) ? first : slot + 1;
    }
    if (length > MAX_SLOTS - first) {
      throw ShaderException.ofLimit(
          "the shader needs at least %d ray queries at once, but the limit is %d"
              .formatted((long) first + length, MAX_SLOTS));
    }
    slotEnds.extend(Math.max(slotEnds.size(), first + length), NONE);
    for (int slot = first; slot < first + length; slot++) {
      slotEnds.set(slot, ends.get(query));
    }
    return first;
  }
}
