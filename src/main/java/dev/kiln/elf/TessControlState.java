package dev.kiln.elf;

/**
 * The state of a tessellation control shader. It runs in multi-patch mode: each lane is a patch,
 * and each output vertex is a separate thread instance.
 *
 * @param tessellation the declared tessellator settings
 * @param inputVertices the number of registers reserved for input vertex handles; patches may have
 *     fewer vertices
 * @param includesPrimitiveId whether the payload has a register of primitive IDs
 * @param outputs the outputs, in one URB entry per patch
 */
public record TessControlState(
    Tessellation tessellation, int inputVertices, boolean includesPrimitiveId, Outputs outputs)
    implements StageState {
  @Override
  public Kind kind() {
    return Kind.TESS_CONTROL;
  }
}
