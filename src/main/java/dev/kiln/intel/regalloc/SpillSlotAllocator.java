package dev.kiln.intel.regalloc;

import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Assigns scratch slots to spilled registers by a linear scan, so that scratch size follows the
 * register pressure and not the program's length.
 *
 * <p>A <em>group</em> is a sequence of adjacent spilled registers of one block, identified by its
 * first register. One message may transfer it, so its slots are adjacent. A group reuses the slots
 * of an equally long group whose live range has ended.
 */
final class SpillSlotAllocator {
  private static final int NONE = -1;

  private final MachineBuilder machine;
  private final LiveRanges ranges;
  private final IntColumn slots;
  private final IntColumn groupLengths;
  private final IntColumn groupEnds;
  // A group is in one of three linked lists at a time. The index is inst + 1, as a start can be -1.
  private final IntColumn groupsByStart;
  private final IntColumn groupsByEnd;
  private final IntColumn freeGroupsByLength;
  private final IntColumn nextGroups;
  private int slotCount;

  SpillSlotAllocator(ColumnArena arena, MachineBuilder machine, LiveRanges ranges) {
    this.machine = machine;
    this.ranges = ranges;
    slots = arena.newIntColumn();
    groupLengths = arena.newIntColumn();
    groupEnds = arena.newIntColumn();
    groupsByStart = arena.newIntColumn();
    groupsByEnd = arena.newIntColumn();
    freeGroupsByLength = arena.newIntColumn();
    nextGroups = arena.newIntColumn();
  }

  /** Starts a program. */
  void reset() {
    slotCount = 0;
  }

  /** Assigns slots to the registers that {@code plan} spills, after those of earlier rounds. */
  void assignSlots(SpillPlan plan, int registerCount) {
    int listCount = machine.code().size() + 1;
    slots.reset(registerCount, NONE);
    groupsByStart.reset(listCount, NONE);
    groupsByEnd.reset(listCount, NONE);
    freeGroupsByLength.reset(registerCount + 1, NONE);
    findGroups(plan, registerCount);
    for (int index = 0; index < listCount; index++) {
      while (groupsByStart.get(index) != NONE) {
        int group = popGroup(groupsByStart, index);
        allocateGroup(group);
        pushGroup(groupsByEnd, groupEnds.get(group) + 1, group);
      }
      while (groupsByEnd.get(index) != NONE) {
        int group = popGroup(groupsByEnd, index);
        pushGroup(freeGroupsByLength, groupLengths.get(group), group);
      }
    }
  }

  int getSlot(int vreg) {
    return slots.get(vreg);
  }

  int getSlotCount() {
    return slotCount;
  }

  private void findGroups(SpillPlan plan, int registerCount) {
    VirtualRegisters registers = machine.registers();
    groupLengths.resize(registerCount);
    groupEnds.resize(registerCount);
    nextGroups.resize(registerCount);
    for (int vreg = 0; vreg < registerCount; ) {
      if (!plan.isSpilled(vreg)) {
        vreg++;
        continue;
      }
      int group = vreg;
      int start = ranges.start(group);
      int end = ranges.end(group);
      while (++vreg < registerCount
          && plan.isSpilled(vreg)
          && registers.blockStart(vreg) == registers.blockStart(group)) {
        start = Math.min(start, ranges.start(vreg));
        end = Math.max(end, ranges.end(vreg));
      }
      groupLengths.set(group, vreg - group);
      groupEnds.set(group, end);
      pushGroup(groupsByStart, start + 1, group);
    }
  }

  private void allocateGroup(int group) {
    int length = groupLengths.get(group);
    int firstSlot = slotCount;
    if (freeGroupsByLength.get(length) == NONE) {
      slotCount += length;
    } else {
      firstSlot = slots.get(popGroup(freeGroupsByLength, length));
    }
    for (int i = 0; i < length; i++) {
      slots.set(group + i, firstSlot + i);
    }
  }

  private void pushGroup(IntColumn lists, int index, int group) {
    nextGroups.set(group, lists.get(index));
    lists.set(index, group);
  }

  private int popGroup(IntColumn lists, int index) {
    int group = lists.get(index);
    lists.set(index, nextGroups.get(group));
    return group;
  }
}
