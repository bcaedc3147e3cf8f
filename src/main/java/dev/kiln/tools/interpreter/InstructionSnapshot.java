package dev.kiln.tools.interpreter;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import java.util.Arrays;

/** A copy of one IR instruction that outlives the compiler's buffers. */
public final class InstructionSnapshot {
  private final int index;
  private final Op op;
  private final int type;
  private final int flags;
  private final int[] operands;
  private final int[] immediates;

  InstructionSnapshot(Ir ir, int index) {
    this.index = index;
    op = ir.op(index);
    type = ir.type(index);
    flags = ir.flags(index);
    operands = new int[ir.operandCount(index)];
    Arrays.setAll(operands, i -> ir.operand(index, i));
    immediates = new int[op.immediateCount()];
    Arrays.setAll(immediates, i -> ir.immediate(index, i));
  }

  public int index() {
    return index;
  }

  public Op op() {
    return op;
  }

  public int type() {
    return type;
  }

  public int flags() {
    return flags;
  }

  public int operandCount() {
    return operands.length;
  }

  public int operand(int position) {
    return operands[position];
  }

  public boolean hasOperand(int position) {
    return operands[position] != Ir.NONE;
  }

  public int immediate(int position) {
    return immediates[position];
  }

  public long constant() {
    return Integer.toUnsignedLong(immediates[0]) | (long) immediates[1] << Integer.SIZE;
  }

  boolean isEquivalentTo(InstructionSnapshot other) {
    return op == other.op
        && Arrays.equals(operands, other.operands)
        && Arrays.equals(immediates, other.immediates);
  }

  /** Returns the index of the last instruction of this IF or LOOP region. */
  int regionEnd() {
    return immediates[op == Op.IF ? 1 : 0];
  }
}
