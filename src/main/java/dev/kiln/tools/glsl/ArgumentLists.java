package dev.kiln.tools.glsl;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the arguments in preprocessed GLSL whose side effects leave no result ID in SPIR-V. */
final class ArgumentLists {
  private static final Pattern TOKEN = Pattern.compile("#.*+|\\w++|[-=!<>+*/%&|^]=|\\S");
  private static final Set<String> KEYWORDS =
      Set.of("if", "else", "for", "while", "do", "switch", "return", "layout");

  private ArgumentLists() {}

  /** Returns whether an argument of any call contains a simple assignment or a comma operator. */
  static boolean containAssignmentOrSequence(String code) {
    Deque<Boolean> isCallOpen = new ArrayDeque<>();
    int callDepth = 0;
    String previous = "";
    for (Matcher token = TOKEN.matcher(code); token.find(); previous = token.group()) {
      switch (token.group()) {
        case "(", "[" -> {
          isCallOpen.push(token.group().equals("(") && isFunctionName(previous));
          callDepth += isCallOpen.getFirst() ? 1 : 0;
        }
        case ")", "]" -> callDepth -= Boolean.TRUE.equals(isCallOpen.poll()) ? 1 : 0;
        case "=", "," -> {
          if (callDepth > 0 && (token.group().equals("=") || !isCallOpen.getFirst())) {
            return true;
          }
        }
        default -> {}
      }
    }
    return false;
  }

  private static boolean isFunctionName(String token) {
    return !token.isEmpty()
        && Character.isJavaIdentifierStart(token.charAt(0))
        && !KEYWORDS.contains(token);
  }
}
