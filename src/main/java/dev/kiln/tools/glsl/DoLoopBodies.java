package dev.kiln.tools.glsl;

import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives the body of each {@code do} loop its own scope (GLSL 4.60, section 4.2.2). Without braces,
 * glslang lets the condition see a name that the body declares.
 *
 * <pre>{@code do int i = 0; while (i > 0);  =>  do {int i = 0;} while (i > 0);}</pre>
 */
final class DoLoopBodies {
  private static final Pattern DO = Pattern.compile("do\\b(?<=\\bdo)");

  /** A directive or a string is one token, so that its words are ignored. */
  private static final Pattern TOKEN = Pattern.compile("#.*+|\"[^\"\\n]*+\"|\\w++|\\S");

  /** A name after the end of a type or a qualifier, or a directive between them. */
  private static final Pattern DECLARATOR = Pattern.compile("(?:\\w\\s|[\\])}>])\\s*+[\\w#]");

  /** The first tokens of the statements that contain others, each of which has a scope already. */
  private static final Set<String> NESTING_TOKENS =
      Set.of("{", "[", "if", "switch", "for", "while", "do");

  private DoLoopBodies() {}

  /** Adds braces to each body in preprocessed {@code code} that may be a declaration. */
  static String addBraces(String code) {
    if (!DO.matcher(code).find()) {
      return code;
    }
    StringBuilder output = new StringBuilder();
    int copiedEnd = 0;
    boolean followsDo = false;
    for (Matcher token = TOKEN.matcher(code); token.find(); ) {
      String text = token.group();
      if (text.startsWith("#")) {
        continue;
      }
      if (followsDo && !NESTING_TOKENS.contains(text)) {
        int start = token.start();
        if (!skipStatement(token)) {
          break;
        }
        if (DECLARATOR.matcher(code).region(start, token.end()).find()) {
          output.append(code, copiedEnd, start).append('{');
          output.append(code, start, token.end()).append('}');
          copiedEnd = token.end();
        }
      }
      followsDo = text.equals("do");
    }
    return output.append(code, copiedEnd, code.length()).toString();
  }

  /** Moves {@code token} to the semicolon of its statement, and returns whether there is one. */
  private static boolean skipStatement(Matcher token) {
    // The members of a structure have semicolons too.
    int braceDepth = 0;
    while (braceDepth > 0 || !token.group().equals(";")) {
      switch (token.group()) {
        case "{" -> braceDepth++;
        case "}" -> braceDepth--;
        default -> {}
      }
      if (!token.find()) {
        return false;
      }
    }
    return true;
  }
}
