package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Channel;
import dev.kiln.image.CompareOp;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.NumericFormat;

/** The state of the depth bounds, stencil and depth tests, and their application to one sample. */
public final class DepthStencil {
  private static final int STENCIL_MAX = 0xff;

  public boolean depthTestEnabled;
  public boolean depthWriteEnabled;
  public CompareOp depthComparison = CompareOp.ALWAYS;
  public boolean boundsTestEnabled;
  public float minBound;
  public float maxBound;
  public boolean stencilTestEnabled;
  public final Face front = new Face();
  public final Face back = new Face();

  /** The stencil state for front-facing or back-facing primitives. */
  public static final class Face {
    public CompareOp comparison = CompareOp.ALWAYS;
    public StencilOp onFail = StencilOp.KEEP;
    public StencilOp onDepthFail = StencilOp.KEEP;
    public StencilOp onPass = StencilOp.KEEP;
    public int compareMask = STENCIL_MAX;
    public int writeMask = STENCIL_MAX;
    public int reference;
  }

  /** The update of a stencil value ({@code VkStencilOp}). */
  public enum StencilOp {
    KEEP,
    ZERO,
    REPLACE,
    INCREMENT_AND_CLAMP,
    DECREMENT_AND_CLAMP,
    INVERT,
    INCREMENT_AND_WRAP,
    DECREMENT_AND_WRAP;

    int apply(int stored, int reference) {
      return switch (this) {
        case KEEP -> stored;
        case ZERO -> 0;
        case REPLACE -> reference;
        case INCREMENT_AND_CLAMP -> Math.min(stored + 1, STENCIL_MAX);
        case DECREMENT_AND_CLAMP -> Math.max(stored - 1, 0);
        case INVERT -> ~stored;
        case INCREMENT_AND_WRAP -> stored + 1;
        case DECREMENT_AND_WRAP -> stored - 1;
      };
    }
  }

  boolean hasEnabledTest() {
    return depthTestEnabled || boundsTestEnabled || stencilTestEnabled;
  }

  /**
   * Tests and updates the sample at byte {@code offset} of {@code target}. Returns whether all
   * tests pass.
   */
  boolean testSample(Image target, int offset, float depth, Face face, int reference) {
    Format format = target.format();
    int[] texel = format.unpack(target.data(), offset);
    float stored = Float.intBitsToFloat(texel[0]);
    if (boundsTestEnabled && format.hasDepth() && (stored < minBound || stored > maxBound)) {
      return false;
    }
    boolean testsDepth = depthTestEnabled && format.hasDepth();
    int incoming = testsDepth ? quantizeDepth(format.channels().getFirst(), depth) : 0;
    boolean passes =
        !testsDepth || depthComparison.compareValues(Float.intBitsToFloat(incoming), stored);
    if (stencilTestEnabled && format.hasStencil()) {
      int component = format.channels().getLast().component();
      int old = texel[component];
      int mask = face.compareMask & STENCIL_MAX;
      boolean matches =
          face.comparison.compareValues((float) (reference & mask), (float) (old & mask));
      StencilOp op = !matches ? face.onFail : passes ? face.onPass : face.onDepthFail;
      int written = op.apply(old, reference) & face.writeMask;
      texel[component] = (written | (old & ~face.writeMask)) & STENCIL_MAX;
      passes &= matches;
    }
    if (passes && testsDepth && depthWriteEnabled) {
      texel[0] = incoming;
    }
    format.pack(texel, target.data(), offset);
    return passes;
  }

  private static int quantizeDepth(Channel channel, float depth) {
    NumericFormat encoding = channel.encoding();
    long stored = encoding.encode(Float.floatToRawIntBits(depth), channel.bits());
    return encoding.decode((int) stored, channel.bits());
  }
}
