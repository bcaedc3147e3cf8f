package dev.kiln.tools.glsl;

import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Converts glslang's log for an OpenGL program or an HLSL source to Kiln's messages. */
public final class GlslangLog {
  private static final String LINK_ERROR = ": link error: ";
  private static final String UNSUPPORTED = " is not supported";

  /** A source without a file name has a number. */
  private static final Pattern ERROR_LINE =
      Pattern.compile("ERROR: (?:(?:-?\\d+|(?<file>.*?)):(?<line>\\d+): )?(?<text>.*)");

  private static final Pattern SUMMARY =
      Pattern.compile("No code generated\\.$|: compilation terminated");
  private static final Pattern MISSING_FUNCTIONALITY =
      Pattern.compile("(?:Missing functionality|error): (.*)");

  /**
   * Errors between stages that the specification does not have. The program is complete despite
   * them.
   */
  private static final Pattern SPURIOUS_LINK_ERROR =
      Pattern.compile(
          String.join(
              "|",
              // A patch array is compared as if one side of it were per vertex.
              "Array sizes must be compatible: [^\"]*(\"[^\"]*\")[^\"]*\\1",
              "stages: Array sizes must be compatible: .*gl_TexCoord",
              // Both gl_PerVertex and gl_PerFragment have these members.
              "Anonymous member name used .* (?:TexCoord|FogFragCoord)$",
              // Varyings that have locations match by them, whatever their names.
              "stages: Layout (?:location|component) qualifier must match: .* out\".* in\""));

  private GlslangLog() {}

  /** Returns whether {@code message}, of a {@link SourceException}, is about linking. */
  public static boolean isLinkError(String message) {
    return message.contains(LINK_ERROR);
  }

  /** Returns whether {@code message}, of a {@link SourceException}, names a missing feature. */
  public static boolean isUnsupportedFeature(String message) {
    return message.endsWith(UNSUPPORTED);
  }

  /** Returns the message for a program that does not link. */
  public static String formatLinkError(String programName, String cause) {
    return programName + LINK_ERROR + cause;
  }

  static String formatUnsupported(String fileName, String feature) {
    return fileName + ": error: " + feature + UNSUPPORTED;
  }

  /** Formats the errors of one shader, whose line numbers are {@code lineOffset} too low. */
  static String formatErrors(String log, String fileName, int lineOffset) {
    String errors =
        log.lines()
            .map(ERROR_LINE::matcher)
            .filter(line -> line.matches() && !SUMMARY.matcher(line.group("text")).find())
            .map(line ->
                Objects.requireNonNullElse(line.group("file"), fileName)
                    + (line.group("line") == null
                        ? ""
                        : ":" + (Long.parseLong(line.group("line")) + lineOffset))
                    + ": error: "
                    + line.group("text").replace(PreprocessedGlsl.KEYWORD_SUFFIX, "").strip())
            .collect(Collectors.joining("\n"));
    return errors.isEmpty() ? fileName + ": error: " + log.strip() : errors;
  }

  /** Throws for the errors in {@code log}. */
  static void checkLinkErrors(String log, String programName) {
    List<String> errors =
        Stream.of(log.split("(?m)^(?=ERROR: |WARNING: )"))
            .filter(entry -> entry.startsWith("ERROR: "))
            .map(entry -> entry.substring("ERROR: ".length()).replaceAll("\\s+", " ").strip())
            .filter(error -> !SPURIOUS_LINK_ERROR.matcher(error).find())
            .map(error -> formatLinkError(programName, error))
            .toList();
    if (!errors.isEmpty()) {
      throw new SourceException(String.join("\n", errors));
    }
  }

  static void checkGeneratorMessages(String messages, String fileName) {
    Matcher missing = MISSING_FUNCTIONALITY.matcher(messages);
    if (missing.find()) {
      throw new SourceException(
          formatUnsupported(fileName, "in glslang's SPIR-V generator, " + missing.group(1)));
    }
  }
}
