package dev.kiln.spirv.ops;

import static dev.kiln.spirv.ops.ImageOperands.TEXEL_COMPONENTS;

import dev.kiln.elf.StageState;
import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.PointerLayout;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.ImageOperandMask;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.memory.DescriptorAllocator;
import dev.kiln.spirv.memory.PointerCursor;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Translates storage-image and input-attachment accesses, and image queries. A <em>texel
 * address</em> is a scalar list of the IR operands image, x, y, z and sample, followed by the
 * image's type.
 */
public final class ImageTranslator extends InstructionTranslator {
  private static final int TEXEL_OPERAND_COUNT = PointerLayout.TEXEL_IR_VALUE_COUNT;

  private static final int TEXEL_OPERAND_MASK =
      ImageOperandMask.SAMPLE | ImageOperandMask.CONST_OFFSET | ImageOperandMask.OFFSET;

  private final ImageOperands image;
  private final DescriptorAllocator allocator;
  private final PointerCursor pointer;

  public ImageTranslator(
      TranslationContext context, ImageOperands image, DescriptorAllocator allocator) {
    super(context);
    this.image = image;
    this.allocator = allocator;
    pointer = new PointerCursor(context);
  }

  public int translate() {
    return switch (cursor.opcode()) {
      case OpSampledImage -> translateSampledImage();
      case OpImage -> {
        image.beginInstruction(true);
        requireSameImage(getResultType(), image.imageType);
        yield values.listStart(cursor.id(0));
      }
      case OpImageTexelPointer, OpUntypedImageTexelPointerEXT -> translateTexelPointer();
      case OpImageRead, OpImageSparseRead ->
          translateRead(cursor.opcode() == SpirvOpcode.OpImageSparseRead);
      case OpImageSparseTexelsResident -> {
        requireResult(NumericType.BOOL);
        yield values.append(builder.emitWithConstant(Op.IEQ, getInt32Operand(0), 0));
      }
      case OpImageQueryLod -> translateLodQuery();
      default -> translateIntegerQuery();
    };
  }

  public void translateWrite() {
    image.beginInstruction(false);
    readCoordinates();
    image.readOptionalOperands(3, TEXEL_OPERAND_MASK, NumericType.INTEGER);
    int category = NumericType.category(types.numericType(types.element(image.imageType)));
    int count = NumericType.componentCount(getOperandNumericType(2, category));
    int data = values.duplicateList(values.listStart(cursor.id(2)), count);
    Op widening = image.selectTexelConversion(types.findLeafType(getOperandType(2), 0));
    for (int i = 0; i < count; i++) {
      values.set(
          data + i,
          convertIfNeeded(widening, getStoredScalarType(image.imageType), values.get(data + i)));
    }
    emitStore(createTexelAddress(), data, count, image.getQualifiers());
  }

  int emitLoad(int texel, boolean isSparse, int qualifiers) {
    int scalar = getStoredScalarType(values.get(texel + TEXEL_OPERAND_COUNT));
    int mark = pushTexelOperands(texel);
    builder.pushOperand(getTextureImmediate(texel) | (isSparse ? TextureOperands.SPARSE : 0));
    builder.pushOperand(getAccessFlags(texel, qualifiers));
    return builder.emitWithOperands(
        Op.IMAGE_LOAD, Type.ofVector(scalar, TEXEL_COMPONENTS + (isSparse ? 1 : 0)), mark);
  }

  void emitStore(int texel, int data, int count, int qualifiers) {
    int mark = pushTexelOperands(texel);
    for (int i = 0; i < TEXEL_COMPONENTS; i++) {
      builder.pushOperand(
          i < count ? values.get(data + i) : builder.getUndef(getIrType(values.get(data))));
    }
    builder.pushOperand(getTextureImmediate(texel));
    builder.pushOperand(getAccessFlags(texel, qualifiers));
    builder.emitWithOperands(Op.IMAGE_STORE, Type.VOID, mark);
  }

  int emitAtomic(int texel, AtomicOp atomic, int data, int comparator) {
    int mark = pushTexelOperands(texel);
    builder.pushOperand(data);
    builder.pushOperand(comparator);
    builder.pushOperand(getTextureImmediate(texel));
    builder.pushOperand(atomic.code());
    return builder.emitWithOperands(Op.IMAGE_ATOMIC, getIrType(data), mark);
  }

  private int pushTexelOperands(int texel) {
    int mark = builder.markOperands();
    for (int i = 0; i < TEXEL_OPERAND_COUNT; i++) {
      builder.pushOperand(values.get(texel + i));
    }
    return mark;
  }

  private int getTextureImmediate(int texel) {
    return TextureOperands.withKind(
        types.textureBits(values.get(texel + TEXEL_OPERAND_COUNT)), TextureOperands.STORAGE);
  }

  private int getAccessFlags(int texel, int qualifiers) {
    return MemoryAccessFlags.of(MemoryAccessFlags.STORAGE, 1)
        | qualifiers
        | allocator.getImageQualifiers(values.get(texel));
  }

  private int getStoredScalarType(int imageType) {
    return Math.max(Type.B32, types.findScalarIrType(types.element(imageType), 0));
  }

  private int translateSampledImage() {
    int type = getResultType();
    types.requireKind(type, TypeTable.SAMPLED_IMAGE, "a sampled image");
    requireSameImage(getOperandType(0), types.element(type));
    types.requireKind(getOperandType(1), TypeTable.SAMPLER, "a sampler");
    int result = values.append(values.get(values.listStart(cursor.id(0))));
    values.append(values.get(values.listStart(cursor.id(1))));
    return result;
  }

  /**
   * Requires {@code type} and {@code other} to be the same image type, ignoring the Depth operand.
   */
  private void requireSameImage(int type, int other) {
    types.requireKind(type, TypeTable.IMAGE, "an image");
    requireType(
        types.textureBits(type) == types.textureBits(other),
        type,
        "image type %s does not match that of the sampled image");
  }

  private int translateTexelPointer() {
    int type = getResultType();
    requireType(
        types.kind(type) == TypeTable.POINTER && types.storageClass(type) == StorageClass.IMAGE,
        type,
        "result type %s must be a pointer with the Image storage class");
    pointer.readFromOperands();
    types.requireKind(pointer.type, TypeTable.IMAGE, "an image");
    if (types.element(type) != TypeTable.NONE) {
      types.requireMatch(types.element(type), types.element(pointer.type));
    }
    requireOperand(pointer.pointsToDescriptor(), 0, "must point to a UniformConstant variable");
    image.beginInstruction(pointer.type, allocator.emitHandle(pointer, 0));
    readCoordinates();
    if (TextureOperands.hasFlag(image.bits, TextureOperands.MULTISAMPLED)) {
      image.readOperand(2, NumericType.INTEGER, TextureOperands.LEVEL, 1);
    }
    return createTexelAddress();
  }

  /**
   * Reads the coordinate operand. The third coordinate of a cube encodes both the face and the
   * layer.
   */
  private void readCoordinates() {
    requireOperand(!isAttachment(), 0, "is an input attachment, which can only be read");
    boolean isCube = TextureOperands.dimension(image.bits) == TextureOperands.DIM_CUBE;
    image.readOperand(
        1,
        NumericType.INTEGER,
        TextureOperands.COORDINATES,
        isCube ? TextureOperands.countAxes(image.bits) : image.getCoordinateCount());
  }

  /**
   * Returns a new texel address. Its scalar list has the same length as that of any other pointer.
   */
  private int createTexelAddress() {
    int texel = values.allocateList(PointerLayout.ENTRY_COUNT);
    values.set(texel, image.operands[TextureOperands.IMAGE]);
    for (int axis = 0; axis < 3; axis++) {
      int coordinate = image.operands[TextureOperands.COORDINATES + axis];
      int offset = image.operands[TextureOperands.OFFSETS + axis];
      values.set(
          texel + 1 + axis,
          offset == Ir.NONE ? coordinate : builder.emit(Op.IADD, coordinate, offset));
    }
    values.set(texel + TEXEL_OPERAND_COUNT - 1, image.operands[TextureOperands.LEVEL]);
    values.set(texel + TEXEL_OPERAND_COUNT, image.imageType);
    return texel;
  }

  private boolean isAttachment() {
    InstructionCursor type = module.getDefinition(types.id(image.imageType));
    return type.literal(ImageType.DIMENSION_OPERAND) == ImageType.DIMENSION_SUBPASS;
  }

  private int translateRead(boolean isSparse) {
    image.beginInstruction(false);
    image.readOptionalOperands(2, TEXEL_OPERAND_MASK, NumericType.INTEGER);
    if (isAttachment()) {
      requireOperand(!isSparse, 0, "is an input attachment, which cannot be sparse");
      return image.buildResult(readAttachment(), false);
    }
    readCoordinates();
    return image.buildResult(
        emitLoad(createTexelAddress(), isSparse, image.getQualifiers()), isSparse);
  }

  private int readAttachment() {
    requireStage(StageState.Kind.FRAGMENT, "reading an input attachment");
    int[] operands = image.operands;
    image.readOperand(1, NumericType.INTEGER, TextureOperands.COORDINATES, 2);
    for (int axis = 0; axis < 2; axis++) {
      int pixel =
          builder.emitConversion(Op.F2I, Type.B32, emitSystemValue(SystemValue.FRAG_COORD, axis));
      operands[TextureOperands.COORDINATES + axis] =
          builder.emit(Op.IADD, pixel, operands[TextureOperands.COORDINATES + axis]);
    }
    operands[TextureOperands.COORDINATES + 2] = emitSystemValue(SystemValue.LAYER, 0);
    return image.emitTextureInstruction(
        Op.TEXTURE, TEXEL_COMPONENTS, TextureOperands.withKind(image.bits, TextureOperands.FETCH));
  }

  private int translateLodQuery() {
    requireDerivatives();
    image.beginInstruction(true);
    requireOperand(
        TextureOperands.dimension(image.bits) != TextureOperands.DIM_BUFFER
            && !TextureOperands.hasFlag(image.bits, TextureOperands.MULTISAMPLED),
        0,
        "is a buffer or multisampled image, which has no levels of detail");
    image.readOperand(
        1, NumericType.FLOAT, TextureOperands.COORDINATES, TextureOperands.countAxes(image.bits));
    int numericType = NumericType.withComponentCount(getResultNumericType(NumericType.FLOAT), 2);
    requireResult(numericType);
    return extractComponents(
        image.emitTextureInstruction(
            Op.TEXTURE_IMPLICIT,
            2,
            TextureOperands.withKind(image.bits, TextureOperands.QUERY_LEVEL)),
        0,
        numericType,
        Op.F2F);
  }

  private int translateIntegerQuery() {
    image.beginInstruction(false);
    SpirvOpcode opcode = cursor.opcode();
    int numericType = getResultNumericType(NumericType.INTEGER);
    if (opcode == SpirvOpcode.OpImageQuerySamples) {
      requireResult(NumericType.withComponentCount(numericType, 1));
      return extractComponents(
          image.emitTextureInstruction(
              Op.TEXTURE, 1, TextureOperands.withKind(image.bits, TextureOperands.QUERY_SAMPLES)),
          0,
          numericType,
          Op.U2U);
    }
    if (opcode == SpirvOpcode.OpImageQuerySizeLod) {
      image.readOperand(1, NumericType.INTEGER, TextureOperands.LEVEL, 1);
    }
    boolean countsLevels = opcode == SpirvOpcode.OpImageQueryLevels;
    int dimensionCount =
        image.getCoordinateCount()
            - (TextureOperands.dimension(image.bits) == TextureOperands.DIM_CUBE ? 1 : 0);
    requireResult(NumericType.withComponentCount(numericType, countsLevels ? 1 : dimensionCount));
    int queryResult =
        image.emitTextureInstruction(
            Op.TEXTURE,
            TEXEL_COMPONENTS,
            TextureOperands.withKind(image.bits, TextureOperands.QUERY_SIZE));
    return extractComponents(
        queryResult, countsLevels ? TextureOperands.LEVEL_COUNT_COMPONENT : 0, numericType, Op.U2U);
  }

  private int extractComponents(int vector, int first, int numericType, Op conversion) {
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(
          result + i,
          convertIfNeeded(
              conversion,
              NumericType.scalarType(numericType),
              builder.extractComponent(vector, first + i)));
    }
    return result;
  }
}
