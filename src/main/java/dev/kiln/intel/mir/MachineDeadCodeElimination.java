package dev.kiln.intel.mir;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Removes instructions whose results are unused, mostly those that were folded into all their
 * users, and inserts the constant loads. Costs one pass to decode and one backward pass.
 */
public final class MachineDeadCodeElimination {
  private final MachineBuilder machine;
  private final DefUseTable defUses;
  private final IntColumn readCounts;
  private final IntColumn order;

  public MachineDeadCodeElimination(
      ColumnArena arena, MachineBuilder machine, DefUseTable defUses) {
    this.machine = machine;
    this.defUses = defUses;
    readCounts = defUses.readCounts();
    order = arena.newIntColumn();
  }

  public void run() {
    defUses.scanAll();
    MachineInstructionList code = machine.code();
    ConstantPool constants = machine.constants();
    constants.indexByInsertionPoint(code.size());
    code.setCurrentLine(0);
    readCounts.reset(machine.registers().count(), 0);
    order.clear();
    for (int inst = code.size() - 1; inst >= 0; inst--) {
      if (isLive(code, inst)) {
        order.add(inst);
        countReads(defUses.get(inst, 0));
        countReads(defUses.get(inst, 1));
        countReads(defUses.get(inst, 2));
      }
      constants.emitLoads(inst, readCounts, code, order);
    }
    order.reverse();
    defUses.scanAppended();
    defUses.reorder(order);
  }

  private boolean isLive(MachineInstructionList code, int inst) {
    int written = defUses.get(inst, DefUseTable.DESTINATION);
    for (int rest = written; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      int vreg = DefUseTable.firstRegister(rest);
      if (readCounts.get(vreg) > 0
          || machine.registers().hasFlag(vreg, VirtualRegisters.LOOP_CARRIED)) {
        return true;
      }
    }
    long control = code.control(inst);
    if (written == DefUseTable.NONE
        || InstructionControl.has(control, InstructionControl.SIDE_EFFECTS)) {
      return true;
    }
    if (InstructionControl.writesFlag(control)
        && InstructionControl.opcode(control).format() != Opcode.Format.TERNARY) {
      long destination = code.destination(inst);
      code.setDestination(
          inst,
          Operand.withStride(
              Operand.ofNull(Operand.type(destination)), Operand.stride(destination)));
      defUses.clearDestination(inst);
    }
    return InstructionControl.writesFlag(control);
  }

  private void countReads(int access) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      readCounts.increment(DefUseTable.firstRegister(rest), 1);
    }
  }
}
