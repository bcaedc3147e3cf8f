package dev.kiln.intel.isa;

/** The in-order pipe that a scoreboard distance refers to. */
public enum Pipe {
  /** No explicit pipe: the device has only one, or the source types imply it. */
  NONE,
  FLOAT,
  INTEGER,
  /** 64-bit arithmetic. */
  LONG,
  MATH,
  /** Moves of an immediate to {@code s0}. */
  SCALAR,
  /** The distance applies to every pipe. */
  ALL;

  private static final Pipe[] VALUES = values();

  public static Pipe ofOrdinal(int ordinal) {
    return VALUES[ordinal];
  }
}
