package dev.kiln.elf;

import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import java.util.List;

/**
 * The state that a shader was compiled for. The code is correct only for that state.
 *
 * @param state the graphics pipeline state that was passed to the compiler
 * @param robustAccess whether out-of-bounds accesses and null buffer descriptors have defined
 *     behavior
 * @param subgroups the subgroup size control that was passed to the compiler
 * @param constants the value of each of the module's specialization constants, including defaults
 */
public record Specialization(
    PipelineState state,
    boolean robustAccess,
    SubgroupControl subgroups,
    List<Constant> constants) {
  /** Copies the list. */
  public Specialization {
    constants = List.copyOf(constants);
  }

  /**
   * One specialization constant.
   *
   * @param id its SpecId
   * @param bits its value in its own type, zero-extended; 0 or 1 for a boolean
   */
  public record Constant(int id, long bits) {}
}
