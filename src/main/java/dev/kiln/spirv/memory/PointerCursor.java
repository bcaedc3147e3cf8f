package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.DecorationTable;

/**
 * A mutable pointer. It is read from a scalar list of {@code ValueTable}, moved along an access
 * chain, and written back as a new list, whose size is defined by {@code PointerLayout}.
 *
 * <p>In memory its address is {@code base} plus {@code offset} plus {@code constantOffset} bytes.
 * In the two scalarized spaces it denotes the scalar with index {@code constantOffset + offset *
 * step}, where {@code offset < candidateCount}.
 */
public final class PointerCursor extends InstructionTranslator {
  // Address spaces in addition to those of MemoryAccessFlags: images and samplers, followed by the
  // scalarized spaces, which are SSA variables and I/O components.
  public static final int DESCRIPTORS = 8;
  public static final int SSA_VARIABLES = 9;
  static final int IO_COMPONENTS = 10;

  // The qualifiers of MemoryAccessFlags, followed by those that only the front end uses.
  static final int ACCESS_QUALIFIERS =
      MemoryAccessFlags.withSharedVariable(
          MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT | MemoryAccessFlags.RESTRICT,
          MemoryAccessFlags.MAX_SHARED_VARIABLE);
  static final int SYNCHRONIZING_QUALIFIERS =
      MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT;
  static final int READ_ONLY = 1 << 16;
  static final int ALIASED = 1 << 17;

  /** The memory has an explicit layout, specified by decorations. */
  static final int EXPLICIT = 1 << 18;

  static final int ROW_MAJOR = 1 << 19;

  /** The pointee is an array of descriptors, whose index is accumulated in {@code base}. */
  static final int DESCRIPTOR_ARRAY = 1 << 20;

  /** The pointee is a per-vertex array, whose index becomes {@code base}. */
  static final int VERTEX_ARRAY = 1 << 21;

  /**
   * The pointee is in the descriptor heap {@code variable}. Its data is read as a uniform buffer,
   * and its descriptors are identified by their offsets.
   */
  static final int HEAP = 1 << 22;

  /** The variable is in SSA form, but would be in memory if any instruction indexed it. */
  static final int PROMOTED = 1 << 23;

  private static final int MAX_SELECTED_ELEMENTS = 32;

  /** The pointee type. */
  public int type;

  public int storageClass;

  /**
   * The IR value of an address, a vertex index, an index into the variable's descriptors, or a
   * buffer handle.
   */
  public int base;

  int offset;
  public int space;
  public int constantOffset;

  /** In memory, a power of two that divides the address excluding {@code constantOffset}. */
  public int step;

  public int candidateCount;

  /** The id of the variable that contains the pointee, or 0 if it is unknown. */
  int variable;

  int matrixStride;
  public int qualifiers;

  /**
   * In memory, the highest bit of each stride that a variable index in {@code offset} has. Nested
   * strides differ by a factor of at least 2, so each dimension has its own bit.
   */
  int indexedStrides;

  public PointerCursor(TranslationContext context) {
    super(context);
  }

  /**
   * Initializes this pointer to offset 0 of an object of the pointee type of {@code pointerType}.
   */
  void initialize(int pointerType, int addressSpace, int variableId, int alignment) {
    type = types.element(pointerType);
    storageClass = types.storageClass(pointerType);
    base = NONE;
    offset = NONE;
    space = addressSpace;
    constantOffset = 0;
    step = alignment;
    candidateCount = 1;
    variable = variableId;
    matrixStride = 0;
    qualifiers = 0;
    indexedStrides = 0;
  }

  public void readFromId(int id) {
    int pointerType = values.getType(id);
    types.requireKind(pointerType, TypeTable.POINTER, "a pointer");
    storageClass = types.storageClass(pointerType);
    requireId(
        storageClass != StorageClass.IMAGE,
        id,
        "%s is a texel pointer, which only atomic operations can use");
    type = types.element(pointerType);
    readFromList(values.listStart(id));
  }

  /**
   * Reads the base pointer of the current instruction, and skips operands so that the pointer is
   * operand 0.
   */
  public void readFromOperands() {
    if (cursor.opcode().isUntyped()) {
      int baseType = types.getType(cursor.id(0));
      cursor.skipOperands(1);
      readFromId(cursor.id(0));
      reinterpretAs(baseType);
    } else {
      readFromId(cursor.id(0));
    }
  }

  /** Reads the fields that {@link #writeToList} wrote at {@code start}. */
  void readFromList(int start) {
    int scalarList = start;
    base = values.get(scalarList++);
    offset = values.get(scalarList++);
    space = values.get(scalarList++);
    constantOffset = values.get(scalarList++);
    step = values.get(scalarList++);
    candidateCount = values.get(scalarList++);
    variable = values.get(scalarList++);
    matrixStride = values.get(scalarList++);
    qualifiers = values.get(scalarList++);
    indexedStrides = values.get(scalarList);
  }

  /** Sets the pointee type of an untyped pointer to {@code accessedType}. */
  public void setTypeIfUntyped(int accessedType) {
    if (type == TypeTable.NONE) {
      reinterpretAs(accessedType);
    }
  }

  /** Changes the pointee type to {@code pointee} without changing the address. */
  void reinterpretAs(int pointee) {
    requireType(
        hasQualifier(EXPLICIT),
        pointee,
        "memory without an explicit layout cannot be accessed as type %s");
    type = pointee;
  }

  int writeToList() {
    int scalarList = values.append(base);
    values.append(offset);
    values.append(space);
    values.append(constantOffset);
    values.append(step);
    values.append(candidateCount);
    values.append(variable);
    values.append(matrixStride);
    values.append(qualifiers);
    values.append(indexedStrides);
    return scalarList;
  }

  void copyFrom(PointerCursor other) {
    type = other.type;
    storageClass = other.storageClass;
    base = other.base;
    offset = other.offset;
    space = other.space;
    constantOffset = other.constantOffset;
    step = other.step;
    candidateCount = other.candidateCount;
    variable = other.variable;
    matrixStride = other.matrixStride;
    qualifiers = other.qualifiers;
    indexedStrides = other.indexedStrides;
  }

  boolean hasQualifier(int qualifier) {
    return (qualifiers & qualifier) != 0;
  }

  /** Returns whether the pointee, which is not a composite, is a descriptor. */
  public boolean pointsToDescriptor() {
    return space == DESCRIPTORS || (hasQualifier(HEAP) && types.getDescriptorBytes(type) > 0);
  }

  boolean isScalarized() {
    return space >= SSA_VARIABLES;
  }

  /** Returns LOAD_INVARIANT if the memory cannot change while the shader executes, or else LOAD. */
  Op selectLoadOpcode() {
    boolean isInvariant =
        switch (space) {
          case MemoryAccessFlags.UNIFORM, MemoryAccessFlags.PUSH, MemoryAccessFlags.CONSTANT ->
              true;
          case MemoryAccessFlags.STORAGE, MemoryAccessFlags.GLOBAL ->
              !hasQualifier(MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT)
                  && (!module.usage.writesBuffers()
                      || (hasQualifier(READ_ONLY) && !hasQualifier(ALIASED)));
          case MemoryAccessFlags.TASK_PAYLOAD -> info.stage == StageState.Kind.MESH;
          default -> false;
        };
    return isInvariant ? Op.LOAD_INVARIANT : Op.LOAD;
  }

  void requireWritable() {
    require(
        space != MemoryAccessFlags.UNIFORM
            && space != MemoryAccessFlags.PUSH
            && space != MemoryAccessFlags.CONSTANT
            && (space != MemoryAccessFlags.TASK_PAYLOAD || info.stage == StageState.Kind.TASK)
            && space != DESCRIPTORS,
        "the pointer's storage class %s is read-only",
        storageClass);
  }

  /**
   * Returns the {@link MemoryAccessFlags} of an access to scalars of {@code byteCount} bytes at
   * {@code extraOffset} bytes after the pointer.
   */
  public int computeAccessFlags(int extraOffset, int byteCount) {
    // Vulkan aligns every scalar to its size, even if the pointer's known alignment is smaller.
    if (isMisaligned(extraOffset, byteCount)) {
      throw ShaderException.ofInvalid(
          "an Offset or stride misaligns a scalar of " + byteCount + " bytes");
    }
    return MemoryAccessFlags.of(space, Math.max(computeAlignment(extraOffset), byteCount))
        | (qualifiers & ACCESS_QUALIFIERS);
  }

  /** Returns the qualifiers that the decorations in {@code decorationMask} specify. */
  static int convertDecorationsToQualifiers(long decorationMask) {
    return (Decoration.isInMask(decorationMask, Decoration.NON_WRITABLE) ? READ_ONLY : 0)
        | (Decoration.isInMask(decorationMask, Decoration.ALIASED) ? ALIASED : 0)
        | (Decoration.isInMask(decorationMask, Decoration.VOLATILE)
            ? MemoryAccessFlags.VOLATILE
            : 0)
        | (Decoration.isInMask(decorationMask, Decoration.COHERENT)
            ? MemoryAccessFlags.COHERENT
            : 0)
        | (Decoration.isInMask(decorationMask, Decoration.RESTRICT)
            ? MemoryAccessFlags.RESTRICT
            : 0);
  }

  /** Moves to the scalar, vector or handle that starts at {@code scalarIndex} of the pointee. */
  void moveToLeaf(int scalarIndex) {
    for (int remainder = scalarIndex; types.kind(type) > TypeTable.VECTOR; ) {
      int index = types.findChildAtScalar(type, remainder);
      remainder -= types.getChildScalarIndex(type, index);
      moveToChild(index);
    }
  }

  /** Moves to the child at the constant {@code index}. */
  public void moveToChild(long index) {
    if (types.kind(type) == TypeTable.STRUCT) {
      require(
          index >= 0 && index < types.length(type),
          "member index %s is out of range [0, %s)",
          index,
          types.length(type));
      moveToMember((int) index);
    } else if (hasQualifier(DESCRIPTOR_ARRAY | VERTEX_ARRAY)) {
      indexBase(builder.getInt32((int) index));
    } else {
      // An out-of-bounds index is legal in code that never executes, so it is clamped instead of
      // rejected.
      boolean isCompilerAllocated =
          space > MemoryAccessFlags.GLOBAL && types.length(type) != TypeTable.UNSIZED;
      addConstantOffset(
          (isCompilerAllocated ? Math.clamp(index, 0, types.length(type) - 1) : index)
              * computeStride());
      type = types.element(type);
    }
  }

  /** Moves to the element at {@code index}, which is an IR value of 32 or 64 bits. */
  void moveToElement(int index) {
    requireType(
        types.kind(type) != TypeTable.STRUCT,
        type,
        "an index into structure %s must be a constant");
    if (hasQualifier(DESCRIPTOR_ARRAY | VERTEX_ARRAY)) {
      indexBase(clampIndex(index));
      return;
    }
    if (isScalarized()) {
      addScalarizedIndex(clampIndex(index));
    } else if (space == MemoryAccessFlags.GLOBAL && types.length(type) == TypeTable.UNSIZED) {
      addToAddress(convertIfNeeded(Op.U2U, Type.B64, index), computeStride());
    } else {
      addToOffset(
          scaleIndex(clampIndex(index), computeStride()), computeStride(), getOffsetFlags());
    }
    type = types.element(type);
  }

  /** Adds {@code index * stride} bytes to the address, as OpPtrAccessChain does. */
  void moveByElements(int index, int stride) {
    if (space == MemoryAccessFlags.GLOBAL) {
      addToAddress(convertIfNeeded(Op.I2I, Type.B64, index), stride);
    } else {
      // The index may be negative, so no term of the sum can have the NO_WRAP flag.
      offset = emitByteOffset(0);
      step = computeAlignment(0);
      constantOffset = 0;
      addToOffset(emitScale(convertIfNeeded(Op.I2I, Type.B32, index), stride, 0), stride, 0);
    }
  }

  /**
   * Returns the stride of the pointee's elements: in bytes, or in scalars in a scalarized space.
   */
  int computeStride() {
    int element = types.element(type);
    if (isScalarized()) {
      return types.scalarCount(element);
    }
    if (!hasQualifier(EXPLICIT)) {
      return types.byteSize(element);
    }
    return switch (types.kind(type)) {
      case TypeTable.VECTOR -> hasQualifier(ROW_MAJOR) ? matrixStride : types.byteSize(element);
      case TypeTable.MATRIX ->
          hasQualifier(ROW_MAJOR)
              ? types.byteSize(types.element(element))
              : getColumnStride(element);
      default ->
          requireLayoutDecoration(
              types.id(type),
              Decoration.ARRAY_STRIDE,
              "array type %s is in an explicit layout but has no ArrayStride decoration");
    };
  }

  /** Emits {@code offset + constantOffset + extraOffset}. */
  public int emitByteOffset(int extraOffset) {
    int constant = constantOffset + extraOffset;
    if (offset == NONE) {
      return builder.getInt32(constant);
    }
    return constant == 0
        ? offset
        : emitWithFlags(
            Op.IADD, offset, builder.getInt32(constant), constant > 0 ? getOffsetFlags() : 0);
  }

  /** Emits the byte offset divided by {@code elementBytes}, a power of two that divides it. */
  int emitElementIndex(int elementBytes) {
    Ir ir = builder.ir();
    int shift = Integer.numberOfTrailingZeros(elementBytes);
    // An array index is scaled by a shift, which is undone here so that only the back end scales
    // it.
    if (ir.op(offset) == Op.SHL
        && isConstant(ir.src1(offset))
        && ir.constantBits(ir.src1(offset)) >= shift) {
      int scaled =
          builder.emitWithConstant(
              Op.SHL, ir.src0(offset), (int) ir.constantBits(ir.src1(offset)) - shift);
      return builder.emitWithConstant(Op.IADD, scaled, constantOffset >> shift);
    }
    return builder.emitWithConstant(Op.USHR, emitByteOffset(0), shift);
  }

  /** Returns the known alignment of the address plus {@code extraOffset} bytes. */
  int computeAlignment(int extraOffset) {
    return Integer.lowestOneBit(step | (constantOffset + extraOffset));
  }

  /**
   * Returns whether the layout misaligns a scalar of {@code byteCount} bytes. For a variable
   * pointer, only the offsets added since it was last a value are known.
   */
  private boolean isMisaligned(int extraOffset, int byteCount) {
    return switch (space) {
      case MemoryAccessFlags.UNIFORM, MemoryAccessFlags.PUSH ->
          computeAlignment(extraOffset) < byteCount;
      case MemoryAccessFlags.STORAGE, MemoryAccessFlags.SHARED ->
          (constantOffset + extraOffset) % byteCount != 0;
      default -> false;
    };
  }

  private int getColumnStride(int column) {
    return matrixStride == 0 ? types.byteSize(column) : matrixStride;
  }

  private void moveToMember(int index) {
    if (isScalarized()) {
      constantOffset += types.getChildScalarIndex(type, index);
    } else if (hasQualifier(EXPLICIT)) {
      applyExplicitMemberLayout(index);
    } else {
      constantOffset += types.memberOffset(type, index);
    }
    type = types.getChildType(type, index);
  }

  private void applyExplicitMemberLayout(int index) {
    int target = types.getMemberTarget(type, index);
    long decorationMask = decorations.getMask(target);
    addConstantOffset(
        requireLayoutDecoration(
            target, Decoration.OFFSET, "a member of structure %s has no Offset decoration"));
    qualifiers &= ~(ROW_MAJOR | DESCRIPTOR_ARRAY);
    qualifiers |= convertDecorationsToQualifiers(decorationMask);
    if (types.kind(types.stripArrays(types.getChildType(type, index))) == TypeTable.MATRIX) {
      matrixStride =
          requireLayoutDecoration(
              target,
              Decoration.MATRIX_STRIDE,
              "a matrix member of structure %s has no MatrixStride decoration");
      qualifiers |= Decoration.isInMask(decorationMask, Decoration.ROW_MAJOR) ? ROW_MAJOR : 0;
    }
  }

  private int requireLayoutDecoration(int target, int decoration, String format) {
    int value = findLayoutValue(target, decoration);
    requireType(value != DecorationTable.ABSENT, type, format);
    return value;
  }

  /**
   * Returns the offset or stride that {@code decoration}, or its form with an id, gives {@code
   * target}.
   */
  int findLayoutValue(int target, int decoration) {
    int literal = decorations.getValue(target, decoration, DecorationTable.ABSENT);
    if (literal != DecorationTable.ABSENT || decoration == Decoration.MATRIX_STRIDE) {
      return literal;
    }
    int id =
        decorations.getValue(
            target,
            decoration == Decoration.OFFSET ? Decoration.OFFSET_ID : Decoration.ARRAY_STRIDE_ID,
            DecorationTable.ABSENT);
    if (id == DecorationTable.ABSENT) {
      return id;
    }
    int numericType = types.numericType(values.getType(id));
    boolean isInteger =
        NumericType.category(numericType) == NumericType.INTEGER
            && NumericType.componentCount(numericType) == 1;
    int value = isInteger ? values.get(values.listStart(id)) : NONE;
    requireId(
        isConstant(value)
            && Long.compareUnsigned(builder.ir().constantBits(value), Integer.MAX_VALUE) <= 0,
        id,
        "the offset or stride %s must be an integer constant in the range [0, 2^31)");
    return (int) builder.ir().constantBits(value);
  }

  private void addConstantOffset(long distance) {
    long sum = constantOffset + distance;
    if (space == MemoryAccessFlags.GLOBAL && Math.abs(sum) > TranslationLimits.MAX_OBJECT_BYTES) {
      base = builder.emit(Op.IADD, base, builder.getConstant(Type.B64, sum));
      step = Integer.lowestOneBit(step | (int) sum);
      sum = 0;
    }
    constantOffset = (int) sum;
  }

  private void indexBase(int index) {
    if (hasQualifier(VERTEX_ARRAY) || base == NONE) {
      base = index;
    } else {
      base =
          builder.emit(Op.IADD, builder.emitWithConstant(Op.IMUL, base, types.length(type)), index);
    }
    type = types.element(type);
    qualifiers &=
        types.kind(type) == TypeTable.ARRAY ? ~VERTEX_ARRAY : ~(VERTEX_ARRAY | DESCRIPTOR_ARRAY);
  }

  /**
   * Converts {@code index} to 32 bits, and clamps it if robust access is enabled and no descriptor
   * bounds the access.
   */
  private int clampIndex(int index) {
    int index32 = convertIfNeeded(Op.U2U, Type.B32, index);
    boolean isUnchecked = space > MemoryAccessFlags.GLOBAL || hasQualifier(DESCRIPTOR_ARRAY);
    // Unsimplified IR has an explicit bound on each index, so that the checker can detect an
    // out-of-bounds index.
    boolean emitsExplicitBound =
        !context.shader.isSimplifying() && !builder.ir().isConstant(index32);
    if ((context.options.robust() || emitsExplicitBound)
        && isUnchecked
        && types.length(type) != TypeTable.UNSIZED) {
      return emitWithFlags(
          Op.UMIN, index32, builder.getInt32(types.length(type) - 1), getOffsetFlags());
    }
    return index32;
  }

  private void addScalarizedIndex(int index) {
    int stride = Math.max(computeStride(), 1);
    int span = (candidateCount - 1) * step + (types.length(type) - 1) * stride;
    if (offset == NONE) {
      offset = index;
      step = stride;
    } else {
      int unit = computeGcd(step, stride);
      offset =
          builder.emit(
              Op.IADD, emitScale(offset, step / unit, 0), emitScale(index, stride / unit, 0));
      step = unit;
    }
    candidateCount = span / step + 1;
  }

  private void addToOffset(int distance, int stride, int flags) {
    indexedStrides |= Integer.highestOneBit(stride);
    offset = offset == NONE ? distance : emitWithFlags(Op.IADD, offset, distance, flags);
    step = Integer.lowestOneBit(step | stride);
  }

  /**
   * The byte offset of an element. A short private or constant array may become selects, one per
   * element only while the product is known not to wrap. Rewriting {@code (i + 1) * 12} as {@code i
   * * 12 + 12} loses that fact, so such arrays use an opcode that the rules do not reassociate. A
   * stride that is a power of two divides a wrapped product too.
   */
  private int scaleIndex(int index, int stride) {
    boolean keepsProduct =
        (space == MemoryAccessFlags.PRIVATE || space == MemoryAccessFlags.CONSTANT)
            && Integer.bitCount(stride) > 1
            && stride <= Character.MAX_VALUE
            && types.length(type) <= MAX_SELECTED_ELEMENTS;
    return keepsProduct
        ? emitWithFlags(Op.UMUL_32X16, index, builder.getInt32(stride), getOffsetFlags())
        : emitScale(index, stride, getOffsetFlags());
  }

  private void addToAddress(int index, int stride) {
    base = builder.emit(Op.IADD, base, emitScale(index, stride, 0));
    step = Integer.lowestOneBit(step | stride);
  }

  private int emitScale(int index, int factor, int flags) {
    return factor == 1
        ? index
        : emitWithFlags(Op.IMUL, index, builder.getConstant(getIrType(index), factor), flags);
  }

  private int getOffsetFlags() {
    return context.options.robust() ? 0 : InstructionFlags.NO_WRAP;
  }

  private int emitWithFlags(Op op, int a, int b, int flags) {
    int savedFlags = builder.flags();
    builder.setFlags(flags);
    int value = builder.emit(op, a, b);
    builder.setFlags(savedFlags);
    return value;
  }

  private static int computeGcd(int a, int b) {
    int larger = a;
    for (int smaller = b; smaller != 0; ) {
      int remainder = larger % smaller;
      larger = smaller;
      smaller = remainder;
    }
    return larger;
  }
}
