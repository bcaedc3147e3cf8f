package dev.kiln.intel.regalloc;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SharedFunction;

/**
 * Appends branches to register-allocated code and removes those that cost more than they save. It
 * runs after allocation, which determines the phi copies that remain in each branch.
 */
final class BranchPeepholes {
  /**
   * A then-branch with at most this many instructions is faster when predicated than with {@code
   * if} and {@code endif}.
   */
  private static final int MAX_PREDICATED_LENGTH = 4;

  private BranchPeepholes() {}

  static void appendBranch(MachineInstructionList code, MachineInstructionList original, int inst) {
    if (code.size() == 0 || !tryFoldBranch(code, original.opcode(inst), code.size() - 1)) {
      code.appendCopy(original, inst);
    }
  }

  /**
   * Tries to modify {@code code}, which ends at {@code last}, so that {@code branch} is
   * unnecessary. Returns whether it succeeded.
   */
  private static boolean tryFoldBranch(MachineInstructionList code, Opcode branch, int last) {
    long previous = code.control(last);
    Opcode previousOpcode = InstructionControl.opcode(previous);
    if (branch == Opcode.ELSE && previousOpcode == Opcode.IF) {
      code.setControl(last, previous ^ InstructionControl.INVERT);
      return true;
    }
    if (branch == Opcode.WHILE
        && previousOpcode == Opcode.BREAK
        && InstructionControl.isPredicated(previous)) {
      code.setControl(
          last, InstructionControl.withOpcode(previous, Opcode.WHILE) ^ InstructionControl.INVERT);
      return true;
    }
    if (branch == Opcode.ENDIF && previousOpcode == Opcode.ELSE) {
      code.truncate(last);
    }
    return branch == Opcode.ENDIF && tryPredicateBranch(code);
  }

  private static boolean tryPredicateBranch(MachineInstructionList code) {
    int end = code.size();
    int ifInst = end - 1;
    while (ifInst > 0
        && end - ifInst <= MAX_PREDICATED_LENGTH
        && canPredicate(code, ifInst, ifInst == end - 1)) {
      ifInst--;
    }
    long branch = code.control(ifInst);
    if (InstructionControl.opcode(branch) != Opcode.IF) {
      return false;
    }
    for (int inst = ifInst; inst < end - 1; inst++) {
      code.overwrite(inst, code, inst + 1);
      long control = code.control(inst);
      // A NoMask instruction writes only a temporary of this branch, so it needs no predicate.
      if (!InstructionControl.has(control, InstructionControl.NO_MASK)) {
        code.setControl(
            inst,
            InstructionControl.withPredicate(
                control,
                Predicate.NORMAL,
                InstructionControl.has(branch, InstructionControl.INVERT),
                InstructionControl.flag(branch)));
      }
    }
    code.truncate(end - 1);
    return true;
  }

  /** Returns whether {@code unit} treats a predicate exactly like the execution mask. */
  private static boolean supportsPredication(SharedFunction unit) {
    return switch (unit) {
      case DATA_PORT_0, DATA_PORT_1, UGM, SLM, TGM -> true;
      default -> false;
    };
  }

  private static boolean canPredicate(MachineInstructionList code, int inst, boolean isLast) {
    long control = code.control(inst);
    Opcode opcode = InstructionControl.opcode(control);
    if (InstructionControl.isPredicated(control)
        || InstructionControl.condition(control) != ConditionalModifier.NONE
        || Operand.isArf(code.destination(inst))) {
      return false;
    }
    if (opcode.isSend()) {
      return !InstructionControl.has(control, InstructionControl.NO_MASK)
          && supportsPredication(InstructionControl.sharedFunction(control));
    }
    for (int slot = 0; slot < opcode.sourceCount(); slot++) {
      if (Operand.isArf(code.source(inst, slot)) || Operand.isIndirect(code.source(inst, slot))) {
        return false;
      }
    }
    return opcode.isArithmetic() || (opcode == Opcode.BREAK && isLast);
  }
}
