package dev.kiln.tools.interpreter;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Evaluates the most frequent opcodes in all lanes with one dispatch. {@link ConstantEvaluator}
 * defines the results, and a test compares the two.
 */
final class LaneEvaluator {
  private static final long DWORD_MASK = 0xffff_ffffL;
  private static final long SIGN_BIT = 1L << 31;

  private LaneEvaluator() {}

  /**
   * Stores the results of the first {@code count} lanes, or returns false if the opcode, the types
   * or the float controls of {@code operation} are not among the frequent ones.
   */
  static boolean tryEvaluate(
      ScalarOperation operation, long[] a, long[] b, long[] c, int count, long[] results) {
    Op op = operation.op;
    boolean hasDwordOperands = operation.sourceType == Type.B32;
    if (operation.isFloat) {
      return hasDwordOperands
          && !FloatControls.hasMode(
              operation.floatControls,
              Type.B32,
              FloatControls.FLUSH_DENORMALS | FloatControls.ROUND_TO_ZERO)
          && tryEvaluateSingles(op, a, b, c, count, results);
    }
    return tryEvaluateIntegers(op, Type.bitMask(operation.type), a, b, c, count, results)
        || (hasDwordOperands && tryEvaluateDwords(op, a, b, count, results));
  }

  private static boolean tryEvaluateSingles(
      Op op, long[] a, long[] b, long[] c, int count, long[] results) {
    switch (op) {
      case FADD -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toBits(toFloat(a[lane]) + toFloat(b[lane]));
        }
      }
      case FMUL -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toBits(toFloat(a[lane]) * toFloat(b[lane]));
        }
      }
      case FFMA -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toBits(Math.fma(toFloat(a[lane]), toFloat(b[lane]), toFloat(c[lane])));
        }
      }
      case FDIV -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toBits(toFloat(a[lane]) / toFloat(b[lane]));
        }
      }
      case FNEG -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] ^ SIGN_BIT;
        }
      }
      case FABS -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] & ~SIGN_BIT;
        }
      }
      case FLT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toFloat(a[lane]) < toFloat(b[lane]) ? 1 : 0;
        }
      }
      case FGE -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = toFloat(a[lane]) >= toFloat(b[lane]) ? 1 : 0;
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private static boolean tryEvaluateIntegers(
      Op op, long mask, long[] a, long[] b, long[] c, int count, long[] results) {
    switch (op) {
      case IADD -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = (a[lane] + b[lane]) & mask;
        }
      }
      case ISUB -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = (a[lane] - b[lane]) & mask;
        }
      }
      case IMUL -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = (a[lane] * b[lane]) & mask;
        }
      }
      case AND -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] & b[lane];
        }
      }
      case OR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] | b[lane];
        }
      }
      case XOR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] ^ b[lane];
        }
      }
      case NOT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = ~a[lane] & mask;
        }
      }
      case U2U -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] & mask;
        }
      }
      case IEQ -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] == b[lane] ? 1 : 0;
        }
      }
      case INE -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] != b[lane] ? 1 : 0;
        }
      }
      case SELECT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] != 0 ? b[lane] : c[lane];
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private static boolean tryEvaluateDwords(Op op, long[] a, long[] b, int count, long[] results) {
    switch (op) {
      case SHL -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = ((int) a[lane] << (int) b[lane]) & DWORD_MASK;
        }
      }
      case USHR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = ((int) a[lane] >>> (int) b[lane]) & DWORD_MASK;
        }
      }
      case ISHR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = ((int) a[lane] >> (int) b[lane]) & DWORD_MASK;
        }
      }
      case ULT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] < b[lane] ? 1 : 0;
        }
      }
      case UGE -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] >= b[lane] ? 1 : 0;
        }
      }
      case ILT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = (int) a[lane] < (int) b[lane] ? 1 : 0;
        }
      }
      case IGE -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = (int) a[lane] >= (int) b[lane] ? 1 : 0;
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private static float toFloat(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  private static long toBits(float value) {
    return Float.floatToIntBits(value) & DWORD_MASK;
  }
}
