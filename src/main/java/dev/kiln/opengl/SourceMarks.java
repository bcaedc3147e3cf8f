package dev.kiln.opengl;

/**
 * The texts of the OpSourceExtension instructions by which the GLSL compiler tells the linker of
 * declarations that SPIR-V cannot express.
 */
public final class SourceMarks {
  /** A pragma makes all outputs invariant. */
  public static final String ALL_INVARIANT = "invariant all";

  private SourceMarks() {}

  /** Returns the mark of a built-in color that is explicitly {@code smooth}. */
  public static String formatSmoothInput(String name) {
    return "smooth " + name;
  }

  /** Returns the mark of a Boolean member, which SPIR-V stores as an unsigned integer. */
  public static String formatBooleanMember(String typeName, String memberName) {
    return "bool " + typeName + "." + memberName;
  }
}
