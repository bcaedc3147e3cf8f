package dev.kiln.tools.interpreter;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Computes the error bound of an integer result. It is exact unless SPIR-V leaves it undefined or
 * an operand is inexact.
 */
final class IntegerErrorPropagation {
  private IntegerErrorPropagation() {}

  static long computeErrorBound(ScalarOperation operation) {
    return operation.areOperandsExact()
        ? ErrorBound.ofExactness(!mayBeUndefined(operation) || isDefined(operation))
        : propagateOperandBounds(operation);
  }

  /** Returns whether the operation is undefined for some exact operands. */
  static boolean mayBeUndefined(ScalarOperation operation) {
    return switch (operation.op) {
      case UDIV, UMOD, IDIV, IREM, IMOD, UBITFIELD_EXTRACT, IBITFIELD_EXTRACT, BITFIELD_INSERT ->
          true;
      default -> operation.hasFlag(InstructionFlags.NO_WRAP) && operation.type != Type.B64;
    };
  }

  private static boolean isDefined(ScalarOperation operation) {
    long a = operation.bits[0];
    long b = operation.bits[1];
    int size = Type.bitSize(operation.sourceType);
    return switch (operation.op) {
      case UDIV, UMOD -> b != 0;
      case IDIV, IREM, IMOD ->
          b != 0 && !(a == 1L << (size - 1) && b == Type.bitMask(operation.sourceType));
      case UBITFIELD_EXTRACT, IBITFIELD_EXTRACT -> b + operation.bits[2] <= size;
      case BITFIELD_INSERT -> operation.bits[2] + operation.bits[3] <= size;
      case IADD -> a + b == operation.result;
      case UMIN -> a <= b;
      case IMUL -> a * b == operation.result;
      case SHL -> a << (b & (size - 1)) == operation.result;
      default -> true;
    };
  }

  /** Operations that only move the bits of a float preserve its error bound. */
  private static long propagateOperandBounds(ScalarOperation operation) {
    long first = operation.errorBounds[0];
    return switch (operation.op) {
      case SELECT ->
          first == ErrorBound.EXACT
              ? operation.errorBounds[operation.bits[0] != 0 ? 1 : 2]
              : computeSelectBound(operation);
      case PACK -> ErrorBound.ofPair(first, operation.errorBounds[1]);
      case UNPACK_LOW -> ErrorBound.getLowHalf(first);
      case UNPACK_HIGH -> ErrorBound.getHighHalf(first);
      case U2U -> computeResizeBound(operation);
      case AND, OR, XOR, IMUL ->
          first == ErrorBound.EXACT
              ? computeBoundWithExactOperand(operation, operation.bits[0], 1)
              : operation.errorBounds[1] == ErrorBound.EXACT
                  ? computeBoundWithExactOperand(operation, operation.bits[1], 0)
                  : ErrorBound.UNKNOWN;
      case USHR, ISHR ->
          operation.errorBounds[1] == ErrorBound.EXACT
              ? computeShiftBound(operation)
              : ErrorBound.UNKNOWN;
      default -> ErrorBound.UNKNOWN;
    };
  }

  private static long computeSelectBound(ScalarOperation operation) {
    long unionBound = ErrorBound.computeUnion(operation.errorBounds[1], operation.errorBounds[2]);
    if (operation.bits[1] == operation.bits[2]) {
      return unionBound;
    }
    if (unionBound == ErrorBound.EXACT || !ErrorBound.isBounded(unionBound)) {
      return ErrorBound.UNKNOWN;
    }
    double difference =
        FloatEncoding.decode(operation.type, operation.bits[1])
            - FloatEncoding.decode(operation.type, operation.bits[2]);
    return Math.max(
        unionBound,
        ErrorBound.ofError(Math.abs(difference) + ErrorBound.toAbsoluteError(unionBound)));
  }

  private static long computeResizeBound(ScalarOperation operation) {
    int sourceBits = Type.bitSize(operation.sourceType);
    int resultBits = Type.bitSize(operation.type);
    if (resultBits == 2 * sourceBits) {
      return ErrorBound.ofPair(operation.errorBounds[0], ErrorBound.EXACT);
    }
    return sourceBits == 2 * resultBits
        ? ErrorBound.getLowHalf(operation.errorBounds[0])
        : ErrorBound.UNKNOWN;
  }

  private static long computeBoundWithExactOperand(
      ScalarOperation operation, long exactBits, int other) {
    long errorBound = operation.errorBounds[other];
    long undefinedBits = computeUndefinedBits(operation.type, operation.bits[other], errorBound);
    long magnitude = Type.bitMask(operation.type) >>> 1;
    boolean isFloat = ErrorBound.isBounded(errorBound);
    boolean flipsSignAtMost = isFloat && (exactBits & magnitude) == 0;
    return switch (operation.op) {
      case AND ->
          isFloat && exactBits == magnitude
              ? errorBound
              : ErrorBound.ofExactness((undefinedBits & exactBits) == 0);
      case OR ->
          flipsSignAtMost ? errorBound : ErrorBound.ofExactness((undefinedBits & ~exactBits) == 0);
      case XOR -> flipsSignAtMost ? errorBound : ErrorBound.UNKNOWN;
      default -> ErrorBound.ofExactness(exactBits == 0);
    };
  }

  private static long computeShiftBound(ScalarOperation operation) {
    long count = operation.bits[1] & (Type.bitSize(operation.type) - 1);
    long errorBound = operation.errorBounds[0];
    if (operation.op == Op.USHR
        && ErrorBound.isPair(errorBound)
        && 2 * count == Type.bitSize(operation.type)) {
      return ErrorBound.ofPair(ErrorBound.getHighHalf(errorBound), ErrorBound.EXACT);
    }
    return ErrorBound.ofExactness(
        computeUndefinedBits(operation.type, operation.bits[0], errorBound) >>> count == 0);
  }

  /**
   * Returns the mask of bits that may differ: for a float, those below the common prefix of its
   * interval.
   */
  private static long computeUndefinedBits(int type, long bits, long errorBound) {
    long typeMask = Type.bitMask(type);
    if (ErrorBound.isPair(errorBound)) {
      long low = typeMask >>> (Type.bitSize(type) / 2);
      return (ErrorBound.getLowHalf(errorBound) == ErrorBound.EXACT ? 0 : low)
          | (ErrorBound.getHighHalf(errorBound) == ErrorBound.EXACT ? 0 : typeMask ^ low);
    }
    if (errorBound == ErrorBound.UNKNOWN) {
      return typeMask;
    }
    double number = FloatEncoding.decode(type, bits);
    double error = ErrorBound.toAbsoluteError(errorBound);
    if (error == 0) {
      return number == 0 ? FloatEncoding.getSignMask(type) : typeMask;
    }
    long differing =
        FloatEncoding.encode(type, number - error) ^ FloatEncoding.encode(type, number + error);
    return differing == 0 ? 0 : -1L >>> Long.numberOfLeadingZeros(differing);
  }
}
