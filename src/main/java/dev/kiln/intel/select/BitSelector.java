package dev.kiln.intel.select;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/** Selects logic operations, shifts, bit counts and bit-field extraction. */
final class BitSelector extends ArithmeticSelector {
  private static final int TOP_BIT = Integer.SIZE - 1;

  BitSelector(SelectionContext selection) {
    super(selection);
  }

  @Override
  boolean select(int inst, Op op) {
    switch (op) {
      case AND -> selectLogic(inst, Opcode.AND);
      case OR -> selectLogic(inst, Opcode.OR);
      case XOR -> selectLogic(inst, Opcode.XOR);
      case NOT -> selectUnary(inst, Opcode.NOT);
      case SHL -> selectShift(inst, Opcode.SHL);
      case USHR -> selectShift(inst, Opcode.SHR);
      case ISHR -> selectShift(inst, Opcode.ASR);
      case BIT_COUNT -> selectUnary(inst, Opcode.CBIT);
      case BIT_REVERSE -> selectUnary(inst, Opcode.BFREV);
      case FIND_LSB -> selectUnary(inst, Opcode.FBL);
      case UFIND_MSB -> selectUnsignedFindMsb(inst);
      case IFIND_MSB -> selectSignedFindMsb(inst);
      case UBITFIELD_EXTRACT -> selectBitfieldExtract(inst, DataType.UD);
      case IBITFIELD_EXTRACT -> selectBitfieldExtract(inst, DataType.D);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void selectUnary(int inst, Opcode opcode) {
    long a = values.getSource(selection.ir().src0(inst));
    machine.emit(opcode, values.allocateResult(inst), a);
  }

  private void selectLogic(int inst, Opcode opcode) {
    Ir ir = selection.ir();
    long b = modifiers.matchLogicSource(ir.src1(inst));
    long a = preferNarrowSource(inst, ir.src0(inst), modifiers.matchLogicSource(ir.src0(inst)));
    machine.emit(opcode, values.allocateResult(inst), a, b);
  }

  /**
   * Returns the 8-bit or 16-bit source that {@code value} zero-extends if {@code inst} has 32 bits,
   * otherwise {@code fullSource}.
   */
  private long preferNarrowSource(int inst, int value, long fullSource) {
    long narrow =
        selection.ir().type(inst) == Type.B32 ? modifiers.matchNarrowSource(value) : Operand.NULL;
    return Operand.isNull(narrow) || Operand.type(narrow).isSignedInteger() ? fullSource : narrow;
  }

  private void selectShift(int inst, Opcode opcode) {
    Ir ir = selection.ir();
    int bits = Type.bitSize(ir.type(inst));
    DataType type =
        opcode == Opcode.ASR ? DataType.ofSigned(bits / Byte.SIZE) : values.getStorageType(inst);
    long a = values.getSource(ir.src0(inst), type);
    long count = values.getSource(ir.src1(inst));
    if (Operand.isImmediate(count)) {
      count =
          Operand.ofImmediate(
              bits == Short.SIZE ? DataType.UW : DataType.UD,
              Operand.immediateBits(count) & (bits - 1));
    } else if (bits == Short.SIZE) {
      // The hardware uses 5 bits of the shift count even for 16-bit operands.
      long masked = machine.allocateTemporary(DataType.UW);
      machine.emit(
          Opcode.AND,
          masked,
          Operand.selectSubelement(count, DataType.UW, 0),
          Operand.ofUw(bits - 1));
      count = masked;
    }
    machine.emit(
        opcode,
        values.allocateResult(inst, type),
        opcode == Opcode.ASR ? a : preferNarrowSource(inst, ir.src0(inst), a),
        count);
  }

  private void selectUnsignedFindMsb(int inst) {
    long zeros = machine.allocateTemporary(DataType.UD);
    machine.emit(Opcode.LZD, zeros, values.getSource(selection.ir().src0(inst)));
    machine.emit(
        Opcode.ADD,
        values.allocateResult(inst, DataType.D),
        Operand.negate(Operand.withType(zeros, DataType.D)),
        Operand.ofD(TOP_BIT));
  }

  /**
   * Selects IFIND_MSB. The hardware counts from the most significant bit, and returns -1 like the
   * IR if all bits are equal.
   */
  private void selectSignedFindMsb(int inst) {
    long result = values.allocateResult(inst, DataType.D);
    machine.emit(
        Opcode.FBH,
        Operand.withType(result, DataType.UD),
        values.getSource(selection.ir().src0(inst), DataType.D));
    int found = machine.flags().allocateFlag();
    machine.emitCompare(ConditionalModifier.GE, found, result, Operand.ofD(0));
    machine
        .withPredicate(found)
        .emit(Opcode.ADD, result, Operand.negate(result), Operand.ofD(TOP_BIT));
  }

  private void selectBitfieldExtract(int inst, DataType type) {
    Ir ir = selection.ir();
    long value = values.getSource(ir.src0(inst), type);
    long offset = getFieldOperand(ir.src1(inst), type);
    long count = getFieldOperand(ir.src2(inst), type);
    if (Operand.isImmediate(count)) {
      DataType wordType = type == DataType.D ? DataType.W : DataType.UW;
      count = Operand.ofImmediate(wordType, Operand.immediateBits(count));
    }
    machine.emit(Opcode.BFE, values.allocateResult(inst, type), count, offset, value);
  }

  /** Returns an offset or a count, without a mask of the 5 bits that the hardware reads. */
  private long getFieldOperand(int value, DataType type) {
    Ir ir = selection.ir();
    boolean isMasked = ir.op(value) == Op.AND && ir.isConstant(ir.src1(value), TOP_BIT);
    return values.getSource(isMasked ? ir.src0(value) : value, type);
  }
}
