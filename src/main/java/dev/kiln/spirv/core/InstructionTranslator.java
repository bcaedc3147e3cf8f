package dev.kiln.spirv.core;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.DecorationTable;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * The base class of the instruction translators. It provides checked access to the operands of the
 * current instruction. A method that translates an instruction with a result returns the start of
 * the result's scalar list in {@link ValueTable}.
 */
public abstract class InstructionTranslator extends InputValidator {
  public final TranslationContext context;
  public final DecorationTable decorations;
  public final ValueTable values;
  public final IrBuilder builder;

  public InstructionTranslator(TranslationContext context) {
    super(context);
    this.context = context;
    decorations = module.decorations;
    values = context.values;
    builder = context.shader.builder();
  }

  public final void requireDerivatives() {
    requireStageProperty(info.stage.supportsDerivatives(), "derivatives are not available");
    context.usesDerivatives = true;
  }

  public final int getResultType() {
    return types.getType(cursor.resultTypeId());
  }

  /** Returns the {@link NumericType} of the result, which must be of {@code category}. */
  public final int getResultNumericType(int category) {
    return requireCategory(types.numericType(getResultType()), category, cursor.resultId());
  }

  public final void requireResult(int numericType) {
    int actual = types.numericType(getResultType());
    if (actual != numericType) {
      throw ShaderException.ofInvalid(
          "the result is "
              + NumericType.formatType(actual)
              + ", not "
              + NumericType.formatType(numericType));
    }
  }

  public final int getOperandType(int operand) {
    return values.getType(cursor.id(operand));
  }

  /** Returns the {@link NumericType} of {@code operand}, which must be of {@code category}. */
  public final int getOperandNumericType(int operand, int category) {
    return requireCategory(
        types.numericType(getOperandType(operand)), category, cursor.id(operand));
  }

  /** Returns the scalar list of {@code operand}, whose type must be {@code numericType}. */
  public final int getOperand(int operand, int numericType) {
    return values.requireValueOfNumericType(cursor.id(operand), numericType);
  }

  /** Returns the first IR value of {@code operand}, whose type must be {@code numericType}. */
  public final int getScalarOperand(int operand, int numericType) {
    return values.get(getOperand(operand, numericType));
  }

  /** Returns the IR value of {@code operand}, which must be a scalar integer of any bit width. */
  public final int getIntegerOperand(int operand) {
    return getScalarOperand(
        operand,
        NumericType.withComponentCount(getOperandNumericType(operand, NumericType.INTEGER), 1));
  }

  /** Returns the scalar integer {@code operand}, zero-extended or truncated to 32 bits. */
  public final int getInt32Operand(int operand) {
    return convertIfNeeded(Op.U2U, Type.B32, getIntegerOperand(operand));
  }

  /**
   * Returns the value of {@code operand}, which must be a scalar integer constant. It is
   * sign-extended if its type is signed.
   */
  public final long getConstantOperand(int operand) {
    int value = getIntegerOperand(operand);
    if (!isConstant(value)) {
      throw ShaderException.ofInvalid(module.formatId(cursor.id(operand)) + " must be a constant");
    }
    return types.isSigned(getOperandType(operand))
        ? getSignedConstant(value)
        : builder.ir().constantBits(value);
  }

  public final boolean isConstant(int value) {
    return builder.ir().isConstant(value);
  }

  public final long getSignedConstant(int value) {
    return Type.signExtend(getIrType(value), builder.ir().constantBits(value));
  }

  /** Returns the IR type of the IR value {@code value}. */
  public final int getIrType(int value) {
    return builder.ir().type(value);
  }

  /** Converts {@code value} to {@code type} with {@code op}, unless it already has that type. */
  public final int convertIfNeeded(Op op, int type, int value) {
    return getIrType(value) == type ? value : builder.emitConversion(op, type, value);
  }

  /** Packs the {@code count} scalars at {@code source}, a power of two, into one value. */
  public final int packElements(int source, int count) {
    return count == 1
        ? values.get(source)
        : builder.emit(
            Op.PACK, packElements(source, count / 2), packElements(source + count / 2, count / 2));
  }

  /** Returns the conversion opcode that widens a value of {@code scalarType}. */
  public final Op selectWideningOp(int scalarType) {
    boolean isFloat = NumericType.category(types.numericType(scalarType)) == NumericType.FLOAT;
    return isFloat ? Op.F2F : types.isSigned(scalarType) ? Op.I2I : Op.U2U;
  }

  /**
   * Returns the {@link NumericType} of the second member of the result, which must be a structure
   * of two members whose first is {@code firstNumericType}.
   */
  public final int getSecondMemberNumericType(int firstNumericType) {
    int type = getResultType();
    requireNumericType(
        types.kind(type) == TypeTable.STRUCT
            && types.length(type) == 2
            && types.numericType(types.getChildType(type, 0)) == firstNumericType,
        firstNumericType,
        "the result type must be a structure of two members whose first is %s");
    return types.numericType(types.getChildType(type, 1));
  }

  /** Returns the {@link MatrixShape} of {@code type}, which must be a usable cooperative matrix. */
  public final int getMatrixShape(int type) {
    int shape = types.matrixShape(type);
    requireType(shape != MatrixShape.NONE, type, "type %s is not a cooperative matrix");
    if (shape == MatrixShape.UNSUPPORTED_SCOPE) {
      throw ShaderException.ofUnsupported("a cooperative matrix whose scope is not Subgroup");
    }
    require(
        module.declares(Capability.CooperativeMatrixKHR),
        "requires the capability CooperativeMatrixKHR");
    if (!info.stage.hasWorkgroup()) {
      throw ShaderException.ofUnsupported("a cooperative matrix in the " + info.stage + " stage");
    }
    return shape;
  }

  /** Declares an SSA variable for each scalar of {@code type} and returns the first variable. */
  public final int declareVariables(int type) {
    int size = types.scalarCount(type);
    requireType(
        size <= TranslationLimits.MAX_SCALAR_COUNT,
        type,
        "type %s has no fixed size or too many scalars to be a value");
    context.stepLimit.addSteps(size);
    int first = context.variables.variableCount();
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex++) {
      context.variables.declareVariable(types.findScalarIrType(type, scalarIndex));
    }
    return first;
  }

  /**
   * Returns a new scalar list with the current values of the variables that {@link
   * #declareVariables} declared from {@code first}.
   */
  public final int readVariables(int first, int type) {
    int size = types.scalarCount(type);
    int scalarList = values.allocateList(size);
    for (int i = 0; i < size; i++) {
      values.set(scalarList + i, context.variables.readVariable(first + i));
    }
    return scalarList;
  }

  public final int emitSystemValue(SystemValue systemValue, int component) {
    int type = systemValue.type();
    return builder.emitTyped(Op.SYSTEM_VALUE, type, systemValue.code(), component, 0);
  }

  /**
   * Applies {@code op} to each component of the operands, whose type must be {@code numericType}.
   */
  public final int emitComponentwise(Op op, int numericType) {
    int arity = op.operandCount();
    int a = getOperand(0, numericType);
    int b = arity > 1 ? getOperand(1, numericType) : a;
    int c = arity > 2 ? getOperand(2, numericType) : a;
    int count = NumericType.componentCount(numericType);
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int second = arity > 1 ? values.get(b + i) : Ir.NONE;
      int third = arity > 2 ? values.get(c + i) : Ir.NONE;
      values.set(result + i, builder.emit(op, values.get(a + i), second, third));
    }
    return result;
  }

  private int requireCategory(int numericType, int category, int id) {
    if (NumericType.category(numericType) != category) {
      throw ShaderException.ofInvalid(
          module.formatId(id)
              + " is "
              + NumericType.formatType(numericType)
              + ", not of "
              + NumericType.getCategoryName(category)
              + " type");
    }
    return numericType;
  }

  /** Returns the type of the object that {@code variable} contains. */
  protected final int getPointeeType(int variable) {
    InstructionCursor definition = module.getDefinition(variable);
    return definition.opcode().isUntyped()
        ? types.getType(definition.id(1))
        : types.element(types.getType(definition.resultTypeId()));
  }
}
