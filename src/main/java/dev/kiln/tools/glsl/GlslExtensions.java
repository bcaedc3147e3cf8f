package dev.kiln.tools.glsl;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How the extensions of OpenGL's GLSL map to glslang. Those not listed reach it unchanged. */
public final class GlslExtensions {
  /** Extensions that GLSL 4.60 includes, and whose names glslang does not know. */
  private static final Set<String> CORE =
      Set.of(
          "GL_AMD_conservative_depth",
          "GL_ARB_arrays_of_arrays",
          "GL_ARB_conservative_depth",
          "GL_ARB_cull_distance",
          "GL_ARB_draw_buffers",
          "GL_ARB_fragment_layer_viewport",
          "GL_ARB_shader_precision",
          "GL_ARB_texture_query_levels",
          "GL_MESA_shader_integer_functions");

  /** Extensions whose features glslang provides under another name. */
  private static final Map<String, String> EQUIVALENTS =
      Map.of(
          "GL_AMD_vertex_shader_layer", "GL_ARB_shader_viewport_layer_array",
          "GL_AMD_vertex_shader_viewport_index", "GL_ARB_shader_viewport_layer_array",
          "GL_ARB_draw_instanced", "GL_EXT_draw_instanced",
          "GL_NV_shader_atomic_float", "GL_EXT_shader_atomic_float");

  /** Extensions that glslang implements completely in the GLSL versions that may enable them. */
  private static final Set<String> COMPLETE =
      Set.of(
          "GL_ARB_draw_buffers",
          "GL_ARB_draw_instanced",
          "GL_ARB_shader_texture_lod",
          "GL_ARB_texture_rectangle",
          "GL_EXT_texture_array");

  private static final Set<String> UNSUPPORTED =
      Set.of(
          "GL_AMD_texture_texture4",
          "GL_ARB_bindless_texture",
          "GL_ARB_compute_variable_group_size",
          "GL_ARB_geometry_shader4",
          "GL_ARB_shader_subroutine",
          "GL_ARB_shading_language_include",
          "GL_EXT_gpu_shader4",
          "GL_EXT_shader_framebuffer_fetch",
          "GL_EXT_shader_framebuffer_fetch_non_coherent",
          "GL_GOOGLE_include_directive",
          "GL_INTEL_shader_atomic_float_minmax",
          "GL_NV_viewport_array2",
          "GL_OES_viewport_array",
          "GL_OVR_multiview");

  /** Defines the macros that glslang lacks. */
  static final String MACROS =
      Stream.concat(CORE.stream(), EQUIVALENTS.keySet().stream())
          .map(name -> "#define " + name + " 1\n")
          .collect(Collectors.joining("", "#define gl_InstanceIDARB gl_InstanceID\n", ""));

  private GlslExtensions() {}

  /** Returns false for an extension that Kiln rejects by name. */
  public static boolean isSupported(String name) {
    return !UNSUPPORTED.contains(name);
  }

  /** Returns whether Kiln interprets the directives of this extension, instead of glslang. */
  static boolean isEmulated(String name) {
    return CORE.contains(name) || EQUIVALENTS.containsKey(name) || UNSUPPORTED.contains(name);
  }

  /** Returns the directive that enables an emulated extension in glslang, or an empty string. */
  static String formatDirective(String name) {
    return EQUIVALENTS.containsKey(name) ? "#extension " + EQUIVALENTS.get(name) + " : enable" : "";
  }

  /** Returns whether a shader that enables this extension must be parsed as GLSL 4.60. */
  static boolean needsLatestVersion(String name) {
    return !COMPLETE.contains(name) && !UNSUPPORTED.contains(name);
  }
}
