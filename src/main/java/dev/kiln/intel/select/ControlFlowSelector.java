package dev.kiln.intel.select;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.matrix.AccumulatorRegisters;
import dev.kiln.intel.mir.FlagRegisterAllocator;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.LongColumn;

/**
 * Selects branches, and lowers phis to copies on their incoming edges, which the coalescer removes.
 *
 * <p>A uniform IF_PHI becomes a conditional move after the IF instead. NoMask copies in the
 * branches would be incorrect on fused EUs, where a thread also executes the branch that only the
 * other EU takes. It also executes loop iterations that only the other EU needs, so the copies to a
 * uniform exit phi are predicated on any lane being enabled.
 */
final class ControlFlowSelector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final ConditionalMoveSelector conditionalMoves;
  private final AccumulatorRegisters accumulators;
  private final LongColumn sources;
  // The phis whose then-value or else-value was copied before the IF.
  private final BitColumn thenCopied;
  private final BitColumn elseCopied;
  // The exit phis that have their own register, which is written at each BREAK.
  private final BitColumn copiedAtBreaks;

  private int lastBreak;

  ControlFlowSelector(
      SelectionContext selection,
      ConditionalMoveSelector conditionalMoves,
      AccumulatorRegisters accumulators) {
    this.selection = selection;
    this.accumulators = accumulators;
    this.conditionalMoves = conditionalMoves;
    machine = selection.machine;
    values = selection.values;
    sources = selection.arena.newLongColumn();
    thenCopied = selection.arena.newBitColumn();
    elseCopied = selection.arena.newBitColumn();
    copiedAtBreaks = selection.arena.newBitColumn();
  }

  void reset() {
    int instCount = selection.ir().size();
    lastBreak = NONE;
    thenCopied.reset(instCount);
    elseCopied.reset(instCount);
    copiedAtBreaks.reset(instCount);
  }

  void select(int inst, Op op) {
    Ir ir = selection.ir();
    accumulators.emitEdgeCopies(inst);
    switch (op) {
      case IF -> beginIf(ir, inst);
      case ELSE -> beginElse(ir, ir.regionHeader(inst));
      case END_IF -> endIf(ir, ir.regionHeader(inst));
      case LOOP -> beginLoop(ir, inst);
      case BREAK -> selectBreak(ir, inst);
      default -> endLoop(ir, inst);
    }
    accumulators.definePhis(inst);
  }

  /** Returns the next phi after {@code inst} that is not part of a matrix accumulator, or NONE. */
  private int findNextPhi(Ir ir, int inst) {
    int phi = ir.findNextPhi(inst);
    while (phi != NONE && accumulators.lowersPhi(phi)) {
      phi = ir.findNextPhi(phi);
    }
    return phi;
  }

  private void beginIf(Ir ir, int ifInst) {
    int test = selection.conditions.materializeFlag(ir.src0(ifInst));
    boolean thenEmpty = ir.isEmptyBranch(ifInst);
    boolean elseEmpty = ir.isEmptyBranch(ir.elseOf(ifInst));
    for (int phi = findNextPhi(ir, ir.endOfIf(ifInst)); phi != NONE; phi = findNextPhi(ir, phi)) {
      if (values.isUniform(phi)) {
        continue;
      }
      if (elseCopied.get(phi)) {
        // It shares the register of an enclosing IF's phi, which already has the value.
        continue;
      }
      values.allocateResult(phi);
      // A value that is defined before the IF can often be coalesced with the phi.
      if (elseEmpty || (!thenEmpty && isDefinedBefore(ir, ir.src1(phi), ifInst))) {
        elseCopied.set(phi);
        emitPhiCopy(phi, ir.src1(phi));
        shareWithNestedPhis(ir, phi);
      } else if (thenEmpty || isDefinedBefore(ir, ir.src0(phi), ifInst)) {
        thenCopied.set(phi);
        emitPhiCopy(phi, ir.src0(phi));
      }
    }
    machine
        .withPredicate(thenEmpty && !elseEmpty ? FlagRegisterAllocator.invertTest(test) : test)
        .emitBranch(Opcode.IF);
  }

  /**
   * In {@code if (a) { if (b) x = y; }}, the phis of both IFs have the old x as their else-value.
   * The inner one then takes the register of {@code outerPhi}, and needs no copy on either edge.
   */
  private void shareWithNestedPhis(Ir ir, int outerPhi) {
    for (int phi = outerPhi; isNestedPhi(ir, ir.src0(phi), phi); phi = ir.src0(phi)) {
      values.bindLocation(ir.src0(phi), values.getSource(outerPhi));
      elseCopied.set(ir.src0(phi));
      thenCopied.set(phi);
    }
  }

  private boolean isNestedPhi(Ir ir, int value, int outerPhi) {
    return ir.op(value) == Op.IF_PHI
        && ir.region(value) == ir.regionHeaderOfPhi(outerPhi)
        && ir.src1(value) == ir.src1(outerPhi)
        && !ir.isEmptyBranch(ir.regionHeaderOfPhi(value))
        && !accumulators.lowersPhi(value)
        && !values.isUniform(value)
        && !values.isUndefined(ir.src1(value))
        && !elseCopied.get(value);
  }

  private void beginElse(Ir ir, int ifInst) {
    for (int phi = findNextPhi(ir, ir.endOfIf(ifInst)); phi != NONE; phi = findNextPhi(ir, phi)) {
      if (!values.isUniform(phi) && !thenCopied.get(phi)) {
        emitPhiCopy(phi, ir.src0(phi));
      }
    }
    if (!ir.isEmptyBranch(ifInst) && !ir.isEmptyBranch(ir.elseOf(ifInst))) {
      machine.emitBranch(Opcode.ELSE);
    }
  }

  private void endIf(Ir ir, int ifInst) {
    int first = findNextPhi(ir, ir.endOfIf(ifInst));
    for (int phi = first; phi != NONE; phi = findNextPhi(ir, phi)) {
      if (!values.isUniform(phi) && !elseCopied.get(phi)) {
        emitPhiCopy(phi, ir.src1(phi));
      }
    }
    machine.emitBranch(Opcode.ENDIF);
    machine.setUniform(true);
    for (int phi = first; phi != NONE; phi = findNextPhi(ir, phi)) {
      if (values.isUniform(phi)) {
        conditionalMoves.select(phi, ir.src0(ifInst), ir.src0(phi), ir.src1(phi));
      }
    }
  }

  private static boolean isDefinedBefore(Ir ir, int value, int header) {
    return value < header && !ir.op(value).isLiteral();
  }

  private void beginLoop(Ir ir, int loop) {
    for (int phi = findNextPhi(ir, loop); phi != NONE; phi = findNextPhi(ir, phi)) {
      long register = values.allocateResult(phi);
      int first = Operand.number(register);
      machine
          .registers()
          .addFlags(first, machine.registers().blockLength(first), VirtualRegisters.LOOP_CARRIED);
      if (values.isUndefined(ir.src0(phi))) {
        machine.appendInstruction(
            beginPhiCopy(phi).takeControl(Opcode.UNDEF),
            register,
            Operand.NULL,
            Operand.NULL,
            Operand.NULL);
      }
      emitPhiCopy(phi, ir.src0(phi));
    }
    machine.emitBranch(Opcode.LOOP_START);
  }

  private void selectBreak(Ir ir, int inst) {
    int loop = ir.loopOf(inst);
    int condition = ir.src0(inst);
    boolean isUnconditional = ir.isConstant(condition, 1);
    int guard = FlagRegisterAllocator.MISSING;
    // Every lane that reaches this BREAK executed the phi copies of the previous BREAK.
    boolean followsBreak =
        lastBreak != NONE
            && ir.region(lastBreak) == ir.region(inst)
            && ir.breakIndex(lastBreak) == ir.breakIndex(inst) - 1;
    for (int phi = findNextPhi(ir, ir.endOfLoop(loop)); phi != NONE; phi = findNextPhi(ir, phi)) {
      if (ir.breakIndex(inst) == 0 && !canSkipExitCopies(ir, phi)) {
        copiedAtBreaks.set(phi);
        values.allocateResult(phi);
      }
      if (!copiedAtBreaks.get(phi)) {
        continue;
      }
      int value = ir.operand(phi, ir.breakIndex(inst));
      if (followsBreak && ir.operand(phi, ir.breakIndex(inst) - 1) == value) {
        machine.emitScheduleBarrier(values.getSource(phi));
      } else if (needsGuard(phi) && !values.isUndefined(value)) {
        guard = guard == FlagRegisterAllocator.MISSING ? computeEnabledLaneFlag() : guard;
        long source = values.getSource(value);
        beginPhiCopy(phi)
            .withPredicate(machine.getAnyLanePredicate(), guard)
            .emitMov(values.getSource(phi), source);
      } else {
        emitPhiCopy(phi, value);
      }
    }
    // A value that stays in its register is live up to the BREAK. Its use follows every copy, so
    // that the coalescer does not let a copy to another exit phi overwrite it.
    for (int phi = findNextPhi(ir, ir.endOfLoop(loop)); phi != NONE; phi = findNextPhi(ir, phi)) {
      if (!copiedAtBreaks.get(phi)) {
        machine.emitScheduleBarrier(values.getSource(ir.operand(phi, 0)));
      }
    }
    lastBreak = inst;
    (isUnconditional
            ? machine
            : machine.withPredicate(selection.conditions.materializeFlag(condition)))
        .emitBranch(Opcode.BREAK);
  }

  private int computeEnabledLaneFlag() {
    int flag = machine.flags().allocateFlag();
    machine.emitEnabledLaneFlag(flag, machine.width() > Short.SIZE ? DataType.UD : DataType.UW);
    return flag;
  }

  private boolean needsGuard(int exitPhi) {
    return values.isUniform(exitPhi) && selection.device.has(DeviceFeature.FUSED_EUS);
  }

  /**
   * Returns whether the exit {@code phi} needs no copies: its value is the same at every BREAK, and
   * later iterations of other lanes do not overwrite it.
   */
  private boolean canSkipExitCopies(Ir ir, int phi) {
    int value = ir.operand(phi, 0);
    for (int i = 1; i < ir.operandCount(phi); i++) {
      if (ir.operand(phi, i) != value) {
        return false;
      }
    }
    if (values.isUniform(phi)) {
      return !needsGuard(phi);
    }
    return !values.isUniform(value)
        && !machine
            .registers()
            .hasFlag(Operand.number(values.getSource(value)), VirtualRegisters.UNMASKED);
  }

  private void endLoop(Ir ir, int inst) {
    emitBackEdgeCopies(ir, ir.regionHeader(inst));
    machine.emitBranch(Opcode.WHILE);
    for (int phi = findNextPhi(ir, inst); phi != NONE; phi = findNextPhi(ir, phi)) {
      if (!copiedAtBreaks.get(phi)) {
        long exitValue = values.getSource(ir.operand(phi, 0));
        beginPhiCopy(phi)
            .withOptions(MachineInstructionFlags.AFTER_LOOP)
            .emitMov(values.allocateResult(phi), exitValue);
      }
    }
  }

  /**
   * Emits the parallel copy to the phis of {@code loop}. A phi that is the source of another is
   * saved first.
   */
  private void emitBackEdgeCopies(Ir ir, int loop) {
    sources.clear();
    int first = findNextPhi(ir, loop);
    for (int phi = first; phi != NONE; phi = findNextPhi(ir, phi)) {
      long next = values.getSource(ir.src1(phi));
      if (ir.src1(phi) != phi && isLoopCarried(next)) {
        machine.setUniform(values.isUniform(phi));
        long saved = machine.allocateTemporary(Operand.type(next));
        machine.emitMov(saved, next);
        next = saved;
      }
      sources.add(next);
    }
    int index = 0;
    for (int phi = first; phi != NONE; phi = findNextPhi(ir, phi)) {
      long next = sources.get(index++);
      if (!values.isUndefined(ir.src1(phi))) {
        beginPhiCopy(phi).emitMov(values.getSource(phi), next);
      }
    }
  }

  private boolean isLoopCarried(long operand) {
    return Operand.isVirtual(operand)
        && machine.registers().hasFlag(Operand.number(operand), VirtualRegisters.LOOP_CARRIED);
  }

  private void emitPhiCopy(int phi, int value) {
    if (!values.isUndefined(value)) {
      long source = values.getSource(value);
      beginPhiCopy(phi).emitMov(values.getSource(phi), source);
    }
  }

  private MachineBuilder beginPhiCopy(int phi) {
    return (values.isUniform(phi) ? machine.withScalar() : machine.withAllLanes())
        .withOptions(MachineInstructionFlags.PHI);
  }
}
