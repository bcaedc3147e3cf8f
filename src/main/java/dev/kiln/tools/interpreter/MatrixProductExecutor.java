package dev.kiln.tools.interpreter;

import static dev.kiln.ir.MatrixTile.DEPTH;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.Type;
import java.util.Arrays;

/**
 * Executes one {@link Op#MATRIX_MULTIPLY_ADD}. The order and the precision of a float sum are
 * implementation-defined, so its error bound allows a rounding after every term.
 */
final class MatrixProductExecutor {
  private final Subgroup subgroup;
  private final InstructionSnapshot inst;
  private final int sumType;
  private final int sumOperandCount;
  private final int columnCount;
  private final int format;
  private final int wordLength;

  /** The unpacked elements of A or B, in the order of their dwords, and their absolute errors. */
  private record Factor(double[] values, double[] errors) {}

  MatrixProductExecutor(Subgroup subgroup, InstructionSnapshot inst) {
    this.subgroup = subgroup;
    this.inst = inst;
    sumType = Type.scalarType(inst.type());
    sumOperandCount = Type.componentCount(inst.type());
    columnCount = MatrixTile.columnCount(inst.immediate(0));
    format = MatrixTile.leftFormat(inst.immediate(0));
    wordLength = MatrixTile.isFloat(format) ? 2 : Integer.BYTES;
  }

  void execute() {
    int entryCount = MatrixTile.ROW_COUNT * columnCount;
    if (sumOperandCount * subgroup.width != entryCount
        || subgroup.activeMask != LaneVector.createMask(subgroup.width)) {
      subgroup.tracker.reportUndefinedBehavior(
          "a cooperative matrix product in a subgroup with inactive invocations");
      for (int i = 0; i < sumOperandCount * subgroup.width; i++) {
        subgroup.setResult(inst, i / subgroup.width, i % subgroup.width, LaneValue.UNKNOWN);
      }
      return;
    }
    Factor left = unpackFactor(sumOperandCount, MatrixTile.ROW_COUNT * DEPTH, format);
    Factor right =
        unpackFactor(
            inst.operandCount() - sumOperandCount,
            DEPTH * columnCount,
            MatrixTile.rightFormat(inst.immediate(0)));
    // The result may share its registers with an operand.
    LaneValue[] results = new LaneValue[entryCount];
    Arrays.setAll(results, entry -> computeEntry(left, right, entry));
    for (int entry = 0; entry < entryCount; entry++) {
      subgroup.setResult(inst, entry / subgroup.width, entry % subgroup.width, results[entry]);
    }
  }

  private LaneValue readEntry(int firstOperand, int entry) {
    return subgroup.readOperand(
        inst, firstOperand + entry / subgroup.width, entry % subgroup.width);
  }

  private Factor unpackFactor(int firstOperand, int wordCount, int elementFormat) {
    var factor = new Factor(new double[wordCount * wordLength], new double[wordCount * wordLength]);
    for (int i = 0; i < wordCount * wordLength; i++) {
      LaneValue word = readEntry(firstOperand, i / wordLength);
      long bits = word.bits() >>> (i % wordLength * Integer.SIZE / wordLength);
      long bound =
          i % wordLength < wordLength / 2
              ? ErrorBound.getLowHalf(word.errorBound())
              : ErrorBound.getHighHalf(word.errorBound());
      factor.values[i] = decodeElement(elementFormat, bits);
      factor.errors[i] = computeElementError(elementFormat, factor.values[i], bound);
    }
    return factor;
  }

  private LaneValue computeEntry(Factor left, Factor right, int entry) {
    LaneValue addend = readEntry(0, entry);
    boolean isFloat = MatrixTile.isFloat(format);
    double sum =
        !isFloat
            ? 0
            : sumType == Type.B32 ? addend.asFloat() : decodeElement(format, addend.bits());
    double error =
        sumType == Type.B16 || !isFloat
            ? computeElementError(format, sum, addend.errorBound())
            : addend.getAbsoluteError() + computeFlushError(Type.B32, sum);
    double magnitude = Math.abs(sum);
    double unit = findLowestBit(sum);
    for (int term = 0; term < DEPTH * wordLength; term++) {
      int a = entry / columnCount * DEPTH * wordLength + term;
      int b =
          (term / wordLength * columnCount + entry % columnCount) * wordLength + term % wordLength;
      double product = left.values[a] * right.values[b];
      sum += product;
      magnitude += Math.abs(product);
      unit = Math.min(unit, findLowestBit(product));
      error +=
          FloatErrorPropagation.computeProductError(
              left.values[a], left.errors[a], right.values[b], right.errors[b]);
    }
    return isFloat
        ? roundSum(sum, error, magnitude, unit)
        : LaneValue.of((int) sum + addend.asInt()).withDefinedness(error == 0);
  }

  /** Every partial sum is a multiple of {@code unit}, and at most {@code magnitude}. */
  private LaneValue roundSum(double sum, double termError, double magnitude, double unit) {
    boolean isBfloat = sumType == Type.B16 && format == MatrixTile.BFLOAT;
    int rangeType = isBfloat ? Type.B32 : sumType;
    double ulp = isBfloat ? 0x1p-7 : FloatErrorPropagation.getRelativeUlp(sumType);
    double minNormal = FloatErrorPropagation.getMinNormal(rangeType);
    boolean isExact = termError == 0 && magnitude * ulp < 2 * unit && unit >= minNormal;
    double error =
        isExact
            ? 0
            : termError + DEPTH * wordLength * (ulp / 2 * (magnitude + termError) + minNormal);
    long bits = isBfloat ? FloatEncoding.encodeBfloat(sum) : FloatEncoding.encode(sumType, sum);
    if (!(magnitude + error <= FloatErrorPropagation.getMaxFinite(rangeType))) {
      return new LaneValue(bits, ErrorBound.UNKNOWN);
    }
    return new LaneValue(
        bits,
        isBfloat
            ? FloatErrorPropagation.computeBfloatBound(sum, error)
            : Math.max(
                ErrorBound.ofError(error), sum == 0 ? ErrorBound.SAME_NUMBER : ErrorBound.EXACT));
  }

  private static double decodeElement(int elementFormat, long bits) {
    return switch (elementFormat) {
      case MatrixTile.HALF -> FloatEncoding.decode(Type.B16, bits);
      case MatrixTile.BFLOAT -> FloatEncoding.decode(Type.B32, bits << Short.SIZE);
      case MatrixTile.SIGNED_BYTE -> (byte) bits;
      default -> Byte.toUnsignedInt((byte) bits);
    };
  }

  private static double computeElementError(int elementFormat, double value, long bound) {
    if (elementFormat == MatrixTile.HALF) {
      return ErrorBound.toAbsoluteError(bound) + computeFlushError(Type.B16, value);
    }
    boolean isKnown =
        bound == ErrorBound.EXACT
            || (bound == ErrorBound.SAME_NUMBER && elementFormat == MatrixTile.BFLOAT);
    return isKnown ? computeFlushError(Type.B32, value) : Double.POSITIVE_INFINITY;
  }

  private static double computeFlushError(int type, double value) {
    return Math.abs(value) < FloatErrorPropagation.getMinNormal(type) ? Math.abs(value) : 0;
  }

  /** Returns the largest power of two that divides {@code value}. */
  private static double findLowestBit(double value) {
    int fractionBitCount = Double.PRECISION - 1;
    int zeroCount =
        Long.numberOfTrailingZeros(Double.doubleToRawLongBits(value) | 1L << fractionBitCount);
    return value == 0
        ? Double.POSITIVE_INFINITY
        : Math.scalb(1.0, Math.getExponent(value) - fractionBitCount + zeroCount);
  }
}
