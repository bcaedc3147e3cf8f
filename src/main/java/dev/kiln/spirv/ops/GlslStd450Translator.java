package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.io.IoComponentAccess;
import dev.kiln.spirv.memory.LoadStoreTranslator;
import dev.kiln.spirv.memory.PointerCursor;
import dev.kiln.spirv.memory.ScalarizedAccess;

/** Translates the functions of GLSL.std.450, delegating the complex ones to other classes. */
public final class GlslStd450Translator extends FloatTranslator {
  private final ArithmeticTranslator arithmetic;
  private final TranscendentalExpander transcendentals;
  private final LinearAlgebraTranslator linearAlgebra;
  private final PackUnpackTranslator packing;
  private final LoadStoreTranslator memory;
  private final ScalarizedAccess scalarizedAccess;
  private final IoComponentAccess ioAccess;
  private final PointerCursor pointer;

  public GlslStd450Translator(
      TranslationContext context,
      ArithmeticTranslator arithmetic,
      MatrixMultiplyTranslator matrixProducts,
      ConversionTranslator conversions,
      LoadStoreTranslator memory,
      ScalarizedAccess scalarizedAccess,
      IoComponentAccess ioAccess) {
    super(context);
    this.arithmetic = arithmetic;
    this.memory = memory;
    this.scalarizedAccess = scalarizedAccess;
    this.ioAccess = ioAccess;
    transcendentals = new TranscendentalExpander(context);
    linearAlgebra = new LinearAlgebraTranslator(context, matrixProducts);
    packing = new PackUnpackTranslator(context, conversions);
    pointer = new PointerCursor(context);
  }

  public int translate() {
    GlslStd450 function = GlslStd450.of(cursor.literal(1));
    cursor.skipOperands(2);
    cursor.requireOperandCount(function.operandCount);
    return switch (function.category) {
      case FLOATS, TRANSCENDENTAL -> translateFloatFunction(function);
      case INTEGERS -> translateComponentwise(function, getResultNumericType(NumericType.INTEGER));
      case LDEXP -> translateLdexp();
      case SPLIT -> translateModfOrFrexp(function);
      case BIT_SEARCH -> arithmetic.translateBitQuery(function.op);
      case PACKING -> packing.translate(function);
      case GEOMETRIC -> linearAlgebra.translateGeometricFunction(function);
      case MATRIX -> linearAlgebra.translateMatrixFunction(function);
      case INTERPOLATION -> translateInterpolation(function);
    };
  }

  private int translateFloatFunction(GlslStd450 function) {
    int numericType = getResultNumericType(NumericType.FLOAT);
    require(
        NumericType.scalarType(numericType) != Type.B64 || !function.isLimitedTo32Bits(),
        "GLSL.std.450 function %s is not defined for 64-bit floats",
        function.number);
    applyFloatFlags(numericType);
    if (function == GlslStd450.NMin
        || function == GlslStd450.NMax
        || function == GlslStd450.NClamp) {
      preserveSpecialValues();
    }
    return translateComponentwise(function, numericType);
  }

  private int translateComponentwise(GlslStd450 function, int numericType) {
    if (function.op != Op.NOP) {
      return emitComponentwise(function.op, numericType);
    }
    int a = getOperand(0, numericType);
    int b = getOperand(Math.min(1, function.operandCount - 1), numericType);
    int c = getOperand(function.operandCount - 1, numericType);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(
          result + i,
          expandFunction(function, values.get(a + i), values.get(b + i), values.get(c + i)));
    }
    return result;
  }

  private int expandFunction(GlslStd450 function, int a, int b, int c) {
    return switch (function) {
      case Radians -> emitScale(a, Math.PI / 180);
      case Degrees -> emitScale(a, 180 / Math.PI);
      case FClamp, NClamp -> builder.emit(Op.FMIN, builder.emit(Op.FMAX, a, b), c);
      case UClamp -> builder.emit(Op.UMIN, builder.emit(Op.UMAX, a, b), c);
      case SClamp -> builder.emit(Op.IMIN, builder.emit(Op.IMAX, a, b), c);
      case Step -> emitStep(a, b);
      case SmoothStep -> emitSmoothStep(a, b, c);
      default -> transcendentals.expandFunction(function, a, b);
    };
  }

  /** Emits {@code x < edge ? 0 : 1}, so the result is 1 if an operand is NaN. */
  private int emitStep(int edge, int x) {
    int flags = builder.flags();
    preserveSpecialValues();
    int isBelowEdge = builder.emit(Op.FLT, x, edge);
    builder.setFlags(flags);
    int isAtOrAboveEdge = builder.emit(Op.NOT, isBelowEdge);
    return builder.emitConversion(Op.B2F, getIrType(x), isAtOrAboveEdge);
  }

  private int emitSmoothStep(int low, int high, int x) {
    int t =
        builder.emit(Op.FSAT, builder.emit(Op.FDIV, emitSubtract(x, low), emitSubtract(high, low)));
    return emitMultiply(
        emitMultiply(t, t),
        emitMultiplyAdd(t, createConstantLike(t, -2), createConstantLike(t, 3)));
  }

  private int translateLdexp() {
    int numericType = getResultNumericType(NumericType.FLOAT);
    int count = NumericType.componentCount(numericType);
    int significands = getOperand(0, numericType);
    int exponents =
        getOperand(
            1,
            NumericType.withComponentCount(getOperandNumericType(1, NumericType.INTEGER), count));
    applyFloatFlags(numericType);
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      values.set(
          result + i,
          builder.emit(
              Op.FLDEXP, values.get(significands + i), saturateToInt32(values.get(exponents + i))));
    }
    return result;
  }

  private int saturateToInt32(int integer) {
    int value = integer;
    if (getIrType(value) == Type.B64) {
      value = builder.emit(Op.IMAX, value, builder.getConstant(Type.B64, Integer.MIN_VALUE));
      value = builder.emit(Op.IMIN, value, builder.getConstant(Type.B64, Integer.MAX_VALUE));
    }
    return convertIfNeeded(Op.I2I, Type.B32, value);
  }

  /**
   * Translates Modf and Frexp, whose second result is a structure member or is stored through a
   * pointer.
   */
  private int translateModfOrFrexp(GlslStd450 function) {
    int numericType = getOperandNumericType(0, NumericType.FLOAT);
    int count = NumericType.componentCount(numericType);
    boolean isModf = function == GlslStd450.Modf || function == GlslStd450.ModfStruct;
    int second = getSecondResultType(function, numericType);
    requireNumericType(
        isModf
            ? second == numericType
            : NumericType.category(second) == NumericType.INTEGER
                && NumericType.componentCount(second) == count,
        second,
        "the integer part or exponent is %s, which does not match the operand");
    applyFloatFlags(numericType);
    int source = values.listStart(cursor.id(0));
    int result = values.allocateList(2 * count);
    for (int i = 0; i < count; i++) {
      int x = values.get(source + i);
      int integerPart = builder.emit(isModf ? Op.FTRUNC : Op.FREXP_EXPONENT, x);
      values.set(
          result + i,
          isModf ? emitFraction(x, integerPart) : builder.emit(Op.FREXP_SIGNIFICAND, x));
      values.set(
          result + count + i, convertIfNeeded(Op.I2I, NumericType.scalarType(second), integerPart));
    }
    if (function.operandCount == 2) {
      memory.storeData(pointer, result + count);
    }
    return result;
  }

  private int getSecondResultType(GlslStd450 function, int numericType) {
    if (function.operandCount == 2) {
      requireResult(numericType);
      pointer.readFromId(cursor.id(1));
      return types.numericType(pointer.type);
    }
    return getSecondMemberNumericType(numericType);
  }

  /**
   * Emits {@code x - integerPart}. The result has the sign of {@code x}, and is zero if {@code x}
   * is infinite.
   */
  private int emitFraction(int x, int integerPart) {
    int fraction = emitSubtract(x, integerPart);
    if (!preservesSpecialValues()) {
      return fraction;
    }
    return emitCopySign(
        builder.emit(
            Op.SELECT,
            builder.emit(Op.ISINF, x),
            createConstantLike(x, 0),
            builder.emit(Op.FABS, fraction)),
        x);
  }

  private int translateInterpolation(GlslStd450 function) {
    requireStage(StageState.Kind.FRAGMENT, "interpolation");
    pointer.readFromId(cursor.id(0));
    requireOperand(
        pointer.storageClass == StorageClass.INPUT, 0, "must point to an input variable");
    requireNumericType(
        types.numericType(pointer.type) == getResultNumericType(NumericType.FLOAT),
        types.numericType(pointer.type),
        "the result must have the input's type, which is %s");
    if (function == GlslStd450.InterpolateAtOffset) {
      int offset =
          getOperand(
              1, NumericType.withComponentCount(getOperandNumericType(1, NumericType.FLOAT), 2));
      ioAccess.overrideInterpolation(
          InterpolationMode.AT_OFFSET,
          convertIfNeeded(Op.F2F, Type.B32, values.get(offset)),
          convertIfNeeded(Op.F2F, Type.B32, values.get(offset + 1)));
    } else if (function == GlslStd450.InterpolateAtSample) {
      ioAccess.overrideInterpolation(InterpolationMode.AT_SAMPLE, getInt32Operand(1), NONE);
    } else {
      ioAccess.overrideInterpolation(InterpolationMode.CENTROID, NONE, NONE);
    }
    int result = scalarizedAccess.load(pointer);
    ioAccess.reset();
    return result;
  }
}
