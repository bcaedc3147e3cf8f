package dev.kiln.ir.rules;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A parsed rule file. It is immutable, so threads can share it. */
public final class RuleFile {
  private static final class AlgebraHolder {
    static final RuleFile FILE = loadResource("algebra.rules");
  }

  private static final class WideHolder {
    static final RuleFile FILE = loadResource("wide.rules");
  }

  private final String text;
  private final List<Rule> rules;
  private final Map<String, RuleFunction> functions;

  RuleFile(String text, List<Rule> rules, Map<String, RuleFunction> functions) {
    this.text = text;
    this.rules = List.copyOf(rules);
    this.functions = Map.copyOf(functions);
  }

  /** Returns the built-in rules for every shader, which the first call parses. */
  public static RuleFile getAlgebra() {
    return AlgebraHolder.FILE;
  }

  /** Returns the built-in late rules for 64-bit operations, which the first call parses. */
  public static RuleFile getWide() {
    return WideHolder.FILE;
  }

  /**
   * Parses rules that may call the functions of {@link #getAlgebra}.
   *
   * @throws IllegalArgumentException for a syntax error; the message starts with {@code name} and
   *     the line number
   */
  public static RuleFile parse(String name, String text) {
    return RuleParser.parseFile(name, text, Rule.EXTERNAL, getAlgebra().functions);
  }

  private static RuleFile loadResource(String name) {
    // Unlike Class.getResourceAsStream, this does not first open and search the JDK's own modules.
    String path = "dev/kiln/ir/rules/".concat(name);
    try (InputStream in =
        Objects.requireNonNull(RuleFile.class.getModule().getResourceAsStream(path), name)) {
      return RuleParser.parseFile(
          name, new String(in.readAllBytes(), StandardCharsets.UTF_8), 0, Map.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String text() {
    return text;
  }

  /** The rules in the order of the text. A {@code for} rule has one entry for each opcode. */
  public List<Rule> rules() {
    return rules;
  }
}
