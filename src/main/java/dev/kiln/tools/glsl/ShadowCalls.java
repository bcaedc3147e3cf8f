package dev.kiln.tools.glsl;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Applies OpenGL's default depth texture mode, luminance, to the shadow functions of GLSL 1.10.
 * glslang returns the comparison result in all four components, but alpha must be 1.
 *
 * <pre>{@code shadow2D(s, p)  =>  vec4(shadow2D(s, p).rrr, 1.0)}</pre>
 */
final class ShadowCalls {
  private static final String NAME =
      "shadow(?:[12]D|Cube)(?:Rect|Array)?(?:Proj)?(?:Lod|Grad)?(?:Offset)?(?:ARB)?";

  /** A name that follows a type is being declared. */
  private static final Pattern DECLARATION =
      Pattern.compile("\\b(?!return\\b|else\\b)\\w+\\s+" + NAME + "\\s*\\(");

  private static final Pattern CALL_OR_PARENTHESIS = Pattern.compile("\\b" + NAME + "\\s*\\(|[()]");

  private ShadowCalls() {}

  /** Rewrites the calls in preprocessed {@code code}, unless it declares such a function itself. */
  static String wrapCalls(String code) {
    if (!code.contains("shadow") || DECLARATION.matcher(code).find()) {
      return code;
    }
    Deque<Boolean> isCallOpen = new ArrayDeque<>();
    Matcher token = CALL_OR_PARENTHESIS.matcher(code);
    return token.replaceAll(match -> {
      if (match.group().equals(")")) {
        return Boolean.TRUE.equals(isCallOpen.poll()) ? ").rrr, 1.0)" : ")";
      }
      boolean isCall = !match.group().equals("(");
      isCallOpen.push(isCall);
      return isCall ? "vec4($0" : "(";
    });
  }
}
