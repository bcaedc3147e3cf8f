package dev.kiln.ir;

/** The float execution modes that a shader declares, per float type. */
public final class FloatControls {
  public static final int PRESERVE_DENORMALS = 1;
  public static final int FLUSH_DENORMALS = 1 << 1;
  public static final int PRESERVE_SPECIALS = 1 << 2;
  public static final int ROUND_TO_EVEN = 1 << 3;
  public static final int ROUND_TO_ZERO = 1 << 4;

  /** The modes that disable relaxed floating-point optimizations. */
  public static final int STRICT = PRESERVE_SPECIALS | FLUSH_DENORMALS | ROUND_TO_ZERO;

  private static final int MODE_BITS = 8;

  private FloatControls() {}

  public static int withMode(int controls, int type, int mode) {
    return controls | (mode << ((type - Type.B16) * MODE_BITS));
  }

  public static boolean hasMode(int controls, int type, int mode) {
    return type >= Type.B16 && ((controls >> ((type - Type.B16) * MODE_BITS)) & mode) != 0;
  }
}
