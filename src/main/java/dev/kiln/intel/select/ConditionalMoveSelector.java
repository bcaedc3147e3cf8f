package dev.kiln.intel.select;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.FlagMaterializer;
import dev.kiln.intel.mir.FlagRegisterAllocator;
import dev.kiln.intel.mir.InstructionRepeater;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/** Selects machine instructions for a conditional move between two values. */
final class ConditionalMoveSelector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;

  ConditionalMoveSelector(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
  }

  void select(int inst, int condition, int ifTrue, int ifFalse) {
    Ir ir = selection.ir();
    if (values.isUndefined(ifTrue) || values.isUndefined(ifFalse)) {
      long defined = values.getSource(values.isUndefined(ifTrue) ? ifFalse : ifTrue);
      machine.emitMov(values.allocateResult(inst), defined);
      return;
    }
    if (ir.type(inst) == Type.B8) {
      selectBytes(inst, condition, ifTrue, ifFalse);
      return;
    }
    if (ir.type(inst) == Type.B64) {
      selectQword(inst, condition, values.getSource(ifTrue), values.getSource(ifFalse));
      return;
    }
    if (ir.op(inst) == Op.SELECT
        && (tryPredicateOperand(inst, ifTrue, ifFalse, false)
            || tryPredicateOperand(inst, ifFalse, ifTrue, true))) {
      return;
    }
    // A float sel can flush denormals, so use it only for values that are known to be floats.
    boolean floats =
        (ir.op(inst) == Op.SELECT && ir.type(inst) != Type.BOOL && selection.uses.isOnlyFloat(inst))
            || (isFloat(ir, ifTrue) && isFloat(ir, ifFalse));
    if (floats && trySelectCsel(inst, condition, ifTrue, ifFalse)) {
      return;
    }
    floats &= hasModifier(ir, ifTrue) || hasModifier(ir, ifFalse);
    long a = floats ? selection.modifiers.matchFloatSource(ifTrue) : values.getSource(ifTrue);
    long b = floats ? selection.modifiers.matchFloatSource(ifFalse) : values.getSource(ifFalse);
    int test = selection.conditions.materializeFlag(condition);
    machine
        .withPredicate(test)
        .emit(Opcode.SEL, values.allocateResult(inst, Operand.type(a)), a, b);
  }

  /**
   * Selects {@code c ? x + y : x} as {@code (c) add x, x, y}: if {@code computed} is one
   * instruction and {@code other} dies here, that instruction can overwrite it under the condition.
   * Returns whether it did.
   */
  private boolean tryPredicateOperand(int inst, int computed, int other, boolean inverted) {
    Ir ir = selection.ir();
    if (!canPredicate(ir.op(computed))
        || ir.type(inst) != Type.B32
        || selection.uses.useCount(computed) != 1
        || values.isUniform(computed)
        || values.isUniform(other)
        || hasModifier(ir, other)
        || selection.uses.lastUse(other) != inst) {
      return false;
    }
    int producer = InstructionRepeater.findVectorProducer(machine, values.getSource(computed));
    if (producer < 0) {
      return false;
    }
    int test = selection.conditions.materializeFlag(ir.src0(inst));
    long result = values.allocateResult(inst);
    machine.emitMov(result, values.getSource(other));
    machine.withPredicate(inverted ? FlagRegisterAllocator.invertTest(test) : test);
    InstructionRepeater.repeatInstruction(
        machine, producer, machine.takeControl(Opcode.MOV), result);
    return true;
  }

  private static boolean canPredicate(Op op) {
    return switch (op) {
      case FADD, FMUL, FFMA, IADD -> true;
      default -> false;
    };
  }

  /**
   * Emits a {@code csel} if {@code condition} compares a float with zero, and returns whether it
   * did.
   */
  private boolean trySelectCsel(int inst, int condition, int ifTrue, int ifFalse) {
    Ir ir = selection.ir();
    Op op = ir.op(condition);
    if (!op.hasFloatOperands()
        || op == Op.ISINF
        || ir.op(inst) != Op.SELECT
        || ir.type(inst) != Type.B32
        || ir.type(ir.src0(condition)) != Type.B32
        || (ir.isConstant(ifTrue) && ir.isConstant(ifFalse))
        || (selection.uses.useCount(condition) > 1
            && (ir.isConstant(ifTrue) || ir.isConstant(ifFalse)))
        || !selection.conditions.isDeferred(condition)) {
      return false;
    }
    boolean zeroFirst = ir.isZero(ir.src0(condition));
    if (!zeroFirst && !ir.isZero(ir.src1(condition))) {
      return false;
    }
    ConditionalModifier sign =
        zeroFirst
            ? FlagMaterializer.toConditionalModifier(op).swapOperands()
            : FlagMaterializer.toConditionalModifier(op);
    long tested =
        selection.modifiers.matchFloatSource(zeroFirst ? ir.src1(condition) : ir.src0(condition));
    long a = selection.modifiers.matchFloatSource(ifTrue);
    long b = selection.modifiers.matchFloatSource(ifFalse);
    machine
        .withCondition(sign, 0)
        .emit(Opcode.CSEL, values.allocateResult(inst, DataType.F), a, b, tested);
    return true;
  }

  private void selectBytes(int inst, int condition, int ifTrue, int ifFalse) {
    long a = widenToWord(ifTrue);
    long b = widenToWord(ifFalse);
    long result = machine.allocateTemporary(DataType.UW);
    machine
        .withPredicate(selection.conditions.materializeFlag(condition))
        .emit(Opcode.SEL, result, a, b);
    values.bindLocation(inst, Operand.selectSubelement(result, DataType.UB, 0));
  }

  private long widenToWord(int value) {
    long word = machine.allocateTemporary(DataType.UW);
    machine.emitMov(word, values.getSource(value));
    return word;
  }

  private void selectQword(int inst, int condition, long a, long b) {
    int test = selection.conditions.materializeFlag(condition);
    long result = values.allocateResult(inst);
    for (int half = 0; half < 2; half++) {
      machine
          .withPredicate(test)
          .emit(
              Opcode.SEL,
              Operand.selectSubelement(result, DataType.UD, half),
              Operand.selectSubelement(a, DataType.UD, half),
              Operand.selectSubelement(b, DataType.UD, half));
    }
  }

  private static boolean hasModifier(Ir ir, int value) {
    return ir.op(value) == Op.FNEG || ir.op(value) == Op.FABS;
  }

  /**
   * Returns whether {@code value} is known not to be a denormal or signaling NaN bit pattern that
   * must be preserved.
   */
  private static boolean isFloat(Ir ir, int value) {
    return switch (ir.op(value)) {
      case CONST ->
          ir.type(value) == Type.B32
              && isZeroOrNormal(Float.intBitsToFloat((int) ir.constantBits(value)));
      case FADD,
          FMUL,
          FFMA,
          FNEG,
          FABS,
          FSAT,
          FMIN,
          FMAX,
          FRCP,
          FSQRT,
          FRSQ,
          FEXP2,
          FLOG2,
          FFRACT,
          FFLOOR,
          I2F,
          U2F,
          B2F ->
          true;
      default -> false;
    };
  }

  private static boolean isZeroOrNormal(float value) {
    return value == 0 || Math.abs(value) >= Float.MIN_NORMAL;
  }
}
