package dev.kiln.spirv.reader;

import java.util.List;

/** The SPIR-V extensions that Kiln accepts. */
public final class SupportedExtensions {
  public static final List<String> SUPPORTED =
      List.of(
          "SPV_AMD_gpu_shader_half_float",
          "SPV_AMD_gpu_shader_int16",
          "SPV_EXT_demote_to_helper_invocation",
          "SPV_EXT_descriptor_heap",
          "SPV_EXT_descriptor_indexing",
          "SPV_EXT_fragment_fully_covered",
          "SPV_EXT_fragment_invocation_density",
          "SPV_EXT_fragment_shader_interlock",
          "SPV_EXT_long_vector",
          "SPV_EXT_mesh_shader",
          "SPV_EXT_optnone",
          "SPV_EXT_physical_storage_buffer",
          "SPV_EXT_replicated_composites",
          "SPV_EXT_shader_atomic_float16_add",
          "SPV_EXT_shader_atomic_float_add",
          "SPV_EXT_shader_atomic_float_min_max",
          "SPV_EXT_shader_image_int64",
          "SPV_EXT_shader_stencil_export",
          "SPV_EXT_shader_viewport_index_layer",
          "SPV_EXT_split_barrier",
          "SPV_GOOGLE_decorate_string",
          "SPV_GOOGLE_hlsl_functionality1",
          "SPV_GOOGLE_user_type",
          "SPV_INTEL_shader_integer_functions2",
          "SPV_INTEL_split_barrier",
          "SPV_KHR_16bit_storage",
          "SPV_KHR_8bit_storage",
          "SPV_KHR_abort",
          "SPV_KHR_bfloat16",
          "SPV_KHR_bit_instructions",
          "SPV_KHR_compute_shader_derivatives",
          "SPV_KHR_constant_data",
          "SPV_KHR_cooperative_matrix",
          "SPV_KHR_device_group",
          "SPV_KHR_expect_assume",
          "SPV_KHR_float_controls",
          "SPV_KHR_float_controls2",
          "SPV_KHR_fma",
          "SPV_KHR_fragment_shader_barycentric",
          "SPV_KHR_fragment_shading_rate",
          "SPV_KHR_integer_dot_product",
          "SPV_KHR_maximal_reconvergence",
          "SPV_KHR_multiview",
          "SPV_KHR_no_integer_wrap_decoration",
          "SPV_KHR_non_semantic_info",
          "SPV_KHR_physical_storage_buffer",
          "SPV_KHR_post_depth_coverage",
          "SPV_KHR_quad_control",
          "SPV_KHR_ray_query",
          "SPV_KHR_ray_tracing_position_fetch",
          "SPV_KHR_relaxed_extended_instruction",
          "SPV_KHR_shader_ballot",
          "SPV_KHR_shader_clock",
          "SPV_KHR_shader_draw_parameters",
          "SPV_KHR_storage_buffer_storage_class",
          "SPV_KHR_subgroup_rotate",
          "SPV_KHR_subgroup_uniform_control_flow",
          "SPV_KHR_subgroup_vote",
          "SPV_KHR_terminate_invocation",
          "SPV_KHR_untyped_pointers",
          "SPV_KHR_variable_pointers",
          "SPV_KHR_vulkan_memory_model",
          "SPV_KHR_workgroup_memory_explicit_layout",
          "SPV_NV_compute_shader_derivatives",
          "SPV_NV_fragment_shader_barycentric");

  private SupportedExtensions() {}

  /** Returns whether the OpExtension at the cursor names a supported extension. */
  static boolean isSupported(InstructionCursor cursor) {
    int length = cursor.computeStringLength(0);
    for (int i = 0; i < SUPPORTED.size(); i++) {
      String name = SUPPORTED.get(i);
      if (name.length() == length && cursor.stringStartsWith(0, name)) {
        return true;
      }
    }
    return false;
  }
}
