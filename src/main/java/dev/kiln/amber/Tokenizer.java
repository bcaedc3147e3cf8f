package dev.kiln.amber;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits a script into tokens. A statement ends at the end of its line unless a backslash continues
 * it, and {@code #} starts a comment.
 */
final class Tokenizer {
  private static final Pattern WHITESPACE =
      Pattern.compile("(?:[ \\t\\f\\r]++|\\\\[ \\t]*+\\n|#[^\\n]*+)*+");
  private static final Pattern TOKEN =
      Pattern.compile("\"[^\"\\n]*+\"|[(),]|[^ \\t\\f\\r\\n(),#]++");
  private static final Pattern END_OF_TEXT =
      Pattern.compile("(?m)^[ \\t]*+END(?=\\s|#|\\z)|(?<!\\w)END(?=[ \\t]*+(#.*)?$)");

  private final String text;
  private final Matcher whitespaceMatcher;
  private final Matcher tokenMatcher;
  private int position;
  private int line = 1;

  /** A saved position for {@link #reset}. */
  record Mark(int position, int line) {}

  Tokenizer(String text) {
    this.text = text.replace("\uFEFF", "").replace("\r\n", "\n");
    whitespaceMatcher = WHITESPACE.matcher(this.text);
    tokenMatcher = TOKEN.matcher(this.text);
  }

  int line() {
    return line;
  }

  Mark mark() {
    return new Mark(position, line);
  }

  void reset(Mark mark) {
    position = mark.position();
    line = mark.line();
  }

  /** Returns the next token of the statement, or an empty string at its end. */
  String peek() {
    if (whitespaceMatcher.region(position, text.length()).lookingAt()) {
      advanceTo(whitespaceMatcher.end());
    }
    return tokenMatcher.region(position, text.length()).lookingAt() ? tokenMatcher.group() : "";
  }

  boolean hasNext() {
    return !peek().isEmpty();
  }

  /** Skips line breaks. Returns false at the end of the script. */
  boolean skipBlankLines() {
    while (!hasNext() && position < text.length()) {
      advanceTo(position + 1);
    }
    return position < text.length();
  }

  /**
   * Consumes a token and returns it without quotes. {@code description} is used in the error
   * message if it is missing.
   */
  String next(String description) {
    String token = peek();
    if (token.isEmpty()) {
      throw createSyntaxError(description);
    }
    position += token.length();
    boolean quoted = token.length() > 1 && token.startsWith("\"") && token.endsWith("\"");
    return quoted ? token.substring(1, token.length() - 1) : token;
  }

  boolean accept(String keyword) {
    boolean matches = peek().equals(keyword);
    if (matches) {
      position += keyword.length();
    }
    return matches;
  }

  void expect(String keyword) {
    if (!accept(keyword)) {
      throw createSyntaxError(keyword);
    }
  }

  void endStatement() {
    if (hasNext()) {
      throw createSyntaxError("the end of the line");
    }
  }

  /** Returns whether a multi-line block has another token. Otherwise consumes its END. */
  boolean continueBlock() {
    if (!skipBlankLines()) {
      throw new ScriptException("a block has no END");
    }
    return !accept("END");
  }

  /** Parses a nonnegative integer. */
  int parseCount(String description) {
    return parseInteger(description, 0, Integer.MAX_VALUE);
  }

  /** Parses {@code keyword} followed by a nonnegative integer. */
  int parseCountAfter(String keyword) {
    expect(keyword);
    return parseCount("a number after " + keyword);
  }

  int parseInteger(String description, int min, int max) {
    if (!Literal.isInteger(peek())) {
      throw createSyntaxError(description);
    }
    Literal literal = parseLiteral();
    if (literal.toDouble() < min || literal.toDouble() > max) {
      throw new ScriptException(
          "expected %s from %d to %d, found %s".formatted(description, min, max, literal.text()));
    }
    return (int) literal.toLong();
  }

  /** Parses an integer and returns its low 32 bits. */
  int parseMask() {
    if (!Literal.isInteger(peek())) {
      throw createSyntaxError("a mask");
    }
    return (int) parseLiteral().toLong();
  }

  float parseFloat() {
    return (float) parseLiteral().toDouble();
  }

  boolean isAtLiteral() {
    return Literal.isNumber(peek());
  }

  Literal parseLiteral() {
    if (!isAtLiteral()) {
      throw createSyntaxError("a number");
    }
    return new Literal(next("a number"));
  }

  /** Parses one or more literals up to the end of the statement. */
  List<Literal> parseLiterals() {
    List<Literal> literals = new ArrayList<>();
    do {
      literals.add(parseLiteral());
    } while (hasNext());
    return literals;
  }

  /** Parses a boolean of either language: on, off, true or false. */
  boolean parseBoolean() {
    return switch (next("on or off").toLowerCase(Locale.ROOT)) {
      case "on", "true" -> true;
      case "off", "false" -> false;
      default -> throw new ScriptException("expected on or off, or true or false");
    };
  }

  /**
   * Parses a constant of {@code type}, ignoring case and an optional {@code prefix} such as
   * VK_LOGIC_OP_.
   */
  <E extends Enum<E>> E parseEnum(Class<E> type, String prefix) {
    String token = peek().toUpperCase(Locale.ROOT);
    for (E constant : type.getEnumConstants()) {
      if (token.equals(constant.name()) || token.equals(prefix + constant.name())) {
        next(token);
        return constant;
      }
    }
    throw createSyntaxError(
        "one of " + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT));
  }

  <E extends Enum<E>> E parseEnum(Class<E> type) {
    return parseEnum(type, "");
  }

  /**
   * Returns the verbatim lines after this statement, up to an END at the start or end of a line.
   */
  String readTextUntilEnd() {
    String body = readTextUntil(END_OF_TEXT);
    if (!accept("END")) {
      throw new ScriptException("a shader or virtual file has no END");
    }
    return body;
  }

  /**
   * Returns the verbatim lines after this statement, up to a match of {@code end} or the end of the
   * script.
   */
  String readTextUntil(Pattern end) {
    endStatement();
    int start = Math.min(position + 1, text.length());
    Matcher matcher = end.matcher(text);
    advanceTo(matcher.find(start) ? matcher.start() : text.length());
    return text.substring(start, position);
  }

  ScriptException createSyntaxError(String description) {
    return new ScriptException(
        "expected "
            + description
            + ", found "
            + (hasNext() ? "'" + peek() + "'" : "the end of the line"));
  }

  private void advanceTo(int target) {
    for (; position < target; position++) {
      line += text.charAt(position) == '\n' ? 1 : 0;
    }
  }
}
