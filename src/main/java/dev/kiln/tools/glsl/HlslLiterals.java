package dev.kiln.tools.glsl;

import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites literals so that they survive glslang's preprocessor. Its output would not parse again:
 * it decodes escape sequences, and drops the quotes of a character and the # of {@code 1.#INF}.
 */
final class HlslLiterals {
  /** Comments and include paths match too, so that they are skipped. */
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?xs) //[^\\n]*+ | /\\*.*?(?:\\*/|\\z) | \\binclude[\\ \\t]*+"[^"\\n]*+"
          | (?<infinity>\\b1\\.\\#INF)
          | '(?<character>[^'\\\\\\n]|\\\\[^0x\\n])'
          | (?<string>"(?:[^"\\\\\\n]++|\\\\\\r?.)*+"?)
          """);

  /** A backslash and its character, unless it is a line continuation. */
  private static final Pattern ESCAPE = Pattern.compile("\\\\[^\\r\\n]");

  /** The escapes of consecutive ASCII control characters, from BEL. */
  private static final String CONTROL_ESCAPES = "abtnvfr";

  private static final int BEL = 7;

  /** Overflows a double. */
  private static final String INFINITY = "1e999";

  private HlslLiterals() {}

  static String protectLiterals(String source) {
    return TOKEN.matcher(source).replaceAll(token -> Matcher.quoteReplacement(rewriteToken(token)));
  }

  private static String rewriteToken(MatchResult token) {
    if (token.group("infinity") != null) {
      return INFINITY;
    }
    if (token.group("character") != null) {
      return String.valueOf(decodeCharacter(token.group("character")));
    }
    return token.group("string") == null ? token.group() : doubleEscapes(token.group());
  }

  private static int decodeCharacter(String text) {
    if (!text.startsWith("\\")) {
      return text.charAt(0);
    }
    int controlIndex = CONTROL_ESCAPES.indexOf(text.charAt(1));
    return controlIndex >= 0 ? BEL + controlIndex : text.charAt(1);
  }

  /** Escapes each escape sequence, so that decoding once restores it. */
  private static String doubleEscapes(String literal) {
    return ESCAPE
        .matcher(literal)
        .replaceAll(escape ->
            Matcher.quoteReplacement(escape.group().replace("\\", "\\\\").replace("\"", "\\\"")));
  }
}
