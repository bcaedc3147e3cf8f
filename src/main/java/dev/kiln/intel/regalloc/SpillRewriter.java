package dev.kiln.intel.regalloc;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SpillMessages;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Applies a {@link SpillPlan}: a store follows every write of a spilled register, and instructions
 * use a short-lived temporary where the value is only in memory. It also replaces each register by
 * its coalescing representative, so the result does not depend on the coalescer.
 */
final class SpillRewriter {
  /**
   * A temporary is reused if it was filled or written within this many instructions, with no branch
   * in between.
   */
  private static final int REUSE_DISTANCE = 6;

  private final MachineBuilder machine;
  private final VirtualRegisters registers;
  private final DefUseTable defUses;
  private final LiveRanges ranges;
  private final Coalescer coalescer;
  private final SpillPlan plan;
  private final SpillMessages messages;
  private final IntColumn temporaries;
  private final IntColumn temporaryLastUses;

  private final long[] operands = new long[DefUseTable.SLOT_COUNT];
  private int prologueLength;
  private int lastBranch;

  SpillRewriter(
      ColumnArena arena,
      MachineBuilder machine,
      DefUseTable defUses,
      LiveRanges ranges,
      Coalescer coalescer,
      SpillPlan plan,
      SpillMessages messages) {
    this.machine = machine;
    this.defUses = defUses;
    this.ranges = ranges;
    this.coalescer = coalescer;
    this.plan = plan;
    this.messages = messages;
    registers = machine.registers();
    temporaries = arena.newIntColumn();
    temporaryLastUses = arena.newIntColumn();
  }

  void run(boolean firstIteration) {
    MachineInstructionList original = machine.code();
    int count = registers.count();
    plan.assignSlots();

    temporaries.resize(count);
    temporaryLastUses.reset(count, -1);
    lastBranch = 0;
    // The def-use table describes the original code until the end of this method.
    machine.beginRewrite();
    if (firstIteration) {
      messages.emitPrologue();
    }
    int inst = firstIteration ? 0 : copyPrologue(original);
    prologueLength = machine.code().size();
    for (int vreg = 0; vreg < count; vreg++) {
      if (plan.isSpilled(vreg) && ranges.start(vreg) < 0) {
        emitSpill(vreg, vreg, 1);
      }
    }
    for (; inst < original.size(); inst++) {
      if (firstIteration && original.has(inst, InstructionControl.END_OF_THREAD)) {
        messages.emitEpilogue();
      }
      rewriteInstruction(original, inst);
    }
    defUses.scanAll();
  }

  private int copyPrologue(MachineInstructionList original) {
    for (int inst = 0; inst < prologueLength; inst++) {
      machine.code().appendCopy(original, inst);
    }
    return prologueLength;
  }

  private void rewriteInstruction(MachineInstructionList original, int inst) {
    long control = original.control(inst);
    if (InstructionControl.has(control, MachineInstructionFlags.COPY)
        && findFirstRegister(inst, 0) == findFirstRegister(inst, DefUseTable.DESTINATION)) {
      return;
    }
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode.isBranch() || opcode.isPseudo()) {
      lastBranch = inst;
    }
    machine.code().setCurrentLine(original.line(inst));
    for (int slot = 0; slot < DefUseTable.SLOT_COUNT; slot++) {
      long operand =
          slot == DefUseTable.DESTINATION
              ? original.destination(inst)
              : original.source(inst, slot);
      if (Operand.isVirtual(operand)) {
        boolean unused = opcode.isPseudo() && plan.isInMemory(findFirstRegister(inst, slot), inst);
        operand =
            unused
                ? Operand.NULL
                : Operand.withNumber(operand, replaceOperandRegister(inst, slot, control));
      }
      operands[slot] = operand;
    }
    MachineInstructionList code = machine.code();
    int newInst = code.appendCopy(original, inst);
    code.setDestination(newInst, operands[DefUseTable.DESTINATION]);
    for (int slot = 0; slot < DefUseTable.DESTINATION; slot++) {
      code.setSource(newInst, slot, operands[slot]);
    }
    if (Operand.isVirtual(operands[DefUseTable.DESTINATION]) && !opcode.isPseudo()) {
      emitWriteBack(inst, Operand.number(operands[DefUseTable.DESTINATION]));
    }
  }

  private int findFirstRegister(int inst, int slot) {
    return coalescer.findRepresentative(DefUseTable.firstRegister(defUses.get(inst, slot)));
  }

  /**
   * Returns the register that replaces the first register of operand {@code slot} of {@code inst},
   * and emits the required fills.
   */
  private int replaceOperandRegister(int inst, int slot, long control) {
    int first = findFirstRegister(inst, slot);
    int count = DefUseTable.registerCount(defUses.get(inst, slot));
    boolean written = slot == DefUseTable.DESTINATION;
    boolean anyInMemory = false;
    boolean reusable = !(written && InstructionControl.opcode(control).isSend());
    for (int i = 0; i < count; i++) {
      anyInMemory |= plan.isInMemory(first + i, inst);
      reusable &=
          temporaryLastUses.get(first + i) >= Math.max(lastBranch, inst - REUSE_DISTANCE)
              && temporaries.get(first + i) == temporaries.get(first) + i;
    }
    if (!anyInMemory) {
      return first;
    }
    // A new destination satisfies the overlap restrictions, so reuse one only if it needs a fill.
    boolean needsFill = !written || isPartialWrite(inst, first, count);
    reusable =
        reusable
            && needsFill
            && registers.blockStart(temporaries.get(first))
                == registers.blockStart(temporaries.get(first) + count - 1);
    int temporary = reusable ? temporaries.get(first) : registers.allocateBlock(count, 0);
    if (!reusable && needsFill) {
      emitFills(inst, first, temporary, count);
    }
    for (int i = 0; i < count; i++) {
      temporaries.set(first + i, temporary + i);
      temporaryLastUses.set(first + i, plan.isInMemory(first + i, inst) ? inst : -1);
    }
    return temporary;
  }

  /**
   * Returns whether the write at {@code inst} must preserve bytes that other lanes or earlier
   * instructions wrote.
   */
  private boolean isPartialWrite(int inst, int first, int count) {
    for (int vreg = first; vreg < first + count; vreg++) {
      if (ranges.start(vreg) < inst) {
        return true;
      }
    }
    return false;
  }

  private void emitFills(int inst, int first, int temporary, int count) {
    for (int i = 0; i < count; ) {
      int rangeLength = 1;
      if (plan.isInMemory(first + i, inst)) {
        while (i + rangeLength < count && plan.isInMemory(first + i + rangeLength, inst)) {
          rangeLength++;
        }
        messages.emitFill(toOperand(temporary + i), rangeLength, plan.byteOffset(first + i));

      } else {
        emitRegisterCopy(temporary + i, first + i);
      }
      i += rangeLength;
    }
  }

  private void emitWriteBack(int inst, int replacement) {
    int first = findFirstRegister(inst, DefUseTable.DESTINATION);
    int count = DefUseTable.registerCount(defUses.get(inst, DefUseTable.DESTINATION));
    for (int i = 0; i < count; ) {
      int rangeLength = 1;
      if (plan.isSpilled(first + i)) {
        while (i + rangeLength < count && plan.isSpilled(first + i + rangeLength)) {
          rangeLength++;
        }
        emitSpill(replacement + i, first + i, rangeLength);
      }
      for (int end = i + rangeLength; i < end; i++) {
        if (replacement != first && !plan.isInMemory(first + i, inst)) {
          emitRegisterCopy(first + i, replacement + i);
        }
      }
    }
  }

  private void emitSpill(int sourceVreg, int vreg, int count) {
    messages.emitSpill(toOperand(sourceVreg), count, plan.byteOffset(vreg));
  }

  private void emitRegisterCopy(int destinationVreg, int sourceVreg) {
    machine
        .withNoMask(machine.device().minSimdWidth())
        .emitMov(toOperand(destinationVreg), toOperand(sourceVreg));
  }

  private static long toOperand(int vreg) {
    return Operand.ofVirtual(vreg, DataType.UD);
  }
}
