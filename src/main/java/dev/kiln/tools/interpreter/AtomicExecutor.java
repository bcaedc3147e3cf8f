package dev.kiln.tools.interpreter;

import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/** Executes ATOMIC and IMAGE_ATOMIC, whose last two operands are the data and the comparator. */
final class AtomicExecutor {
  private AtomicExecutor() {}

  /** Returns the old value. */
  static LaneValue executeAtomic(
      Subgroup subgroup, InstructionSnapshot inst, int lane, ShadowMemory memory, int offset) {
    AtomicOp atomic = AtomicOp.ofCode(inst.immediate(1));
    boolean isDefined = !LaneVector.hasLane(subgroup.indeterminateMask, lane);
    LaneValue data =
        subgroup.readOperand(inst, inst.operandCount() - 2, lane).withDefinedness(isDefined);
    LaneValue comparator = subgroup.readOperand(inst, inst.operandCount() - 1, lane);
    int size = Type.byteSize(inst.type());
    memory.initializeRange(offset, size, inst, 0);
    return memory.updateAtomically(
        offset,
        size,
        atomic,
        old ->
            switch (atomic) {
              case EXCHANGE -> data;
              case COMPARE_EXCHANGE ->
                  (old.bits() == comparator.bits() ? data : old)
                      .withDefinedness(old.isExact() && comparator.isExact());
              default ->
                  subgroup.operation.applyBinary(getBinaryOp(atomic), inst.type(), 0, old, data);
            },
        subgroup.createAccessor(lane));
  }

  /** Returns the operation with which {@code atomic} combines the stored value and the data. */
  private static Op getBinaryOp(AtomicOp atomic) {
    return switch (atomic) {
      case IADD -> Op.IADD;
      case IMIN -> Op.IMIN;
      case IMAX -> Op.IMAX;
      case UMIN -> Op.UMIN;
      case UMAX -> Op.UMAX;
      case AND -> Op.AND;
      case OR -> Op.OR;
      case XOR -> Op.XOR;
      case FADD -> Op.FADD;
      case FMIN -> Op.FMIN;
      case FMAX -> Op.FMAX;
      case EXCHANGE, COMPARE_EXCHANGE ->
          throw new IllegalArgumentException(atomic + " has no binary operation");
    };
  }
}
