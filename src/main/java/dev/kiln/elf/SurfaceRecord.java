package dev.kiln.elf;

/**
 * The field offsets of a surface record, which a driver supplies for code that accesses a surface
 * by address. See {@link PushedValue.Source#TABLE_RECORDS} and {@link
 * PushedValue.Source#BINDLESS_RECORDS}.
 */
public final class SurfaceRecord {
  /** The 64-bit address of a buffer's first byte, or of the first texel of an image view. */
  public static final int ADDRESS = 0;

  /** For a buffer, one dword: its size in bytes, without padding. */
  public static final int SIZE = 8;

  /**
   * For an image, three dwords: the extent of each coordinate. The array layer counts as a
   * coordinate.
   */
  public static final int EXTENTS = 8;

  /** For an image, two dwords: the byte pitches of the second and third coordinates. */
  public static final int PITCHES = 20;

  public static final int BYTES = 32;

  private SurfaceRecord() {}
}
