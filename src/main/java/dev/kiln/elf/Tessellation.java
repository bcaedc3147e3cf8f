package dev.kiln.elf;

/**
 * The tessellator settings that one stage declares. A driver merges those of both stages.
 *
 * @param domain the tessellation domain
 * @param spacing the edge spacing
 * @param winding the triangle vertex order, as declared in SPIR-V
 * @param pointMode whether the tessellator emits points
 * @param outputVertices the vertex count of the patch between the two stages, or 0 if not declared
 */
public record Tessellation(
    Domain domain, Spacing spacing, Winding winding, boolean pointMode, int outputVertices) {

  /** Returns these settings, with each one that is not declared taken from {@code other}. */
  public Tessellation mergeWith(Tessellation other) {
    return new Tessellation(
        domain != Domain.UNSPECIFIED ? domain : other.domain,
        spacing != Spacing.UNSPECIFIED ? spacing : other.spacing,
        winding != Winding.UNSPECIFIED ? winding : other.winding,
        pointMode || other.pointMode,
        outputVertices != 0 ? outputVertices : other.outputVertices);
  }

  /** The tessellation domains. */
  public enum Domain implements StoredEnum {
    /** Not declared by this stage. */
    UNSPECIFIED(0),
    /** A triangle. */
    TRIANGLES(1),
    /** A rectangle. */
    QUADS(2),
    /** A rectangle that is subdivided into lines. */
    ISOLINES(3);

    private final int code;

    Domain(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The edge spacing modes. */
  public enum Spacing implements StoredEnum {
    /** Not declared by this stage. */
    UNSPECIFIED(0),
    /** Segments of equal length. */
    EQUAL(1),
    /** An even number of segments. */
    FRACTIONAL_EVEN(2),
    /** An odd number of segments. */
    FRACTIONAL_ODD(3);

    private final int code;

    Spacing(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The order of a generated triangle's vertices. */
  public enum Winding implements StoredEnum {
    /** Not declared by this stage. */
    UNSPECIFIED(0),
    /** Clockwise. */
    CLOCKWISE(1),
    /** Counter-clockwise. */
    COUNTER_CLOCKWISE(2);

    private final int code;

    Winding(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
