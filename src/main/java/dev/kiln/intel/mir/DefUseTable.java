package dev.kiln.intel.mir;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Systolic;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.IntRecordColumn;

/**
 * The virtual registers and the {@link MachineState} that each instruction reads and writes,
 * computed once so that later passes need not decode regions. An <em>access</em> is a first
 * register and a register count, packed in an int.
 */
public final class DefUseTable {
  /** Slots 0 to 2 are the sources. */
  public static final int DESTINATION = MachineBuilder.MAX_SOURCES;

  public static final int SLOT_COUNT = DESTINATION + 1;
  public static final int NONE = 0;

  private static final int COUNT_BITS = 8;
  private static final int STATE = SLOT_COUNT;

  /** The opcodes whose operand sizes do not follow from their regions. */
  private static final long BLOCK_OPCODES = OpcodeSet.SEND | OpcodeSet.of(Opcode.DPAS, Opcode.MOVI);

  private final MachineBuilder machine;
  private final IntColumn readCounts;
  private IntRecordColumn slots;
  private IntRecordColumn spareSlots;

  public DefUseTable(ColumnArena arena, MachineBuilder machine) {
    this.machine = machine;
    readCounts = arena.newIntColumn();
    slots = arena.newIntRecordColumn();
    spareSlots = arena.newIntRecordColumn();
  }

  public static int firstRegister(int access) {
    return access >>> COUNT_BITS;
  }

  public static int registerCount(int access) {
    return access & ((1 << COUNT_BITS) - 1);
  }

  /** Returns the last register of {@code access} plus one. */
  public static int registerLimit(int access) {
    return firstRegister(access) + registerCount(access);
  }

  public static boolean isEmpty(int access) {
    return registerCount(access) == 0;
  }

  /**
   * Returns {@code access} without its first register. Hot passes iterate with this instead of a
   * counted loop, which the JIT would unroll although most accesses have one or two registers.
   */
  public static int dropFirst(int access) {
    return access + (1 << COUNT_BITS) - 1;
  }

  public int get(int inst, int slot) {
    return slots.get(inst, slot);
  }

  /** Returns the {@link MachineState} access mask of {@code inst}. */
  public int getStateMask(int inst) {
    return slots.get(inst, STATE);
  }

  /**
   * Returns the number of operands that read {@code vreg}, as counted by {@link
   * MachineDeadCodeElimination}.
   */
  public int readCount(int vreg) {
    return readCounts.get(vreg);
  }

  IntColumn readCounts() {
    return readCounts;
  }

  /** Rebuilds the table from the builder's code. */
  public void scanAll() {
    slots.clear();
    scanAppended();
  }

  /** Adds entries for the instructions that were appended directly to the code. */
  void scanAppended() {
    MachineInstructionList code = machine.code();
    int first = slots.size();
    slots.resize(code.size());
    for (int inst = first; inst < code.size(); inst++) {
      scanInstruction(code, inst);
    }
  }

  private void scanInstruction(MachineInstructionList code, int inst) {
    long control = code.control(inst);
    long destination = code.destination(inst);
    long a = code.source(inst, 0);
    long b = code.source(inst, 1);
    long c = code.source(inst, 2);
    int shift = machine.device().registerShift();
    slots.set(inst, 0, computeRegionAccess(control, a, shift));
    slots.set(inst, 1, computeRegionAccess(control, b, shift));
    slots.set(inst, 2, computeRegionAccess(control, c, shift));
    slots.set(inst, DESTINATION, computeRegionAccess(control, destination, shift));
    slots.set(inst, STATE, MachineState.computeAccessMask(control, destination, a, b, c));
    if (InstructionControl.isAnyOf(control, BLOCK_OPCODES)) {
      setBlockLengths(code, inst, control);
    }
  }

  private static int computeRegionAccess(long control, long operand, int registerShift) {
    if (!Operand.isVirtual(operand)) {
      return NONE;
    }
    int lastByte = Operand.offset(operand) + Operand.getAccessedBytes(operand, control) - 1;
    return Operand.number(operand) << COUNT_BITS | ((lastByte >> registerShift) + 1);
  }

  private void setBlockLengths(MachineInstructionList code, int inst, long control) {
    if (InstructionControl.is(control, Opcode.DPAS)) {
      for (int slot = 0; slot < SLOT_COUNT; slot++) {
        long operand = slot == DESTINATION ? code.destination(inst) : code.source(inst, slot);
        setRegisterCount(
            inst,
            slot,
            machine.device().countRegisters(Systolic.countOperandBytes(control, slot, operand)));
      }
      return;
    }
    // A gather can read any part of its source array, whose length is stored as the payload length.
    setRegisterCount(inst, 0, code.payloadLength(inst));
    if (InstructionControl.isAnyOf(control, OpcodeSet.SEND)) {
      setRegisterCount(inst, 1, code.secondPayloadLength(inst));
      setRegisterCount(inst, DESTINATION, code.responseLength(inst));
    }
  }

  private void setRegisterCount(int inst, int slot, int count) {
    int access = slots.get(inst, slot);
    if (access != NONE) {
      slots.set(inst, slot, firstRegister(access) << COUNT_BITS | count);
    }
  }

  /** Replaces the builder's code, and this table, by the instructions at {@code indices}. */
  public void reorder(IntColumn indices) {
    MachineInstructionList original = machine.code();
    machine.beginRewrite().gather(original, indices);
    IntRecordColumn originalSlots = slots;
    slots = spareSlots;
    spareSlots = originalSlots;
    slots.gather(originalSlots, indices);
  }

  /** Removes the destination access of {@code inst}. */
  void clearDestination(int inst) {
    slots.set(inst, DESTINATION, NONE);
  }
}
