package dev.kiln.elf;

/**
 * The execution environment of a shader's threads, for any stage.
 *
 * @param simdWidth the lanes per thread: 8, 16 or 32
 * @param registers the number of general registers used, starting at r0
 * @param scratchBytes the scratch memory per thread: 0, or a power of two of at least 1,024
 * @param bindingTableEntries the length of the binding table, including render targets
 * @param samplerTableEntries the length of the sampler table
 * @param usesBarrier whether the shader has a workgroup barrier
 * @param writesMemory whether it stores to buffers or images, and so must run even without outputs
 * @param floatMode the mode that the code sets; threads start in IEEE mode
 * @param rayStackSets the number of sets of ray stacks that its ray queries need, or 0
 * @param usesSystolicArray whether it has {@code dpas} instructions, which need the systolic mode
 */
public record Execution(
    int simdWidth,
    int registers,
    int scratchBytes,
    int bindingTableEntries,
    int samplerTableEntries,
    boolean usesBarrier,
    boolean writesMemory,
    FloatMode floatMode,
    int rayStackSets,
    boolean usesSystolicArray) {
  /** The distance in bytes between the dispatch globals of consecutive sets of ray stacks. */
  public static final int RAY_GLOBALS_BYTES = 128;

  /**
   * The floating-point controls in cr0.
   *
   * @param roundsTowardZero whether arithmetic rounds toward zero rather than to nearest even
   * @param keepsDenormals16 whether 16-bit denormals are preserved rather than flushed
   * @param keepsDenormals32 whether 32-bit denormals are preserved
   * @param keepsDenormals64 whether 64-bit denormals are preserved
   */
  public record FloatMode(
      boolean roundsTowardZero,
      boolean keepsDenormals16,
      boolean keepsDenormals32,
      boolean keepsDenormals64) {}
}
