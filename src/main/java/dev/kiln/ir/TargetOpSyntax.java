package dev.kiln.ir;

import java.util.List;

/**
 * The names that the text form uses for a back end's target operations. An operation is identified
 * by its {@code code}, which is the first immediate of a TARGET_VALUE, TARGET_READ or TARGET_EFFECT
 * instruction; {@code immediate} is the second.
 */
public interface TargetOpSyntax {
  /** Returns the mnemonics, indexed by code. They must differ from those of {@link Op}. */
  List<String> getMnemonics();

  /** Returns the operation's IR opcode. A TARGET_READ may also be emitted as a TARGET_VALUE. */
  Op getOpcode(int code);

  /** Returns the number of operands that every instruction has, including absent ones. */
  int getFixedOperandCount(int code);

  /** Returns the distinct names of the fixed operands, followed by those of the variadic ones. */
  List<String> getOperandNames(int code, int immediate);

  /** Returns the text of {@code immediate}, without the leading {@code #}. */
  String formatImmediate(int code, int immediate);

  /**
   * Parses the result of {@link #formatImmediate}.
   *
   * @throws IllegalArgumentException if {@code text} is not valid for the operation
   */
  int parseImmediate(int code, String text);
}
