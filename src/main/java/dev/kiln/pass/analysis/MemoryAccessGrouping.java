package dev.kiln.pass.analysis;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.HashIndex;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;
import dev.kiln.memory.Watchdog;

/**
 * Partitions loads and stores into groups that can be merged: the members differ only in a constant
 * offset, they execute under the same conditions, and no instruction between them conflicts. Only
 * the used components of a load are considered. Uniform loads at constant offsets are excluded,
 * because back ends push or block-load them.
 */
public final class MemoryAccessGrouping {
  // A sort key consists of a group, a start offset within a window, and a member index.
  private static final int MEMBER_BITS = 22;
  private static final int WINDOW_BITS = 19;
  private static final int HALF_WINDOW = 1 << (WINDOW_BITS - 1);

  /** The most instructions by which an access moves if it crosses an IF, to limit live ranges. */
  private static final int MAX_DISTANCE_ACROSS_IF = 128;

  private final Watchdog watchdog;
  private final Shader shader;
  private final HashIndex index;
  // Indexed by instruction: the mask of a load's used components.
  private final IntColumn usedComponents;
  // A member is identified by its record.
  private final AliasAnalysis aliases;
  // Indexed by member.
  private final IntColumn starts;
  private final IntColumn ends;
  // Indexed by group, which is identified by its first member: its last member.
  private final IntColumn lastMembers;
  private final LongColumn sortKeys;
  // The last instructions that no access crosses, and that no invariant load crosses.
  private int lastBarrier;
  private int lastInvariantBarrier;
  private int lastEndIf;
  private Ir ir;

  public MemoryAccessGrouping(ColumnArena arena, Shader shader) {
    watchdog = arena.watchdog();
    this.shader = shader;
    ir = shader.ir();
    index = new HashIndex(arena);
    usedComponents = arena.newIntColumn();
    aliases = new AliasAnalysis(arena, ir);
    starts = arena.newIntColumn();
    ends = arena.newIntColumn();
    lastMembers = arena.newIntColumn();
    sortKeys = arena.newLongColumn();
  }

  public void groupAccesses() {
    ir = shader.ir();
    sortKeys.clear();
    if (!ir.contains(Op.LOAD) && !ir.contains(Op.STORE) && !hasInvariantMember()) {
      return;
    }
    UseCountAnalysis uses = shader.countUses();
    findUsedComponents(uses);
    index.reset(0);
    aliases.reset(ir);
    starts.reset(1, 0);
    ends.reset(1, 0);
    lastMembers.reset(1, 0);
    lastBarrier = NONE;
    lastInvariantBarrier = NONE;
    lastEndIf = NONE;
    for (int inst = Ir.FIRST; inst < ir.size() && starts.size() < 1 << (MEMBER_BITS - 1); inst++) {
      Op op = ir.op(inst);
      if (op == Op.LOAD || op == Op.LOAD_INVARIANT || op == Op.STORE) {
        if (uses.isLive(inst) && !LoadStoreOperands.isConstantOffsetUniform(ir, inst)) {
          addAccess(op, inst);
        }
      } else if (op == Op.END_IF) {
        lastEndIf = inst;
      } else if (!LoadStoreOperands.isIndependentOfMemory(op) && !isRepeatedBreak(op, inst)) {
        addBarrier(op, inst);
      }
    }
    sortKeys.sort();
  }

  /** Returns the number of accesses. They are sorted by group, then by start offset. */
  public int size() {
    return sortKeys.size();
  }

  public int group(int access) {
    return (int) (sortKeys.get(access) >>> (MEMBER_BITS + WINDOW_BITS));
  }

  public int instruction(int access) {
    return aliases.instruction(member(access));
  }

  /** Returns the constant offset of the first used byte of {@code access}. */
  public int startOffset(int access) {
    return starts.get(member(access));
  }

  public int endOffset(int access) {
    return ends.get(member(access));
  }

  private int member(int access) {
    return (int) sortKeys.get(access) & (1 << MEMBER_BITS) - 1;
  }

  private boolean hasInvariantMember() {
    int inst = ir.findOpcode(Op.LOAD_INVARIANT, Ir.FIRST);
    while (inst < ir.size()
        && (ir.op(inst) != Op.LOAD_INVARIANT
            || LoadStoreOperands.isConstantOffsetUniform(ir, inst))) {
      inst++;
    }
    return inst < ir.size();
  }

  private void findUsedComponents(UseCountAnalysis uses) {
    usedComponents.reset(ir.size(), 0);
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (ir.op(inst) == Op.COMPONENT && uses.isLive(inst)) {
        usedComponents.set(ir.src0(inst), usedComponents.get(ir.src0(inst)) | 1 << ir.src1(inst));
      }
    }
  }

  /** Returns whether {@code inst} is a BREAK that is never taken, because the last one was not. */
  private boolean isRepeatedBreak(Op op, int inst) {
    return op == Op.BREAK
        && ir.op(lastInvariantBarrier) == Op.BREAK
        && ir.src0(lastInvariantBarrier) == ir.src0(inst)
        && ir.region(lastInvariantBarrier) == ir.region(inst);
  }

  private void addBarrier(Op op, int inst) {
    lastBarrier = inst;
    // A load above an exit would be speculative, and one above a loop or a wait stays live too
    // long.
    if (op.isControl() || op == Op.TERMINATE || op == Op.DEMOTE || op == Op.BARRIER) {
      lastInvariantBarrier = inst;
    }
  }

  private void addAccess(Op op, int inst) {
    watchdog.poll();
    if (MemoryAccessFlags.hasQualifier(ir.immediate(inst, 0), MemoryAccessFlags.VOLATILE)) {
      addBarrier(op, inst);
    } else if (op == Op.STORE) {
      addMember(inst, 0, LoadStoreOperands.getComponentCount(ir, inst));
    } else {
      int usedMask = usedComponents.get(inst) == 0 ? 1 : usedComponents.get(inst);
      addMember(inst, Integer.numberOfTrailingZeros(usedMask), computeBitLength(usedMask));
    }
  }

  private void addMember(int inst, int firstComponent, int endComponent) {
    int componentBytes = Type.byteSize(LoadStoreOperands.getScalarType(ir, inst));
    int constantOffset = LoadStoreOperands.getConstantOffset(ir, ir.operand(inst, 1));
    starts.add(constantOffset + firstComponent * componentBytes);
    ends.add(constantOffset + endComponent * componentBytes);
    int member = aliases.addAccess(inst, starts.last(), ends.last());
    lastMembers.add(member);
    int windowOffset = starts.last() - computeWindowStart(inst);
    sortKeys.add(((long) findGroup(member) << WINDOW_BITS | windowOffset) << MEMBER_BITS | member);
  }

  /** Returns the first member of the group that {@code member} belongs to. */
  private int findGroup(int member) {
    int inst = aliases.instruction(member);
    int variable = LoadStoreOperands.getVariableOffset(ir, ir.operand(inst, 1));
    if (mayWrap(inst, variable)) {
      return member;
    }
    int hash =
        HashIndex.mixHash(
            HashIndex.mixHash(LoadStoreOperands.hashBase(ir, inst), ir.region(inst)),
            computeWindowStart(inst));
    int group = index.findFirst(hash);
    while (group != 0 && !areCompatible(aliases.instruction(group), inst)) {
      group = index.findNext(hash);
    }
    if (group != 0 && tryJoinGroup(group, member)) {
      return group;
    }
    index.put(hash, member);
    return member;
  }

  /** A load moves up to the group's first member, and the group's stores move down to a store. */
  private boolean tryJoinGroup(int group, int member) {
    int first = aliases.instruction(group);
    int inst = aliases.instruction(member);
    Op op = ir.op(inst);
    if (first < (op == Op.LOAD_INVARIANT ? lastInvariantBarrier : lastBarrier)
        || (first < lastEndIf && inst - first > MAX_DISTANCE_ACROSS_IF)) {
      return false;
    }
    if (op != Op.STORE) {
      return !aliases.mayBeWrittenAfter(first, member);
    }
    if (aliases.mayBeAccessedBetween(lastMembers.get(group), member)) {
      return false;
    }
    // A later load must not move above this store if it aliases one that moves down to it.
    aliases.mergeRecords(member, lastMembers.get(group));
    lastMembers.set(group, member);
    return true;
  }

  /**
   * With robust buffer access, an access just below offset 0 is valid, but merging it would put its
   * neighbor out of bounds too.
   */
  private boolean mayWrap(int inst, int variable) {
    return shader.isRobust()
        && variable != NONE
        && LoadStoreOperands.getAddressSpace(ir, inst) <= MemoryAccessFlags.STORAGE;
  }

  private boolean areCompatible(int first, int second) {
    return ir.op(first) == ir.op(second)
        && LoadStoreOperands.haveSameBase(ir, first, second)
        && computeWindowStart(first) == computeWindowStart(second)
        && ir.region(first) == ir.region(second)
        && getQualifiers(first) == getQualifiers(second);
  }

  private int getQualifiers(int inst) {
    int access = MemoryAccessFlags.withAlignment(ir.immediate(inst, 0), 1);
    return ir.op(inst) == Op.LOAD_INVARIANT
        ? access & ~MemoryAccessFlags.RESTRICT
        : MemoryAccessFlags.withSharedVariable(access, MemoryAccessFlags.UNKNOWN_VARIABLE);
  }

  /**
   * Returns the lowest offset of the window that contains {@code inst}. Each window has padding for
   * any vector at its end.
   */
  private int computeWindowStart(int inst) {
    int constantOffset = LoadStoreOperands.getConstantOffset(ir, ir.operand(inst, 1));
    return ((constantOffset + HALF_WINDOW / 2) & -HALF_WINDOW) - HALF_WINDOW / 2;
  }
}
