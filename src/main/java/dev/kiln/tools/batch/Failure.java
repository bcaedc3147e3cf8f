package dev.kiln.tools.batch;

import dev.kiln.CompileException;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.io.ErrorMessages;
import dev.kiln.tools.io.FileByteSource;
import dev.kiln.tools.shaderc.SourceDiagnosticsException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.regex.Matcher;

/** The failure of an input or one of its entry points. The message starts with the file name. */
public record Failure(Path shader, String message, Exception cause) {
  public static Failure of(Input input, String label, Exception cause) {
    ManifestEntry entry = input.manifestEntry();
    String note =
        entry == null
            ? ""
            : "\n"
                + entry.manifest()
                + ": note: in entry "
                + entry.number()
                + " ("
                + entry.outputStem()
                + ")";
    return new Failure(input.getUniqueName(), formatMessage(input, label, cause) + note, cause);
  }

  private static String formatMessage(Input input, String label, Exception cause) {
    if (cause instanceof SourceDiagnosticsException) {
      // shaderc identifies archive entries by their absolute paths inside the archive.
      String message = String.valueOf(cause.getMessage());
      if (input.byteSource() instanceof FileByteSource stored && stored.archive() != null) {
        message =
            message.replaceAll("(?m)^(?=/)", Matcher.quoteReplacement(stored.archive().toString()));
      }
      return message;
    }
    String entry = label.isEmpty() ? "" : "in " + label + ": ";
    return findSourceFile(input)
        + formatLineNumber(input, cause)
        + ": error: "
        // Both may quote names from the input.
        + ErrorMessages.replaceControls(entry + ErrorMessages.describeException(cause))
        + formatLocation(input, cause)
        + formatAdvice(cause);
  }

  /** The stages of a {@code .shader_test} file have paths below it, but its lines. */
  private static Path findSourceFile(Input input) {
    return input.byteSource() instanceof ProgramStage stage && input.detectLanguage().isEmpty()
        ? stage.program().files().getFirst().path()
        : input.path();
  }

  /** Returns the message without shader-specific details, so that failures can be grouped. */
  String computeKind() {
    String text = ErrorMessages.describeException(cause).lines().findFirst().orElse("");
    return switch (cause) {
      case SourceDiagnosticsException _ ->
          text.replaceFirst(".*?error: ", "").replaceAll("'[^']*'", "'...'");
      case CompileException e when e.kind() != CompileException.Kind.INVALID -> text;
      case IOException _ when text.startsWith("cannot write ") ->
          "cannot write" + text.substring(text.lastIndexOf(':'));
      default ->
          text.replaceAll("\\S*[/\\\\]\\S*", "FILE")
              .replaceAll("\\b(0x)?\\p{XDigit}*\\d\\p{XDigit}*\\b", "N");
    };
  }

  private static String formatAdvice(Exception cause) {
    return cause instanceof CompileException e && e.kind() == CompileException.Kind.INTERNAL
        ? "; this is a bug in Kiln: report it with this file, these options and the output of"
            + " --trace"
        : "";
  }

  private static String formatLineNumber(Input input, Exception cause) {
    boolean hasLines =
        input.byteSource() instanceof ProgramStage
            || input.detectLanguage().filter(language -> language != Language.ASSEMBLY).isPresent();
    return hasLines && cause instanceof CompileException e && e.line() > 0 ? ":" + e.line() : "";
  }

  private static String formatLocation(Input input, Exception cause) {
    if (input.isSource() || !(cause instanceof CompileException e)) {
      return "";
    }
    StringJoiner location = new StringJoiner(", ", " (", ")").setEmptyValue("");
    if (e.wordOffset() >= 0) {
      location.add("word " + e.wordOffset());
    }
    if (e.line() > 0) {
      location.add("source line " + e.line());
    }
    return location.toString();
  }
}
