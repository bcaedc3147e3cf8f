package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Translates loads and stores through pointers of every storage class. Memory is accessed one
 * vector at a time.
 */
public final class LoadStoreTranslator extends InstructionTranslator {
  private static final int MAX_ACCESS_COMPONENTS = 4;

  /** A larger aggregate does not fit in registers, so a copy alternates its loads and stores. */
  private static final int MAX_BUFFERED_SCALAR_COUNT = 128;

  private final VariableAllocator allocator;
  private final PointerTranslator pointers;
  private final ScalarizedAccess scalarizedAccess;
  private final ConstantArrayPromoter constantArrays;
  private final PointerCursor pointer;
  private final PointerCursor leaf;
  private final PointerCursor source;
  private final AggregateLoads aggregateLoads;
  private final MemoryWriteTracker writes;
  private final ArrayCopies copies;
  private final CopyPropagation copyPropagation;
  // Within one store: the last load that was rematerialized, and its new copy.
  private int originalLoad;
  private int repeatedLoad;

  public LoadStoreTranslator(
      ColumnArena arena,
      TranslationContext context,
      VariableAllocator allocator,
      PointerTranslator pointers,
      ScalarizedAccess scalarizedAccess) {
    super(context);
    this.allocator = allocator;
    this.pointers = pointers;
    this.scalarizedAccess = scalarizedAccess;
    constantArrays = new ConstantArrayPromoter(arena, context, allocator);
    pointer = new PointerCursor(context);
    leaf = new PointerCursor(context);
    source = new PointerCursor(context);
    aggregateLoads = new AggregateLoads(arena, context);
    writes = new MemoryWriteTracker(arena, context);
    copies = new ArrayCopies(arena, context, allocator, aggregateLoads, writes);
    copyPropagation = new CopyPropagation(arena, context, copies, writes);
  }

  public void reset() {
    aggregateLoads.reset();
    writes.reset();
    copies.reset();
    copyPropagation.reset();
  }

  /** Must follow the translation of the entry point's last instruction. */
  public void propagateCopies() {
    copyPropagation.replaceLoads();
  }

  public int translateLoad() {
    pointer.readFromId(cursor.id(0));
    int type = getResultType();
    pointer.setTypeIfUntyped(type);
    types.requireMatch(pointer.type, type);
    MemoryOperands.applyToPointer(cursor, 1, pointer);
    return pointers.convertFromData(type, loadData(pointer));
  }

  public void translateStore() {
    if (cursor.opcode() == SpirvOpcode.OpCopyMemory) {
      translateCopyMemory();
      return;
    }
    pointer.readFromId(cursor.id(0));
    pointer.setTypeIfUntyped(getOperandType(1));
    MemoryOperands.applyToPointer(cursor, 2, pointer);
    storeId(pointer, cursor.id(1));
  }

  void storeId(PointerCursor target, int id) {
    int data = pointers.convertToData(id, target.type);
    if (!constantArrays.replaceStore(target, id, data)) {
      storeData(target, data);
    }
  }

  public void storeData(PointerCursor target, int data) {
    if (target.isScalarized()) {
      scalarizedAccess.store(target, data);
      return;
    }
    target.requireWritable();
    int size = types.scalarCount(target.type);
    context.stepLimit.addSteps(size);
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex += types.scalarCount(leaf.type)) {
      leaf.copyFrom(target);
      leaf.moveToLeaf(scalarIndex);
      storeLeaf(data + scalarIndex);
    }
  }

  private void translateCopyMemory() {
    pointer.readFromId(cursor.id(1));
    pointer.setTypeIfUntyped(types.element(getOperandType(0)));
    int type = pointer.type;
    require(type != TypeTable.NONE, "the source or the target must be a typed pointer");
    MemoryOperands.applyToSource(cursor, 2, pointer);
    int data = loadData(pointer);
    pointer.readFromId(cursor.id(0));
    pointer.setTypeIfUntyped(type);
    types.requireMatch(type, pointer.type);
    MemoryOperands.applyToPointer(cursor, 2, pointer);
    storeData(pointer, data);
  }

  public int loadData(PointerCursor sourcePointer) {
    requireType(
        !types.isRayQuery(sourcePointer.type),
        sourcePointer.type,
        "a ray query, which has type %s, cannot be loaded or copied");
    if (sourcePointer.isScalarized()) {
      return scalarizedAccess.load(sourcePointer);
    }
    int size = types.scalarCount(sourcePointer.type);
    int result = values.allocateList(size);
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex += types.scalarCount(leaf.type)) {
      leaf.copyFrom(sourcePointer);
      leaf.moveToLeaf(scalarIndex);
      if (leaf.pointsToDescriptor()) {
        for (int handleIndex = 0; handleIndex < types.scalarCount(leaf.type); handleIndex++) {
          values.set(
              result + scalarIndex + handleIndex,
              allocator.descriptors().emitHandle(leaf, handleIndex));
        }
      } else {
        loadLeaf(result + scalarIndex, size);
      }
    }
    return result;
  }

  private void loadLeaf(int result, int aggregateScalarCount) {
    boolean isZeroOrOne = context.shader.isSimplifying() && constantArrays.isZeroOneTable(leaf);
    allocator.resolvePointer(leaf);
    int scalar = types.findScalarIrType(leaf.type, 0);
    int storedType = scalar == Type.BOOL ? Type.B32 : scalar;
    int count = types.scalarCount(leaf.type);
    Op op = leaf.selectLoadOpcode();
    // The components of a copy's vector may not be adjacent in its source.
    int maxWidth = copies.findCopy(leaf) == ArrayCopies.NO_COPY ? getMaxAccessWidth() : 1;
    for (int first = 0; first < count; first += maxWidth) {
      int width = Math.min(maxWidth, count - first);
      leaf.constantOffset += first == 0 ? 0 : getComponentOffset(maxWidth);
      int loaded = emitLoad(op, Type.ofVector(storedType, width), leaf, aggregateScalarCount);
      for (int i = 0; i < width; i++) {
        int value = builder.extractComponent(loaded, i);
        if (isZeroOrOne) {
          // A mix by the corners of a quad becomes a select now: no pass may do that to a position.
          int isOne = builder.emitWithConstant(Op.FNE, value, 0);
          value = builder.emitConversion(Op.B2F, Type.B32, isOne);
        }
        values.set(
            result + first + i,
            scalar == Type.BOOL ? builder.emitWithConstant(Op.INE, value, 0) : value);
      }
    }
  }

  private int emitLoad(Op op, int type, PointerCursor sourcePointer, int aggregateScalarCount) {
    int offset = sourcePointer.emitByteOffset(0);
    if (Type.componentCount(type) == 1) {
      copyPropagation.addCandidates(sourcePointer, Type.byteSize(type));
    }
    int load =
        builder.emitTyped(
            op,
            type,
            sourcePointer.base,
            offset,
            sourcePointer.computeAccessFlags(0, Type.byteSize(type)));
    copyPropagation.bindCandidates(load);
    aggregateLoads.add(load, sourcePointer, aggregateScalarCount);
    return load;
  }

  /**
   * If {@code value} is part of an aggregate too large for registers, and its memory is unchanged,
   * loads it again, which shortens its live range to this store. Else returns {@code value}.
   */
  private int rematerialize(int value) {
    Ir ir = builder.ir();
    int load = aggregateLoads.findLoad(value);
    if (ir.op(load) != Op.LOAD
        || aggregateLoads.getAggregateScalarCount(load) <= MAX_BUFFERED_SCALAR_COUNT) {
      return value;
    }
    if (load != originalLoad) {
      writes.scanTo(ir.size());
      if (writes.hasOpenLoopAfter(load)
          || writes.mayBeWrittenAfter(load, ir.src0(load), ir.src2(load))) {
        return value;
      }
      aggregateLoads.readPointer(load, source);
      originalLoad = load;
      repeatedLoad =
          emitLoad(Op.LOAD, ir.type(load), source, aggregateLoads.getAggregateScalarCount(load));
    }
    return builder.extractComponent(repeatedLoad, aggregateLoads.getComponentIndex(value));
  }

  private void storeLeaf(int data) {
    allocator.resolvePointer(leaf);
    leaf.requireWritable();
    int count = types.scalarCount(leaf.type);
    for (int first = 0; first < count; first += getMaxAccessWidth()) {
      int width = Math.min(getMaxAccessWidth(), count - first);
      int extraOffset = getComponentOffset(first);
      int mark = builder.markOperands();
      builder.pushOperand(leaf.base);
      builder.pushOperand(leaf.emitByteOffset(extraOffset));
      int value = NONE;
      originalLoad = NONE;
      for (int i = 0; i < width; i++) {
        value = rematerialize(values.get(data + first + i));
        value =
            getIrType(value) == Type.BOOL ? builder.emitConversion(Op.B2I, Type.B32, value) : value;
        builder.pushOperand(value);
      }
      builder.pushOperand(leaf.computeAccessFlags(extraOffset, Type.byteSize(getIrType(value))));
      int store = builder.emitWithOperands(Op.STORE, Type.VOID, mark);
      for (int i = 0; i < width && leaf.space == MemoryAccessFlags.PRIVATE; i++) {
        value = values.get(data + first + i);
        copies.recordStore(
            store,
            leaf,
            getComponentOffset(first + i),
            getIrType(value) == Type.BOOL
                ? value
                : builder.ir().operand(store, Op.FIRST_DATA_OPERAND + i));
      }
    }
  }

  /**
   * Returns the maximum number of components in one access. It is 1 for a column of a row-major
   * matrix, whose components are not contiguous.
   */
  private int getMaxAccessWidth() {
    return leaf.hasQualifier(PointerCursor.ROW_MAJOR) ? 1 : MAX_ACCESS_COMPONENTS;
  }

  private int getComponentOffset(int component) {
    return component == 0 ? 0 : component * leaf.computeStride();
  }
}
