package dev.kiln.spirv.grammar;

import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import org.jspecify.annotations.Nullable;

/**
 * The functions of GLSL.std.450, each with its number, its category, and its IR opcode or operand
 * count.
 */
public enum GlslStd450 {
  Round(1, Category.FLOATS, Op.FROUND_EVEN),
  RoundEven(2, Category.FLOATS, Op.FROUND_EVEN),
  Trunc(3, Category.FLOATS, Op.FTRUNC),
  FAbs(4, Category.FLOATS, Op.FABS),
  SAbs(5, Category.INTEGERS, Op.IABS),
  FSign(6, Category.FLOATS, Op.FSIGN),
  SSign(7, Category.INTEGERS, Op.ISIGN),
  Floor(8, Category.FLOATS, Op.FFLOOR),
  Ceil(9, Category.FLOATS, Op.FCEIL),
  Fract(10, Category.FLOATS, Op.FFRACT),
  Radians(11, Category.FLOATS, 1),
  Degrees(12, Category.FLOATS, 1),
  Sin(13, Category.FLOATS, Op.FSIN),
  Cos(14, Category.FLOATS, Op.FCOS),
  Tan(15, Category.TRANSCENDENTAL, 1),
  Asin(16, Category.TRANSCENDENTAL, 1),
  Acos(17, Category.TRANSCENDENTAL, 1),
  Atan(18, Category.TRANSCENDENTAL, 1),
  Sinh(19, Category.TRANSCENDENTAL, 1),
  Cosh(20, Category.TRANSCENDENTAL, 1),
  Tanh(21, Category.TRANSCENDENTAL, 1),
  Asinh(22, Category.TRANSCENDENTAL, 1),
  Acosh(23, Category.TRANSCENDENTAL, 1),
  Atanh(24, Category.TRANSCENDENTAL, 1),
  Atan2(25, Category.TRANSCENDENTAL, 2),
  Pow(26, Category.FLOATS, Op.FPOW),
  Exp(27, Category.TRANSCENDENTAL, 1),
  Log(28, Category.TRANSCENDENTAL, 1),
  Exp2(29, Category.FLOATS, Op.FEXP2),
  Log2(30, Category.FLOATS, Op.FLOG2),
  Sqrt(31, Category.FLOATS, Op.FSQRT),
  InverseSqrt(32, Category.FLOATS, Op.FRSQ),
  Determinant(33, Category.MATRIX, 1),
  MatrixInverse(34, Category.MATRIX, 1),
  Modf(35, Category.SPLIT, 2),
  ModfStruct(36, Category.SPLIT, 1),
  FMin(37, Category.FLOATS, Op.FMIN),
  UMin(38, Category.INTEGERS, Op.UMIN),
  SMin(39, Category.INTEGERS, Op.IMIN),
  FMax(40, Category.FLOATS, Op.FMAX),
  UMax(41, Category.INTEGERS, Op.UMAX),
  SMax(42, Category.INTEGERS, Op.IMAX),
  FClamp(43, Category.FLOATS, 3),
  UClamp(44, Category.INTEGERS, 3),
  SClamp(45, Category.INTEGERS, 3),
  FMix(46, Category.FLOATS, Op.FLRP),
  Step(48, Category.FLOATS, 2),
  SmoothStep(49, Category.FLOATS, 3),
  Fma(50, Category.FLOATS, Op.FFMA),
  Frexp(51, Category.SPLIT, 2),
  FrexpStruct(52, Category.SPLIT, 1),
  Ldexp(53, Category.LDEXP, 2),
  PackSnorm4x8(54, Category.PACKING, 1),
  PackUnorm4x8(55, Category.PACKING, 1),
  PackSnorm2x16(56, Category.PACKING, 1),
  PackUnorm2x16(57, Category.PACKING, 1),
  PackHalf2x16(58, Category.PACKING, 1),
  PackDouble2x32(59, Category.PACKING, 1),
  UnpackSnorm2x16(60, Category.PACKING, 1),
  UnpackUnorm2x16(61, Category.PACKING, 1),
  UnpackHalf2x16(62, Category.PACKING, 1),
  UnpackSnorm4x8(63, Category.PACKING, 1),
  UnpackUnorm4x8(64, Category.PACKING, 1),
  UnpackDouble2x32(65, Category.PACKING, 1),
  Length(66, Category.GEOMETRIC, 1),
  Distance(67, Category.GEOMETRIC, 2),
  Cross(68, Category.GEOMETRIC, 2),
  Normalize(69, Category.GEOMETRIC, 1),
  FaceForward(70, Category.GEOMETRIC, 3),
  Reflect(71, Category.GEOMETRIC, 2),
  Refract(72, Category.GEOMETRIC, 3),
  FindILsb(73, Category.BIT_SEARCH, Op.FIND_LSB),
  FindSMsb(74, Category.BIT_SEARCH, Op.IFIND_MSB),
  FindUMsb(75, Category.BIT_SEARCH, Op.UFIND_MSB),
  InterpolateAtCentroid(76, Category.INTERPOLATION, 1),
  InterpolateAtSample(77, Category.INTERPOLATION, 2),
  InterpolateAtOffset(78, Category.INTERPOLATION, 2),
  NMin(79, Category.FLOATS, Op.FMIN),
  NMax(80, Category.FLOATS, Op.FMAX),
  NClamp(81, Category.FLOATS, 3);

  /**
   * Selects the translation of a function. FLOATS, INTEGERS and TRANSCENDENTAL are component-wise,
   * with operands of the result's type.
   */
  public enum Category {
    FLOATS,
    INTEGERS,
    TRANSCENDENTAL,
    LDEXP,
    SPLIT,
    BIT_SEARCH,
    PACKING,
    GEOMETRIC,
    MATRIX,
    INTERPOLATION
  }

  private static final @Nullable GlslStd450[] BY_NUMBER = buildNumberTable();

  public final int number;
  public final Category category;
  public final int operandCount;

  /** The equivalent IR opcode, or NOP if the function is expanded into several instructions. */
  public final Op op;

  GlslStd450(int number, Category category, Op op) {
    this(number, category, op.operandCount(), op);
  }

  GlslStd450(int number, Category category, int operandCount) {
    this(number, category, operandCount, Op.NOP);
  }

  GlslStd450(int number, Category category, int operandCount, Op op) {
    this.number = number;
    this.category = category;
    this.operandCount = operandCount;
    this.op = op;
  }

  public static GlslStd450 of(int number) {
    GlslStd450 function = number >= 0 && number < BY_NUMBER.length ? BY_NUMBER[number] : null;
    if (function == null) {
      throw ShaderException.ofInvalid(
          "GLSL.std.450 has no function " + Integer.toUnsignedString(number));
    }
    return function;
  }

  public static boolean writesThroughPointer(int number) {
    return number == Modf.number || number == Frexp.number;
  }

  /** Returns whether Vulkan defines this function only for 16- and 32-bit floats. */
  public boolean isLimitedTo32Bits() {
    return number >= Radians.number && number <= Log2.number;
  }

  private static @Nullable GlslStd450[] buildNumberTable() {
    @Nullable GlslStd450[] table = new GlslStd450[NClamp.number + 1];
    for (GlslStd450 function : values()) {
      table[function.number] = function;
    }
    return table;
  }
}
