package dev.kiln.tools.glsl;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The interpolation qualifiers of the built-in colors. SPIR-V does not distinguish {@code smooth}
 * from no qualifier, which follows the shade model, so they are read from the preprocessed text.
 */
final class ColorQualifiers {
  private static final List<String> COLORS = List.of("Color", "SecondaryColor");
  private static final Pattern QUALIFIER = Pattern.compile("\\b(?:flat|smooth|noperspective)\\b");

  /** A declaration has the name after its type. */
  private static final String DECLARATION_PREFIX = "vec4 ";

  private final String vertexText;
  private final String fragmentText;

  ColorQualifiers(List<PreprocessedGlsl> shaders) {
    SourceStage lastVertexStage =
        shaders.stream()
            .map(shader -> shader.source().stage())
            .filter(stage -> stage.compareTo(SourceStage.FRAGMENT) < 0)
            .max(SourceStage::compareTo)
            .orElse(SourceStage.VERTEX);
    vertexText = joinText(shaders, lastVertexStage);
    fragmentText = joinText(shaders, SourceStage.FRAGMENT);
  }

  /** Throws unless each color that is written and read has one qualifier. */
  void checkMatching(String programName) {
    for (String color : COLORS) {
      String input = "gl_" + color;
      for (String output : List.of("gl_Front" + color, "gl_Back" + color)) {
        if (isUsed(fragmentText, input)
            && isUsed(vertexText, output)
            && !findQualifier(fragmentText, input).equals(findQualifier(vertexText, output))) {
          throw new SourceException(
              GlslangLog.formatLinkError(
                  programName, output + " and " + input + " have different interpolation"));
        }
      }
    }
  }

  /** Lists the fragment inputs that are explicitly {@code smooth}. */
  List<String> listSmoothInputs() {
    return COLORS.stream()
        .map("gl_"::concat)
        .filter(input -> findQualifier(fragmentText, input).equals("smooth"))
        .toList();
  }

  private static String joinText(List<PreprocessedGlsl> shaders, SourceStage stage) {
    return shaders.stream()
        .filter(shader -> shader.source().stage() == stage)
        .map(PreprocessedGlsl::text)
        .collect(Collectors.joining());
  }

  private static boolean isUsed(String text, String name) {
    for (int index = text.indexOf(name); index >= 0; index = text.indexOf(name, index + 1)) {
      if (!text.startsWith(DECLARATION_PREFIX, index - DECLARATION_PREFIX.length())) {
        return true;
      }
    }
    return false;
  }

  private static String findQualifier(String text, String name) {
    int end = text.indexOf(DECLARATION_PREFIX + name);
    if (end < 0) {
      return "";
    }
    int start = Math.max(text.lastIndexOf(';', end), text.lastIndexOf('{', end)) + 1;
    Matcher qualifier = QUALIFIER.matcher(text).region(start, end);
    return qualifier.find() ? qualifier.group() : "";
  }
}
