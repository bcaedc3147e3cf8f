package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Channel;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.NumericFormat;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.function.IntBinaryOperator;

/** The color blend state, and its application to one sample. */
public final class ColorBlend {
  private static final int ALPHA = 3;

  public boolean blendEnabled;
  public final Equation color = new Equation();
  public final Equation alpha = new Equation();
  public boolean usesLogicOp;
  public LogicOp logicOp = LogicOp.CLEAR;

  /** One bit per component, with red in bit 0. */
  public int writeMask = 0xf;

  /** The blend equation of the color components or of alpha. */
  public static final class Equation {
    public Factor source = Factor.ONE;
    public Factor destination = Factor.ZERO;
    public Operation operation = Operation.ADD;
  }

  /** Vulkan's basic blend operations. */
  public enum Operation {
    ADD,
    SUBTRACT,
    REVERSE_SUBTRACT,
    MIN,
    MAX
  }

  /** Vulkan's blend factors. The blend constants are zero. */
  public enum Factor {
    ZERO,
    ONE,
    SRC_COLOR,
    ONE_MINUS_SRC_COLOR,
    DST_COLOR,
    ONE_MINUS_DST_COLOR,
    SRC_ALPHA,
    ONE_MINUS_SRC_ALPHA,
    DST_ALPHA,
    ONE_MINUS_DST_ALPHA,
    CONSTANT_COLOR,
    ONE_MINUS_CONSTANT_COLOR,
    CONSTANT_ALPHA,
    ONE_MINUS_CONSTANT_ALPHA,
    SRC_ALPHA_SATURATE,
    SRC1_COLOR,
    ONE_MINUS_SRC1_COLOR,
    SRC1_ALPHA,
    ONE_MINUS_SRC1_ALPHA;

    float computeFactor(float[] source, float[] secondSource, float[] stored, int component) {
      return switch (this) {
        case ZERO, CONSTANT_COLOR, CONSTANT_ALPHA -> 0;
        case ONE, ONE_MINUS_CONSTANT_COLOR, ONE_MINUS_CONSTANT_ALPHA -> 1;
        case SRC_COLOR -> source[component];
        case ONE_MINUS_SRC_COLOR -> 1 - source[component];
        case DST_COLOR -> stored[component];
        case ONE_MINUS_DST_COLOR -> 1 - stored[component];
        case SRC_ALPHA -> source[ALPHA];
        case ONE_MINUS_SRC_ALPHA -> 1 - source[ALPHA];
        case DST_ALPHA -> stored[ALPHA];
        case ONE_MINUS_DST_ALPHA -> 1 - stored[ALPHA];
        case SRC_ALPHA_SATURATE ->
            component == ALPHA ? 1 : Math.min(source[ALPHA], 1 - stored[ALPHA]);
        case SRC1_COLOR -> secondSource[component];
        case ONE_MINUS_SRC1_COLOR -> 1 - secondSource[component];
        case SRC1_ALPHA -> secondSource[ALPHA];
        case ONE_MINUS_SRC1_ALPHA -> 1 - secondSource[ALPHA];
      };
    }
  }

  /** Vulkan's logical operations. */
  public enum LogicOp {
    CLEAR((s, d) -> 0),
    AND((s, d) -> s & d),
    AND_REVERSE((s, d) -> s & ~d),
    COPY((s, d) -> s),
    AND_INVERTED((s, d) -> ~s & d),
    NO_OP((s, d) -> d),
    XOR((s, d) -> s ^ d),
    OR((s, d) -> s | d),
    NOR((s, d) -> ~(s | d)),
    EQUIVALENT((s, d) -> ~(s ^ d)),
    INVERT((s, d) -> ~d),
    OR_REVERSE((s, d) -> s | ~d),
    COPY_INVERTED((s, d) -> ~s),
    OR_INVERTED((s, d) -> ~s | d),
    NAND((s, d) -> ~(s & d)),
    SET((s, d) -> -1);

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas are stateless.
    private final IntBinaryOperator function;

    LogicOp(IntBinaryOperator function) {
      this.function = function;
    }
  }

  /** Returns whether a written texel is independent of the one that it replaces. */
  boolean replacesTexels() {
    return !blendEnabled && !usesLogicOp && writeMask == 0xf;
  }

  /**
   * Blends {@code source}, and {@code secondSource} for dual-source blending, into the texel at
   * byte {@code offset} of {@code target}.
   */
  void writeSample(Image target, int offset, int[] source, int[] secondSource) {
    Format format = target.format();
    if (format.isWide()) {
      throw new ShaderExecutionException(format + " cannot be a color attachment");
    }
    NumericFormat numericFormat = format.channels().getFirst().encoding();
    boolean appliesLogicOp =
        usesLogicOp && !numericFormat.isFloat() && numericFormat != NumericFormat.SRGB;
    int[] texel =
        blendEnabled && !usesLogicOp && !format.isInteger()
            ? blendColors(
                clampToFormat(source, numericFormat),
                clampToFormat(secondSource, numericFormat),
                TexelConversions.toFloats(format.unpack(target.data(), offset)))
            : source;
    for (Channel channel : format.channels()) {
      if (((writeMask >> channel.component()) & 1) != 0) {
        int bits = (int) channel.encoding().encode(texel[channel.component()], channel.bits());
        if (appliesLogicOp) {
          bits = logicOp.function.applyAsInt(bits, (int) channel.load(target.data(), offset));
        }
        channel.store(bits, target.data(), offset);
      }
    }
  }

  private int[] blendColors(float[] source, float[] secondSource, float[] stored) {
    float[] result = new float[4];
    for (int i = 0; i < result.length; i++) {
      Equation equation = i == ALPHA ? alpha : color;
      float sourceTerm = source[i] * equation.source.computeFactor(source, secondSource, stored, i);
      float destinationTerm =
          stored[i] * equation.destination.computeFactor(source, secondSource, stored, i);
      result[i] =
          switch (equation.operation) {
            case ADD -> sourceTerm + destinationTerm;
            case SUBTRACT -> sourceTerm - destinationTerm;
            case REVERSE_SUBTRACT -> destinationTerm - sourceTerm;
            case MIN -> Math.min(source[i], stored[i]);
            case MAX -> Math.max(source[i], stored[i]);
          };
    }
    return TexelConversions.toBits(result);
  }

  private static float[] clampToFormat(int[] dwords, NumericFormat encoding) {
    float[] values = TexelConversions.toFloats(dwords);
    for (int i = 0; i < values.length && !encoding.isFloat(); i++) {
      values[i] = Math.clamp(values[i], encoding.isSigned() ? -1f : 0f, 1f);
    }
    return values;
  }
}
