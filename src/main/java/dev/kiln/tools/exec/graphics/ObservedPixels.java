package dev.kiln.tools.exec.graphics;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The pixels of a framebuffer that are read after its draws. A quad that contains none of them is
 * shaded only if the fragment shader has side effects.
 */
public final class ObservedPixels {
  /** For each row of quads, one bit per column of quads. */
  private final List<BitSet> quadRows = new ArrayList<>();

  /** Adds a rectangle of pixels, whose origin must not be negative. */
  public void addRectangle(int x, int y, int width, int height) {
    for (int row = y / 2; row < Math.ceilDiv(y + height, 2); row++) {
      while (quadRows.size() <= row) {
        quadRows.add(new BitSet());
      }
      quadRows.get(row).set(x / 2, Math.ceilDiv(x + width, 2));
    }
  }

  /**
   * Returns the first even column from {@code x} on whose quad in row {@code y} has an observed
   * pixel, or {@link Integer#MAX_VALUE}.
   */
  int findNextQuad(int x, int y) {
    int column = y / 2 < quadRows.size() ? quadRows.get(y / 2).nextSetBit(x / 2) : -1;
    return column < 0 ? Integer.MAX_VALUE : 2 * column;
  }
}
