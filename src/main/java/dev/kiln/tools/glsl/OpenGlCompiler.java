package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.NativeFunctions.callInt;
import static dev.kiln.tools.glsl.NativeFunctions.callPointer;
import static dev.kiln.tools.glsl.NativeFunctions.callVoid;
import static dev.kiln.tools.glsl.NativeFunctions.readString;

import dev.kiln.opengl.SourceMarks;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Compiles and links the GLSL of one OpenGL program. glslang runs without a client or a target, so
 * it applies OpenGL's own rules, and leaves locations and the compatibility names to Kiln's linker.
 */
final class OpenGlCompiler implements AutoCloseable {
  /** Accepts what drivers accept, such as line continuations and "1.0f" in any version. */
  private static final int MSG_RELAXED_ERRORS = 1;

  private static final int MSG_SUPPRESS_WARNINGS = 1 << 1;

  /** A {@code glslang_resource_t} is smaller than this. */
  private static final int LIMITS_BYTES = 1024;

  private static final MemorySegment LIMITS = createLimits();

  private final Arena arena = Arena.ofConfined();
  private final MemorySegment program = callPointer("glslang_program_create");
  private final List<MemorySegment> shaderObjects = new ArrayList<>();
  private final String programName;
  private final SourceOptions options;

  OpenGlCompiler(String programName, SourceOptions options) {
    this.programName = programName;
    this.options = options;
  }

  private static MemorySegment createLimits() {
    Arena global = Arena.global();
    MemorySegment limits = global.allocate(LIMITS_BYTES, Long.BYTES);
    callVoid(
        "glslang_decode_resource_limits", limits, callPointer("glslang_default_resource_string"));
    callVoid("glslang_decode_resource_limits", limits, global.allocateFrom(OpenGlLimits.TEXT));
    return limits;
  }

  /** Returns the SPIR-V of each stage, in pipeline order. */
  List<byte[]> compileProgram(List<GlslShader> sources) {
    List<PreprocessedGlsl> shaders = sources.stream().map(this::preprocessShader).toList();
    boolean usesLatestVersion = shaders.stream().anyMatch(PreprocessedGlsl::needsLatestVersion);
    shaders.forEach(shader -> parseShader(shader, usesLatestVersion && !shader.isEs()));
    int version = shaders.stream().mapToInt(PreprocessedGlsl::version).max().orElseThrow();
    if (callInt("glslang_program_link", program, MSG_SUPPRESS_WARNINGS) == 0) {
      GlslangLog.checkLinkErrors(
          readString(callPointer("glslang_program_get_info_log", program)), programName);
    }
    ColorQualifiers colors = new ColorQualifiers(shaders);
    colors.checkMatching(programName);
    List<byte[]> modules = new ArrayList<>();
    for (SourceStage stage : GlslShader.listStages(sources)) {
      List<PreprocessedGlsl> own =
          shaders.stream().filter(s -> s.source().stage() == stage).toList();
      GlslangModule module = generateModule(stage, own, version);
      List<String> marks = new ArrayList<>();
      colors.listSmoothInputs().forEach(name -> marks.add(SourceMarks.formatSmoothInput(name)));
      if (own.stream().anyMatch(PreprocessedGlsl::isAllInvariant)) {
        marks.add(SourceMarks.ALL_INVARIANT);
      }
      own.forEach(shader -> marks.addAll(BooleanMembers.listMarks(shader.text())));
      GlslangOutput.addMarks(module, marks);
      modules.add(module.toBytes());
    }
    return modules;
  }

  private PreprocessedGlsl preprocessShader(GlslShader source) {
    String macros =
        source.macros().entrySet().stream()
            .map(macro -> "#define " + macro.getKey() + " " + macro.getValue() + "\n")
            .collect(Collectors.joining("", GlslExtensions.MACROS, ""));
    String text = SourceFileReader.stripByteOrderMark(source.text());
    // glslang checks a compute shader's version before it sees the extension that allows it.
    SourceStage stage = source.stage() == SourceStage.COMPUTE ? SourceStage.VERTEX : source.stage();
    MemorySegment input =
        createInput(
            stage,
            arena.allocateFrom(PreprocessedGlsl.hideEmulatedDirectives(text)),
            MSG_RELAXED_ERRORS);
    MemorySegment shader = createShader(input, macros);
    if (callInt("glslang_shader_preprocess", shader, input) == 0) {
      throw new SourceException(
          GlslangLog.formatErrors(readLog(shader), source.fileName(), source.firstLine() - 1));
    }
    PreprocessedGlsl result =
        new PreprocessedGlsl(
            source, readString(callPointer("glslang_shader_get_preprocessed_code", shader)));
    rejectExtensions(source, result.listUnsupportedExtensions(true));
    return result;
  }

  private void parseShader(PreprocessedGlsl source, boolean usesLatestVersion) {
    MemorySegment code = arena.allocateFrom(source.formatCode(usesLatestVersion));
    MemorySegment input =
        createInput(source.source().stage(), code, source.isEs() ? 0 : MSG_RELAXED_ERRORS);
    MemorySegment shader = createShader(input, source.formatPreamble());
    callVoid("glslang_shader_set_preprocessed_code", shader, code);
    if (callInt("glslang_shader_parse", shader, input) == 0) {
      // An extension that is merely enabled is an error only if the code depends on it.
      rejectExtensions(source.source(), source.listUnsupportedExtensions(false));
      throw new SourceException(
          GlslangLog.formatErrors(readLog(shader), source.source().fileName(), 0));
    }
    callVoid("glslang_program_add_shader", program, shader);
  }

  private static void rejectExtensions(GlslShader source, List<String> extensions) {
    if (!extensions.isEmpty()) {
      throw new SourceException(
          GlslangLog.formatUnsupported(source.fileName(), "extension " + extensions.getFirst()));
    }
  }

  private GlslangModule generateModule(
      SourceStage stage, List<PreprocessedGlsl> shaders, int version) {
    GlslShader first = shaders.getFirst().source();
    int encodedStage = Glslang.encodeStage(stage);
    if (options.hasLineInfo()) {
      Glslang.setSource(arena, program, encodedStage, first.fileName(), joinSources(shaders));
    }
    byte[] bytes = Glslang.generateModule(arena, program, encodedStage, options.hasLineInfo());
    MemorySegment messages = callPointer("glslang_program_SPIRV_get_messages", program);
    if (messages.address() != 0) {
      GlslangLog.checkGeneratorMessages(readString(messages), first.fileName());
    }
    GlslangModule module = new GlslangModule(bytes);
    OutArgumentLowering.lowerModule(
        module,
        first.fileName(),
        () -> shaders.stream().map(PreprocessedGlsl::text).collect(Collectors.joining("\n")));
    GlslangOutput.restoreNames(module);
    GlslangOutput.restoreDeclarations(
        module,
        version,
        shaders.stream().flatMap(s -> s.listBoundNames().stream()).collect(Collectors.toSet()));
    return module;
  }

  /** Places each shader at its line, so that listings show the right text. */
  private static String joinSources(List<PreprocessedGlsl> shaders) {
    List<String> lines = new ArrayList<>();
    for (PreprocessedGlsl shader : shaders) {
      while (lines.size() + 1 < shader.source().firstLine()) {
        lines.add("");
      }
      shader.source().text().lines().forEach(lines::add);
    }
    return String.join("\n", lines);
  }

  private MemorySegment createInput(SourceStage stage, MemorySegment code, int messages) {
    return Glslang.createInput(
        arena,
        new int[] {Glslang.SOURCE_GLSL, Glslang.encodeStage(stage)},
        code,
        PreprocessedGlsl.DEFAULT_VERSION,
        messages | MSG_SUPPRESS_WARNINGS,
        LIMITS);
  }

  private MemorySegment createShader(MemorySegment input, String preamble) {
    MemorySegment shader = callPointer("glslang_shader_create", input);
    shaderObjects.add(shader);
    callVoid("glslang_shader_set_preamble", shader, arena.allocateFrom(preamble));
    return shader;
  }

  private static String readLog(MemorySegment shader) {
    return readString(callPointer("glslang_shader_get_info_log", shader));
  }

  @Override
  public void close() {
    callVoid("glslang_program_delete", program);
    shaderObjects.forEach(shader -> callVoid("glslang_shader_delete", shader));
    arena.close();
  }
}
