package dev.kiln.tools.glsl;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A preprocessed OpenGL shader, and its adaptation to what glslang can translate to SPIR-V. Every
 * replacement keeps the lines in place.
 */
final class PreprocessedGlsl {
  /** Appended to an identifier that is a keyword in GLSL 4.60, or that glslang uses itself. */
  static final String KEYWORD_SUFFIX = "_kiln_keyword";

  static final int DEFAULT_VERSION = 110;
  private static final int FIRST_PROFILE_VERSION = 150;
  private static final int LATEST_VERSION = 460;

  /** glslang's preprocessor drops the space in this pragma, so Kiln's linker applies it. */
  private static final String INVARIANT_PRAGMA = "#pragma STDGLinvariant";

  // A pattern that starts with a word is searched several times as fast.
  private static final Pattern VERSION = Pattern.compile("#version (\\d+)(?: (\\w+))?");
  private static final Pattern SOURCE_DIRECTIVE =
      Pattern.compile("extension(?<=#[ \\t]{0,99}extension)[ \\t]+(\\w+)[ \\t]*:[ \\t]*(\\w+)");
  private static final Pattern EMULATED_DIRECTIVE =
      Pattern.compile("#pragma kiln_extension\\((\\w+),(\\w+)\\)");
  private static final Pattern ENABLED_EXTENSION =
      Pattern.compile(
          "extension(?<=#extension|kiln_extension)[ (](\\w+)(?: : |,)(?!disable)(\\w+)");
  private static final Pattern LAYOUT = Pattern.compile("layout\\s*\\([^)]*");
  private static final Pattern OPAQUE_PACKING = Pattern.compile("\\b(?:shared|packed)\\b");
  private static final String BLOCK_NAME = "\\s+(?![\\w\\s]{0,16}\\bstruct\\b)[\\w\\s]{1,256}+\\{";
  private static final Pattern UNIFORM_BLOCK = Pattern.compile("uniform" + BLOCK_NAME);
  private static final Pattern STORAGE_BLOCK = Pattern.compile("buffer" + BLOCK_NAME);
  private static final Pattern COUNTER_FUNCTION = Pattern.compile("(atomicCounter[A-Za-z]+)ARB\\b");
  private static final Pattern BOUND_DECLARATION =
      Pattern.compile("binding\\s*=([^;{]*)(?:\\{[^}]*\\}([^;]*))?");

  /** Built-in functions that glslang parses but cannot translate. Mesa's noise is zero, too. */
  private static final Map<String, String> FUNCTION_MACROS =
      Map.of(
          "ftransform", "() (gl_ModelViewProjectionMatrix * gl_Vertex)",
          "noise1", "(x) ((x), 0.0)",
          "noise2", "(x) ((x), vec2(0.0))",
          "noise3", "(x) ((x), vec3(0.0))",
          "noise4", "(x) ((x), vec4(0.0))");

  /** Words that are keywords from {@code version} on, or with one of {@code extensions}. */
  private record Keywords(int version, Pattern pattern, List<String> extensions) {
    Keywords(int version, String alternatives, String... extensions) {
      this(version, Pattern.compile("\\b(?:" + alternatives + ")\\b"), List.of(extensions));
    }
  }

  private static final List<Keywords> KEYWORDS =
      List.of(
          new Keywords(130, "flat|smooth|noperspective"),
          new Keywords(400, "sample|precise", "GL_ARB_gpu_shader5"),
          new Keywords(400, "patch", "GL_ARB_tessellation_shader"),
          new Keywords(
              420,
              "coherent|restrict|readonly|writeonly",
              "GL_ARB_shader_image_load_store",
              "GL_ARB_shader_storage_buffer_object"),
          new Keywords(430, "buffer", "GL_ARB_shader_storage_buffer_object"),
          new Keywords(430, "shared", "GL_ARB_compute_shader"));

  private final GlslShader source;
  private final String text;
  private final int version;
  private final String profile;
  private final Set<String> extensions;

  PreprocessedGlsl(GlslShader source, String text) {
    this.source = source;
    this.text = text;
    Matcher directive = VERSION.matcher(text);
    boolean hasVersion = directive.find();
    version = hasVersion ? Integer.parseInt(directive.group(1)) : DEFAULT_VERSION;
    profile = hasVersion && directive.group(2) != null ? directive.group(2) : "";
    extensions =
        ENABLED_EXTENSION.matcher(text).results().map(m -> m.group(1)).collect(Collectors.toSet());
  }

  /** Turns the directives that glslang would reject into pragmas, which survive preprocessing. */
  static String hideEmulatedDirectives(String sourceText) {
    return SOURCE_DIRECTIVE
        .matcher(sourceText)
        .replaceAll(
            m -> GlslExtensions.isEmulated(m.group(1)) ? "pragma kiln_extension($1,$2)" : "$0");
  }

  /** Returns the operand of a {@code #line} directive that numbers the next line {@code line}. */
  static int computeLineOperand(int line, int version, boolean isEs) {
    // Before desktop GLSL 3.30, the operand is the number of the directive's own line.
    return isEs || version >= 330 ? line : line - 1;
  }

  GlslShader source() {
    return source;
  }

  String text() {
    return text;
  }

  int version() {
    return version;
  }

  boolean isEs() {
    return version == 100 || profile.equals("es");
  }

  /** Returns whether a pragma makes all outputs invariant. */
  boolean isAllInvariant() {
    return text.contains(INVARIANT_PRAGMA);
  }

  /** Lists the unsupported extensions that the shader enables, or only those that it requires. */
  List<String> listUnsupportedExtensions(boolean isRequiredOnly) {
    return ENABLED_EXTENSION
        .matcher(text)
        .results()
        .filter(m -> !isRequiredOnly || m.group(2).equals("require"))
        .map(m -> m.group(1))
        .filter(name -> !GlslExtensions.isSupported(name))
        .toList();
  }

  /**
   * glslang has most extensions, the compatibility profile and a few core features only in later
   * versions.
   */
  boolean needsLatestVersion() {
    return !isEs()
        && (profile.equals("compatibility")
            || (version < 410 && text.contains("gl_PerVertex"))
            || (version == 140 && text.contains("inverse"))
            || extensions.stream().anyMatch(GlslExtensions::needsLatestVersion));
  }

  /** Returns the identifiers in the declarations that have a {@code binding} qualifier. */
  Set<String> listBoundNames() {
    return BOUND_DECLARATION
        .matcher(text)
        .results()
        .flatMap(m -> Pattern.compile("\\W+").splitAsStream(m.group(1) + " " + m.group(2)))
        .collect(Collectors.toSet());
  }

  /** The declarations to parse before the code. */
  String formatPreamble() {
    StringBuilder preamble = new StringBuilder();
    if (!isEs() && text.contains("2DRect")) {
      // Drivers enable this extension without a directive.
      preamble.append("#extension GL_ARB_texture_rectangle : enable\n");
    }
    // glslang gives offsets only to the standard layouts.
    if (UNIFORM_BLOCK.matcher(text).find()) {
      preamble.append("layout(std140) uniform;\n");
    }
    if (STORAGE_BLOCK.matcher(text).find()) {
      preamble.append("layout(std430) buffer;\n");
    }
    FUNCTION_MACROS.forEach((name, definition) -> {
      if (!isEs() && text.contains(name) && !declaresFunction(name)) {
        preamble.append("#define ").append(name).append(definition).append('\n');
      }
    });
    return preamble.toString();
  }

  private boolean declaresFunction(String name) {
    return Pattern.compile("\\b(?!return\\b|else\\b)\\w+\\s+" + name + "\\s*\\(")
        .matcher(text)
        .find();
  }

  /** The code to parse, whose line numbers are those of the source's file. */
  String formatCode(boolean usesLatestVersion) {
    String code = EMULATED_DIRECTIVE.matcher(text).replaceAll(PreprocessedGlsl::formatDirective);
    code =
        LAYOUT
            .matcher(code)
            .replaceAll(layout ->
                Matcher.quoteReplacement(
                    OPAQUE_PACKING.matcher(layout.group()).replaceAll("std140")));
    if (!isEs()) {
      code = ShadowCalls.wrapCalls(code);
    }
    code = OutArgumentLowering.renameIdentifiers(DoLoopBodies.addBraces(code));
    if (usesLatestVersion) {
      code = COUNTER_FUNCTION.matcher(code).replaceAll("$1");
    }
    String directive =
        usesLatestVersion
            ? "#version " + LATEST_VERSION + " compatibility"
            : "#version " + version + " " + (version >= FIRST_PROFILE_VERSION ? profile : "");
    for (Keywords keywords : usesLatestVersion ? KEYWORDS : List.<Keywords>of()) {
      if (version < keywords.version
          && keywords.extensions.stream().noneMatch(extensions::contains)) {
        code = keywords.pattern.matcher(code).replaceAll("$0" + KEYWORD_SUFFIX);
      }
    }
    int line =
        computeLineOperand(
            source.firstLine(), usesLatestVersion ? LATEST_VERSION : version, isEs());
    return directive + "\n#line " + line + "\n" + VERSION.matcher(code).replaceFirst("");
  }

  private static String formatDirective(MatchResult pragma) {
    return pragma.group(2).equals("disable") ? "" : GlslExtensions.formatDirective(pragma.group(1));
  }
}
