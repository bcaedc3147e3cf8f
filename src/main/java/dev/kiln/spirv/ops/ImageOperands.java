package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.spirv.grammar.ImageOperandMask.BIAS;
import static dev.kiln.spirv.grammar.ImageOperandMask.CONST_OFFSET;
import static dev.kiln.spirv.grammar.ImageOperandMask.CONST_OFFSETS;
import static dev.kiln.spirv.grammar.ImageOperandMask.GRAD;
import static dev.kiln.spirv.grammar.ImageOperandMask.LOD;
import static dev.kiln.spirv.grammar.ImageOperandMask.MAKE_AVAILABLE;
import static dev.kiln.spirv.grammar.ImageOperandMask.MAKE_VISIBLE;
import static dev.kiln.spirv.grammar.ImageOperandMask.MIN_LOD;
import static dev.kiln.spirv.grammar.ImageOperandMask.NONTEMPORAL;
import static dev.kiln.spirv.grammar.ImageOperandMask.NON_PRIVATE;
import static dev.kiln.spirv.grammar.ImageOperandMask.OFFSET;
import static dev.kiln.spirv.grammar.ImageOperandMask.OFFSETS;
import static dev.kiln.spirv.grammar.ImageOperandMask.SAMPLE;
import static dev.kiln.spirv.grammar.ImageOperandMask.SIGN_EXTEND;
import static dev.kiln.spirv.grammar.ImageOperandMask.VOLATILE;
import static dev.kiln.spirv.grammar.ImageOperandMask.ZERO_EXTEND;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.NumericType;
import java.util.Arrays;

/**
 * Collects the operands of one image instruction at the positions that {@link TextureOperands}
 * defines, and converts its result.
 */
public final class ImageOperands extends InstructionTranslator {
  private static final int ALWAYS_ALLOWED =
      MAKE_AVAILABLE
          | MAKE_VISIBLE
          | NON_PRIVATE
          | VOLATILE
          | SIGN_EXTEND
          | ZERO_EXTEND
          | NONTEMPORAL;

  static final int TEXEL_COMPONENTS = 4;

  final int[] operands = new int[TextureOperands.OPERAND_COUNT];

  /** The image's type, and its {@link TextureOperands} bits. */
  int imageType;

  int bits;

  /** The scalar list of a gather's four offsets. */
  int gatherOffsets;

  private int mask;

  public ImageOperands(TranslationContext context) {
    super(context);
  }

  /** Begins an instruction whose operand 0 is an image, or a sampled image if {@code isSampled}. */
  void beginInstruction(boolean isSampled) {
    int type = getOperandType(0);
    types.requireKind(
        type,
        isSampled ? TypeTable.SAMPLED_IMAGE : TypeTable.IMAGE,
        isSampled ? "a sampled image" : "an image");
    int scalarList = values.listStart(cursor.id(0));
    beginInstruction(isSampled ? types.element(type) : type, values.get(scalarList));
    operands[TextureOperands.SAMPLER] = isSampled ? values.get(scalarList + 1) : NONE;
  }

  void beginInstruction(int type, int handle) {
    Arrays.fill(operands, NONE);
    operands[TextureOperands.IMAGE] = handle;
    imageType = type;
    bits = types.textureBits(type);
    mask = 0;
  }

  /** Returns the number of coordinates, including the array layer. */
  int getCoordinateCount() {
    return TextureOperands.countAxes(bits)
        + (TextureOperands.hasFlag(bits, TextureOperands.ARRAYED) ? 1 : 0);
  }

  /**
   * Stores the first {@code count} components of {@code operand}, converted to 32 bits, in {@code
   * operands} from {@code position}.
   */
  void readOperand(int operand, int category, int position, int count) {
    require(
        NumericType.componentCount(getOperandNumericType(operand, category)) >= count,
        "operand %s has fewer than the %s components that the image requires",
        operand,
        count);
    int type = getOperandType(operand);
    Op widening =
        category == NumericType.FLOAT ? Op.F2F : selectWideningOp(types.findLeafType(type, 0));
    int scalarList = values.listStart(cursor.id(operand));
    for (int i = 0; i < count; i++) {
      operands[position + i] = convertIfNeeded(widening, Type.B32, values.get(scalarList + i));
    }
  }

  /**
   * Reads the optional mask at {@code operand} and the operands that follow it. A bias or level of
   * detail must be of {@code category}, like the coordinates.
   */
  void readOptionalOperands(int operand, int allowed, int category) {
    mask = cursor.hasOperand(operand) ? cursor.literal(operand) : 0;
    require(
        (mask & ~(allowed | ALWAYS_ALLOWED)) == 0,
        "image operand bits %s are not allowed for this instruction",
        mask & ~(allowed | ALWAYS_ALLOWED));
    require(
        Integer.bitCount(mask & (BIAS | LOD | GRAD | SAMPLE)) <= 1,
        "image operand mask %s has more than one of Bias, Lod, Grad and Sample",
        mask);
    int axisCount = TextureOperands.countAxes(bits);
    int next = operand + 1;
    if (hasMaskBit(BIAS | LOD)) {
      readOperand(next++, category, TextureOperands.LEVEL, 1);
    }
    if (hasMaskBit(GRAD)) {
      readOperand(next++, NumericType.FLOAT, TextureOperands.DDX, axisCount);
      readOperand(next++, NumericType.FLOAT, TextureOperands.DDY, axisCount);
    }
    if (hasMaskBit(CONST_OFFSET | OFFSET | CONST_OFFSETS | OFFSETS)) {
      require(
          Integer.bitCount(mask & (CONST_OFFSET | OFFSET | CONST_OFFSETS | OFFSETS)) == 1,
          "image operand mask %s has more than one of ConstOffset, Offset, ConstOffsets and"
              + " Offsets",
          mask);
      requireType(
          TextureOperands.dimension(bits) <= TextureOperands.DIM_3D,
          imageType,
          "image type %s is a cube or a buffer, which cannot have an offset");
    }
    if (hasMaskBit(CONST_OFFSET | OFFSET)) {
      readOperand(next++, NumericType.INTEGER, TextureOperands.OFFSETS, axisCount);
    } else if (hasMaskBit(CONST_OFFSETS)) {
      readGatherOffsets(next++);
    }
    if (hasMaskBit(SAMPLE)) {
      readOperand(next++, NumericType.INTEGER, TextureOperands.LEVEL, 1);
    }
    if (hasMaskBit(MIN_LOD)) {
      readOperand(next++, NumericType.FLOAT, TextureOperands.MIN_LEVEL, 1);
    }
    if (hasMaskBit(OFFSETS)) {
      readGatherOffsets(next + Integer.bitCount(mask & (MAKE_AVAILABLE | MAKE_VISIBLE)));
    }
    requireType(
        hasMaskBit(SAMPLE) == TextureOperands.hasFlag(bits, TextureOperands.MULTISAMPLED),
        imageType,
        "the Sample operand must be present if and only if image type %s is multisampled");
  }

  boolean hasMaskBit(int bit) {
    return (mask & bit) != 0;
  }

  /**
   * Returns the opcode that changes the bit width of texels of {@code scalarType}. The mask may
   * override the type's signedness.
   */
  Op selectTexelConversion(int scalarType) {
    Op defaultOp = selectWideningOp(scalarType);
    return defaultOp == Op.F2F
        ? defaultOp
        : hasMaskBit(SIGN_EXTEND) ? Op.I2I : hasMaskBit(ZERO_EXTEND) ? Op.U2U : defaultOp;
  }

  /** Returns the {@link MemoryAccessFlags} qualifiers that the mask specifies. */
  int getQualifiers() {
    return (hasMaskBit(VOLATILE) ? MemoryAccessFlags.VOLATILE : 0)
        | (hasMaskBit(MAKE_AVAILABLE | MAKE_VISIBLE | NON_PRIVATE)
            ? MemoryAccessFlags.COHERENT
            : 0);
  }

  /** Emits TEXTURE or TEXTURE_IMPLICIT. */
  int emitTextureInstruction(Op op, int componentCount, int immediate) {
    int mark = builder.markOperands();
    for (int operand : operands) {
      builder.pushOperand(operand);
    }
    builder.pushOperand(immediate);
    return builder.emitWithOperands(op, Type.ofVector(Type.B32, componentCount), mark);
  }

  /**
   * Returns the numeric type of the texel in the result. If {@code isSparse}, the texel follows a
   * residency code.
   */
  int getTexelNumericType(boolean isSparse) {
    int numericType =
        isSparse
            ? getSecondMemberNumericType(NumericType.INT32)
            : types.numericType(getResultType());
    requireNumericType(
        NumericType.componentCount(numericType) <= TEXEL_COMPONENTS
            && NumericType.category(numericType)
                == NumericType.category(types.numericType(types.element(imageType))),
        numericType,
        "the texel must have at most 4 components of the image's sampled type, but is %s");
    return numericType;
  }

  /** Returns the result's scalar list, extracted from the IR vector {@code loaded}. */
  int buildResult(int loaded, boolean isSparse) {
    int numericType = getTexelNumericType(isSparse);
    int first = isSparse ? 1 : 0;
    int result = values.allocateList(first + NumericType.componentCount(numericType));
    if (isSparse) {
      values.set(
          result,
          convertIfNeeded(Op.U2U, Type.B32, builder.extractComponent(loaded, TEXEL_COMPONENTS)));
    }
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(
          result + first + i, convertToTexelType(numericType, builder.extractComponent(loaded, i)));
    }
    return result;
  }

  int convertToTexelType(int numericType, int component) {
    return convertIfNeeded(
        selectTexelConversion(types.element(imageType)),
        NumericType.scalarType(numericType),
        component);
  }

  private void readGatherOffsets(int operand) {
    int type = getOperandType(operand);
    int pair = types.numericType(types.element(type));
    requireOperand(
        types.kind(type) == TypeTable.ARRAY
            && types.length(type) == TEXEL_COMPONENTS
            && NumericType.category(pair) == NumericType.INTEGER
            && NumericType.componentCount(pair) == 2,
        operand,
        "must be an array of 4 integer vectors with 2 components each");
    gatherOffsets = values.listStart(cursor.id(operand));
  }
}
