package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_anyhit_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_callable_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_closesthit_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compilation_status_compilation_error;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compilation_status_invalid_stage;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compilation_status_success;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_into_preprocessed_text;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_into_spv;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_add_macro_definition;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_initialize;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_release;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_auto_bind_uniforms;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_auto_map_locations;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_generate_debug_info;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_source_language;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_suppress_warnings;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_target_env;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_target_spirv;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compute_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_fragment_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_geometry_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_glsl_infer_from_source;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_intersection_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_mesh_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_miss_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_raygen_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_result_get_bytes;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_result_get_compilation_status;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_result_get_error_message;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_result_release;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_source_language_hlsl;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_target_env_vulkan;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_task_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_tess_control_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_tess_evaluation_shader;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_vertex_shader;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** shaderc's options and include resolver for one source. */
final class ShadercCompilation implements AutoCloseable {
  static final String UNKNOWN_STAGE_MESSAGE =
      ": error: the stage is unknown; specify it in the file name, in #pragma shader_stage or with"
          + " --stage";

  private final Arena arena = Arena.ofConfined();
  private final long settings = shaderc_compile_options_initialize();
  private final long compiler;
  private final String name;
  private final SourceOptions options;
  private final UnaryOperator<String> textFilter;
  private final IncludeResolver includes;

  /** Quoted includes are next to the file {@code name} in {@code fileSystem}. */
  ShadercCompilation(long compiler, String name, FileSystem fileSystem, SourceOptions options) {
    this.compiler = compiler;
    this.name = name;
    this.options = options;
    textFilter =
        options.language() == Language.HLSL
            ? HlslLiterals::protectLiterals
            : UnaryOperator.identity();
    includes = new IncludeResolver(options, fileSystem, textFilter, arena);
    includes.registerCallbacks(settings);
    configureOptions();
  }

  byte[] compileToSpirv(String text) {
    return takeResult(
        shaderc_compile_into_spv(
            compiler,
            NativeUtf8.encodeUnterminated(text, arena),
            getShaderKind(options.stage()),
            NativeUtf8.encodeTerminated(name, arena),
            NativeUtf8.encodeTerminated(options.entry(), arena),
            settings));
  }

  String preprocess(String text) {
    long result =
        shaderc_compile_into_preprocessed_text(
            compiler,
            NativeUtf8.encodeUnterminated(textFilter.apply(text), arena),
            getShaderKind(options.stage()),
            NativeUtf8.encodeTerminated(name, arena),
            NativeUtf8.encodeTerminated(options.entry(), arena),
            settings);
    return new String(takeResult(result), UTF_8);
  }

  /** Returns the source's {@code text}, and then that of each file included so far, by name. */
  Map<String, String> listTexts(String text) {
    Map<String, String> texts = new LinkedHashMap<>(Map.of(name, text));
    includes.textsByName().forEach(texts::putIfAbsent);
    return texts;
  }

  private void configureOptions() {
    TargetEnvironment environment = options.environment();
    shaderc_compile_options_set_target_env(
        settings, shaderc_target_env_vulkan, environment.encodeVulkanVersion());
    shaderc_compile_options_set_target_spirv(settings, environment.encodeSpirvVersion());
    shaderc_compile_options_set_suppress_warnings(settings);
    shaderc_compile_options_set_auto_bind_uniforms(settings, true);
    shaderc_compile_options_set_auto_map_locations(settings, true);
    if (options.language() == Language.HLSL) {
      shaderc_compile_options_set_source_language(settings, shaderc_source_language_hlsl);
    }
    if (options.hasLineInfo()) {
      shaderc_compile_options_set_generate_debug_info(settings);
    }
    options
        .macros()
        .forEach((macro, value) ->
            shaderc_compile_options_add_macro_definition(
                settings,
                NativeUtf8.encodeUnterminated(macro, arena),
                NativeUtf8.encodeUnterminated(value, arena)));
  }

  private static int getShaderKind(@Nullable SourceStage stage) {
    if (stage == null) {
      return shaderc_glsl_infer_from_source;
    }
    return switch (stage) {
      case VERTEX -> shaderc_vertex_shader;
      case TESS_CONTROL -> shaderc_tess_control_shader;
      case TESS_EVALUATION -> shaderc_tess_evaluation_shader;
      case GEOMETRY -> shaderc_geometry_shader;
      case FRAGMENT -> shaderc_fragment_shader;
      case COMPUTE -> shaderc_compute_shader;
      case TASK -> shaderc_task_shader;
      case MESH -> shaderc_mesh_shader;
      case RAY_GENERATION -> shaderc_raygen_shader;
      case INTERSECTION -> shaderc_intersection_shader;
      case ANY_HIT -> shaderc_anyhit_shader;
      case CLOSEST_HIT -> shaderc_closesthit_shader;
      case MISS -> shaderc_miss_shader;
      case CALLABLE -> shaderc_callable_shader;
    };
  }

  /** Releases a result and returns its content. */
  private byte[] takeResult(long result) {
    try {
      int status = shaderc_result_get_compilation_status(result);
      if (status != shaderc_compilation_status_success) {
        String log = Objects.toString(shaderc_result_get_error_message(result), "");
        throw new SourceException(
            formatError(
                status, log.isBlank() ? name + ": error: shaderc failed without a message" : log));
      }
      ByteBuffer bytes = Objects.requireNonNull(shaderc_result_get_bytes(result));
      byte[] module = new byte[bytes.remaining()];
      bytes.get(module);
      return module;
    } finally {
      shaderc_result_release(result);
    }
  }

  private String formatError(int status, String log) {
    return switch (status) {
      case shaderc_compilation_status_invalid_stage -> name + UNKNOWN_STAGE_MESSAGE;
      case shaderc_compilation_status_compilation_error ->
          log.lines().filter(line -> !line.isBlank()).collect(Collectors.joining("\n"));
      default -> log.startsWith(name) ? log.strip() : name + ": error: " + log.strip();
    };
  }

  @Override
  public void close() {
    shaderc_compile_options_release(settings);
    includes.close();
    arena.close();
  }
}
