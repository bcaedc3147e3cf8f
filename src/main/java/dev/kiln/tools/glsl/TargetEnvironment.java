package dev.kiln.tools.glsl;

/**
 * The versions to compile a source for: Vulkan 1.{@code vulkanMinor}, SPIR-V 1.{@code spirvMinor}.
 */
public record TargetEnvironment(int vulkanMinor, int spirvMinor) {
  public static final TargetEnvironment VULKAN_1_3 = new TargetEnvironment(3, 6);

  /**
   * Parses a name in the syntax of spirv-as and Amber, such as {@code vulkan1.1} or {@code spv1.3}.
   */
  public static TargetEnvironment parse(String name) {
    return switch (name) {
      case "vulkan1.0", "spv1.0" -> new TargetEnvironment(0, 0);
      case "spv1.1" -> new TargetEnvironment(1, 1);
      case "spv1.2" -> new TargetEnvironment(1, 2);
      case "vulkan1.1", "spv1.3" -> new TargetEnvironment(1, 3);
      case "vulkan1.1spv1.4" -> new TargetEnvironment(1, 4);
      case "spv1.4" -> new TargetEnvironment(2, 4);
      case "vulkan1.2", "spv1.5" -> new TargetEnvironment(2, 5);
      case "vulkan1.3", "spv1.6" -> VULKAN_1_3;
      case "vulkan1.4" -> new TargetEnvironment(4, 6);
      default ->
          throw new IllegalArgumentException(
              "unknown environment '" + name + "': use vulkan1.0 to vulkan1.4 or spv1.0 to spv1.6");
    };
  }

  /** Encodes the Vulkan version as VK_MAKE_API_VERSION does. */
  int encodeVulkanVersion() {
    return (1 << 22) | (vulkanMinor << 12);
  }

  /** Encodes the SPIR-V version as in a module header. */
  int encodeSpirvVersion() {
    return (1 << 16) | (spirvMinor << 8);
  }
}
