package dev.kiln.spirv.core;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.Scope;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.grammar.TranslationLimits;

/** Translates type declarations into entries of {@link TypeTable}. */
public final class TypeDeclarations extends InstructionTranslator {
  private static final int LAST_IMAGE_FORMAT = 41;
  private static final int MAX_MATRIX_DIMENSION = 4;
  private static final int OVERSIZED_SCALAR_COUNT = TranslationLimits.MAX_SCALAR_COUNT + 1;

  public TypeDeclarations(TranslationContext context) {
    super(context);
  }

  public void declareType() {
    switch (cursor.opcode()) {
      case OpTypeVoid -> types.add(cursor.resultId(), TypeTable.VOID);
      case OpTypeBool -> declareScalar(NumericType.BOOLEAN, Type.BOOL, false);
      case OpTypeInt ->
          declareScalar(NumericType.INTEGER, readScalarType(Byte.SIZE), cursor.literal(1) != 0);
      case OpTypeFloat -> declareScalar(readFloatCategory(), readScalarType(Short.SIZE), false);
      case OpTypeVector -> declareVector(Integer.toUnsignedLong(cursor.literal(1)));
      case OpTypeVectorIdEXT -> declareVector(getConstantOperand(1));
      case OpTypeMatrix -> declareMatrix();
      case OpTypeCooperativeMatrixKHR -> declareCooperativeMatrix();
      case OpTypeArray -> declareArray(readArrayLength());
      case OpTypeRuntimeArray -> declareArray(TypeTable.UNSIZED);
      case OpTypeStruct -> declareStruct();
      case OpTypeImage -> declareImage();
      case OpTypeSampler -> addHandleType(cursor.resultId(), TypeTable.SAMPLER, 1);
      case OpTypeBufferEXT -> addHandleType(cursor.resultId(), TypeTable.BUFFER_DESCRIPTOR, 1);
      case OpTypeSampledImage -> {
        int image = types.getType(cursor.id(0));
        types.requireKind(image, TypeTable.IMAGE, "an image");
        types.set(
            addHandleType(cursor.resultId(), TypeTable.SAMPLED_IMAGE, 2), TypeTable.ELEMENT, image);
      }
      case OpTypeAccelerationStructureKHR -> declareScalar(NumericType.INTEGER, Type.B64, false);
      case OpTypeRayQueryKHR -> {
        declareScalar(NumericType.INTEGER, Type.B32, false);
        addArrayLike(
            TypeTable.ARRAY, types.getType(cursor.resultId()), TypeTable.RAY_QUERY_SCALAR_COUNT);
      }
      case OpTypeForwardPointer -> declareForwardPointer();
      case OpTypePointer -> declarePointer(types.getType(cursor.id(1)));
      case OpTypeUntypedPointerKHR -> declarePointer(TypeTable.NONE);
      default ->
          types.set(
              types.add(cursor.resultId(), TypeTable.FUNCTION),
              TypeTable.SCALAR_COUNT,
              OVERSIZED_SCALAR_COUNT);
    }
  }

  private int readFloatCategory() {
    if (!cursor.hasOperand(1)) {
      return NumericType.FLOAT;
    }
    if (cursor.literal(1) != NumericType.BFLOAT_ENCODING) {
      throw ShaderException.ofUnsupported("float encoding " + cursor.literal(1));
    }
    require(cursor.literal(0) == Short.SIZE, "a bfloat16 has 16 bits, not %s", cursor.literal(0));
    return NumericType.BFLOAT;
  }

  private int readScalarType(int minBitWidth) {
    int bits = cursor.literal(0);
    if (bits < minBitWidth || bits > Long.SIZE || Integer.bitCount(bits) != 1) {
      throw ShaderException.ofUnsupported(
          "a scalar of " + Integer.toUnsignedString(bits) + " bits");
    }
    return Type.ofBits(bits);
  }

  private void declareScalar(int category, int scalar, boolean signed) {
    int type = types.add(cursor.resultId(), TypeTable.SCALAR);
    int bytes = scalar == Type.BOOL ? Integer.BYTES : Type.byteSize(scalar);
    types.set(type, TypeTable.NUMERIC_TYPE, NumericType.of(category, scalar, 1));
    types.set(type, TypeTable.PAYLOAD, signed ? 1 : 0);
    setSizes(type, 1, bytes, bytes, 1);
  }

  private void declareVector(long componentCount) {
    int component = types.getType(cursor.id(0));
    types.requireKind(component, TypeTable.SCALAR, "a scalar");
    require(componentCount > 0, "the component count must be positive, not %s", componentCount);
    if (componentCount > TranslationLimits.MAX_VECTOR_COMPONENTS) {
      throw ShaderException.ofLimit(
          "a vector has "
              + componentCount
              + " components, but the limit is "
              + TranslationLimits.MAX_VECTOR_COMPONENTS);
    }
    int count = (int) componentCount;
    int type = addComposite(TypeTable.VECTOR, component, count);
    int bytes = types.byteSize(component) * count;
    // Short vectors of 8- and 16-bit scalars are aligned so that one access of up to 32 bits
    // transfers them.
    int alignment =
        Math.max(types.alignment(component), Math.min(Integer.lowestOneBit(bytes), Integer.BYTES));
    types.set(
        type,
        TypeTable.NUMERIC_TYPE,
        NumericType.withComponentCount(types.numericType(component), count));
    setSizes(
        type,
        count,
        bytes,
        alignment,
        Math.ceilDiv(bytes, VaryingSlot.COMPONENT_COUNT * Integer.BYTES));
  }

  private void declareCooperativeMatrix() {
    int component = types.getType(cursor.id(0));
    requireType(
        types.numericType(component) != NumericType.BOOL,
        component,
        "component type %s must be an integer or float scalar");
    long use = getConstantOperand(4);
    require(use >= 0 && use <= MatrixShape.ACCUMULATOR, "matrix use %s is not 0, 1 or 2", use);
    int shape =
        getConstantOperand(1) == Scope.SUBGROUP
            ? MatrixShape.of((int) use, readMatrixExtent(2), readMatrixExtent(3))
            : MatrixShape.UNSUPPORTED_SCOPE;
    declareVector(
        shape == MatrixShape.UNSUPPORTED_SCOPE
            ? TranslationLimits.MAX_VECTOR_COMPONENTS
            : context.matrixLayout.countElements(shape));
    types.set(types.getType(cursor.resultId()), TypeTable.PAYLOAD, shape);
  }

  private int readMatrixExtent(int operand) {
    long extent = getPositiveLength(operand, "a matrix dimension must be positive, not %s");
    return TranslationLimits.checkLimit(
        extent, MatrixShape.MAX_EXTENT, "rows or columns in a cooperative matrix");
  }

  /** The default value of a specialization constant is often 0, so that is accepted as length 1. */
  private long getPositiveLength(int operand, String format) {
    long length = getConstantOperand(operand);
    if (length == 0 && !module.isDefinedBy(cursor.id(operand), SpirvOpcode.OpConstant)) {
      return 1;
    }
    require(length > 0, format, length);
    return length;
  }

  private void declareMatrix() {
    int column = types.getType(cursor.id(0));
    types.requireKind(column, TypeTable.VECTOR, "a vector");
    requireType(
        NumericType.category(types.numericType(column)) == NumericType.FLOAT,
        column,
        "column type %s must be a vector of floats");
    int columnCount = cursor.literal(1);
    int rowCount = types.length(column);
    require(
        Math.min(columnCount, rowCount) >= 2
            && Math.max(columnCount, rowCount) <= MAX_MATRIX_DIMENSION,
        "the matrix has %s columns and %s rows, but each count must be 2, 3 or 4",
        columnCount,
        rowCount);
    addArrayLike(TypeTable.MATRIX, column, columnCount);
  }

  private int readArrayLength() {
    long length = getPositiveLength(1, "the array length must be positive, not %s");
    if (length > TranslationLimits.MAX_OBJECT_BYTES) {
      throw ShaderException.ofLimit(
          "array length " + length + " exceeds the limit of " + TranslationLimits.MAX_OBJECT_BYTES);
    }
    return (int) length;
  }

  private void declareArray(int length) {
    int element = readChildType(0);
    int type = addArrayLike(TypeTable.ARRAY, element, length);
    int stride = decorations.getValue(cursor.resultId(), Decoration.ARRAY_STRIDE, 0);
    if (stride != 0 && stride != types.arrayStride(element)) {
      types.set(
          element,
          TypeTable.ARRAY_STRIDE,
          types.arrayStride(element) == 0 ? stride : TypeTable.AMBIGUOUS);
    }
    if (length == TypeTable.UNSIZED) {
      types.set(type, TypeTable.SCALAR_COUNT, OVERSIZED_SCALAR_COUNT);
    } else {
      types.set(
          type,
          TypeTable.EXPLICIT_BYTES,
          clampByteSize((long) stride * (length - 1) + types.explicitByteSize(element)));
    }
  }

  private int addArrayLike(int kind, int element, int length) {
    int type = addComposite(kind, element, length);
    long count = length;
    setSizes(
        type,
        count * types.scalarCount(element),
        count * types.byteSize(element),
        types.alignment(element),
        count * types.locationCount(element));
    return type;
  }

  private int addComposite(int kind, int element, int length) {
    int type = types.add(cursor.resultId(), kind);
    types.set(type, TypeTable.ELEMENT, element);
    types.set(type, TypeTable.LENGTH, length);
    setDepth(type, types.depth(element) + 1);
    return type;
  }

  private void declareStruct() {
    int firstMember = types.nextMemberEntry();
    int target = module.payloads.get(cursor.resultId());
    int size = 0;
    int bytes = 0;
    int alignment = 1;
    int location = 0;
    boolean hasLocation = false;
    int locationCount = 0;
    int explicitBytes = 0;
    int depth = 0;
    for (int i = 0; cursor.hasOperand(i); i++, target++) {
      int member = readChildType(i);
      int memberAlignment = getMemberAlignment(member);
      bytes = alignUp(bytes, memberAlignment);
      if (decorations.has(target, Decoration.LOCATION)) {
        location = clampCount(decorations.getValue(target, Decoration.LOCATION, 0));
        hasLocation = true;
      }
      types.addMember(member, size, bytes, location, hasLocation);
      size = clampCount(size + types.scalarCount(member));
      bytes = clampByteSize((long) bytes + types.byteSize(member));
      alignment = Math.max(alignment, memberAlignment);
      location = clampCount(location + types.locationCount(member));
      locationCount = clampCount(locationCount + types.locationCount(member));
      explicitBytes = Math.max(explicitBytes, computeExplicitEnd(member, target));
      depth = Math.max(depth, types.depth(member));
    }
    int type = types.add(cursor.resultId(), TypeTable.STRUCT);
    types.set(type, TypeTable.PAYLOAD, firstMember);
    types.set(type, TypeTable.LENGTH, cursor.operandCount());
    setDepth(type, depth + 1);
    setSizes(type, size, alignUp(bytes, alignment), alignment, locationCount);
    types.set(type, TypeTable.EXPLICIT_BYTES, explicitBytes);
  }

  /** A cooperative matrix in an array of narrow scalars is accessed in dwords. */
  private int getMemberAlignment(int member) {
    boolean mayContainMatrix =
        types.kind(member) == TypeTable.ARRAY && context.hasCooperativeMatrices();
    return Math.max(types.alignment(member), mayContainMatrix ? Integer.BYTES : 1);
  }

  /**
   * Returns the end offset of a structure member in the explicit layout. The layout of a matrix is
   * specified by decorations on the member {@code target}, so its size is corrected here.
   */
  private int computeExplicitEnd(int member, int target) {
    long end =
        (long) decorations.getValue(target, Decoration.OFFSET, 0) + types.explicitByteSize(member);
    int matrix =
        decorations.has(target, Decoration.MATRIX_STRIDE) ? types.stripArrays(member) : member;
    if (types.kind(matrix) == TypeTable.MATRIX && types.explicitByteSize(member) > 0) {
      int column = types.element(matrix);
      int vectorCount =
          types.length(decorations.has(target, Decoration.ROW_MAJOR) ? column : matrix);
      long stride = decorations.getValue(target, Decoration.MATRIX_STRIDE, 0);
      end += (vectorCount - 1) * (stride - types.byteSize(matrix) / vectorCount);
    }
    return clampByteSize(end);
  }

  private int readChildType(int operand) {
    module.unsupportedIds.requireSupported(cursor.id(operand));
    int type = types.getType(cursor.id(operand));
    int kind = types.kind(type);
    requireOperand(
        kind != TypeTable.VOID && kind != TypeTable.FUNCTION,
        operand,
        "must not be void or a function type");
    return type;
  }

  private void declareImage() {
    int texel = types.getType(cursor.id(0));
    int category = NumericType.category(types.numericType(texel));
    requireType(
        types.kind(texel) == TypeTable.SCALAR
            && (category == NumericType.INTEGER || category == NumericType.FLOAT),
        texel,
        "sampled type %s must be an integer or float scalar");
    require(
        Integer.compareUnsigned(cursor.literal(ImageType.FORMAT_OPERAND), LAST_IMAGE_FORMAT) <= 0,
        "image format %s is out of range [0, %s]",
        cursor.literal(ImageType.FORMAT_OPERAND),
        LAST_IMAGE_FORMAT);
    int bits =
        TextureOperands.of(0, readImageDimension(), 0)
            | (category == NumericType.INTEGER ? TextureOperands.INTEGER : 0);
    if (cursor.literal(ImageType.ARRAYED_OPERAND) != 0
        || cursor.literal(ImageType.DIMENSION_OPERAND) == ImageType.DIMENSION_SUBPASS) {
      require(
          TextureOperands.dimension(bits) != TextureOperands.DIM_3D
              && TextureOperands.dimension(bits) != TextureOperands.DIM_BUFFER,
          "an image with Dim %s (3D or Buffer) cannot be arrayed",
          cursor.literal(ImageType.DIMENSION_OPERAND));
      bits |= TextureOperands.ARRAYED;
    }
    if (cursor.literal(ImageType.MULTISAMPLED_OPERAND) != 0) {
      require(
          TextureOperands.dimension(bits) == TextureOperands.DIM_2D,
          "a multisampled image must be 2D, but its Dim is %s",
          cursor.literal(ImageType.DIMENSION_OPERAND));
      bits |= TextureOperands.MULTISAMPLED;
    }
    int type = addHandleType(cursor.resultId(), TypeTable.IMAGE, 1);
    types.set(type, TypeTable.ELEMENT, texel);
    types.set(type, TypeTable.PAYLOAD, bits);
  }

  private int readImageDimension() {
    int dimension = cursor.literal(ImageType.DIMENSION_OPERAND);
    return switch (dimension) {
      case 0 -> TextureOperands.DIM_1D;
      case 1, ImageType.DIMENSION_SUBPASS -> TextureOperands.DIM_2D;
      case 2 -> TextureOperands.DIM_3D;
      case 3 -> TextureOperands.DIM_CUBE;
      case ImageType.DIMENSION_BUFFER -> TextureOperands.DIM_BUFFER;
      default -> throw ShaderException.ofUnsupported("image dimension " + dimension);
    };
  }

  private void declareForwardPointer() {
    int id = cursor.id(0);
    if (module.unsupportedIds.contains(id)) {
      return;
    }
    require(
        cursor.literal(1) == StorageClass.PHYSICAL_STORAGE_BUFFER,
        "the storage class must be PhysicalStorageBuffer (%s), not %s",
        StorageClass.PHYSICAL_STORAGE_BUFFER,
        cursor.literal(1));
    requireOperand(module.getDefiningOpcode(id).declaresPointer(), 0, "is not a pointer type");
    if (!types.isDeclared(id)) {
      addPointer(id, StorageClass.PHYSICAL_STORAGE_BUFFER);
    }
  }

  private void declarePointer(int pointee) {
    int storageClass = StorageClass.requireSupported(cursor.literal(0));
    if (pointee == TypeTable.NONE && !StorageClass.allowsUntypedPointers(storageClass)) {
      throw ShaderException.ofUnsupported("an untyped pointer to storage class " + storageClass);
    }
    int id = cursor.resultId();
    int type = types.isDeclared(id) ? types.getType(id) : addPointer(id, storageClass);
    require(
        types.storageClass(type) == storageClass,
        "storage class %s differs from %s in the forward declaration",
        storageClass,
        types.storageClass(type));
    types.set(type, TypeTable.ELEMENT, pointee);
  }

  /**
   * Adds a pointer type. As data, a pointer is a 64-bit address, or else a buffer handle and an
   * offset.
   */
  private int addPointer(int id, int storageClass) {
    int type = addHandleType(id, TypeTable.POINTER, 2);
    types.set(type, TypeTable.PAYLOAD, storageClass);
    if (storageClass == StorageClass.PHYSICAL_STORAGE_BUFFER) {
      setSizes(type, 1, Long.BYTES, Long.BYTES, 1);
    }
    return type;
  }

  private int addHandleType(int id, int kind, int count) {
    int type = types.add(id, kind);
    setSizes(type, count, (long) count * Integer.BYTES, Integer.BYTES, 1);
    return type;
  }

  private void setSizes(int type, long size, long bytes, int alignment, long locationCount) {
    types.set(type, TypeTable.SCALAR_COUNT, clampCount(size));
    types.set(type, TypeTable.BYTES, clampByteSize(bytes));
    types.set(type, TypeTable.EXPLICIT_BYTES, clampByteSize(bytes));
    types.set(type, TypeTable.ALIGNMENT, alignment);
    types.set(type, TypeTable.LOCATION_COUNT, clampCount(locationCount));
  }

  private void setDepth(int type, int depth) {
    if (depth > TranslationLimits.MAX_TYPE_DEPTH) {
      throw ShaderException.ofLimit(
          "type nesting depth "
              + depth
              + " exceeds the limit of "
              + TranslationLimits.MAX_TYPE_DEPTH);
    }
    types.set(type, TypeTable.DEPTH, depth);
  }

  // An oversized type is an error only where it is used, so sizes saturate at the limit plus 1.
  private static int clampCount(long count) {
    return (int) Math.min(count, OVERSIZED_SCALAR_COUNT);
  }

  private static int clampByteSize(long bytes) {
    return (int) Math.min(bytes, TranslationLimits.MAX_OBJECT_BYTES + 1);
  }
}
