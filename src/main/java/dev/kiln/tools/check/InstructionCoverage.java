package dev.kiln.tools.check;

import dev.kiln.ir.Op;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import java.util.BitSet;
import java.util.stream.IntStream;

/** The set of instructions that the compared test cases have executed. */
final class InstructionCoverage {
  private final IrSnapshot snapshot;
  private final BitSet coverable = new BitSet();

  /** The instructions whose values do not depend on any input. */
  private final BitSet constants = new BitSet();

  private final BitSet executed = new BitSet();

  InstructionCoverage(IrSnapshot snapshot) {
    this.snapshot = snapshot;
    for (InstructionSnapshot inst : snapshot.instructions()) {
      coverable.set(inst.index(), inst.operandCount() > 0 && !inst.op().isPhi());
      constants.set(
          inst.index(),
          inst.op() == Op.CONST || (inst.op().isArithmetic() && hasConstantOperands(inst)));
    }
  }

  /** Adds {@code instructions}, and returns whether coverage increased. */
  boolean addExecuted(BitSet instructions) {
    int previousCount = executed.cardinality();
    executed.or(instructions);
    executed.stream().mapToObj(snapshot::instruction).forEach(this::excludeDeadBranch);
    return executed.cardinality() > previousCount;
  }

  boolean isIncreasedBy(BitSet instructions) {
    return instructions.stream().anyMatch(inst -> !executed.get(inst));
  }

  /** Returns the coverage in [0, 1], excluding branches that a constant condition disables. */
  double computeRatio() {
    return coverable.isEmpty()
        ? 1
        : (double) coverable.stream().filter(executed::get).count() / coverable.cardinality();
  }

  private void excludeDeadBranch(InstructionSnapshot inst) {
    if (inst.op() == Op.IF && hasConstantOperands(inst)) {
      excludeIfNotExecuted(inst.index() + 1, inst.immediate(0));
      excludeIfNotExecuted(inst.immediate(0) + 1, inst.immediate(1));
    }
  }

  private void excludeIfNotExecuted(int first, int end) {
    if (!executed.get(first)) {
      coverable.clear(first, end);
    }
  }

  private boolean hasConstantOperands(InstructionSnapshot inst) {
    return IntStream.range(0, inst.operandCount()).map(inst::operand).allMatch(constants::get);
  }
}
