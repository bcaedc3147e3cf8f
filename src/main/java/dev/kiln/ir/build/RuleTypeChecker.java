package dev.kiln.ir.build;

import dev.kiln.ir.Op;
import dev.kiln.ir.OpSignature;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.rules.Rule;

/**
 * Rejects the type errors of a rule while it is applied, when the sizes of its values are known.
 */
final class RuleTypeChecker {
  private RuleTypeChecker() {}

  /** Checks an operation of {@code rule}. Only a conversion uses {@code givenType}. */
  static void checkOperation(Rule rule, Op op, int givenType, int... operandTypes) {
    String error = OpSignature.findOperandTypeError(op, op.operandCount(), i -> operandTypes[i]);
    if (error != null) {
      throw createError(rule, op.mnemonic() + ": " + error);
    }
    if (op.result() == Op.Result.GIVEN && !OpSignature.canConvertTo(op, givenType)) {
      throw createError(rule, op.mnemonic() + " cannot produce " + Type.formatType(givenType));
    }
  }

  static void checkReplacement(Rule rule, int type, int expectedType) {
    if (type != expectedType) {
      throw createError(
          rule,
          "the replacement has type "
              + Type.formatType(type)
              + ", expected "
              + Type.formatType(expectedType));
    }
  }

  private static ShaderException createError(Rule rule, String message) {
    return ShaderException.ofInvalid(rule.location() + ": " + message);
  }
}
