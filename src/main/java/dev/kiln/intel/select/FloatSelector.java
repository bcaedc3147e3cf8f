package dev.kiln.intel.select;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.BitColumn;

/** Selects float arithmetic. */
final class FloatSelector extends ArithmeticSelector {
  private final BitColumn saturated;

  FloatSelector(SelectionContext selection) {
    super(selection);
    saturated = selection.arena.newBitColumn();
  }

  /**
   * Finds the instructions that can use the saturate modifier because their only user is an FSAT.
   */
  void findSaturations() {
    Ir ir = selection.ir();
    saturated.reset(ir.size());
    for (int inst = ir.findOpcode(Op.FSAT, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(Op.FSAT, inst + 1)) {
      int value = ir.src0(inst);
      if (selection.uses.useCount(value) == 1
          && canSaturate(ir.op(value))
          && values.isUniform(value) == values.isUniform(inst)) {
        saturated.set(value);
      }
    }
  }

  private static boolean canSaturate(Op op) {
    return switch (op) {
      case FADD, FMUL, FFMA, FMIN, FMAX, FRCP, FSQRT, FRSQ, FEXP2, FLOG2, FSIN, FCOS -> true;
      default -> false;
    };
  }

  @Override
  boolean select(int inst, Op op) {
    switch (op) {
      case FADD -> selectBinary(inst, Opcode.ADD, ConditionalModifier.NONE);
      case FMUL -> selectBinary(inst, Opcode.MUL, ConditionalModifier.NONE);
      case FMIN -> selectBinary(inst, Opcode.SEL, ConditionalModifier.LT);
      case FMAX -> selectBinary(inst, Opcode.SEL, ConditionalModifier.GE);
      case FFMA -> selectMultiplyAdd(inst);
      case FNEG, FABS -> selectNegateOrAbs(inst, op == Op.FABS);
      case FSAT -> selectSaturate(inst);
      case FFLOOR -> selectUnary(inst, Opcode.RNDD);
      case FCEIL -> selectUnary(inst, Opcode.RNDU);
      case FTRUNC -> selectUnary(inst, Opcode.RNDZ);
      case FROUND_EVEN -> selectUnary(inst, Opcode.RNDE);
      case FFRACT -> selectUnary(inst, Opcode.FRC);
      case FSIGN -> selectSign(inst);
      case FRCP -> selectMath(inst, MathFunction.INV);
      case FSQRT -> selectMath(inst, MathFunction.SQT);
      case FRSQ -> selectMath(inst, MathFunction.RSQT);
      case FEXP2 -> selectMath(inst, MathFunction.EXP);
      case FLOG2 -> selectMath(inst, MathFunction.LOG);

      case FSIN -> selectMath(inst, MathFunction.SIN);
      case FCOS -> selectMath(inst, MathFunction.COS);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void selectUnary(int inst, Opcode opcode) {
    long a = modifiers.matchFloatSource(selection.ir().src0(inst));
    machine.emit(opcode, allocateResult(inst), a);
  }

  private void selectBinary(int inst, Opcode opcode, ConditionalModifier condition) {
    long a = modifiers.matchFloatSource(selection.ir().src0(inst));
    long b = modifiers.matchFloatSource(selection.ir().src1(inst));
    applySaturation(inst).withCondition(condition, 0).emit(opcode, allocateResult(inst), a, b);
  }

  private void selectMultiplyAdd(int inst) {
    Ir ir = selection.ir();
    long a = modifiers.matchFloatSource(ir.src0(inst));
    long b = modifiers.matchFloatSource(ir.src1(inst));
    long addend = narrowToHalfImmediate(modifiers.matchFloatSource(ir.src2(inst)));
    // The compacted encoding allows a scalar in source 1, but not in source 2 alone.
    boolean swap = Operand.isScalar(b);
    applySaturation(inst)
        .emit(Opcode.MAD, allocateResult(inst), addend, swap ? b : a, swap ? a : b);
  }

  /**
   * Returns {@code operand} as a half-float immediate if that is exact. Xe-LP supports mixed
   * precision, so the constant then needs no register.
   */
  private long narrowToHalfImmediate(long operand) {
    if (!selection.device.has(DeviceFeature.MIXED_FLOAT_OPERANDS)
        || !Operand.isImmediate(operand)
        || Operand.type(operand) != DataType.F) {
      return operand;
    }
    float value = Float.intBitsToFloat(Operand.immediateBits(operand));
    short half = Float.floatToFloat16(value);
    boolean exact = Float.float16ToFloat(half) == value && Math.abs(value) >= 0x1p-14f;
    return exact ? Operand.ofImmediate(DataType.HF, half) : operand;
  }

  private void selectMath(int inst, MathFunction function) {
    long source = modifiers.matchFloatSource(selection.ir().src0(inst));
    applySaturation(inst).emitMath(function, allocateResult(inst), source, NULL);
  }

  private void selectNegateOrAbs(int inst, boolean absolute) {
    long a = modifiers.matchFloatSource(selection.ir().src0(inst));
    long source = machine.ensureRegister(a);
    machine.emitMov(
        allocateResult(inst), absolute ? Operand.withAbsolute(source) : Operand.negate(source));
  }

  private void selectSaturate(int inst) {
    int value = selection.ir().src0(inst);
    if (saturated.get(value)) {
      values.bindLocation(inst, values.getSource(value));
    } else {
      long source = modifiers.matchFloatSource(value);
      machine.withOptions(InstructionControl.SATURATE).emitMov(allocateResult(inst), source);
    }
  }

  /** Selects FSIGN: keeps the sign bit, and ORs in the bits of 1.0 if the value is nonzero. */
  private void selectSign(int inst) {
    int value = selection.ir().src0(inst);
    boolean half = selection.ir().type(inst) == Type.B16;
    DataType bits = values.getStorageType(inst);
    long result = values.allocateResult(inst);
    int nonZero = machine.flags().allocateFlag();
    machine.emitCompare(
        ConditionalModifier.NE,
        nonZero,
        values.getSource(value, getResultType(inst)),
        Operand.ofImmediate(getResultType(inst), 0));
    machine.emit(
        Opcode.AND,
        result,
        values.getSource(value),
        Operand.ofImmediate(bits, half ? 0x8000 : Integer.MIN_VALUE));
    int one = half ? Float.floatToFloat16(1) : Float.floatToRawIntBits(1);
    machine.withPredicate(nonZero).emit(Opcode.OR, result, result, Operand.ofImmediate(bits, one));
  }

  private MachineBuilder applySaturation(int inst) {
    return saturated.get(inst) ? machine.withOptions(InstructionControl.SATURATE) : machine;
  }

  private long allocateResult(int inst) {
    return values.allocateResult(inst, getResultType(inst));
  }

  private DataType getResultType(int inst) {
    return DataType.ofFloat(Type.byteSize(selection.ir().type(inst)));
  }
}
