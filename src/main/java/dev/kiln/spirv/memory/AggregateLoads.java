package dev.kiln.spirv.memory;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;

/** Maps each IR load that is part of the load of a large aggregate to the pointer that it reads. */
final class AggregateLoads extends InstructionTranslator {
  /** An aggregate with at most this many scalars is cheap enough to copy. */
  static final int MAX_SMALL_SCALAR_COUNT = 32;

  // Indexed by IR load: the pointer's scalar list in ValueTable, and the aggregate's scalar count
  // or 0.
  private final IntColumn pointerLists;
  private final IntColumn scalarCounts;

  AggregateLoads(ColumnArena arena, TranslationContext context) {
    super(context);
    pointerLists = arena.newIntColumn();
    scalarCounts = arena.newIntColumn();
  }

  void reset() {
    pointerLists.clear();
    scalarCounts.clear();
  }

  /** Records that {@code load} reads at {@code source}, which must be resolved. */
  void add(int load, PointerCursor source, int aggregateScalarCount) {
    Op op = builder.ir().op(load);
    if (aggregateScalarCount > MAX_SMALL_SCALAR_COUNT
        && (op == Op.LOAD || op == Op.LOAD_INVARIANT)
        && !source.hasQualifier(PointerCursor.SYNCHRONIZING_QUALIFIERS)
        && context.shader.isSimplifying()) {
      pointerLists.extend(load + 1, 0);
      scalarCounts.extend(load + 1, 0);
      pointerLists.set(load, source.writeToList());
      scalarCounts.set(load, aggregateScalarCount);
    }
  }

  /** The recorded load that {@code value} is, or is a component of; else NONE. */
  int findLoad(int value) {
    if (scalarCounts.isEmpty()) {
      return Ir.NONE;
    }
    int load = builder.ir().op(value) == Op.COMPONENT ? builder.ir().src0(value) : value;
    return load < scalarCounts.size() && scalarCounts.get(load) != 0 ? load : Ir.NONE;
  }

  /** Returns the index of {@code value} among the components of its load. */
  int getComponentIndex(int value) {
    return builder.ir().op(value) == Op.COMPONENT ? builder.ir().src1(value) : 0;
  }

  /**
   * Returns the dword that the boolean {@code value} compares with zero, or else {@code value}
   * itself.
   */
  int unwrapBoolean(int value) {
    Ir ir = builder.ir();
    boolean isZeroTest =
        ir.op(value) == Op.INE
            && getIrType(ir.src0(value)) == Type.B32
            && ir.isZero(ir.src1(value));
    return isZeroTest ? ir.src0(value) : value;
  }

  int getAggregateScalarCount(int load) {
    return scalarCounts.get(load);
  }

  /**
   * Sets {@code pointer} to the address that {@code load} reads. Its type and storage class are
   * unchanged.
   */
  void readPointer(int load, PointerCursor pointer) {
    pointer.readFromList(pointerLists.get(load));
  }
}
