package dev.kiln.pass.analysis;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;

/**
 * Records loads and stores in program order, and tests whether the accesses between two of them may
 * alias one. Accesses with the same base are disambiguated by their byte ranges, and others by
 * their objects: private arrays, shared variables and restrict buffers. A query examines a bounded
 * number of accesses. Barriers and control flow are the caller's concern.
 */
public final class AliasAnalysis {
  /** The record that precedes every access. */
  public static final int NO_RECORD = 0;

  private static final int MAX_EXAMINED_ACCESSES = 32;

  // Indexed by record: the access, its range of constant offsets, its shared variable, and the
  // previous store and the previous access in its alias class.
  private final IntColumn instructions;
  private final IntColumn starts;
  private final IntColumn ends;
  private final IntColumn variables;
  private final IntColumn previousStores;
  private final IntColumn previousAccesses;
  // Indexed by alias class.
  private final int[] lastStores = new int[LoadStoreOperands.ALIAS_CLASS_COUNT];
  private final int[] lastAccesses = new int[LoadStoreOperands.ALIAS_CLASS_COUNT];
  private Ir ir;

  public AliasAnalysis(ColumnArena arena, Ir ir) {
    this.ir = ir;
    instructions = arena.newIntColumn();
    starts = arena.newIntColumn();
    ends = arena.newIntColumn();
    variables = arena.newIntColumn();
    previousStores = arena.newIntColumn();
    previousAccesses = arena.newIntColumn();
  }

  public void reset(Ir newIr) {
    ir = newIr;
    instructions.reset(1, Ir.NONE);
    starts.reset(1, 0);
    ends.reset(1, 0);
    variables.reset(1, 0);
    previousStores.reset(1, NO_RECORD);
    previousAccesses.reset(1, NO_RECORD);
    Arrays.fill(lastStores, NO_RECORD);
    Arrays.fill(lastAccesses, NO_RECORD);
  }

  /**
   * Returns a new record for {@code inst}, which accesses the constant offsets from {@code start}
   * to {@code end}. Records are numbered from 1.
   */
  public int addAccess(int inst, int start, int end) {
    int aliasClass = LoadStoreOperands.getAliasClass(ir, inst);
    int record = instructions.add(inst);
    starts.add(start);
    ends.add(end);
    variables.add(MemoryAccessFlags.sharedVariable(ir.immediate(inst, 0)));
    previousStores.add(lastStores[aliasClass]);
    previousAccesses.add(lastAccesses[aliasClass]);
    lastAccesses[aliasClass] = record;
    if (ir.op(inst) == Op.STORE) {
      lastStores[aliasClass] = record;
    }
    return record;
  }

  public int instruction(int record) {
    return instructions.get(record);
  }

  /** Extends {@code record} to the memory of {@code earlier}, which has the same base. */
  void mergeRecords(int record, int earlier) {
    // Constant offsets wrap at 2^31, so only their differences are compared.
    starts.increment(record, Math.min(0, starts.get(earlier) - starts.get(record)));
    ends.increment(record, Math.max(0, ends.get(earlier) - ends.get(record)));
    if (variables.get(record) != variables.get(earlier)) {
      variables.set(record, MemoryAccessFlags.UNKNOWN_VARIABLE);
    }
  }

  /**
   * Returns whether a store between the instruction {@code inst} and {@code record} may alias it.
   */
  public boolean mayBeWrittenAfter(int inst, int record) {
    return hasAliasAfter(inst, previousStores, record, record);
  }

  /** Returns whether an access between {@code earlier} and {@code record} may alias the earlier. */
  boolean mayBeAccessedBetween(int earlier, int record) {
    return hasAliasAfter(instructions.get(earlier), previousAccesses, record, earlier);
  }

  private boolean hasAliasAfter(int inst, IntColumn links, int endRecord, int queried) {
    int examinedCount = 0;
    for (int other = links.get(endRecord);
        instructions.get(other) > inst;
        other = links.get(other)) {
      if (++examinedCount > MAX_EXAMINED_ACCESSES || mayAlias(queried, other)) {
        return true;
      }
    }
    return false;
  }

  /** Compares two records of one alias class. */
  private boolean mayAlias(int first, int second) {
    int firstInst = instructions.get(first);
    int secondInst = instructions.get(second);
    if (LoadStoreOperands.haveSameBase(ir, firstInst, secondInst)) {
      return starts.get(first) - ends.get(second) < 0 && starts.get(second) - ends.get(first) < 0;
    }
    return switch (LoadStoreOperands.getAliasClass(ir, firstInst)) {
      case LoadStoreOperands.PRIVATE -> ir.operand(firstInst, 0) == ir.operand(secondInst, 0);
      case LoadStoreOperands.SHARED ->
          variables.get(first) == variables.get(second)
              || variables.get(first) == MemoryAccessFlags.UNKNOWN_VARIABLE
              || variables.get(second) == MemoryAccessFlags.UNKNOWN_VARIABLE;
      default -> mayShareBuffer(firstInst, secondInst);
    };
  }

  private boolean mayShareBuffer(int first, int second) {
    int firstBase = ir.operand(first, 0);
    int secondBase = ir.operand(second, 0);
    return ir.op(firstBase) != Op.RESOURCE
        || ir.op(secondBase) != Op.RESOURCE
        || ir.immediate(firstBase, 0) == ir.immediate(secondBase, 0)
        || !MemoryAccessFlags.hasQualifier(
            ir.immediate(first, 0) | ir.immediate(second, 0), MemoryAccessFlags.RESTRICT);
  }
}
