package dev.kiln.intel.message.sampler;

import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.ir.Ir;
import dev.kiln.ir.TextureOperands;

/** The mutable operands of a texture instruction while it is lowered to sampler messages. */
public final class TextureRequest {
  public final ResourceHandle image = new ResourceHandle();
  public final ResourceHandle sampler = new ResourceHandle();
  final int[] coordinates = new int[4];
  final int[] offsets = new int[3];
  final int[] ddx = new int[3];
  final int[] ddy = new int[3];
  int textureFlags;
  int level;
  int reference;
  int minLevel;

  /**
   * Copies all operands except the handles from {@code operands}, which is indexed as in {@link
   * TextureOperands}.
   */
  public void readOperands(int textureFlags, int[] operands) {
    this.textureFlags = textureFlags;
    System.arraycopy(operands, TextureOperands.COORDINATES, coordinates, 0, coordinates.length);
    System.arraycopy(operands, TextureOperands.OFFSETS, offsets, 0, offsets.length);
    System.arraycopy(operands, TextureOperands.DDX, ddx, 0, ddx.length);
    System.arraycopy(operands, TextureOperands.DDY, ddy, 0, ddy.length);
    level = operands[TextureOperands.LEVEL];
    reference = operands[TextureOperands.REFERENCE];
    minLevel = operands[TextureOperands.MIN_LEVEL];
  }

  int axisCount() {
    return TextureOperands.countAxes(textureFlags);
  }

  boolean hasFlag(int flag) {
    return TextureOperands.hasFlag(textureFlags, flag);
  }

  boolean hasDimension(int dimension) {
    return TextureOperands.dimension(textureFlags) == dimension;
  }

  boolean hasReference() {
    return reference != Ir.NONE;
  }
}
