package dev.kiln.spirv.core;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Type;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.reader.DecorationTable;
import java.util.Arrays;

/**
 * Derives the {@link InstructionFlags} of float operations from execution modes and decorations.
 */
public final class FastMathResolver {
  // FPFastMathMode: NotNaN, NotInf and NSZ; AllowRecip, AllowContract, AllowReassoc,
  // AllowTransform.
  private static final int IGNORES_SPECIAL_VALUES = 0x7;
  private static final int ALLOWS_REWRITES = 0x70008;
  private static final int FAST = 0x10;

  private final DecorationTable decorations;
  private final int[] defaultFlags = new int[Type.B64 + 1];

  FastMathResolver(DecorationTable decorations) {
    this.decorations = decorations;
  }

  void reset() {
    Arrays.fill(defaultFlags, 0);
  }

  public void preserveSpecialValues(int scalar) {
    defaultFlags[scalar] |= InstructionFlags.KEEP_SPECIALS;
  }

  public void setFastMathDefault(int scalar, int mode) {
    defaultFlags[scalar] = convertModeToFlags(mode);
  }

  /**
   * Returns the flags of the instruction that defines {@code result} and operates on floats of IR
   * type {@code scalar}.
   */
  public int resolveFlags(int result, int scalar) {
    long set = decorations.getMask(result);
    int flags =
        Decoration.isInMask(set, Decoration.FP_FAST_MATH_MODE)
            ? convertModeToFlags(decorations.getValue(result, Decoration.FP_FAST_MATH_MODE, 0))
            : defaultFlags[scalar];
    return flags
        | (Decoration.isInMask(set, Decoration.NO_CONTRACTION) ? InstructionFlags.EXACT : 0);
  }

  private static int convertModeToFlags(int mode) {
    if ((mode & FAST) != 0) {
      return 0;
    }
    return ((mode & IGNORES_SPECIAL_VALUES) == IGNORES_SPECIAL_VALUES
            ? 0
            : InstructionFlags.KEEP_SPECIALS)
        | ((mode & ALLOWS_REWRITES) == ALLOWS_REWRITES ? 0 : InstructionFlags.EXACT);
  }
}
