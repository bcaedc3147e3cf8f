package dev.kiln.intel.mir;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Materializes IR booleans in flag registers. A comparison that is used only as a condition gets no
 * general register: it is emitted at each use, unless a flag still contains its result.
 */
public final class FlagMaterializer {
  private final Shader shader;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final SourceModifierMatcher modifiers;
  private final UseKindAnalysis uses;
  private final IntColumn chain;

  FlagMaterializer(
      ColumnArena arena,
      Shader shader,
      MachineBuilder machine,
      ValueLocations values,
      SourceModifierMatcher modifiers,
      UseKindAnalysis uses) {
    this.shader = shader;
    this.machine = machine;
    this.values = values;
    this.modifiers = modifiers;
    this.uses = uses;
    chain = arena.newIntColumn();
  }

  public static boolean isComparison(Op op) {
    return switch (op) {
      case ISINF, FEQ, FNE, FLT, FGE, IEQ, INE, ILT, IGE, ULT, UGE -> true;
      default -> false;
    };
  }

  /**
   * Returns whether the boolean {@code value} is computed on demand by {@link #materializeFlag}.
   */
  public boolean isDeferred(int value) {
    Op op = shader.ir().op(value);
    if (op == Op.AND || op == Op.OR) {
      return uses.isFlagChain(shader.ir(), value);
    }
    return uses.isOnlyCondition(value) && (isComparison(op) || op == Op.NOT);
  }

  /**
   * Returns a flag test (see {@link FlagRegisterAllocator}) for the boolean {@code value}. Its bits
   * are valid for the active lanes, or for all lanes if {@code value} is uniform.
   */
  public int materializeFlag(int value) {
    Ir ir = shader.ir();
    boolean inverted = false;
    int tested = value;
    while (ir.op(tested) == Op.NOT) {
      inverted = !inverted;
      tested = ir.src0(tested);
    }
    int test = machine.flags().findCachedTest(tested);
    if (test == FlagRegisterAllocator.MISSING) {
      test = emitFlagChain(tested, values.isUniform(tested));
      machine.flags().cacheTest(tested, test, uses.useCount(tested) - 1);
    }
    return inverted ? FlagRegisterAllocator.invertTest(test) : test;
  }

  /**
   * Evaluates a chain of ANDs and ORs into a flag, innermost operand first. Each comparison is
   * predicated on the lanes whose result is not yet determined.
   */
  private int emitFlagChain(int value, boolean uniform) {
    Ir ir = shader.ir();
    int inner = value;
    chain.clear();
    while ((ir.op(inner) == Op.AND || ir.op(inner) == Op.OR) && uses.isFlagChain(ir, inner)) {
      chain.add(inner);
      inner =
          UseKindAnalysis.isComparisonTerm(ir, ir.op(inner), ir.src1(inner))
              ? ir.src0(inner)
              : ir.src1(inner);
    }
    int flag = machine.flags().allocateFlag();
    emitFlagWrite(
        inner, InstructionControl.withFlag(createCompareControl(uniform), flag), Operand.NULL);
    while (!chain.isEmpty()) {
      int chainOp = chain.pop();
      int term =
          UseKindAnalysis.isComparisonTerm(ir, ir.op(chainOp), ir.src1(chainOp))
              ? ir.src1(chainOp)
              : ir.src0(chainOp);
      long predicatedControl =
          InstructionControl.withPredicate(
              createCompareControl(uniform), Predicate.NORMAL, ir.op(chainOp) == Op.OR, flag);
      if (isComparison(ir.op(term)) || !isDeferred(term)) {
        emitFlagWrite(term, predicatedControl, Operand.NULL);
      } else {
        emitFlagWrite(ir.src0(term), predicatedControl, Operand.NULL);
        emitFlagWrite(ir.src1(term), predicatedControl, Operand.NULL);
      }
    }
    return flag;
  }

  private long createCompareControl(boolean uniform) {
    return InstructionControl.of(Opcode.CMP, machine.width())
        | (uniform ? InstructionControl.NO_MASK : 0);
  }

  /** Computes {@code comparison} into a general register, for users that read it as data. */
  public void materializeInRegister(int comparison) {
    Ir ir = shader.ir();
    int operandType = ir.type(ir.src0(comparison));
    if (operandType != Type.B32 && operandType != Type.BOOL) {
      int flag = machine.flags().allocateFlag();
      emitFlagWrite(
          comparison,
          InstructionControl.withFlag(createCompareControl(values.isUniform(comparison)), flag),
          Operand.NULL);
      machine.flags().cacheTest(comparison, flag, uses.useCount(comparison) - 1);
      machine
          .withPredicate(flag)
          .emit(Opcode.SEL, values.allocateResult(comparison), Operand.ofUd(-1), Operand.ofUd(0));
      return;
    }
    int flag = machine.flags().allocateFlag();
    emitFlagWrite(
        comparison,
        InstructionControl.withFlag(machine.takeControl(Opcode.CMP), flag),
        values.allocateResult(comparison));
    if (!values.isUniform(comparison)) {
      machine.flags().cacheTest(comparison, flag, uses.useCount(comparison) - 1);
    }
  }

  private void emitFlagWrite(int value, long control, long destination) {
    Ir ir = shader.ir();
    Op op = ir.op(value);
    if (!isComparison(op)) {
      emitCompare(
          control,
          ConditionalModifier.NE,
          destination,
          values.getSource(value, DataType.D),
          Operand.ofD(0));
      return;
    }
    if (op == Op.ISINF) {
      emitCompare(
          control,
          ConditionalModifier.EQ,
          destination,
          Operand.withAbsolute(machine.ensureRegister(modifiers.matchFloatSource(ir.src0(value)))),
          createInfinity(ir.type(ir.src0(value))));
      return;
    }
    emitCompare(
        control,
        toConditionalModifier(op),
        destination,
        getComparisonOperand(op, ir.src0(value)),
        getComparisonOperand(op, ir.src1(value)));
  }

  public static ConditionalModifier toConditionalModifier(Op comparison) {
    return switch (comparison) {
      case FEQ, IEQ -> ConditionalModifier.EQ;
      case FNE, INE -> ConditionalModifier.NE;
      case FLT, ILT, ULT -> ConditionalModifier.LT;
      default -> ConditionalModifier.GE;
    };
  }

  private long createInfinity(int type) {
    long bits = FloatEncoding.encode(type, Double.POSITIVE_INFINITY);
    return values.materializeConstant(DataType.ofFloat(Type.byteSize(type)), bits);
  }

  private long getComparisonOperand(Op comparison, int value) {
    if (comparison.hasFloatOperands()) {
      return modifiers.matchFloatSource(value);
    }
    int bytes = values.getStorageType(value).bytes();
    boolean unsigned = comparison == Op.ULT || comparison == Op.UGE;
    return values.getSource(
        value, unsigned ? DataType.ofUnsigned(bytes) : DataType.ofSigned(bytes));
  }

  private void emitCompare(
      long control, ConditionalModifier condition, long destination, long a, long b) {
    if (Operand.isImmediate(a) && !Operand.isImmediate(b)) {
      emitCompare(control, condition.swapOperands(), destination, b, a);
    } else if (!Operand.isNull(destination) || !tryFoldIntoProducer(control, condition, a, b)) {
      machine.emit(
          InstructionControl.withCondition(control, condition),
          Operand.withType(destination, Operand.type(a)),
          a,
          b,
          Operand.NULL);
    }
  }

  /**
   * Adds {@code condition} to the previous instruction if that computed {@code a} and {@code b} is
   * zero. Returns whether it did.
   */
  private boolean tryFoldIntoProducer(long control, ConditionalModifier condition, long a, long b) {
    MachineInstructionList code = machine.code();
    int inst = code.size() - 1;
    if (inst < 0
        || !Operand.isImmediate(b)
        || Operand.immediateBits(b) != 0
        || InstructionControl.isPredicated(control)) {
      return false;
    }
    long producer = code.control(inst);
    DataType type = Operand.type(code.destination(inst));
    boolean comparable =
        switch (InstructionControl.opcode(producer)) {
          case AND, OR, XOR, NOT ->
              !Operand.type(a).isFloat()
                  && (condition == ConditionalModifier.EQ || condition == ConditionalModifier.NE);
          case ADD, MUL, MAD, FRC, RNDD -> type == DataType.F && Operand.type(a) == type;
          default -> false;
        };
    long expectedControl =
        InstructionControl.withOpcode(
            InstructionControl.withFlag(control, 0), InstructionControl.opcode(producer));
    if (!comparable
        || producer != expectedControl
        || type.bytes() != Operand.type(a).bytes()
        || Operand.withType(a, type) != code.destination(inst)) {
      return false;
    }
    code.setControl(
        inst,
        InstructionControl.withCondition(producer, condition, InstructionControl.flag(control)));
    return true;
  }
}
