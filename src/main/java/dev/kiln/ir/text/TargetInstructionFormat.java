package dev.kiln.ir.text;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.TargetOpSyntax;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Converts target instructions to and from their named form:
 *
 * <pre>
 * %2:b32 = untyped_read descriptor=1 address=%1 #surface|b32|aligned !pure
 * </pre>
 *
 * <p>An absent operand is omitted, unless it is the last variadic one and so determines the operand
 * count. An immediate without keywords is omitted if it is 0. An instruction that does not match
 * the {@link TargetOpSyntax} has only the positional form of its IR opcode.
 */
final class TargetInstructionFormat {
  /** Marks a read of invariant state, whose opcode is TARGET_VALUE instead of TARGET_READ. */
  private static final String PURE = "!pure";

  private static final String ABSENT = "_";

  private final TargetOpSyntax syntax;
  private final List<String> mnemonics;

  TargetInstructionFormat(TargetOpSyntax syntax) {
    this.syntax = syntax;
    mnemonics = syntax.getMnemonics();
  }

  boolean hasNamedForm(Ir ir, int inst) {
    Op op = ir.op(inst);
    if (!op.isTargetOperation()) {
      return false;
    }
    int code = ir.immediate(inst, 0);
    if (code < 0 || code >= mnemonics.size()) {
      return false;
    }
    Op declaredOp = syntax.getOpcode(code);
    int operandCount = ir.operandCount(inst);
    return (op == declaredOp || (op == Op.TARGET_VALUE && declaredOp == Op.TARGET_READ))
        && operandCount >= syntax.getFixedOperandCount(code)
        && operandCount <= syntax.getOperandNames(code, ir.immediate(inst, 1)).size();
  }

  /** Returns the mnemonic of {@code inst}, which must have a named form. */
  String getMnemonic(Ir ir, int inst) {
    return mnemonics.get(ir.immediate(inst, 0));
  }

  /** Returns the named form of {@code inst}, without its result and its instruction flags. */
  String formatInstruction(Ir ir, int inst, IntFunction<String> valueFormatter) {
    int code = ir.immediate(inst, 0);
    int immediate = ir.immediate(inst, 1);
    int operandCount = ir.operandCount(inst);
    List<String> names = syntax.getOperandNames(code, immediate);
    StringBuilder text = new StringBuilder(getMnemonic(ir, inst));
    for (int index = 0; index < operandCount; index++) {
      int value = ir.operand(inst, index);
      boolean isLastVariadic =
          index == operandCount - 1 && index >= syntax.getFixedOperandCount(code);
      if (value != NONE || isLastVariadic) {
        text.append(' ').append(names.get(index)).append('=').append(valueFormatter.apply(value));
      }
    }
    String immediateText = syntax.formatImmediate(code, immediate);
    if (!immediateText.equals("0")) {
      text.append(" #").append(immediateText);
    }
    if (ir.op(inst) != syntax.getOpcode(code)) {
      text.append(' ').append(PURE);
    }
    return text.toString();
  }

  /**
   * Converts the {@code tokens} of a named instruction, starting at its mnemonic, to the positional
   * form. Returns the tokens of any other instruction unchanged.
   */
  List<String> toPositionalTokens(List<String> tokens) {
    int code = mnemonics.indexOf(tokens.getFirst());
    if (code < 0) {
      return tokens;
    }
    List<String> immediates = new ArrayList<>();
    List<String> flags = new ArrayList<>();
    List<String> operands = new ArrayList<>();
    for (String token : tokens.subList(1, tokens.size())) {
      (token.startsWith("#") ? immediates : token.startsWith("!") ? flags : operands).add(token);
    }
    if (immediates.size() > 1) {
      throw createError(code, "expected at most 1 immediate, but found " + immediates.size());
    }
    int immediate =
        immediates.isEmpty() ? 0 : syntax.parseImmediate(code, immediates.getFirst().substring(1));
    Op op = syntax.getOpcode(code);
    if (flags.removeIf(PURE::equals)) {
      if (op == Op.TARGET_EFFECT) {
        throw createError(code, "an operation with side effects cannot be " + PURE);
      }
      op = Op.TARGET_VALUE;
    }
    List<String> result = new ArrayList<>(List.of(op.mnemonic()));
    result.addAll(orderOperands(code, immediate, operands));
    result.addAll(List.of("#" + code, "#" + immediate));
    result.addAll(flags);
    return result;
  }

  private List<String> orderOperands(int code, int immediate, List<String> namedOperands) {
    List<String> names = syntax.getOperandNames(code, immediate);
    @Nullable String[] values = new String[names.size()];
    int operandCount = syntax.getFixedOperandCount(code);
    for (String token : namedOperands) {
      String[] parts = token.split("=", 2);
      if (parts.length < 2 || !parts[1].matches("[^#!].*")) {
        throw createError(code, "expected NAME=VALUE, but found '" + token + "'");
      }
      int index = names.indexOf(parts[0]);
      if (index < 0) {
        throw createError(code, "unknown operand '" + parts[0] + "'; the operands are " + names);
      }
      if (values[index] != null) {
        throw createError(code, "duplicate operand '" + parts[0] + "'");
      }
      values[index] = parts[1];
      operandCount = Math.max(operandCount, index + 1);
    }
    return Arrays.stream(values, 0, operandCount)
        .map(value -> value == null ? ABSENT : value)
        .toList();
  }

  private IllegalArgumentException createError(int code, String reason) {
    return new IllegalArgumentException(mnemonics.get(code) + ": " + reason);
  }
}
