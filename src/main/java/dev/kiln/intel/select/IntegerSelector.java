package dev.kiln.intel.select;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/** Selects integer arithmetic. */
final class IntegerSelector extends ArithmeticSelector {
  /**
   * Fusing across more instructions would extend two live ranges instead of one over a long
   * distance.
   */
  private static final int MAX_FUSION_DISTANCE = 16;

  IntegerSelector(SelectionContext selection) {
    super(selection);
  }

  @Override
  boolean select(int inst, Op op) {
    switch (op) {
      case IADD, ISUB -> selectAdd(inst, op == Op.ISUB);
      case IMUL -> selectMultiply(inst);
      case IMUL_32X16, UMUL_32X16 -> selectMultiplyByWord(inst);
      case IMUL_HIGH -> selectMultiplyHigh(inst, DataType.D);
      case UMUL_HIGH -> selectMultiplyHigh(inst, DataType.UD);
      case INEG, IABS -> selectNegateOrAbs(inst, op == Op.IABS);
      case ISIGN -> selectSign(inst);
      case IMIN -> selectBinary(inst, Opcode.SEL, ConditionalModifier.LT, 0, getSignedType(inst));
      case IMAX -> selectBinary(inst, Opcode.SEL, ConditionalModifier.GE, 0, getSignedType(inst));
      case UMIN ->
          selectBinary(inst, Opcode.SEL, ConditionalModifier.LT, 0, values.getStorageType(inst));
      case UMAX ->
          selectBinary(inst, Opcode.SEL, ConditionalModifier.GE, 0, values.getStorageType(inst));
      case IADD_SAT ->
          selectBinary(
              inst,
              Opcode.ADD,
              ConditionalModifier.NONE,
              InstructionControl.SATURATE,
              getSignedType(inst));
      case UADD_SAT ->
          selectBinary(
              inst,
              Opcode.ADD,
              ConditionalModifier.NONE,
              InstructionControl.SATURATE,
              values.getStorageType(inst));
      case IDIV -> selectDivide(inst, MathFunction.IQOT, DataType.D);
      case UDIV -> selectDivide(inst, MathFunction.IQOT, DataType.UD);
      case IREM -> selectDivide(inst, MathFunction.IREM, DataType.D);
      case UMOD -> selectDivide(inst, MathFunction.IREM, DataType.UD);
      case SDOT_4X8 -> selectDotProduct(inst, DataType.D, DataType.D);
      case UDOT_4X8 -> selectDotProduct(inst, DataType.UD, DataType.UD);
      case SUDOT_4X8 -> selectDotProduct(inst, DataType.D, DataType.UD);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void selectAdd(int inst, boolean subtract) {
    Ir ir = selection.ir();
    if (!subtract
        && ir.type(inst) == Type.B32
        && (tryFuseAdd(inst, ir.src0(inst), ir.src1(inst))
            || tryFuseAdd(inst, ir.src1(inst), ir.src0(inst)))) {
      return;
    }
    boolean isDword = ir.type(inst) == Type.B32;
    boolean swap =
        isDword && !subtract && !Operand.isNull(modifiers.matchNarrowSource(ir.src1(inst)));
    int first = swap ? ir.src1(inst) : ir.src0(inst);
    long second = modifiers.matchIntegerSource(swap ? ir.src0(inst) : ir.src1(inst));
    long b = subtract ? negateOperand(second) : second;
    long a = isDword ? modifiers.matchNarrowSource(first) : NULL;
    if (Operand.isNull(a)) {
      a = modifiers.matchIntegerSource(first);
    }
    machine.emit(Opcode.ADD, values.allocateResult(inst, getSignedType(inst)), a, b);
  }

  /**
   * Fuses the single-use product or sum {@code inner} into a {@code mad} or {@code add3}, and
   * returns whether it did.
   */
  private boolean tryFuseAdd(int inst, int inner, int other) {
    Ir ir = selection.ir();
    Op op = ir.op(inner);
    boolean isProduct = op == Op.IMUL_32X16 || op == Op.UMUL_32X16 || isShiftByWord(inner, other);
    if (!(isProduct || (op == Op.IADD && Opcode.ADD3.isSupportedBy(selection.device)))
        || selection.uses.useCount(inner) != 1
        || (!isProduct && values.isUniform(inner) != values.isUniform(inst))
        || inst - inner > MAX_FUSION_DISTANCE) {
      return false;
    }
    long addend = narrowImmediate(modifiers.matchIntegerSource(other));
    long a =
        isProduct
            ? values.getSource(ir.src0(inner), DataType.D)
            : modifiers.matchIntegerSource(ir.src0(inner));
    long b =
        isProduct
            ? getWordFactor(inner)
            : narrowImmediate(modifiers.matchIntegerSource(ir.src1(inner)));
    if (Operand.isImmediate(a)
        || (Operand.isImmediate(addend) && Operand.isImmediate(b))
        || isWideImmediate(addend)
        || isWideImmediate(b)) {
      return false;
    }
    machine.emit(
        isProduct ? Opcode.MAD : Opcode.ADD3,
        values.allocateResult(inst, DataType.D),
        addend,
        a,
        b);
    return true;
  }

  /**
   * Returns whether {@code value} is a left shift that equals a multiplication by a 16-bit
   * constant, and a {@code mad} would not lose a narrow source region of it or of {@code addend}.
   */
  private boolean isShiftByWord(int value, int addend) {
    Ir ir = selection.ir();
    return ir.op(value) == Op.SHL
        && ir.isConstant(ir.src1(value))
        && ir.constantBits(ir.src1(value)) < Short.SIZE
        && Operand.isNull(modifiers.matchNarrowSource(ir.src0(value)))
        && Operand.isNull(modifiers.matchNarrowSource(addend));
  }

  private static long narrowImmediate(long operand) {
    int bits = Operand.immediateBits(operand);
    if (!Operand.isImmediate(operand) || (bits != (short) bits && bits != (char) bits)) {
      return operand;
    }
    return bits == (short) bits ? Operand.ofW(bits) : Operand.ofUw(bits);
  }

  private static boolean isWideImmediate(long operand) {
    return Operand.isImmediate(operand) && Operand.type(operand).bytes() > Short.BYTES;
  }

  private static long negateOperand(long operand) {
    return Operand.isImmediate(operand)
        ? Operand.ofImmediate(Operand.type(operand), -Operand.immediateBits(operand))
        : Operand.negate(operand);
  }

  /**
   * Selects IMUL. The multiplier is 32 by 16 bits, so a 32-bit product needs two multiplications
   * and an addition.
   */
  private void selectMultiply(int inst) {
    Ir ir = selection.ir();
    if (ir.type(inst) == Type.B16) {
      selectBinary(inst, Opcode.MUL, ConditionalModifier.NONE, 0, DataType.W);
      return;
    }
    long a = values.getSource(ir.src0(inst), DataType.D);
    long b = values.getSource(ir.src1(inst), DataType.D);
    long product = values.allocateResult(inst, DataType.D);
    if (Operand.isImmediate(b) && !isWideImmediate(narrowImmediate(b))) {
      machine.emit(Opcode.MUL, product, a, narrowImmediate(b));
      return;
    }
    if (machine.isUniform() || machine.width() == selection.device.minSimdWidth()) {
      boolean hasMacl = Opcode.MACL.isSupportedBy(selection.device);
      emitAccumulatorMultiply(hasMacl ? Opcode.MACL : Opcode.MACH, 0, product, a, b);
      return;
    }
    long upper = machine.allocateTemporary(DataType.D);
    machine.emit(Opcode.MUL, product, a, extractHalf(b, DataType.UW, 0));
    machine.emit(Opcode.MUL, upper, a, extractHalf(b, DataType.UW, 1));
    long top = extractHalf(product, DataType.UW, 1);
    machine.emit(Opcode.ADD, top, top, extractHalf(upper, DataType.UW, 0));
  }

  private void selectMultiplyByWord(int inst) {
    long a = values.getSource(selection.ir().src0(inst), DataType.D);
    long b = getWordFactor(inst);
    machine.emit(Opcode.MUL, values.allocateResult(inst, DataType.D), a, b);
  }

  /** Returns the 16-bit factor of {@code product}, a 32 by 16 multiplication or a left shift. */
  private long getWordFactor(int product) {
    Ir ir = selection.ir();
    if (ir.op(product) == Op.SHL) {
      return Operand.ofUw(1 << ir.constantBits(ir.src1(product)));
    }
    DataType type = ir.op(product) == Op.IMUL_32X16 ? DataType.W : DataType.UW;
    long narrow = modifiers.matchNarrowSource(ir.src1(product));
    boolean isWord = !Operand.isNull(narrow) && Operand.type(narrow).bytes() == Short.BYTES;
    return isWord
        ? Operand.withType(narrow, type)
        : extractHalf(values.getSource(ir.src1(product)), type, 0);
  }

  private static long extractHalf(long operand, DataType type, int index) {
    return Operand.isImmediate(operand)
        ? Operand.ofImmediate(type, Operand.immediateBits(operand) >> (index * Short.SIZE))
        : Operand.selectSubelement(operand, type, index);
  }

  private void selectMultiplyHigh(int inst, DataType type) {
    long a = values.getSource(selection.ir().src0(inst), type);
    long b = values.getSource(selection.ir().src1(inst), type);
    emitAccumulatorMultiply(
        Opcode.MACH, InstructionControl.ACCUMULATOR_WRITE, values.allocateResult(inst, type), a, b);
  }

  /**
   * Emits a {@code mul} to the accumulator and then {@code finalOpcode}, for one register of lanes
   * at a time. Before Xe2, {@code mach} returns the low half unless accumulator write is enabled.
   */
  private void emitAccumulatorMultiply(
      Opcode finalOpcode, long options, long result, long a, long b) {
    machine.registers().requireFullRegister(Operand.number(result));
    long fullControl = machine.takeControl(Opcode.MUL);
    int splitSize =
        Math.min(InstructionControl.execSize(fullControl), selection.device.minSimdWidth());
    for (int lane = 0; lane < InstructionControl.execSize(fullControl); lane += splitSize) {
      long control =
          InstructionControl.withChannelOffset(
              InstructionControl.withExecSize(fullControl, splitSize), lane);
      long x = Operand.advanceToChannel(a, lane);
      long y = Operand.advanceToChannel(b, lane);
      machine.emit(
          control,
          Operand.ofAccumulator(Operand.type(result)),
          x,
          extractHalf(y, DataType.UW, 0),
          NULL);
      machine.emit(
          InstructionControl.withOpcode(control, finalOpcode) | options,
          Operand.advanceToChannel(result, lane),
          x,
          y,
          NULL);
    }
  }

  private void selectNegateOrAbs(int inst, boolean absolute) {
    long a = values.getSource(selection.ir().src0(inst), getSignedType(inst));
    long source = machine.ensureRegister(a);
    machine.emitMov(
        values.allocateResult(inst, getSignedType(inst)),
        absolute ? Operand.withAbsolute(source) : Operand.negate(source));
  }

  private void selectSign(int inst) {
    DataType type = getSignedType(inst);
    long atMostOne = machine.allocateTemporary(type);
    long a = values.getSource(selection.ir().src0(inst), type);
    machine
        .withCondition(ConditionalModifier.LT, 0)
        .emit(Opcode.SEL, atMostOne, a, Operand.ofImmediate(type, 1));
    machine
        .withCondition(ConditionalModifier.GE, 0)
        .emit(
            Opcode.SEL,
            values.allocateResult(inst, type),
            atMostOne,
            Operand.ofImmediate(type, -1));
  }

  private void selectBinary(
      int inst, Opcode opcode, ConditionalModifier condition, long options, DataType type) {
    long a = values.getSource(selection.ir().src0(inst), type);
    long b = values.getSource(selection.ir().src1(inst), type);
    machine
        .withCondition(condition, 0)
        .withOptions(options)
        .emit(opcode, values.allocateResult(inst, type), a, b);
  }

  private void selectDivide(int inst, MathFunction function, DataType type) {
    long a = values.getSource(selection.ir().src0(inst), type);
    long b = values.getSource(selection.ir().src1(inst), type);
    machine.emitMath(function, values.allocateResult(inst, type), a, b);
  }

  private void selectDotProduct(int inst, DataType first, DataType second) {
    Ir ir = selection.ir();
    long a = values.getSource(ir.src0(inst), first);
    long b = values.getSource(ir.src1(inst), second);
    long sum = values.getSource(ir.src2(inst), first);
    machine.emit(Opcode.DP4A, values.allocateResult(inst, first), sum, a, b);
  }

  private DataType getSignedType(int inst) {
    return DataType.ofSigned(Type.byteSize(selection.ir().type(inst)));
  }
}
