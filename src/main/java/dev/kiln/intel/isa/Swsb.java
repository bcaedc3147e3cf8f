package dev.kiln.intel.isa;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.ofBits;

/**
 * A software scoreboard (SWSB) annotation, packed into an {@code int}: a register distance, a
 * token, or both combined with {@code |}.
 */
public final class Swsb {
  private static final int DISTANCE = ofBits(2, 0);
  private static final int PIPE = ofBits(5, 3);
  private static final int TOKEN = ofBits(10, 6);
  private static final int TOKEN_MODE = ofBits(12, 11);

  public static final int NONE = 0;
  public static final int MAX_DISTANCE = 7;
  public static final int MAX_TOKENS = 32;

  private Swsb() {}

  /**
   * Returns a wait for the instruction at {@code distance} in {@code pipe}, and therefore for all
   * earlier ones.
   */
  public static int ofDistance(Pipe pipe, int distance) {
    return (int) (encodeField(PIPE, pipe.ordinal()) | encodeField(DISTANCE, distance));
  }

  public static int ofToken(SbidMode mode, int token) {
    return (int) (encodeField(TOKEN_MODE, mode.ordinal()) | encodeField(TOKEN, token));
  }

  /** Returns the register distance, or 0 if there is none. */
  public static int distance(int swsb) {
    return getField(swsb, DISTANCE);
  }

  public static Pipe pipe(int swsb) {
    return Pipe.ofOrdinal(getField(swsb, PIPE));
  }

  public static int token(int swsb) {
    return getField(swsb, TOKEN);
  }

  public static SbidMode tokenMode(int swsb) {
    return SbidMode.ofOrdinal(getField(swsb, TOKEN_MODE));
  }
}
