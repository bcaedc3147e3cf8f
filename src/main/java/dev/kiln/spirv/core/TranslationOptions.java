package dev.kiln.spirv.core;

import dev.kiln.elf.ClientApi;
import java.util.List;

/**
 * The options that affect the translation of a module.
 *
 * @param constants values for specialization constants; ids that the module does not declare are
 *     ignored
 * @param robust whether indices into arrays without descriptor bounds checking are clamped, and
 *     offsets into buffers may wrap
 * @param dispatchTimeWorkgroupSize whether the workgroup size is specified at dispatch time instead
 *     of by the module
 * @param subgroupSizeIsSimdWidth whether SubgroupSize is the SIMD width before SPIR-V 1.6 too
 * @param clientApi whether the module must be lowered from OpenGL's dialect first
 */
public record TranslationOptions(
    List<SpecConstant> constants,
    boolean robust,
    boolean dispatchTimeWorkgroupSize,
    boolean subgroupSizeIsSimdWidth,
    ClientApi clientApi) {
  public static final TranslationOptions DEFAULT = new TranslationOptions(List.of(), false, false);

  public TranslationOptions {
    constants = List.copyOf(constants);
  }

  /** Options for Vulkan without subgroup size control. */
  public TranslationOptions(
      List<SpecConstant> constants, boolean robust, boolean dispatchTimeWorkgroupSize) {
    this(constants, robust, dispatchTimeWorkgroupSize, false, ClientApi.VULKAN);
  }
}
