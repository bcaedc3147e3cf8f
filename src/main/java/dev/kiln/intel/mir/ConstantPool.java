package dev.kiln.intel.mir;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.VectorFloat;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;
import java.util.Arrays;

/**
 * Keeps the constants that cannot be immediates in scalar registers. Each is loaded once, at the
 * latest point outside all loops that dominates all its uses.
 *
 * <p>Constants share a load where the device has a wide enough immediate: two in a 64-bit integer,
 * or four in a vector of 8-bit floats.
 */
final class ConstantPool {
  private static final int SLOT_COUNT = 128;
  // Clearing the table after this many constants bounds the register pressure of constants.
  private static final int MAX_LIVE = 48;
  private static final int TOP = 0;

  private static final int NONE = -1;

  /**
   * The maximum number of instructions from a load to the first use of a constant that joins it.
   */
  private static final int MAX_SHARING_DISTANCE = 128;

  private final VirtualRegisters registers;

  // The lookup table. For each slot: the constant's bits, whether it has 64 of them, its load or
  // NONE, and its dword in the load's destination.
  private final long[] slotBits = new long[SLOT_COUNT];
  private final boolean[] slotIsWide = new boolean[SLOT_COUNT];
  private final int[] slotLoads = new int[SLOT_COUNT];
  private final byte[] slotDwords = new byte[SLOT_COUNT];

  // Indexed by load. A load of 8-bit floats has more than one dword, and is not in `wide`.
  private final LongColumn bits;
  private final BitColumn wide;
  private final IntColumn dwordCounts;
  private final IntColumn vregs;
  private final IntColumn insertionPoints;
  private final IntColumn definingRegions;
  // For each control-flow region, the index of its header branch and its parent region.
  private final IntColumn regionHeaders;
  private final IntColumn parents;
  private final BitColumn closed;
  private final IntColumn firstAtInst;
  private final IntColumn nextAtInst;
  private boolean hasQwordImmediates;
  private boolean hasVectorFloats;
  // The last load that has space for another constant, or NONE.
  private int openLoad;
  private int region;
  private int outermostLoop;
  private int liveCount;

  ConstantPool(ColumnArena arena, VirtualRegisters registers) {
    this.registers = registers;
    dwordCounts = arena.newIntColumn();
    bits = arena.newLongColumn();
    wide = arena.newBitColumn();
    vregs = arena.newIntColumn();
    insertionPoints = arena.newIntColumn();
    definingRegions = arena.newIntColumn();
    regionHeaders = arena.newIntColumn();
    parents = arena.newIntColumn();
    closed = arena.newBitColumn();
    firstAtInst = arena.newIntColumn();
    nextAtInst = arena.newIntColumn();
  }

  void reset(DeviceInfo device) {
    hasQwordImmediates = device.has(DeviceFeature.INT64);
    hasVectorFloats = device.has(DeviceFeature.VECTOR_FLOAT_IMMEDIATES);
    dwordCounts.clear();
    clearLookupTable();
    bits.clear();
    wide.reset(0);
    vregs.clear();
    insertionPoints.clear();
    definingRegions.clear();
    regionHeaders.reset(1, 0);
    parents.reset(1, TOP);
    closed.reset(1);
    region = TOP;
    outermostLoop = TOP;
  }

  void enterRegion(int inst, boolean loop) {
    regionHeaders.add(inst);
    region = parents.add(region);
    closed.extend(region + 1);
    if (loop && outermostLoop == TOP) {
      outermostLoop = region;
    }
  }

  /** Closes the innermost region and returns the index of its header instruction. */
  int exitRegion() {
    int exited = region;
    closed.set(exited);
    region = parents.get(exited);
    if (exited == outermostLoop) {
      outermostLoop = TOP;
    }
    return regionHeaders.get(exited);
  }

  /**
   * Returns the scalar of {@code type} that contains {@code value}, or the null operand. Hoists its
   * load out of closed regions.
   */
  long findConstant(long value, DataType type) {
    int slot = findSlot(value, type.bytes() == Long.BYTES);
    int load = slotLoads[slot];
    if (load == NONE) {
      return Operand.NULL;
    }
    for (int definingRegion = definingRegions.get(load);
        closed.get(definingRegion);
        definingRegion = parents.get(definingRegion)) {
      insertionPoints.set(load, regionHeaders.get(definingRegion));
      definingRegions.set(load, parents.get(definingRegion));
    }
    return toOperand(slot, type);
  }

  /** Adds {@code value} for its first use, at {@code inst}, and returns the scalar that has it. */
  long addConstant(long value, DataType type, int inst) {
    if (++liveCount > MAX_LIVE) {
      clearLookupTable();
    }
    boolean isWide = type.bytes() == Long.BYTES;
    boolean isShareable =
        !isWide && (hasQwordImmediates || (hasVectorFloats && VectorFloat.isExact((int) value)));
    int slot = findSlot(value, isWide);
    slotBits[slot] = value;
    slotIsWide[slot] = isWide;
    if (isShareable && canJoinOpenLoad(inst)) {
      slotLoads[slot] = openLoad;
      slotDwords[slot] = (byte) dwordCounts.get(openLoad);
      joinOpenLoad((int) value);
    } else {
      slotLoads[slot] = addLoad(value, isWide, inst);
      slotDwords[slot] = 0;
      openLoad = isShareable ? slotLoads[slot] : openLoad;
    }
    return toOperand(slot, type);
  }

  private long toOperand(int slot, DataType type) {
    return Operand.toScalar(
        Operand.withOffset(
            Operand.ofVirtual(vregs.get(slotLoads[slot]), type), slotDwords[slot] * Integer.BYTES));
  }

  private int addLoad(long value, boolean isWide, int inst) {
    int load = bits.add(value);
    int flags = VirtualRegisters.SCALAR | VirtualRegisters.UNMASKED;
    wide.extend(load + 1);
    if (isWide) {
      wide.set(load);
      flags |= VirtualRegisters.WIDE_SCALAR;
    }
    dwordCounts.add(1);
    vregs.add(registers.allocateBlock(1, flags));
    insertionPoints.add(outermostLoop == TOP ? inst : regionHeaders.get(outermostLoop));
    definingRegions.add(outermostLoop == TOP ? region : parents.get(outermostLoop));
    return load;
  }

  private boolean canJoinOpenLoad(int inst) {
    int insertionPoint = outermostLoop == TOP ? inst : regionHeaders.get(outermostLoop);
    return openLoad != NONE
        && !closed.get(definingRegions.get(openLoad))
        && insertionPoint - insertionPoints.get(openLoad) <= MAX_SHARING_DISTANCE;
  }

  private void joinOpenLoad(int value) {
    int load = openLoad;
    int dword = dwordCounts.increment(load, 1) - 1;
    if (hasQwordImmediates) {
      bits.set(load, Integer.toUnsignedLong((int) bits.get(load)) | (long) value << Integer.SIZE);
      wide.set(load);
      registers.addFlags(vregs.get(load), VirtualRegisters.WIDE_SCALAR);
      openLoad = NONE;
      return;
    }
    long packed = dword == 1 ? VectorFloat.encode((int) bits.get(load)) : bits.get(load);
    bits.set(load, packed | (long) VectorFloat.encode(value) << (dword * Byte.SIZE));
    // The destination of a vector immediate is aligned to 16 bytes.
    registers.requireFullRegister(vregs.get(load));
    openLoad = dword + 1 < VectorFloat.COUNT ? load : NONE;
  }

  /** Groups the loads by the instruction before which they are loaded. */
  void indexByInsertionPoint(int instCount) {
    firstAtInst.reset(instCount + 1, -1);
    nextAtInst.resize(bits.size());
    for (int load = 0; load < bits.size(); load++) {
      nextAtInst.set(load, firstAtInst.get(insertionPoints.get(load)));
      firstAtInst.set(insertionPoints.get(load), load);
    }
  }

  /**
   * Appends to {@code code} the constant loads that belong before {@code inst}, and their indices
   * to {@code order}, last one first. It omits those whose read count is 0.
   */
  void emitLoads(int inst, IntColumn readCounts, MachineInstructionList code, IntColumn order) {
    for (int load = firstAtInst.get(inst); load >= 0; load = nextAtInst.get(load)) {
      if (readCounts.get(vregs.get(load)) > 0) {
        order.add(code.size());
        emitLoad(load, code);
      }
    }
  }

  private void emitLoad(int load, MachineInstructionList out) {
    boolean isVector = dwordCounts.get(load) > 1 && !wide.get(load);
    DataType type = wide.get(load) ? DataType.UQ : isVector ? DataType.F : DataType.UD;
    int inst =
        out.add(
            InstructionControl.of(Opcode.MOV, isVector ? VectorFloat.COUNT : 1)
                | InstructionControl.NO_MASK,
            Operand.ofVirtual(vregs.get(load), type),
            Operand.ofImmediate(isVector ? DataType.VF : DataType.UD, (int) bits.get(load)));
    if (type == DataType.UQ) {
      out.setImmediate64(inst, type, bits.get(load));
    }
  }

  private void clearLookupTable() {
    Arrays.fill(slotLoads, NONE);
    liveCount = 0;
    openLoad = NONE;
  }

  private int findSlot(long value, boolean isWide) {
    int slot = (int) ((value * 0x9E3779B97F4A7C15L) >>> Long.numberOfLeadingZeros(SLOT_COUNT - 1));
    while (slotLoads[slot] != NONE && (slotBits[slot] != value || slotIsWide[slot] != isWide)) {
      slot = (slot + 1) % SLOT_COUNT;
    }
    return slot;
  }
}
