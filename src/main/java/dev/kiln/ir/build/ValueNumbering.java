package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.HashIndex;
import dev.kiln.memory.IntColumn;
import org.jspecify.annotations.Nullable;

/**
 * Value numbering (CSE), the builder's last step: appends an instruction, or finds an equivalent
 * pure instruction.
 */
final class ValueNumbering {
  /**
   * The maximum distance in instructions over which a value is hoisted, because it occupies a
   * register for that range.
   */
  private static final int MAX_HOIST_DISTANCE = 128;

  /** The innermost open IF, ELSE or LOOP. */
  int region;

  int line;

  /** See {@link IrBuilder#enableHoistingFromClosedRegions}. */
  @Nullable IntColumn hoistedPairs;

  private final HashIndex index;
  private Ir ir;
  // The header bits that must be equal in addition to those that Ir.clearMergedFlags preserves.
  private int distinguishedBits;

  ValueNumbering(ColumnArena arena, Ir ir) {
    this.ir = ir;
    index = new HashIndex(arena);
  }

  void reset(Ir destination, int expectedInstructionCount) {
    ir = destination;
    index.reset(expectedInstructionCount);
    region = NONE;
    line = 0;
    hoistedPairs = null;
    distinguishedBits = 0;
  }

  /** Until the next {@link #reset}, instructions that differ in {@code flags} are not merged. */
  void distinguishFlags(int flags) {
    distinguishedBits =
        Ir.packHeader(Op.NOP, Type.VOID, flags) ^ Ir.packHeader(Op.NOP, Type.VOID, 0);
  }

  boolean isVisible(int value) {
    int definingRegion = ir.region(value);
    return definingRegion == region || definingRegion == NONE || ir.isRegionOpen(definingRegion);
  }

  int append(int header, int a, int b, int c) {
    return ir.append(header, a, b, c, region, line);
  }

  /**
   * Appends a pooled instruction whose fields are the elements of {@code fields} from {@code
   * firstField}.
   */
  int append(Op op, int header, IntColumn fields, int firstField, int thirdField) {
    int start = ir.pool().size();
    int fieldCount = fields.size() - firstField;
    ir.pool().addAll(fields, firstField, fieldCount);
    return append(header, start, fieldCount - op.immediateCount(), thirdField);
  }

  int findOrAppend(int header, int a, int b, int c) {
    return findOrAppend(header, a, b, c, region);
  }

  int findOrAppendLiteral(int header, int low, int high) {
    return findOrAppend(header, low, high, 0, NONE);
  }

  int findOrAppendPooled(Op op, int header, IntColumn fields, int firstField) {
    int hash = Ir.clearMergedFlags(header) * 31;
    for (int i = firstField; i < fields.size(); i++) {
      hash = HashIndex.mixHash(hash, fields.get(i));
    }
    int inst = index.findFirst(hash);
    while (inst != NONE && !matchesPooled(inst, op, header, fields, firstField)) {
      inst = index.findNext(hash);
    }
    if (!tryReuse(inst, header)) {
      inst = append(op, header, fields, firstField, 0);
      index.put(hash, inst);
    }
    return inst;
  }

  private int findOrAppend(int header, int a, int b, int c, int definingRegion) {
    int identityHeader = Ir.clearMergedFlags(header);
    int hash = HashIndex.hashFields(identityHeader, a, b, c);
    int inst = index.findFirst(hash);
    while (inst != NONE
        && !(ir.matchesInstruction(inst, identityHeader, a, b, c)
            && ((ir.header(inst) ^ header) & distinguishedBits) == 0)) {
      inst = index.findNext(hash);
    }
    if (!tryReuse(inst, header)) {
      inst = ir.append(header, a, b, c, definingRegion, line);
      index.put(hash, inst);
    }
    return inst;
  }

  private boolean matchesPooled(int inst, Op op, int header, IntColumn fields, int firstField) {
    int fieldCount = fields.size() - firstField;
    if (Ir.clearMergedFlags(ir.header(inst)) != Ir.clearMergedFlags(header)
        || ir.src1(inst) != fieldCount - op.immediateCount()) {
      return false;
    }
    int start = ir.src0(inst);
    for (int i = 0; i < fieldCount; i++) {
      if (ir.pool().get(start + i) != fields.get(firstField + i)) {
        return false;
      }
    }
    return true;
  }

  private boolean tryReuse(int inst, int header) {
    if (inst == NONE || !(isVisible(inst) || tryHoist(inst))) {
      return false;
    }
    ir.mergeFlags(inst, header);
    return true;
  }

  /**
   * Hoists {@code inst} out of a closed region if possible. Comparisons are not hoisted, because it
   * is cheaper to recompute them next to the use of their flag register.
   */
  private boolean tryHoist(int inst) {
    if (hoistedPairs == null || ir.type(inst) == Type.BOOL || !ir.isSpeculatable(inst)) {
      return false;
    }
    int anchor = inst;
    while (!isVisible(anchor) && ir.size() - anchor <= MAX_HOIST_DISTANCE) {
      anchor = ir.getConstructHeader(ir.region(anchor));
    }
    if (!isVisible(anchor)) {
      return false;
    }
    ir.setRegion(inst, ir.region(anchor));
    hoistedPairs.add(inst);
    hoistedPairs.add(anchor);
    return true;
  }
}
