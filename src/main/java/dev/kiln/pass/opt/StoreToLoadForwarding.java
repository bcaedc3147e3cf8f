package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.HashIndex;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;
import dev.kiln.pass.analysis.AliasAnalysis;
import dev.kiln.pass.analysis.LoadStoreOperands;
import java.util.Arrays;

/**
 * Store-to-load forwarding and dead-store elimination. Replaces a loaded scalar with the one last
 * stored to or loaded from the same location, and removes stored scalars that are undefined or
 * overwritten before a read. Accesses with the same base and type are disambiguated by their
 * offsets at any distance, and others by {@link AliasAnalysis}. Available values propagate into and
 * across an IF, but not into a loop. Costs one scan, and one rewrite if there is a replacement.
 */
public final class StoreToLoadForwarding extends Rewriter implements Pass {
  private final Watchdog watchdog;
  private final HashIndex index;
  private final AliasAnalysis aliases;
  // Indexed by instruction: the first scalar of an access. Scalars are numbered from 1.
  private final IntColumn firstScalars;
  // Indexed by scalar: its access, its constant offset, and the scalar that supplies a load's value
  // or makes a store dead. Indexed by location, which is identified by its first scalar: the scalar
  // that it contains.
  private final IntColumn accesses;
  private final IntColumn offsets;
  private final IntColumn replacements;
  private final IntColumn availableScalars;
  // Indexed by alias class: the last store, the last earlier instruction that may have written
  // memory with another base or type, and the last instruction that may have read any memory.
  private final int[] lastStores = new int[LoadStoreOperands.ALIAS_CLASS_COUNT];
  private final int[] lastClobbers = new int[LoadStoreOperands.ALIAS_CLASS_COUNT];
  private final int[] lastReads = new int[LoadStoreOperands.ALIAS_CLASS_COUNT];
  private int lastBarrier;
  private boolean hasReplacement;

  public StoreToLoadForwarding(ColumnArena arena, Shader shader) {
    super(arena, shader);
    watchdog = arena.watchdog();
    index = new HashIndex(arena);
    aliases = new AliasAnalysis(arena, source);
    firstScalars = arena.newIntColumn();
    accesses = arena.newIntColumn();
    offsets = arena.newIntColumn();
    replacements = arena.newIntColumn();
    availableScalars = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "forward-memory";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    hasReplacement = false;
    if (source.contains(Op.STORE)) {
      analyzeAccesses();
    }
    if (hasReplacement) {
      run();
    }
    return hasReplacement;
  }

  private void analyzeAccesses() {
    shader.countUses();
    index.reset(0);
    aliases.reset(source);
    firstScalars.reset(source.size(), 0);
    accesses.reset(1, NONE);
    offsets.reset(1, 0);
    replacements.reset(1, 0);
    availableScalars.reset(1, 0);
    clobberAll(NONE);
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      watchdog.poll();
      Op op = source.op(inst);
      if (LoadStoreOperands.isIndependentOfMemory(op) || !isLive(inst)) {
        continue;
      }
      if ((op == Op.LOAD || op == Op.STORE)
          && !MemoryAccessFlags.hasQualifier(
              source.immediate(inst, 0), MemoryAccessFlags.VOLATILE)) {
        addAccess(inst, op == Op.STORE);
      } else if (op == Op.BREAK || (op.readsState() && op != Op.LOAD)) {
        Arrays.fill(lastReads, inst);
      } else {
        clobberAll(inst);
      }
    }
  }

  private void clobberAll(int inst) {
    lastBarrier = inst;
    Arrays.fill(lastStores, NONE);
    Arrays.fill(lastClobbers, inst);
    Arrays.fill(lastReads, inst);
  }

  private void addAccess(int inst, boolean isStore) {
    int aliasClass = LoadStoreOperands.getAliasClass(source, inst);
    int lastStore = lastStores[aliasClass];
    int clobber =
        lastStore != NONE && !haveSameBaseAndType(lastStore, inst)
            ? lastStore
            : lastClobbers[aliasClass];
    int offset = LoadStoreOperands.getConstantOffset(source, source.operand(inst, 1));
    int scalarBytes = Type.byteSize(LoadStoreOperands.getScalarType(source, inst));
    int record =
        aliases.addAccess(inst, offset, offset + LoadStoreOperands.getByteSize(source, inst));
    firstScalars.set(inst, accesses.size());
    for (int i = 0, count = LoadStoreOperands.getComponentCount(source, inst); i < count; i++) {
      int scalar = accesses.add(inst);
      offsets.add(offset + i * scalarBytes);
      replacements.add(0);
      availableScalars.add(0);
      if (isStore) {
        processStore(scalar, findLocation(scalar), aliasClass);
      } else {
        processLoad(scalar, findLocation(scalar), aliasClass, clobber, record);
      }
    }
    if (isStore) {
      lastClobbers[aliasClass] = clobber;
      lastStores[aliasClass] = inst;
    }
  }

  private void processLoad(int scalar, int location, int aliasClass, int clobber, int record) {
    int inst = accesses.get(scalar);
    int earlierAccess = accesses.get(availableScalars.get(location));
    if ((earlierAccess > clobber
            || (earlierAccess > lastBarrier && !aliases.mayBeWrittenAfter(earlierAccess, record)))
        && source.isVisible(earlierAccess, inst)
        && !mayBeDiscarded(earlierAccess)) {
      recordReplacement(scalar, availableScalars.get(location));
    } else {
      // Since the clobber, only an access to this same location can have stored the loaded value.
      lastReads[aliasClass] =
          Math.max(lastReads[aliasClass], earlierAccess > clobber ? inst : clobber);
      availableScalars.set(location, scalar);
    }
  }

  /**
   * With robust access, an out-of-bounds store or a store to a null buffer is discarded, so it must
   * not be forwarded.
   */
  private boolean mayBeDiscarded(int access) {
    return shader.isRobust()
        && source.op(access) == Op.STORE
        && MemoryAccessFlags.space(source.immediate(access, 0)) == MemoryAccessFlags.STORAGE;
  }

  private void processStore(int scalar, int location, int aliasClass) {
    int inst = accesses.get(scalar);
    int earlierAccess = accesses.get(availableScalars.get(location));
    if (earlierAccess > lastReads[aliasClass]
        && source.op(earlierAccess) == Op.STORE
        && source.region(earlierAccess) == source.region(inst)) {
      recordReplacement(availableScalars.get(location), scalar);
    }
    if (source.op(getStoredValue(scalar)) == Op.UNDEF) {
      recordReplacement(scalar, scalar);
    }
    availableScalars.set(location, scalar);
  }

  private void recordReplacement(int scalar, int replacement) {
    replacements.set(scalar, replacement);
    hasReplacement = true;
  }

  private int findLocation(int scalar) {
    int inst = accesses.get(scalar);
    int hash = HashIndex.mixHash(LoadStoreOperands.hashBase(source, inst), offsets.get(scalar));
    for (int location = index.findFirst(hash); location != 0; location = index.findNext(hash)) {
      if (offsets.get(location) == offsets.get(scalar)
          && haveSameBaseAndType(accesses.get(location), inst)) {
        return location;
      }
    }
    index.put(hash, scalar);
    return scalar;
  }

  /** A coherent access may observe and publish more than a plain one, so it has another type. */
  private boolean haveSameBaseAndType(int first, int second) {
    return LoadStoreOperands.haveSameBase(source, first, second)
        && !MemoryAccessFlags.hasQualifier(
            source.immediate(first, 0) ^ source.immediate(second, 0), MemoryAccessFlags.COHERENT)
        && LoadStoreOperands.getScalarType(source, first)
            == LoadStoreOperands.getScalarType(source, second);
  }

  private int getStoredValue(int scalar) {
    int store = accesses.get(scalar);
    return source.operand(store, Op.FIRST_DATA_OPERAND + scalar - firstScalars.get(store));
  }

  @Override
  protected int rewriteInstruction(int inst) {
    Op op = source.op(inst);
    int first = firstScalars.get(op == Op.COMPONENT ? source.src0(inst) : inst);
    if (first == 0 || Type.componentCount(source.type(inst)) > 1) {
      return copyInstruction(inst);
    }
    if (op == Op.STORE) {
      emitTrimmedStore(inst, first);
      return NONE;
    }
    int replacement = replacements.get(op == Op.COMPONENT ? first + source.src1(inst) : first);
    if (replacement == 0) {
      return copyInstruction(inst);
    }
    int earlierAccess = accesses.get(replacement);
    return source.op(earlierAccess) == Op.STORE
        ? getMappedValue(getStoredValue(replacement))
        : builder.extractComponent(
            getMappedValue(earlierAccess), replacement - firstScalars.get(earlierAccess));
  }

  /**
   * Emits {@code store} without its leading and trailing dead scalars. Dead scalars in the middle
   * remain, so that the store is not split.
   */
  private void emitTrimmedStore(int store, int firstScalar) {
    int first = firstScalar;
    int end = first + LoadStoreOperands.getComponentCount(source, store);
    while (first < end && replacements.get(first) != 0) {
      first++;
    }
    while (first < end && replacements.get(end - 1) != 0) {
      end--;
    }
    if (first == end) {
      return;
    }
    int skippedBytes = offsets.get(first) - offsets.get(firstScalar);
    int offset =
        skippedBytes == 0
            ? getMappedOperand(store, 1)
            : builder.emitWithConstant(Op.IADD, getMappedOperand(store, 1), skippedBytes);
    int access = source.immediate(store, 0);
    int mark = builder.markOperands();
    builder.pushOperand(getMappedOperand(store, 0));
    builder.pushOperand(offset);
    for (int scalar = first; scalar < end; scalar++) {
      builder.pushOperand(getMappedValue(getStoredValue(scalar)));
    }
    builder.pushOperand(
        MemoryAccessFlags.withAlignment(
            access, MemoryAccessFlags.alignment(access) | skippedBytes));
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
  }
}
