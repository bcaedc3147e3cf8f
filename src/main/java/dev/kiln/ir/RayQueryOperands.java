package dev.kiln.ir;

/**
 * The operands of the ray query opcodes.
 *
 * <p>Each instruction names its query by an immediate, which is an index into {@link
 * ShaderInfo#rayQueries}, and by an array element. An instruction that changes the query returns
 * its new <em>state</em>, a dword whose bits only the target defines, and the next instruction on
 * that query takes it. These dependencies order the instructions and keep them live, so they need
 * no side effect, and a query whose results are unused is dead code.
 */
public final class RayQueryOperands {
  public static final int ELEMENT = 0;

  /** Of every opcode but RAY_QUERY_INITIALIZE. */
  public static final int STATE = 1;

  /** Of RAY_QUERY_INITIALIZE: the 64-bit address of the acceleration structure, or 0. */
  public static final int SCENE = 1;

  /** Of RAY_QUERY_INITIALIZE and RAY_QUERY_COMMIT: SPIR-V's RayFlags. */
  public static final int FLAGS = 2;

  /** Of RAY_QUERY_COMMIT: the distance of a procedural hit, which is absent for a triangle. */
  public static final int DISTANCE = 3;

  // The other operands of RAY_QUERY_INITIALIZE.
  public static final int CULL_MASK = 3;
  public static final int ORIGIN = 4;
  public static final int DIRECTION = 7;
  public static final int MIN_DISTANCE = 10;
  public static final int MAX_DISTANCE = 11;
  public static final int INITIALIZE_OPERAND_COUNT = 12;

  /** The ray flag that ends the traversal at the first committed hit. */
  public static final int TERMINATE_ON_FIRST_HIT = 4;

  private RayQueryOperands() {}
}
