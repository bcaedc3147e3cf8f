package dev.kiln.opengl;

/**
 * The state of an OpenGL context that the shaders implement, because the GPU does not.
 *
 * @param drawBufferCount the number of color outputs that receive {@code gl_FragColor}
 * @param clipPlaneMask the enabled user clip planes, for a program that writes no clip distance
 * @param flatShading whether the built-in colors are flat unless they have a qualifier
 * @param twoSidedColor whether back faces receive {@code gl_BackColor}
 * @param clampsVertexColors whether the built-in colors are clamped to [0, 1] before interpolation
 */
public record ProgramState(
    int drawBufferCount,
    int clipPlaneMask,
    boolean flatShading,
    boolean twoSidedColor,
    boolean clampsVertexColors) {
  /** The initial state of a context. */
  public static final ProgramState DEFAULT = new ProgramState(1, 0, false, false, true);
}
