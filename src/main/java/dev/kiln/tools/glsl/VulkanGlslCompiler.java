package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.FileSystem;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compiles one source of Vulkan GLSL, with the corrections of {@link DoLoopBodies} and {@link
 * OutArgumentLowering}. Nearly every source needs neither, and then shaderc runs once.
 */
final class VulkanGlslCompiler {
  /** Matches the #version directive, which only comments and white space may precede. */
  private static final Pattern VERSION =
      Pattern.compile(
          "(?s)(?:\\s|//[^\\r\\n]*|/\\*.*?\\*/)*+#[ \\t]*version[ \\t]+(\\d{1,9})"
              + "(?:[ \\t]+(\\w+))?");

  /**
   * Matches text that may preprocess to a {@code do} without a brace, or to the name of glslang's
   * temporary: those words outside comments, token pasting, or a word that continues on the next
   * line. Comments match without the group, so that they are skipped.
   */
  private static final Pattern SUSPECT_TEXT =
      Pattern.compile(
          "(?s)//[^\\r\\n]*+|/\\*.*?(?:\\*/|\\z)|\"[^\"\\n]*+\"|(?<suspect>\\bdo\\b(?!\\s*+\\{)|##"
              + "|(?<=\\w)\\\\\\R\\w|"
              + OutArgumentLowering.TEMPORARY_NAME
              + ")");

  private final long compiler;
  private final String name;
  private final FileSystem fileSystem;
  private final SourceOptions options;

  VulkanGlslCompiler(long compiler, String name, FileSystem fileSystem, SourceOptions options) {
    this.compiler = compiler;
    this.name = name;
    this.fileSystem = fileSystem;
    this.options = options;
  }

  byte[] compileSource(String original) {
    ForcedIncludes forcedIncludes = createForcedIncludes(original);
    String text = forcedIncludes.insertDirectives(original);
    try (ShadercCompilation shaderc = new ShadercCompilation(compiler, name, fileSystem, options)) {
      byte[] module;
      try {
        module = shaderc.compileToSpirv(text);
      } catch (SourceException e) {
        // The wrong scope of a loop's body can make a valid condition an error.
        return compileCorrected(shaderc, text, original).orElseThrow(() -> e);
      }
      Optional<byte[]> corrected = compileCorrected(shaderc, text, original);
      if (corrected.isPresent()) {
        return corrected.get();
      }
      forcedIncludes.eraseDirectives(module);
      if (!new String(module, ISO_8859_1).contains(OutArgumentLowering.TEMPORARY_NAME)) {
        return module;
      }
      GlslangModule lowered = new GlslangModule(module);
      OutArgumentLowering.lowerModule(lowered, name, () -> shaderc.preprocess(text));
      return lowered.toBytes();
    }
  }

  /**
   * Compiles the corrected form of {@code text}, if it needs a correction. {@code shaderc} must
   * have read its included files.
   */
  private Optional<byte[]> compileCorrected(
      ShadercCompilation shaderc, String text, String original) {
    Map<String, String> texts = shaderc.listTexts(original);
    if (Stream.concat(texts.values().stream(), options.macros().values().stream())
        .flatMap(source -> SUSPECT_TEXT.matcher(source).results())
        .allMatch(match -> match.group("suspect") == null)) {
      return Optional.empty();
    }
    String code = shaderc.preprocess(text);
    String corrected = OutArgumentLowering.renameIdentifiers(DoLoopBodies.addBraces(code));
    if (corrected.equals(code)) {
      return Optional.empty();
    }
    try (ShadercCompilation withoutMacros =
        new ShadercCompilation(compiler, name, fileSystem, options.withMacros(Map.of()))) {
      GlslangModule module = new GlslangModule(withoutMacros.compileToSpirv(corrected));
      OutArgumentLowering.lowerModule(module, name, () -> corrected);
      GlslangOutput.restoreNames(module);
      if (options.hasLineInfo()) {
        module.setSourceTexts(texts);
      }
      return Optional.of(module.toBytes());
    }
  }

  private ForcedIncludes createForcedIncludes(String text) {
    // With an older version, glslang fails on its own built-in functions and prints all of them.
    SourceStage stage = options.stage();
    int minVersion = stage == SourceStage.VERTEX || stage == SourceStage.FRAGMENT ? 140 : 150;
    Matcher version = VERSION.matcher(text);
    if (!version.lookingAt() || Integer.parseInt(version.group(1)) < minVersion) {
      throw new SourceException(
          name + ":1: error: this GLSL must start with #version " + minVersion + " or later");
    }
    return new ForcedIncludes(
        options.forcedIncludes().size(),
        version.end(),
        PreprocessedGlsl.computeLineOperand(
            (int) version.group().lines().count(),
            Integer.parseInt(version.group(1)),
            "es".equals(version.group(2))));
  }
}
