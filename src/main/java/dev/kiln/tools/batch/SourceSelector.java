package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.SourceOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Distinguishes the shaders in a directory from its include files and other files. */
final class SourceSelector {
  private SourceSelector() {}

  /** Returns why a directory search skips {@code file} and what to pass, or empty for a shader. */
  static Optional<String> findSkipReason(Input file, SourceOptions options) {
    if (file.isBinary() || file.isFossilize() || file.isShaderTest()) {
      return Optional.empty();
    }
    if (!file.isSource()) {
      return Optional.of(
          file.isZip()
              ? "a zip archive is not searched; name it on the command line"
              : "the extension is not .spv, .spvasm, .glsl, .hlsl, .foz, .shader_test or a stage"
                  + " such as .frag");
    }
    if (file.detectStage().filter(stage -> stage.compilerStage().isEmpty()).isPresent()) {
      return Optional.of("ray tracing stages are not supported");
    }
    Language language = file.detectLanguage().orElseThrow();
    if (language == Language.ASSEMBLY || file.detectStage().isPresent()) {
      return Optional.empty();
    }
    if (options.stage() == null
        && file.detectStageSuffix().isEmpty()
        && !containsMatch(file.path(), SourceDigest.STAGE_PRAGMA)) {
      return Optional.of(
          "the stage is unknown; pass --stage or --manifest, add #pragma shader_stage, or use a"
              + " name such as a.frag.glsl, a.ps.hlsl or BlitPS.hlsl");
    }
    String entry = language == Language.HLSL ? options.entry() : "main";
    return hasFunction(file.path(), entry, options)
        ? Optional.empty()
        : Optional.of(
            "no function is named '"
                + entry
                + "'; pass "
                + (language == Language.HLSL ? "--entry, or " : "")
                + "-I if an include file defines it");
  }

  private static boolean hasFunction(Path source, String name, SourceOptions options) {
    Pattern function = Pattern.compile("\\b" + Pattern.quote(name) + "\\s*\\(");
    return containsMatch(source, function)
        || SourceDigest.scanSource(source, null, options).includeFiles().stream()
            .anyMatch(file -> containsMatch(file, function));
  }

  private static boolean containsMatch(Path file, Pattern pattern) {
    try {
      return Files.size(file) <= SourceDigest.MAX_FILE_BYTES
          && pattern.matcher(SourceFileReader.read(file)).find();
    } catch (IOException | SourceException notSourceText) {
      return false;
    }
  }
}
