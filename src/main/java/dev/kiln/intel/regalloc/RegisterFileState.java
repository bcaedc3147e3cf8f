package dev.kiln.intel.regalloc;

import static dev.kiln.intel.isa.RegisterSet.NOT_FOUND;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.RegisterSet;
import java.util.Arrays;

/**
 * The virtual register that occupies each hardware register, or each dword of one, at the current
 * instruction.
 */
final class RegisterFileState {
  static final int NO_OWNER = -1;
  static final int MAX_SLOTS = 16;

  /** Longer blocks are allocated from the top of the register file, to limit fragmentation. */
  private static final int MAX_SHORT_BLOCK_LENGTH = 2;

  private static final int REUSE_DELAY = 24;

  private final RegisterSet usable = new RegisterSet();
  private final RegisterSet free = new RegisterSet();
  private final RegisterSet shared = new RegisterSet();
  private final RegisterSet delayed = new RegisterSet();
  private final RegisterSet reserved = new RegisterSet();
  private final RegisterSet candidates = new RegisterSet();
  private final int[] allocatedSlotMasks = new int[DeviceInfo.MAX_REGISTER_COUNT];
  // For each register, the mask of the allocated slots at which a value starts.
  private final int[] startSlotMasks = new int[DeviceInfo.MAX_REGISTER_COUNT];
  private final int[] owners = new int[DeviceInfo.MAX_REGISTER_COUNT * MAX_SLOTS];
  private int slotsPerRegister;
  private int delayStart;

  /**
   * Frees all registers. The usable set has {@code budget} registers, always including the
   * end-of-thread registers, less those below {@code first}.
   */
  void reset(DeviceInfo device, int first, int budget) {
    int count = device.registerCount();
    slotsPerRegister = device.minSimdWidth();
    usable.clear();
    usable.addRange(first, budget - DeviceInfo.END_OF_THREAD_REGISTER_COUNT);
    usable.addRange(count - DeviceInfo.END_OF_THREAD_REGISTER_COUNT, count);
    free.setToRangeStarts(usable, 1, count);
    shared.clear();
    reserved.clear();
    delayed.clear();
    Arrays.fill(allocatedSlotMasks, 0);
    Arrays.fill(startSlotMasks, 0);

    delayStart = 0;
  }

  boolean isUsable(int register) {
    return usable.contains(register);
  }

  /** Returns the registers that a search uses only if no others fit, for the caller to modify. */
  RegisterSet reserved() {
    return reserved;
  }

  /** Returns whether {@code slotCount} dwords from {@code slotIndex} are free. */
  boolean isFree(int slotIndex, int slotCount) {
    int register = slotIndex / MAX_SLOTS;
    return usable.contains(register)
        && (allocatedSlotMasks[register] >> slotIndex % MAX_SLOTS & ((1 << slotCount) - 1)) == 0;
  }

  /** Returns the free range of {@code length} registers that causes the least fragmentation. */
  int findPacked(int length, int limit) {
    candidates.setToDifference(free, reserved);
    candidates.setToRangeStarts(candidates, length, limit);
    if (candidates.isEmpty()) {
      candidates.setToRangeStarts(free, length, limit);
    }
    if (length == 1) {
      candidates.preferUnpaired();
    } else {
      candidates.preferEven();
    }
    candidates.preferNotIn(delayed);
    return length > MAX_SHORT_BLOCK_LENGTH ? candidates.findLast() : candidates.findNext(0);
  }

  /**
   * Returns the slot index of {@code slotCount} free, aligned dwords within one register below
   * {@code limit}.
   */
  int findSlots(int slotCount, int limit) {
    for (int register = shared.findNext(0);
        register != NOT_FOUND && register < limit;
        register = shared.findNext(register + 1)) {
      for (int slot = 0; slot < slotsPerRegister; slot += slotCount) {
        if ((allocatedSlotMasks[register] >> slot & ((1 << slotCount) - 1)) == 0) {
          return register * MAX_SLOTS + slot;
        }
      }
    }
    int register = findPacked(1, limit);
    return register == NOT_FOUND ? NOT_FOUND : register * MAX_SLOTS;
  }

  /**
   * Assigns {@code slotCount} dwords from {@code slotIndex}, as returned by {@link #findSlots}, to
   * {@code owner}.
   */
  void allocateSlots(int slotIndex, int slotCount, int owner) {
    int register = slotIndex / MAX_SLOTS;
    allocatedSlotMasks[register] |= ((1 << slotCount) - 1) << slotIndex % MAX_SLOTS;
    owners[slotIndex] = owner;
    startSlotMasks[register] |= 1 << slotIndex % MAX_SLOTS;
    free.remove(register);
    updateRegisterSets(register);
  }

  void releaseSlots(int slotIndex, int slotCount) {
    int register = slotIndex / MAX_SLOTS;
    allocatedSlotMasks[register] &= ~(((1 << slotCount) - 1) << slotIndex % MAX_SLOTS);
    startSlotMasks[register] &= ~(1 << slotIndex % MAX_SLOTS);
    updateRegisterSets(register);
  }

  /**
   * Delays reuse of the register that contains {@code slotIndex}, freed at instruction {@code
   * inst}. A send may still be reading it, so an early write would stall.
   */
  void delayRegisterReuse(int slotIndex, int inst) {
    if (inst - delayStart > REUSE_DELAY) {
      delayed.clear();
      delayStart = inst;
    }
    delayed.add(slotIndex / MAX_SLOTS);
  }

  private void updateRegisterSets(int register) {
    int allocatedMask = allocatedSlotMasks[register];
    if (allocatedMask == 0 && usable.contains(register)) {
      free.add(register);
    }
    if (allocatedMask == 0 || Integer.bitCount(allocatedMask) >= slotsPerRegister) {
      shared.remove(register);
    } else {
      shared.add(register);
    }
  }

  /**
   * Returns the virtual register that starts at dword {@code slot} of {@code register}, or {@link
   * #NO_OWNER}.
   */
  int owner(int register, int slot) {
    return (startSlotMasks[register] >> slot & 1) == 0
        ? NO_OWNER
        : owners[register * MAX_SLOTS + slot];
  }
}
