package dev.kiln.tools.interpreter;

import dev.kiln.ir.SystemValue;
import java.util.List;

/**
 * The inputs and outputs of a stage for one subgroup. Addresses are {@link VaryingSlot} addresses.
 */
interface StageIo {
  /** The vertex index of a variable that is not arrayed per vertex. */
  int NO_VERTEX = -1;

  LaneValue readSystemValue(int lane, SystemValue systemValue, int component);

  /** Returns whether invocations are assigned to lanes in a defined order. */
  default boolean hasFixedLaneOrder() {
    return true;
  }

  default LaneValue readInput(int lane, int vertex, int address) {
    throw createUnsupportedException("inputs");
  }

  default LaneValue readOutput(ShadowMemory.Accessor accessor, int vertex, int address) {
    throw createUnsupportedException("readable outputs");
  }

  default void writeOutput(
      ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
    throw createUnsupportedException("outputs");
  }

  /** Returns the barycentric weights of the second and third vertices. */
  default List<LaneValue> computeBarycentrics(
      int lane, int interpolation, LaneValue x, LaneValue y) {
    throw createUnsupportedException("interpolation");
  }

  default LaneValue interpolateInput(LaneValue second, LaneValue third, int address) {
    throw createUnsupportedException("interpolation");
  }

  /** Records the operands of SET_MESH_OUTPUTS or EMIT_MESH_TASKS. */
  default void setCounts(int lane, List<LaneValue> counts) {
    throw createUnsupportedException("mesh counts");
  }

  default void emitVertex(int lane, int stream) {
    throw createUnsupportedException("vertex emission");
  }

  default void endPrimitive(int lane, int stream) {
    throw createUnsupportedException("primitive emission");
  }

  static IllegalStateException createUnsupportedException(Object feature) {
    return new IllegalStateException("this stage does not support " + feature);
  }
}
