package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Moves a private array to the constant data if it has a dynamic index and each of its bytes is
 * only ever assigned one constant. A read before the write is undefined, so their order is
 * irrelevant. Such an array gets size 0 in the metadata. Costs two scans, and one rewrite if any
 * array qualifies.
 */
public final class PromoteConstantArrays extends Rewriter implements Pass {
  /** A table with fewer entries is cheaper as a select chain. */
  private static final int MIN_ENTRY_COUNT = 9;

  private static final int TABLE_ALIGNMENT = 16;
  private static final int NO_TABLE = -1;

  private final IntColumn sizes;
  private final ByteColumn constantData;
  // Indexed by array: first the number of bytes stored or NO_TABLE, then its offset in stagingData,
  // finally its offset in the constant data.
  private final IntColumn tableOffsets;
  private final BitColumn isIndexed;
  private final ByteColumn stagingData;
  private final BitColumn stagedBytes;

  public PromoteConstantArrays(ColumnArena arena, Shader shader) {
    super(arena, shader);
    sizes = shader.info().privateArrays;
    constantData = shader.info().constantData;
    tableOffsets = arena.newIntColumn();
    isIndexed = arena.newBitColumn();
    stagingData = arena.newByteColumn();
    stagedBytes = arena.newBitColumn();
  }

  @Override
  public String name() {
    return "tabulate-arrays";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    if (sizes.isEmpty() || !findCandidates() || !buildTables()) {
      return false;
    }
    run();
    return true;
  }

  private boolean findCandidates() {
    tableOffsets.reset(sizes.size(), 0);
    isIndexed.reset(sizes.size());
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (LoadStoreOperands.isPrivate(source, inst)) {
        int array = LoadStoreOperands.getArrayIndex(source, inst);
        if (source.op(inst) == Op.STORE) {
          boolean isCandidate =
              tableOffsets.get(array) != NO_TABLE && storesConstants(inst, sizes.get(array));
          tableOffsets.set(
              array,
              isCandidate
                  ? tableOffsets.get(array) + LoadStoreOperands.getByteSize(source, inst)
                  : NO_TABLE);
        } else if (!source.isConstant(source.src1(inst))
            && sizes.get(array) >= MIN_ENTRY_COUNT * LoadStoreOperands.getByteSize(source, inst)) {
          isIndexed.set(array);
        }
      }
    }
    stagingData.clear();
    for (int array = 0; array < sizes.size(); array++) {
      // A mostly uninitialized table could be far larger than the shader.
      boolean candidate = isIndexed.get(array) && tableOffsets.get(array) >= sizes.get(array) / 2;
      tableOffsets.set(array, candidate ? stagingData.size() : NO_TABLE);
      stagingData.extend(candidate ? stagingData.size() + sizes.get(array) : 0, 0);
    }
    return !stagingData.isEmpty();
  }

  private boolean storesConstants(int store, int size) {
    for (int i = 1; i < source.operandCount(store); i++) {
      if (!source.isConstant(source.operand(store, i))) {
        return false;
      }
    }
    return source.constantBits(source.operand(store, 1))
        <= size - LoadStoreOperands.getByteSize(source, store);
  }

  private boolean buildTables() {
    stagedBytes.reset(stagingData.size());
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (source.op(inst) == Op.STORE && isPromoted(inst) && !stageStore(inst)) {
        tableOffsets.set(LoadStoreOperands.getArrayIndex(source, inst), NO_TABLE);
      }
    }
    int previousOffset = NO_TABLE;
    for (int array = 0; array < sizes.size(); array++) {
      if (tableOffsets.get(array) != NO_TABLE) {
        previousOffset = appendTable(tableOffsets.get(array), sizes.get(array), previousOffset);
        tableOffsets.set(array, previousOffset);
        sizes.set(array, 0);
      }
    }
    return previousOffset != NO_TABLE;
  }

  /**
   * Copies the constants of {@code store} to the staging data. Returns false if a byte already has
   * a different value.
   */
  private boolean stageStore(int store) {
    int size = Type.byteSize(LoadStoreOperands.getScalarType(source, store));
    int byteOffset =
        tableOffsets.get(LoadStoreOperands.getArrayIndex(source, store))
            + (int) source.constantBits(source.operand(store, 1));
    for (int i = 0, count = LoadStoreOperands.getByteSize(source, store);
        i < count;
        i++, byteOffset++) {
      long bits = source.constantBits(source.operand(store, Op.FIRST_DATA_OPERAND + i / size));
      int value = (int) (bits >>> (i % size * Byte.SIZE)) & 0xff;
      if (stagedBytes.get(byteOffset) && stagingData.get(byteOffset) != value) {
        return false;
      }
      stagedBytes.set(byteOffset);
      stagingData.set(byteOffset, value);
    }
    return true;
  }

  /**
   * Appends a table to the constant data and returns its offset. Reuses the table at {@code
   * previousOffset} if it is identical, as for repeated calls of one function.
   */
  private int appendTable(int start, int size, int previousOffset) {
    int matchLength = 0;
    while (previousOffset != NO_TABLE
        && matchLength < size
        && previousOffset + matchLength < constantData.size()
        && constantData.get(previousOffset + matchLength) == stagingData.get(start + matchLength)) {
      matchLength++;
    }
    if (matchLength == size) {
      return previousOffset;
    }
    constantData.align(TABLE_ALIGNMENT);
    int byteOffset = constantData.size();
    constantData.addAll(stagingData, start, size);
    constantData.align(Integer.BYTES);
    return byteOffset;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    if (!isPromoted(inst)) {
      return copyInstruction(inst);
    }
    if (source.op(inst) == Op.STORE) {
      return NONE;
    }
    int offset =
        builder.emitWithConstant(
            Op.IADD,
            getMappedOperand(inst, 1),
            tableOffsets.get(LoadStoreOperands.getArrayIndex(source, inst)));
    int access =
        MemoryAccessFlags.of(
            MemoryAccessFlags.CONSTANT,
            Math.min(MemoryAccessFlags.alignment(source.src2(inst)), TABLE_ALIGNMENT));
    return builder.emitTyped(Op.LOAD_INVARIANT, source.type(inst), NONE, offset, access);
  }

  private boolean isPromoted(int inst) {
    return LoadStoreOperands.isPrivate(source, inst)
        && tableOffsets.get(LoadStoreOperands.getArrayIndex(source, inst)) != NO_TABLE;
  }
}
