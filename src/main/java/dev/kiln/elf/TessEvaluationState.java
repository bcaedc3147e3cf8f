package dev.kiln.elf;

/**
 * The state of a tessellation evaluation shader. The lanes of a thread are domain points of one
 * patch.
 *
 * @param tessellation the declared tessellator settings
 * @param read the range of the patch that is pushed, in its URB layout
 * @param outputs the outputs
 */
public record TessEvaluationState(Tessellation tessellation, UrbRead read, Outputs outputs)
    implements StageState {
  @Override
  public Kind kind() {
    return Kind.TESS_EVALUATION;
  }
}
