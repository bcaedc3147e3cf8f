package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.spirv.memory.ArrayCopies.NO_COPY;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;

/**
 * Makes loads from one of the {@link ArrayCopies} read its source. The optimizer then removes an
 * array that nothing reads, with its stores and their loads.
 *
 * <pre>
 * copy = items[i];              x = items[i].m[j];
 * x = copy.m[j];          =&gt;
 * </pre>
 *
 * <p>A write later in an enclosing loop can invalidate a copy, so each load is emitted as it is,
 * after the arithmetic for its address in the source. {@link #replaceLoads} redirects it when the
 * code is complete. A copy of a copy gives a load one <em>candidate</em> for each level.
 */
final class CopyPropagation extends InstructionTranslator {
  /** Bounds the candidates of one load. Deeper nesting keeps one copy per this many levels. */
  private static final int MAX_LEVEL_COUNT = 16;

  // The fields of a candidate.
  private static final int LOAD = 0;
  private static final int COPY = 1;
  private static final int ARRAY_BASE = 2;
  private static final int SOURCE_BASE = 3;
  private static final int SOURCE_OFFSET = 4;
  private static final int SOURCE_ACCESS = 5;
  private static final int NEXT = 6;
  private static final int FIELD_COUNT = 7;

  private static final int END_OF_LIST = -1;

  private final ArrayCopies copies;
  private final MemoryWriteTracker writes;
  private final ScalarPath path;
  private final PointerCursor pointer;
  private final PointerCursor source;
  private final IntColumn candidates;
  // Indexed by instruction: the first of the candidates that are checked there.
  private final IntColumn firstCandidates;
  private int firstUnbound;

  CopyPropagation(
      ColumnArena arena,
      TranslationContext context,
      ArrayCopies copies,
      MemoryWriteTracker writes) {
    super(context);
    this.copies = copies;
    this.writes = writes;
    path = new ScalarPath(arena, types);
    pointer = new PointerCursor(context);
    source = new PointerCursor(context);
    candidates = arena.newIntColumn();
    firstCandidates = arena.newIntColumn();
  }

  void reset() {
    candidates.clear();
    firstUnbound = 0;
  }

  /** Emits the source addresses of the scalar of {@code byteCount} bytes at {@code scalar}. */
  void addCandidates(PointerCursor scalar, int byteCount) {
    int copy = copies.findCopy(scalar);
    if (copy != NO_COPY) {
      pointer.copyFrom(scalar);
    }
    for (int level = 0; copy != NO_COPY && level < MAX_LEVEL_COUNT; level++) {
      int arrayBase = pointer.base;
      moveToSource(copy);
      candidates.add(NONE);
      candidates.add(copy);
      candidates.add(arrayBase);
      candidates.add(pointer.base);
      candidates.add(emitByteOffset());
      candidates.add(pointer.computeAccessFlags(0, byteCount));
      candidates.add(END_OF_LIST);
      copy = copies.isSourcePrivateObject(copy) ? copies.findCopy(pointer) : NO_COPY;
    }
  }

  /** Assigns the candidates that were just added to the {@code load} that follows them. */
  void bindCandidates(int load) {
    for (; firstUnbound < candidates.size(); firstUnbound += FIELD_COUNT) {
      candidates.set(firstUnbound + LOAD, load);
    }
  }

  /** Redirects each load to the deepest source that no write invalidates. Costs one IR scan. */
  void replaceLoads() {
    if (candidates.isEmpty()) {
      return;
    }
    firstCandidates.reset(builder.ir().size(), END_OF_LIST);
    for (int candidate = candidates.size() - FIELD_COUNT;
        candidate >= 0;
        candidate -= FIELD_COUNT) {
      int inst = findLastPredecessor(candidate);
      candidates.set(candidate + NEXT, firstCandidates.get(inst));
      firstCandidates.set(inst, candidate);
    }
    writes.reset();
    for (int inst = Ir.FIRST; inst < firstCandidates.size(); inst++) {
      for (int candidate = firstCandidates.get(inst);
          candidate != END_OF_LIST;
          candidate = candidates.get(candidate + NEXT)) {
        writes.scanTo(inst);
        replaceLoad(candidate);
      }
    }
  }

  /**
   * The last instruction that can execute between the copy and the load: the end of the outermost
   * loop that encloses only the load, or else the load itself.
   */
  private int findLastPredecessor(int candidate) {
    Ir ir = builder.ir();
    int start = copies.getStart(candidates.get(candidate + COPY));
    int last = candidates.get(candidate + LOAD);
    for (int region = ir.region(last); region > start; region = ir.region(region)) {
      last = ir.op(region) == Op.LOOP ? ir.endOfLoop(region) : last;
    }
    return last;
  }

  private void replaceLoad(int candidate) {
    Ir ir = builder.ir();
    int load = candidates.get(candidate + LOAD);
    int copy = candidates.get(candidate + COPY);
    // A load reads the array of a deeper level only if the previous level was replaced.
    if (ir.src0(load) == candidates.get(candidate + ARRAY_BASE) && copies.isIntact(copy)) {
      ir.replaceLoad(
          load,
          copies.isInvariant(copy) ? Op.LOAD_INVARIANT : Op.LOAD,
          candidates.get(candidate + SOURCE_BASE),
          candidates.get(candidate + SOURCE_OFFSET),
          candidates.get(candidate + SOURCE_ACCESS));
    }
  }

  /** Moves {@link #pointer} from a scalar of {@code copy} to that scalar in its source. */
  private void moveToSource(int copy) {
    path.resolve(copies.getType(copy), pointer.constantOffset);
    copies.readSource(copy, source);
    source.constantOffset = copies.getSourceOffset(copy, path.scalarIndex());
    if (pointer.offset != NONE) {
      int offset = emitIndexOffset(copy);
      source.offset = source.offset == NONE ? offset : builder.emit(Op.IADD, source.offset, offset);
      source.indexedStrides |= pointer.indexedStrides;
    }
    pointer.copyFrom(source);
  }

  /** Converts the variable offset of {@link #pointer} to the source's layout and alignment. */
  private int emitIndexOffset(int copy) {
    int sum = builder.getInt32(0);
    int remainder = pointer.offset;
    int maxOffset = 0;
    boolean hasSameStrides = true;
    for (int dimension = 0; dimension < path.dimensionCount(); dimension++) {
      int stride = path.byteStride(dimension);
      if ((pointer.indexedStrides & Integer.highestOneBit(stride)) != 0) {
        int sourceStride = copies.getSourceStride(copy, path, dimension);
        boolean isInnermost =
            Integer.lowestOneBit(pointer.indexedStrides) == Integer.highestOneBit(stride);
        int term =
            isInnermost && sourceStride % stride == 0
                ? builder.emitWithConstant(Op.IMUL, remainder, sourceStride / stride)
                : builder.emitWithConstant(
                    Op.IMUL, builder.emitWithConstant(Op.UDIV, remainder, stride), sourceStride);
        sum = builder.emit(Op.IADD, sum, term);
        remainder = builder.emitWithConstant(Op.UMOD, remainder, stride);
        hasSameStrides &= sourceStride == stride;
        maxOffset += (path.length(dimension) - 1) * sourceStride;
        source.step = Integer.lowestOneBit(source.step | sourceStride);
      }
    }
    int offset = hasSameStrides ? pointer.offset : sum;
    // No descriptor bounds these spaces, so an index out of bounds must not become a page fault.
    boolean isUnbounded =
        source.space == MemoryAccessFlags.GLOBAL || source.space == MemoryAccessFlags.CONSTANT;
    return isUnbounded ? builder.emitWithConstant(Op.UMIN, offset, maxOffset) : offset;
  }

  private int emitByteOffset() {
    return pointer.offset == NONE
        ? builder.getInt32(pointer.constantOffset)
        : builder.emitWithConstant(Op.IADD, pointer.offset, pointer.constantOffset);
  }
}
