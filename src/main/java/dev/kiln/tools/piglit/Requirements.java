package dev.kiln.tools.piglit;

import dev.kiln.tools.opengl.ShaderTestCompiler;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks the {@code [require]} section against the OpenGL that the runner implements. */
final class Requirements {
  /** The largest width, height or layer count of an image. */
  static final int MAX_IMAGE_SIZE = 4096;

  private static final int DEFAULT_WINDOW_SIZE = 250;

  /** The extensions that need nothing beyond the commands of the runner, without {@code GL_}. */
  private static final Set<String> EXTENSIONS =
      Set.of(
          """
          AMD_conservative_depth AMD_gpu_shader_half_float AMD_shader_trinary_minmax
          AMD_vertex_shader_layer AMD_vertex_shader_viewport_index ARB_arrays_of_arrays
          ARB_compute_shader ARB_compute_variable_group_size ARB_conservative_depth ARB_cull_distance
          ARB_derivative_control ARB_draw_buffers ARB_draw_instanced ARB_enhanced_layouts
          ARB_explicit_attrib_location ARB_explicit_uniform_location ARB_fragment_coord_conventions
          ARB_fragment_layer_viewport ARB_gl_spirv ARB_gpu_shader5 ARB_gpu_shader_fp64
          ARB_gpu_shader_int64 ARB_program_interface_query ARB_sample_shading
          ARB_separate_shader_objects ARB_shader_atomic_counter_ops ARB_shader_atomic_counters
          ARB_shader_ballot ARB_shader_bit_encoding ARB_shader_clock ARB_shader_draw_parameters
          ARB_shader_group_vote ARB_shader_image_load_store ARB_shader_image_size
          ARB_shader_precision ARB_shader_storage_buffer_object ARB_shader_texture_lod
          ARB_shader_viewport_layer_array ARB_shading_language_420pack ARB_shading_language_include
          ARB_shading_language_packing ARB_spirv_extensions ARB_tessellation_shader
          ARB_texture_cube_map_array ARB_texture_gather ARB_texture_query_levels
          ARB_texture_query_lod ARB_texture_rectangle ARB_texture_rg ARB_texture_storage
          ARB_uniform_buffer_object ARB_vertex_attrib_64bit ARB_viewport_array
          EXT_demote_to_helper_invocation EXT_gpu_shader4 EXT_provoking_vertex EXT_shader_clock
          EXT_shader_image_load_formatted EXT_shader_integer_mix EXT_shader_realtime_clock
          EXT_texture_array INTEL_shader_atomic_float_minmax INTEL_shader_integer_functions2
          KHR_shader_subgroup MESA_shader_integer_functions NV_compute_shader_derivatives
          NV_shader_atomic_float NV_shader_atomic_int64 OES_geometry_shader OES_tessellation_shader
          OES_viewport_array\
          """
              .split("\\s+"));

  private static final Map<String, Double> LIMITS =
      Map.ofEntries(
          Map.entry("GL", 4.6),
          Map.entry("GLSL", 4.6),
          Map.entry("GL ES", 3.2),
          Map.entry("GLSL ES", 3.2),
          Map.entry("GL_MAX_DRAW_BUFFERS", 8.0),
          Map.entry("GL_MAX_FRAGMENT_UNIFORM_COMPONENTS", 16384.0),
          Map.entry("GL_MAX_GEOMETRY_INPUT_COMPONENTS", 128.0),
          Map.entry("GL_MAX_SAMPLES", 16.0),
          Map.entry("GL_MAX_VARYING_COMPONENTS", 128.0),
          Map.entry("GL_MAX_VERTEX_ATTRIBS", 32.0),
          Map.entry("GL_MAX_VERTEX_OUTPUT_COMPONENTS", 128.0),
          Map.entry("GL_MAX_VERTEX_UNIFORM_COMPONENTS", 16384.0),
          Map.entry("GL_SUBGROUP_SIZE_KHR", 32.0));

  /** The limits on the buffers and atomic counters of one stage. */
  private static final Pattern BUFFER_LIMIT =
      Pattern.compile("GL_MAX_\\w+_(SHADER_STORAGE_BLOCKS|ATOMIC_COUNTERS|ATOMIC_COUNTER_BUFFERS)");

  private static final double MAX_BUFFER_COUNT = 32;
  private static final Pattern COMPARISON =
      Pattern.compile(
          "(?:INT )?(GL\\w*(?: ES)?)(?: CORE| COMPAT)? ?([<>=!]+) ?(\\d+(?:\\.\\d+)?).*");

  int windowWidth = DEFAULT_WINDOW_SIZE;
  int windowHeight = DEFAULT_WINDOW_SIZE;
  boolean ignoresMissingUniforms;
  boolean isEs;

  /** Whether the test relies on the advertised subgroup size. */
  boolean needsFullSubgroups;

  private boolean isInComment;

  /** Applies one line of the section. A requirement that is not met skips the test. */
  void applyLine(String line) {
    String text = line.strip();
    isInComment |= text.startsWith("/*");
    boolean isComment = isInComment || text.startsWith(";") || text.startsWith("//");
    isInComment &= !text.contains("*/");
    var arguments = new Arguments(text);
    if (isComment || !arguments.hasNext()) {
      return;
    }
    String requirement = arguments.peekPhrase(arguments.countRemaining());
    switch (arguments.nextWord()) {
      case "SIZE" -> {
        windowWidth = arguments.nextCount(MAX_IMAGE_SIZE);
        windowHeight = arguments.nextCount(MAX_IMAGE_SIZE);
      }
      case "ignore_missing_uniforms" -> ignoresMissingUniforms = true;
      case "SPIRV", "SSO", "SEPARABLE", "depthbuffer", "rlimit" -> {}
      default -> {
        needsFullSubgroups |= requirement.contains("GL_SUBGROUP_SIZE_KHR");
        isEs |= requirement.contains(" ES ");
        if (!isMet(requirement)) {
          throw ShaderTestException.ofUnsupported("the requirement '" + requirement + "'");
        }
      }
    }
  }

  private static boolean isMet(String requirement) {
    Matcher comparison = COMPARISON.matcher(requirement);
    if (!comparison.matches()) {
      return requirement.startsWith("!")
          ? !hasExtension(requirement.substring(1))
          : hasExtension(requirement);
    }
    String name = comparison.group(1);
    Double limit =
        BUFFER_LIMIT.matcher(name).matches() ? (Double) MAX_BUFFER_COUNT : LIMITS.get(name);
    return limit != null
        && Comparison.parseOperator(comparison.group(2))
            .holdsFor(Double.compare(limit, Double.parseDouble(comparison.group(3))));
  }

  private static boolean hasExtension(String name) {
    return name.startsWith("GL_")
        && EXTENSIONS.contains(name.substring("GL_".length()))
        && ShaderTestCompiler.supportsExtension(name);
  }
}
