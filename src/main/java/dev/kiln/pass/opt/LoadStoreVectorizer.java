package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;
import dev.kiln.pass.analysis.DivergenceAnalysis;
import dev.kiln.pass.analysis.LoadStoreOperands;
import dev.kiln.pass.analysis.MemoryAccessGrouping;

/**
 * Merges each group of {@link MemoryAccessGrouping} into as few accesses as possible. A merged load
 * is emitted at its first member and a merged store at its last. This also removes redundant loads
 * and unused components. Costs one scan and a sort, and one rewrite if anything changes.
 */
public final class LoadStoreVectorizer extends Rewriter implements Pass {
  /** The maximum number of bytes per lane in one message. */
  private static final int MAX_PER_LANE_BYTES = 16;

  /** The maximum number of bytes in one message when the address is uniform. */
  private static final int MAX_UNIFORM_BYTES = 64;

  private static final int UNCHANGED = -1;

  private final Watchdog watchdog;
  private final MemoryAccessGrouping groups;
  private final DivergenceAnalysis divergence;
  private boolean isDivergenceValid;
  // Indexed by instruction.
  private final IntColumn chunkIndices;
  // Indexed by chunk: its accesses, byte range, scalar type and access flags, and the new value of
  // a load.
  private final IntColumn firstAccesses;
  private final IntColumn accessCounts;
  private final IntColumn startOffsets;
  private final IntColumn endOffsets;
  private final IntColumn types;
  private final IntColumn immediates;
  private final IntColumn values;

  public LoadStoreVectorizer(ColumnArena arena, Shader shader) {
    super(arena, shader);
    watchdog = arena.watchdog();
    groups = new MemoryAccessGrouping(arena, shader);
    divergence = new DivergenceAnalysis(arena);
    chunkIndices = arena.newIntColumn();
    firstAccesses = arena.newIntColumn();
    accessCounts = arena.newIntColumn();
    startOffsets = arena.newIntColumn();
    endOffsets = arena.newIntColumn();
    types = arena.newIntColumn();
    immediates = arena.newIntColumn();
    values = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "merge-accesses";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    groups.groupAccesses();
    if (groups.size() == 0) {
      return false;
    }
    isDivergenceValid = false;
    chunkIndices.reset(source.size(), UNCHANGED);
    firstAccesses.clear();
    accessCounts.clear();
    startOffsets.clear();
    endOffsets.clear();
    types.clear();
    immediates.clear();
    for (int first = 0, end; first < groups.size(); first = end) {
      end = first + 1;
      while (end < groups.size() && groups.group(end) == groups.group(first)) {
        end++;
      }
      if (source.op(groups.instruction(first)) == Op.STORE) {
        partitionStores(first, end);
      } else {
        partitionAccesses(first, end, false);
      }
    }
    if (firstAccesses.isEmpty()) {
      return false;
    }
    values.reset(firstAccesses.size(), NONE);
    run();
    return true;
  }

  /** Stores that overlap are not merged, because their order must be preserved. */
  private void partitionStores(int first, int end) {
    int firstDisjoint = first;
    int coveredEnd = groups.startOffset(first);
    for (int access = first; access < end; access++) {
      if (groups.startOffset(access) - coveredEnd < 0
          || (access + 1 < end && groups.startOffset(access + 1) - groups.endOffset(access) < 0)) {
        partitionAccesses(firstDisjoint, access, true);
        firstDisjoint = access + 1;
      }
      coveredEnd += Math.max(0, groups.endOffset(access) - coveredEnd);
    }
    partitionAccesses(firstDisjoint, end, true);
  }

  private void partitionAccesses(int first, int end, boolean isStore) {
    int maxBytes = isStore ? MAX_PER_LANE_BYTES : computeMaxLoadBytes(first, end);
    for (int next; first < end; first = next) {
      watchdog.poll();
      int start = groups.startOffset(first);
      int endOffset = groups.endOffset(first);
      // Unused bytes may be loaded only as part of aligned dwords.
      boolean isDwordAligned =
          !isStore && inferAlignment(first, start & -Integer.BYTES) >= Integer.BYTES;
      start =
          isDwordAligned && endOffset - (start & -Integer.BYTES) <= MAX_PER_LANE_BYTES
              ? start & -Integer.BYTES
              : start;
      // Constant offsets wrap at 2^31, so only their differences are compared.
      for (next = first + 1; next < end; next++) {
        if (groups.endOffset(next) - start
                > Math.max(isDwordAligned ? maxBytes : MAX_PER_LANE_BYTES, endOffset - start)
            || (groups.startOffset(next) - endOffset > 0 && !isDwordAligned)) {
          break;
        }
        endOffset += Math.max(0, groups.endOffset(next) - endOffset);
      }
      addChunk(first, next, next == first + 1 ? groups.startOffset(first) : start, endOffset);
    }
  }

  private int computeMaxLoadBytes(int first, int end) {
    if (groups.endOffset(end - 1) - groups.startOffset(first) <= MAX_PER_LANE_BYTES
        || end == first + 1) {
      return MAX_PER_LANE_BYTES;
    }
    if (!isDivergenceValid) {
      divergence.analyzeDivergence(source, (_, assumed) -> assumed);
      isDivergenceValid = true;
    }
    if (divergence.isDivergent(groups.instruction(first))) {
      return MAX_PER_LANE_BYTES;
    }
    int maxBytes = MAX_UNIFORM_BYTES;
    for (int access = first; access < end; access++) {
      maxBytes =
          Math.min(
              maxBytes,
              Type.MAX_COMPONENTS
                  * Type.byteSize(
                      LoadStoreOperands.getScalarType(source, groups.instruction(access))));
    }
    return maxBytes;
  }

  private void addChunk(int first, int end, int start, int endOffset) {
    int inst = groups.instruction(first);
    if (end == first + 1 && endOffset - start == LoadStoreOperands.getByteSize(source, inst)) {
      return;
    }
    int type = Type.B64;
    int alignment = 1;
    int flags = source.immediate(inst, 0);
    for (int access = first; access < end; access++) {
      if (MemoryAccessFlags.sharedVariable(source.immediate(groups.instruction(access), 0))
          != MemoryAccessFlags.sharedVariable(flags)) {
        flags = MemoryAccessFlags.withSharedVariable(flags, MemoryAccessFlags.UNKNOWN_VARIABLE);
      }
      chunkIndices.set(groups.instruction(access), firstAccesses.size());
      type = Math.min(type, LoadStoreOperands.getScalarType(source, groups.instruction(access)));
      alignment = Math.max(alignment, inferAlignment(access, start));
    }
    firstAccesses.add(first);
    accessCounts.add(end - first);
    startOffsets.add(start);
    endOffsets.add(endOffset);
    types.add(type);
    immediates.add(MemoryAccessFlags.withAlignment(flags, alignment));
  }

  /**
   * Returns the alignment of the constant offset {@code byteOffset} that can be inferred from
   * {@code access}, a member of the same group.
   */
  private int inferAlignment(int access, int byteOffset) {
    int inst = groups.instruction(access);
    int immediate = source.immediate(inst, 0);
    int offset = source.operand(inst, 1);
    int declaredAlignment =
        Integer.lowestOneBit(
            MemoryAccessFlags.alignment(immediate)
                | (byteOffset - LoadStoreOperands.getConstantOffset(source, offset)));
    int variable = LoadStoreOperands.getVariableOffset(source, offset);
    if (declaredAlignment >= Integer.BYTES
        || MemoryAccessFlags.space(immediate) == MemoryAccessFlags.GLOBAL) {
      return declaredAlignment;
    }
    int possibleOnes = variable == NONE ? 0 : (int) builder.ranges().getPossibleOnes(variable);
    return Math.max(
        declaredAlignment, Integer.lowestOneBit(possibleOnes | byteOffset | Integer.BYTES));
  }

  @Override
  protected int rewriteInstruction(int inst) {
    if (source.op(inst) == Op.COMPONENT && chunkIndices.get(source.src0(inst)) != UNCHANGED) {
      return extractLoadComponent(source.src0(inst), source.src1(inst));
    }
    int chunk = chunkIndices.get(inst);
    if (chunk == UNCHANGED) {
      return copyInstruction(inst);
    }
    if (source.op(inst) == Op.STORE) {
      if (values.increment(chunk, 1) == accessCounts.get(chunk)) {
        emitMergedStore(inst, chunk);
      }
      return NONE;
    }
    if (values.get(chunk) == NONE) {
      int type = types.get(chunk);
      int vectorType =
          Type.ofVector(
              type, (endOffsets.get(chunk) - startOffsets.get(chunk)) / Type.byteSize(type));
      values.set(
          chunk,
          builder.emitTyped(
              source.op(inst),
              vectorType,
              getMappedOperand(inst, 0),
              emitChunkOffset(inst, chunk),
              immediates.get(chunk)));
    }
    return Type.componentCount(source.type(inst)) == 1
        ? extractLoadComponent(inst, 0)
        : values.get(chunk);
  }

  private void emitMergedStore(int lastStore, int chunk) {
    int offset = emitChunkOffset(lastStore, chunk);
    int mark = builder.markOperands();
    builder.pushOperand(getMappedOperand(lastStore, 0));
    builder.pushOperand(offset);
    for (int access = firstAccesses.get(chunk);
        access < firstAccesses.get(chunk) + accessCounts.get(chunk);
        access++) {
      int inst = groups.instruction(access);
      for (int i = Op.FIRST_DATA_OPERAND; i < source.operandCount(inst); i++) {
        pushStoredValue(getMappedOperand(inst, i), types.get(chunk));
      }
    }
    builder.pushOperand(immediates.get(chunk));
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
  }

  /** Pushes {@code value} as operands of the scalar {@code type}, which may be smaller. */
  private void pushStoredValue(int value, int type) {
    if (builder.ir().type(value) == type) {
      builder.pushOperand(value);
    } else {
      pushStoredValue(builder.emit(Op.UNPACK_LOW, value), type);
      pushStoredValue(builder.emit(Op.UNPACK_HIGH, value), type);
    }
  }

  private int emitChunkOffset(int inst, int chunk) {
    int variable = LoadStoreOperands.getVariableOffset(source, source.operand(inst, 1));
    int constantOffset = builder.getInt32(startOffsets.get(chunk));
    if (variable == NONE) {
      return constantOffset;
    }
    // If one member's sum does not wrap, the variable offset is itself within the buffer.
    int memberOffset = source.operand(inst, 1);
    boolean isInBounds =
        memberOffset == variable
            ? !shader.isRobust()
            : source.hasFlag(memberOffset, InstructionFlags.NO_WRAP);
    int savedFlags = builder.flags();
    builder.setFlags(
        isInBounds
                && startOffsets.get(chunk) >= 0
                && LoadStoreOperands.getConstantOffset(source, memberOffset) >= 0
                && !isGlobal(inst)
            ? InstructionFlags.NO_WRAP
            : 0);
    int sum = builder.emit(Op.IADD, getMappedValue(variable), constantOffset);
    builder.setFlags(savedFlags);
    return sum;
  }

  private boolean isGlobal(int inst) {
    return MemoryAccessFlags.space(source.immediate(inst, 0)) == MemoryAccessFlags.GLOBAL;
  }

  private int extractLoadComponent(int load, int index) {
    int chunk = chunkIndices.get(load);
    int type = Type.scalarType(source.type(load));
    return extractValue(
        chunk,
        LoadStoreOperands.getConstantOffset(source, source.src1(load))
            + index * Type.byteSize(type)
            - startOffsets.get(chunk),
        type);
  }

  private int extractValue(int chunk, int byteOffset, int type) {
    if (type == types.get(chunk)) {
      return builder.extractComponent(values.get(chunk), byteOffset / Type.byteSize(type));
    }
    int halfType = Type.ofHalfSize(type);
    int low = extractValue(chunk, byteOffset, halfType);
    return builder.emit(
        Op.PACK, low, extractValue(chunk, byteOffset + Type.byteSize(halfType), halfType));
  }
}
