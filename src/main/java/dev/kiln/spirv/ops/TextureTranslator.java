package dev.kiln.spirv.ops;

import static dev.kiln.spirv.ops.ImageOperands.TEXEL_COMPONENTS;

import dev.kiln.ir.Op;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.ImageOperandMask;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** Translates texture sample, fetch and gather instructions. */
public final class TextureTranslator extends InstructionTranslator {
  private static final int IMPLICIT = 1;
  private static final int COMPARES = 1 << 1;
  private static final int PROJECTS = 1 << 2;
  private static final int SPARSE = 1 << 3;
  private static final int FETCHES = 1 << 4;
  private static final int GATHERS = 1 << 5;

  private static final int ONE_OFFSET = ImageOperandMask.CONST_OFFSET | ImageOperandMask.OFFSET;
  private static final int FOUR_OFFSETS = ImageOperandMask.CONST_OFFSETS | ImageOperandMask.OFFSETS;

  /** The component of a gather that is the texel at the offset itself. */
  private static final int GATHER_ORIGIN = 3;

  private final ImageOperands image;
  private int properties;

  public TextureTranslator(TranslationContext context, ImageOperands image) {
    super(context);
    this.image = image;
  }

  public int translate() {
    properties = getProperties(cursor.opcode());
    image.beginInstruction(!hasProperty(FETCHES));
    image.bits |= hasProperty(SPARSE) ? TextureOperands.SPARSE : 0;
    if (hasProperty(FETCHES)) {
      return translateFetch();
    }
    requireOperand(
        TextureOperands.dimension(image.bits) != TextureOperands.DIM_BUFFER,
        0,
        "is a texel buffer, which cannot be sampled");
    image.readOperand(
        1, NumericType.FLOAT, TextureOperands.COORDINATES, image.getCoordinateCount());
    if (hasProperty(COMPARES)) {
      image.readOperand(2, NumericType.FLOAT, TextureOperands.REFERENCE, 1);
    }
    return hasProperty(GATHERS) ? translateGather() : translateSample();
  }

  private static int getProperties(SpirvOpcode opcode) {
    return switch (opcode) {
      case OpImageSampleImplicitLod -> IMPLICIT;
      case OpImageSampleDrefImplicitLod -> IMPLICIT | COMPARES;
      case OpImageSampleDrefExplicitLod -> COMPARES;
      case OpImageSampleProjImplicitLod -> IMPLICIT | PROJECTS;
      case OpImageSampleProjExplicitLod -> PROJECTS;
      case OpImageSampleProjDrefImplicitLod -> IMPLICIT | PROJECTS | COMPARES;
      case OpImageSampleProjDrefExplicitLod -> PROJECTS | COMPARES;
      case OpImageFetch -> FETCHES;
      case OpImageGather -> GATHERS;
      case OpImageDrefGather -> GATHERS | COMPARES;
      case OpImageSparseSampleImplicitLod -> SPARSE | IMPLICIT;
      case OpImageSparseSampleExplicitLod -> SPARSE;
      case OpImageSparseSampleDrefImplicitLod -> SPARSE | IMPLICIT | COMPARES;
      case OpImageSparseSampleDrefExplicitLod -> SPARSE | COMPARES;
      case OpImageSparseFetch -> SPARSE | FETCHES;
      case OpImageSparseGather -> SPARSE | GATHERS;
      case OpImageSparseDrefGather -> SPARSE | GATHERS | COMPARES;
      default -> 0;
    };
  }

  private boolean hasProperty(int property) {
    return (properties & property) != 0;
  }

  private int translateSample() {
    int levelOperandMask =
        hasProperty(IMPLICIT)
            ? ImageOperandMask.BIAS
            : ImageOperandMask.LOD | ImageOperandMask.GRAD;
    image.readOptionalOperands(
        hasProperty(COMPARES) ? 3 : 2,
        levelOperandMask | ONE_OFFSET | ImageOperandMask.MIN_LOD,
        NumericType.FLOAT);
    if (hasProperty(PROJECTS)) {
      applyProjection();
    }
    if (hasProperty(IMPLICIT)) {
      requireDerivatives();
      return image.buildResult(
          emitTextureRead(Op.TEXTURE_IMPLICIT, TextureOperands.SAMPLE, 0), hasProperty(SPARSE));
    }
    require(
        image.hasMaskBit(levelOperandMask),
        "sampling with an explicit level of detail requires a Lod or Grad operand");
    int kind =
        image.hasMaskBit(ImageOperandMask.GRAD)
            ? TextureOperands.SAMPLE_GRADIENT
            : TextureOperands.SAMPLE_LEVEL;
    return image.buildResult(emitTextureRead(Op.TEXTURE, kind, 0), hasProperty(SPARSE));
  }

  private void applyProjection() {
    int axisCount = image.getCoordinateCount();
    require(
        NumericType.componentCount(getOperandNumericType(1, NumericType.FLOAT)) > axisCount,
        "the projective coordinate must have at least %s components",
        axisCount + 1L);
    int[] operands = image.operands;
    int reciprocal =
        builder.emit(
            Op.FRCP,
            convertIfNeeded(
                Op.F2F, Type.B32, values.get(values.listStart(cursor.id(1)) + axisCount)));
    for (int i = TextureOperands.COORDINATES; i < TextureOperands.COORDINATES + axisCount; i++) {
      operands[i] = builder.emit(Op.FMUL, operands[i], reciprocal);
    }
    if (hasProperty(COMPARES)) {
      operands[TextureOperands.REFERENCE] =
          builder.emit(Op.FMUL, operands[TextureOperands.REFERENCE], reciprocal);
    }
  }

  private int translateFetch() {
    requireOperand(
        TextureOperands.dimension(image.bits) != TextureOperands.DIM_CUBE,
        0,
        "is a cube image, which does not support fetches");
    image.readOperand(
        1, NumericType.INTEGER, TextureOperands.COORDINATES, image.getCoordinateCount());
    image.readOptionalOperands(
        2, ImageOperandMask.LOD | ImageOperandMask.SAMPLE | ONE_OFFSET, NumericType.INTEGER);
    return image.buildResult(
        emitTextureRead(Op.TEXTURE, TextureOperands.FETCH, 0), hasProperty(SPARSE));
  }

  private int translateGather() {
    int dimension = TextureOperands.dimension(image.bits);
    requireOperand(
        dimension == TextureOperands.DIM_2D || dimension == TextureOperands.DIM_CUBE,
        0,
        "must be a 2D or cube image");
    long component = hasProperty(COMPARES) ? 0 : getConstantOperand(2);
    require(
        component >= 0 && component < TEXEL_COMPONENTS,
        "gather component %s is out of range [0, %s)",
        component,
        TEXEL_COMPONENTS);
    image.readOptionalOperands(3, ONE_OFFSET | FOUR_OFFSETS, NumericType.FLOAT);
    if (image.hasMaskBit(FOUR_OFFSETS)) {
      return emitGatherPerOffset((int) component);
    }
    return image.buildResult(
        emitTextureRead(Op.TEXTURE, TextureOperands.GATHER, (int) component), hasProperty(SPARSE));
  }

  /**
   * Emits one gather of {@code component} for each of the four offsets, and takes one texel from
   * each.
   */
  private int emitGatherPerOffset(int component) {
    int numericType = image.getTexelNumericType(hasProperty(SPARSE));
    int first = hasProperty(SPARSE) ? 1 : 0;
    int result = values.allocateList(first + NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      for (int axis = 0; axis < 2; axis++) {
        image.operands[TextureOperands.OFFSETS + axis] =
            convertIfNeeded(Op.I2I, Type.B32, values.get(image.gatherOffsets + 2 * i + axis));
      }
      int gathered = emitTextureRead(Op.TEXTURE, TextureOperands.GATHER, component);
      values.set(
          result + first + i,
          image.convertToTexelType(numericType, builder.extractComponent(gathered, GATHER_ORIGIN)));
      if (hasProperty(SPARSE)) {
        int residencyCode = builder.extractComponent(gathered, TEXEL_COMPONENTS);
        values.set(
            result,
            i == 0 ? residencyCode : builder.emit(Op.OR, values.get(result), residencyCode));
      }
    }
    return result;
  }

  private int emitTextureRead(Op op, int kind, int component) {
    return image.emitTextureInstruction(
        op,
        TEXEL_COMPONENTS + (hasProperty(SPARSE) ? 1 : 0),
        image.bits | TextureOperands.of(kind, 0, component));
  }
}
