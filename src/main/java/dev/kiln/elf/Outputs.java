package dev.kiln.elf;

import java.util.List;

/**
 * The URB outputs of a stage. Dwords that no varying covers are undefined, except in the header of
 * a vertex that can reach the clipper. If there is no point size output, the driver must take it
 * from fixed-function state.
 *
 * @param entryBytes the size of one URB entry, a multiple of 64
 * @param varyings the slot map
 * @param clipDistanceMask the mask of the eight distance dwords that are clip distances
 * @param cullDistanceMask the mask of those that are cull distances
 * @param captures the transform-feedback outputs
 */
public record Outputs(
    int entryBytes,
    List<Varying> varyings,
    int clipDistanceMask,
    int cullDistanceMask,
    List<Capture> captures) {
  /** Copies the lists. */
  public Outputs {
    varyings = List.copyOf(varyings);
    captures = List.copyOf(captures);
  }

  /** Whether the stage writes a varying of this kind. */
  public boolean writes(Varying.Kind kind) {
    return varyings.stream().anyMatch(varying -> varying.kind() == kind);
  }
}
