package dev.kiln.spirv.core;

/**
 * The layout of a pointer's scalar list in {@link ValueTable}. IR values precede its other entries.
 */
public final class PointerLayout {
  /** The number of entries in the list of any pointer. */
  public static final int ENTRY_COUNT = 10;

  /** The number of IR values of a texel pointer: image, x, y, z and sample. */
  public static final int TEXEL_IR_VALUE_COUNT = 5;

  /** The number of IR values of any other pointer: base and offset. */
  static final int IR_VALUE_COUNT = 2;

  private PointerLayout() {}
}
