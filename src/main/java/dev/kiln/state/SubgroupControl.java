package dev.kiln.state;

/**
 * What a pipeline stage requires of its subgroups, as in Vulkan's subgroup size control.
 *
 * @param requiredSize the subgroup size that the stage must run at: 8, 16 or 32, or 0 for none
 * @param allowVaryingSize whether {@code SubgroupSize} may be the SIMD width rather than {@link
 *     #DEVICE_SIZE}; SPIR-V 1.6 allows that without this flag
 * @param requireFull whether every lane of a compute shader's subgroups must be active
 */
public record SubgroupControl(int requiredSize, boolean allowVaryingSize, boolean requireFull) {
  /** The {@code subgroupSize} that a Vulkan driver reports for every supported GPU. */
  public static final int DEVICE_SIZE = 32;

  /** No required size and neither flag. */
  public static final SubgroupControl DEFAULT = new SubgroupControl(0, false, false);

  /**
   * Validates the values.
   *
   * @throws IllegalArgumentException if {@code requiredSize} is not 0, 8, 16 or 32
   */
  public SubgroupControl {
    if (requiredSize != 0 && requiredSize != 8 && requiredSize != 16 && requiredSize != 32) {
      throw new IllegalArgumentException(
          "the subgroup size must be 8, 16 or 32, not " + requiredSize);
    }
  }
}
