package dev.kiln.spirv.memory;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;

/**
 * Recognizes the stores that make a private array a copy of other memory, whether they come from
 * one SPIR-V instruction or from one per member. They must fill the array in order, within one
 * region, from {@link AggregateLoads} of one object. The source may have a different layout,
 * provided that it has a constant stride for each dimension. Costs one traversal of the array's
 * type for each stored scalar.
 */
final class ArrayCopies extends InstructionTranslator {
  static final int NO_COPY = -1;

  // The fields of a copy.
  private static final int ARRAY = 0;
  private static final int SOURCE_LIST = 1;
  private static final int EARLIEST_LOAD = 2;
  private static final int LAST_STORE = 3;
  private static final int FIRST_OFFSET = 4;
  private static final int IS_INVARIANT = 5;
  private static final int HAS_SAME_LAYOUT = 6;
  private static final int FIELD_COUNT = 7;

  private final VariableAllocator allocator;
  private final AggregateLoads loads;
  private final MemoryWriteTracker writes;
  private final ScalarPath path;
  private final PointerCursor source;
  private final PointerCursor firstSource;
  private final IntColumn copies;
  // For each scalar of each copy, the constant part of its byte offset in the source.
  private final IntColumn sourceOffsets;
  private final IntColumn latestCopiesByArray;
  // The one copy whose stores are incomplete. It is the last in copies and in sourceOffsets.
  private int partialCopy;

  ArrayCopies(
      ColumnArena arena,
      TranslationContext context,
      VariableAllocator allocator,
      AggregateLoads loads,
      MemoryWriteTracker writes) {
    super(context);
    this.allocator = allocator;
    this.loads = loads;
    this.writes = writes;
    path = new ScalarPath(arena, types);
    source = new PointerCursor(context);
    firstSource = new PointerCursor(context);
    copies = arena.newIntColumn();
    sourceOffsets = arena.newIntColumn();
    latestCopiesByArray = arena.newIntColumn();
  }

  void reset() {
    copies.clear();
    sourceOffsets.clear();
    latestCopiesByArray.clear();
    partialCopy = NO_COPY;
  }

  /**
   * Records that {@code store} writes {@code value} at {@code extraOffset} bytes after {@code
   * target}.
   */
  void recordStore(int store, PointerCursor target, int extraOffset, int value) {
    int array = (int) builder.ir().constantBits(target.base);
    int storedValue = loads.unwrapBoolean(value);
    int load = target.offset == Ir.NONE ? loads.findLoad(storedValue) : Ir.NONE;
    int byteOffset = target.constantOffset + extraOffset;
    if (load != Ir.NONE && byteOffset == 0 && isLarge(array)) {
      beginCopy(array, load, store);
    }
    if (partialCopy == NO_COPY || get(partialCopy, ARRAY) != array) {
      return;
    }
    if (load == Ir.NONE || !appendScalar(store, byteOffset, load, storedValue)) {
      discardPartialCopy();
    } else if (path.scalarIndex() + 1 == types.scalarCount(allocator.getArrayType(array))) {
      latestCopiesByArray.extend(array + 1, NO_COPY);
      latestCopiesByArray.set(array, partialCopy);
      partialCopy = NO_COPY;
    }
  }

  /**
   * Returns the copy that the array of the resolved {@code pointer} contains, or NO_COPY. In a
   * loop, the caller must check it again with {@link #isIntact} when the loop is complete.
   */
  int findCopy(PointerCursor pointer) {
    if (latestCopiesByArray.isEmpty()
        || pointer.space != MemoryAccessFlags.PRIVATE
        || pointer.hasQualifier(PointerCursor.SYNCHRONIZING_QUALIFIERS)) {
      return NO_COPY;
    }
    int array = (int) builder.ir().constantBits(pointer.base);
    int copy = array < latestCopiesByArray.size() ? latestCopiesByArray.get(array) : NO_COPY;
    if (copy == NO_COPY || !builder.isVisible(get(copy, LAST_STORE))) {
      return NO_COPY;
    }
    writes.scanTo(builder.ir().size());
    return isIntact(copy) ? copy : NO_COPY;
  }

  /** Whether the code that the write tracker has scanned leaves the copy equal to its source. */
  boolean isIntact(int copy) {
    Ir ir = builder.ir();
    int store = get(copy, LAST_STORE);
    readSource(copy, source);
    return !writes.mayBeWrittenAfter(store, ir.operand(store, 0), MemoryAccessFlags.PRIVATE)
        && (isInvariant(copy)
            || !writes.mayBeWrittenAfter(
                get(copy, EARLIEST_LOAD),
                source.base,
                source.space | (source.qualifiers & PointerCursor.ACCESS_QUALIFIERS)));
  }

  /** The instruction after which a write can make the copy differ from its source. */
  int getStart(int copy) {
    return get(copy, isInvariant(copy) ? LAST_STORE : EARLIEST_LOAD);
  }

  int getType(int copy) {
    return allocator.getArrayType(get(copy, ARRAY));
  }

  boolean isInvariant(int copy) {
    return get(copy, IS_INVARIANT) != 0;
  }

  /** Whether the source is an object of the copy's own type within another private array. */
  boolean isSourcePrivateObject(int copy) {
    readSource(copy, source);
    if (source.space != MemoryAccessFlags.PRIVATE || get(copy, HAS_SAME_LAYOUT) == 0) {
      return false;
    }
    int type = allocator.getArrayType((int) builder.ir().constantBits(source.base));
    int remainder = getSourceOffset(copy, 0);
    while (type != getType(copy) && types.isComposite(type)) {
      int index = types.findChildAtOffset(type, remainder);
      remainder -= types.getChildOffset(type, index);
      type = types.getChildType(type, index);
    }
    return type == getType(copy) && remainder == 0;
  }

  /** Sets {@code pointer} to the source's first load. */
  void readSource(int copy, PointerCursor pointer) {
    pointer.readFromList(get(copy, SOURCE_LIST));
  }

  int getSourceOffset(int copy, int scalarIndex) {
    return sourceOffsets.get(get(copy, FIRST_OFFSET) + scalarIndex);
  }

  /** The source's byte stride in a {@code dimension} of {@code scalar}, a path within the copy. */
  int getSourceStride(int copy, ScalarPath scalar, int dimension) {
    return getSourceOffset(copy, scalar.originIndex() + scalar.scalarStride(dimension))
        - getSourceOffset(copy, scalar.originIndex());
  }

  private boolean isLarge(int array) {
    return types.scalarCount(allocator.getArrayType(array)) > AggregateLoads.MAX_SMALL_SCALAR_COUNT;
  }

  private void beginCopy(int array, int load, int store) {
    discardPartialCopy();
    loads.readPointer(load, firstSource);
    partialCopy = copies.size();
    copies.extend(partialCopy + FIELD_COUNT, 0);
    set(ARRAY, array);
    set(SOURCE_LIST, firstSource.writeToList());
    set(EARLIEST_LOAD, load);
    set(LAST_STORE, store);
    set(FIRST_OFFSET, sourceOffsets.size());
    set(IS_INVARIANT, builder.ir().op(load) == Op.LOAD_INVARIANT ? 1 : 0);
    set(HAS_SAME_LAYOUT, 1);
  }

  private void discardPartialCopy() {
    if (partialCopy != NO_COPY) {
      sourceOffsets.resize(get(partialCopy, FIRST_OFFSET));
      copies.resize(partialCopy);
      partialCopy = NO_COPY;
    }
  }

  /** Returns false if the scalar does not continue the partial copy. */
  private boolean appendScalar(int store, int byteOffset, int load, int storedValue) {
    Ir ir = builder.ir();
    loads.readPointer(load, source);
    path.resolve(getType(partialCopy), byteOffset);
    if (path.scalarIndex() != sourceOffsets.size() - get(partialCopy, FIRST_OFFSET)
        || ir.region(store) != ir.region(get(partialCopy, LAST_STORE))
        || isInvariant(partialCopy) != (ir.op(load) == Op.LOAD_INVARIANT)
        || !isInSameObject(source, firstSource)) {
      return false;
    }
    int offset =
        source.constantOffset
            + loads.getComponentIndex(storedValue) * Type.byteSize(getIrType(storedValue));
    sourceOffsets.add(offset);
    set(EARLIEST_LOAD, Math.min(get(partialCopy, EARLIEST_LOAD), load));
    set(LAST_STORE, store);
    if (offset - getSourceOffset(partialCopy, 0) != byteOffset) {
      set(HAS_SAME_LAYOUT, 0);
    }
    return matchesStrides(offset);
  }

  private boolean isInSameObject(PointerCursor pointer, PointerCursor first) {
    return pointer.space == first.space
        && pointer.base == first.base
        && pointer.offset == first.offset
        && pointer.step == first.step
        && pointer.indexedStrides == first.indexedStrides
        && ((pointer.qualifiers ^ first.qualifiers) & PointerCursor.ACCESS_QUALIFIERS) == 0
        && builder.isVisible(pointer.offset);
  }

  /**
   * Returns whether {@code offset} equals the offset that the strides of the preceding scalars
   * predict for {@link #path}.
   */
  private boolean matchesStrides(int offset) {
    long expected = getSourceOffset(partialCopy, path.originIndex());
    for (int dimension = 0; dimension < path.dimensionCount(); dimension++) {
      if (path.index(dimension) > 0) {
        int stride = getSourceStride(partialCopy, path, dimension);
        if (stride < 0) {
          return false;
        }
        expected += (long) path.index(dimension) * stride;
      }
    }
    return expected == offset;
  }

  private int get(int copy, int field) {
    return copies.get(copy + field);
  }

  private void set(int field, int value) {
    copies.set(partialCopy + field, value);
  }
}
