package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Translates access chains and other pointer instructions, and converts pointers to and from data.
 * As data, a pointer is an address, or else a buffer handle (0 in workgroup memory) and a byte
 * offset.
 */
public final class PointerTranslator extends InstructionTranslator {
  /** The offset of a null pointer that is not an address. */
  public static final int NULL_OFFSET = -1;

  private final VariableAllocator allocator;
  private final PointerCursor pointer;

  public PointerTranslator(TranslationContext context, VariableAllocator allocator) {
    super(context);
    this.allocator = allocator;
    pointer = new PointerCursor(context);
  }

  public int translateAccessChain() {
    pointer.readFromOperands();
    int first = 1;
    if (hasElementOperand(cursor.opcode())) {
      applyElementOperand(getIntegerOperand(first++));
    }
    for (int i = first; cursor.hasOperand(i); i++) {
      requireOperand(types.isComposite(pointer.type), i, "indexes a type that is not a composite");
      int index = getIntegerOperand(i);
      if (getIrType(index) < Type.B32) {
        index =
            builder.emitConversion(
                types.isSigned(getOperandType(i)) ? Op.I2I : Op.U2U, Type.B32, index);
      }
      if (isConstant(index)) {
        pointer.moveToChild(getSignedConstant(index));
      } else {
        pointer.moveToElement(index);
      }
    }
    if (pointer.hasQualifier(PointerCursor.HEAP)) {
      pointer.qualifiers |=
          PointerCursor.convertDecorationsToQualifiers(decorations.getMask(cursor.resultId()));
    }
    int type = getResultType();
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    require(
        types.storageClass(type) == pointer.storageClass,
        "the result has storage class %s, but the base pointer has %s",
        types.storageClass(type),
        pointer.storageClass);
    if (types.element(type) != TypeTable.NONE) {
      types.requireMatch(pointer.type, types.element(type));
    }
    return pointer.writeToList();
  }

  public int translatePointerQuery() {
    return switch (cursor.opcode()) {
      case OpArrayLength, OpUntypedArrayLengthKHR -> values.append(translateArrayLength());
      case OpBufferPointerEXT -> translateBufferPointer();
      case OpPtrDiff -> values.append(translateDifference());
      default -> values.append(translateComparison());
    };
  }

  /**
   * Returns the scalars of {@code id}, which must have {@code type}. A pointer is converted to its
   * data representation.
   */
  public int convertToData(int id, int type) {
    int scalarList = values.requireValueOfType(id, type);
    if (types.kind(type) != TypeTable.POINTER) {
      return scalarList;
    }
    pointer.readFromId(id);
    requireVariablePointer(type);
    allocator.resolvePointer(pointer);
    int offset = pointer.emitByteOffset(0);
    if (pointer.space == MemoryAccessFlags.GLOBAL) {
      boolean isAtBase = pointer.offset == NONE && pointer.constantOffset == 0;
      return values.append(
          isAtBase
              ? pointer.base
              : builder.emit(
                  Op.IADD, pointer.base, builder.emitConversion(Op.I2I, Type.B64, offset)));
    }
    int data =
        values.append(
            pointer.space == MemoryAccessFlags.SHARED ? builder.getInt32(0) : pointer.base);
    values.append(offset);
    return data;
  }

  /**
   * Returns the scalar list for a value of {@code type} with the scalars at {@code data}: the
   * inverse of {@link #convertToData}.
   */
  public int convertFromData(int type, int data) {
    if (types.kind(type) != TypeTable.POINTER) {
      return data;
    }
    requireVariablePointer(type);
    if (types.isAddress(type)) {
      pointer.initialize(type, MemoryAccessFlags.GLOBAL, 0, 1);
      pointer.base = values.get(data);
      pointer.qualifiers = PointerCursor.EXPLICIT;
    } else {
      boolean isShared = types.storageClass(type) == StorageClass.WORKGROUP;
      pointer.initialize(
          type, isShared ? MemoryAccessFlags.SHARED : MemoryAccessFlags.STORAGE, 0, 1);
      pointer.base = isShared ? NONE : values.get(data);
      pointer.offset = values.get(data + 1);
      pointer.qualifiers = !isShared || allocator.hasSharedBlocks() ? PointerCursor.EXPLICIT : 0;
    }
    return pointer.writeToList();
  }

  public boolean canBeData(int type) {
    int storageClass = types.storageClass(type);
    return storageClass == StorageClass.STORAGE_BUFFER
        || storageClass == StorageClass.WORKGROUP
        || storageClass == StorageClass.PHYSICAL_STORAGE_BUFFER;
  }

  /**
   * Returns an undefined pointer of a storage class without variable pointers, which optimizers can
   * produce. It points to new SSA variables.
   */
  public int createUndefinedPointer(int type) {
    require(
        types.storageClass(type) != StorageClass.IMAGE,
        "a texel pointer must be the result of OpImageTexelPointer");
    pointer.initialize(type, PointerCursor.SSA_VARIABLES, 0, 1);
    pointer.constantOffset = declareVariables(pointer.type);
    return pointer.writeToList();
  }

  private static boolean hasElementOperand(SpirvOpcode chain) {
    return switch (chain) {
      case OpPtrAccessChain,
          OpInBoundsPtrAccessChain,
          OpUntypedPtrAccessChainKHR,
          OpUntypedInBoundsPtrAccessChainKHR ->
          true;
      default -> false;
    };
  }

  private void requireVariablePointer(int type) {
    require(
        canBeData(type),
        "a pointer used as a value must point to a storage buffer or workgroup memory, not to"
            + " storage class %s",
        types.storageClass(type));
  }

  private void applyElementOperand(int index) {
    if (isConstant(index) && getSignedConstant(index) == 0) {
      return;
    }
    if (pointer.hasQualifier(PointerCursor.HEAP)) {
      pointer.moveByElements(index, getPointerStride());
      return;
    }
    requireVariablePointer(getOperandType(0));
    if (pointer.space == MemoryAccessFlags.STORAGE
        && decorations.has(types.id(pointer.type), Decoration.BLOCK)) {
      requireOperand(
          pointer.variable != 0 && pointer.base != NONE,
          0,
          "must point to a block in an array of descriptors");
      pointer.base = builder.emit(Op.IADD, pointer.base, convertIfNeeded(Op.I2I, Type.B32, index));
    } else {
      allocator.resolvePointer(pointer);
      pointer.moveByElements(index, getPointerStride());
    }
  }

  /** Returns the byte stride between consecutive pointees of operand 0. */
  private int getPointerStride() {
    int type = getOperandType(0);
    if (!pointer.hasQualifier(PointerCursor.EXPLICIT)) {
      return types.byteSize(pointer.type);
    }
    int stride = pointer.findLayoutValue(types.id(type), Decoration.ARRAY_STRIDE);
    return stride > 0 ? stride : inferArrayStride(pointer.type);
  }

  /**
   * Returns the stride of the arrays of {@code element}. OpPtrDiff does not require ArrayStride on
   * its pointers, but they must point into such an array.
   */
  private int inferArrayStride(int element) {
    int stride = types.arrayStride(element);
    requireType(
        stride != TypeTable.AMBIGUOUS,
        element,
        "the pointer type has no ArrayStride, and arrays of its pointee type %s have different"
            + " strides");
    return stride > 0 ? stride : Math.max(types.explicitByteSize(element), 1);
  }

  /** Any two descriptors of a heap may refer to the same memory, so the buffer is aliased. */
  private int translateBufferPointer() {
    int type = getResultType();
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    boolean isUniform = types.storageClass(type) == StorageClass.UNIFORM;
    requireType(
        isUniform || types.storageClass(type) == StorageClass.STORAGE_BUFFER,
        type,
        "result type %s must be a pointer with the Uniform or StorageBuffer storage class");
    pointer.readFromId(cursor.id(0));
    requireOperand(
        pointer.hasQualifier(PointerCursor.HEAP), 0, "must point into a descriptor heap");
    int handle = allocator.descriptors().emitHeapBufferHandle(pointer, isUniform);
    int qualifiers = pointer.qualifiers & PointerCursor.SYNCHRONIZING_QUALIFIERS;
    pointer.initialize(
        type,
        isUniform ? MemoryAccessFlags.UNIFORM : MemoryAccessFlags.STORAGE,
        0,
        isUniform
            ? VariableAllocator.UNIFORM_BUFFER_ALIGNMENT
            : VariableAllocator.STORAGE_BUFFER_ALIGNMENT);
    pointer.base = handle;
    pointer.qualifiers =
        qualifiers
            | PointerCursor.EXPLICIT
            | PointerCursor.ALIASED
            | PointerCursor.convertDecorationsToQualifiers(decorations.getMask(cursor.resultId()));
    return pointer.writeToList();
  }

  private int translateArrayLength() {
    pointer.readFromOperands();
    types.requireKind(pointer.type, TypeTable.STRUCT, "a structure");
    requireOperand(
        pointer.space <= MemoryAccessFlags.STORAGE,
        0,
        "must point to a buffer that has a descriptor");
    pointer.moveToChild(cursor.literal(1));
    require(
        types.kind(pointer.type) == TypeTable.ARRAY
            && types.length(pointer.type) == TypeTable.UNSIZED,
        "member %s is not a runtime array",
        cursor.literal(1));
    allocator.resolvePointer(pointer);
    int start = pointer.emitByteOffset(0);
    int end = builder.emit(Op.UMAX, builder.emit(Op.BUFFER_SIZE, pointer.base), start);
    return convertToResultType(
        Op.U2U,
        builder.emitWithConstant(
            Op.UDIV, builder.emit(Op.ISUB, end, start), pointer.computeStride()));
  }

  private int translateComparison() {
    requireResult(NumericType.BOOL);
    int type = getOperandType(0);
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    int first = convertToData(cursor.id(0), type);
    types.requireKind(getOperandType(1), TypeTable.POINTER, "a pointer");
    require(
        types.storageClass(getOperandType(1)) == types.storageClass(type),
        "the pointers have different storage classes: %s and %s",
        types.storageClass(type),
        types.storageClass(getOperandType(1)));
    int second = convertToData(cursor.id(1), getOperandType(1));
    int equal = builder.emit(Op.IEQ, values.get(first), values.get(second));
    if (!types.isAddress(type)) {
      equal =
          builder.emit(
              Op.AND, equal, builder.emit(Op.IEQ, values.get(first + 1), values.get(second + 1)));
    }
    return cursor.opcode() == SpirvOpcode.OpPtrEqual ? equal : builder.emit(Op.NOT, equal);
  }

  private int translateDifference() {
    int type = getOperandType(0);
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    int last = types.scalarCount(type) - 1;
    int bytes =
        builder.emit(
            Op.ISUB,
            values.get(convertToData(cursor.id(0), type) + last),
            values.get(convertToData(cursor.id(1), type) + last));
    return convertToResultType(
        Op.I2I,
        builder.emit(Op.IDIV, bytes, builder.getConstant(getIrType(bytes), getPointerStride())));
  }

  private int convertToResultType(Op extension, int value) {
    int numericType = getResultNumericType(NumericType.INTEGER);
    requireResult(NumericType.withComponentCount(numericType, 1));
    return convertIfNeeded(extension, NumericType.scalarType(numericType), value);
  }
}
