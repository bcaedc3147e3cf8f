package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.MatrixLayout;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Translates the loads and stores of cooperative matrices. Each lane accesses its own elements, and
 * transfers those that are adjacent in memory as one vector of dwords.
 */
public final class CooperativeMatrixAccess extends InstructionTranslator {
  private static final int MAX_ACCESS_BYTES = 16;

  /** A stride below this many bytes keeps the offset of any element within 31 bits. */
  private static final int MAX_NARROW_STRIDE = Integer.MAX_VALUE / (MatrixShape.MAX_EXTENT + 1);

  private final VariableAllocator allocator;
  private final MatrixLayout layout;
  private final PointerCursor pointer;
  private final InstructionCursor access;

  // The current instruction. The stride applies to the major axis.
  private int shape;
  private int elementType;
  private int majorAxis;
  private int minorAxis;
  private int strideBytes;

  /** The alignment in bytes of element 0 in every lane, up to a dword. */
  private int laneAlignment;

  // The operands of the access that was addressed last.
  private int base;
  private int offset;

  public CooperativeMatrixAccess(TranslationContext context, VariableAllocator allocator) {
    super(context);
    this.allocator = allocator;
    layout = context.matrixLayout;
    pointer = new PointerCursor(context);
    access = module.createCursor();
  }

  /** Adapts the layout to the module's accesses. Must follow the translation of its constants. */
  public void selectLayout() {
    for (int i = 0; i < module.matrixAccesses.size(); i++) {
      access.moveTo(module.matrixAccesses.get(i));
      boolean isLoad = access.opcode() == SpirvOpcode.OpCooperativeMatrixLoadKHR;
      int memoryLayout = access.id(isLoad ? 1 : 2);
      if (values.isBound(memoryLayout)
          && values.get(values.listStart(memoryLayout)) == builder.getInt32(MatrixShape.COLUMN)) {
        InstructionCursor matrix = isLoad ? access : module.getDefinition(access.id(1));
        layout.preferColumnMajor(types.matrixShape(types.getType(matrix.resultTypeId())));
      }
    }
  }

  public int translateLoad() {
    int type = getResultType();
    readOperands(type, 1);
    int result = values.allocateList(types.length(type));
    for (int first = 0; first < types.length(type); ) {
      int count = countAdjacentElements(first, types.length(type));
      int unitType = selectUnitType(count);
      int perUnit = Type.byteSize(unitType) / Type.byteSize(elementType);
      int flags = emitAddress(first, unitType);
      int load =
          builder.emitTyped(
              pointer.selectLoadOpcode(),
              Type.ofVector(unitType, count / perUnit),
              base,
              offset,
              flags);
      for (int i = 0; i < count; i += perUnit) {
        unpackElements(builder.extractComponent(load, i / perUnit), result + first + i, perUnit);
      }
      first += count;
    }
    return result;
  }

  public void translateStore() {
    int type = getOperandType(1);
    readOperands(type, 2);
    pointer.requireWritable();
    int data = values.listStart(cursor.id(1));
    for (int first = 0; first < types.length(type); ) {
      int count = countAdjacentElements(first, types.length(type));
      if (!mayBePadding(first)) {
        emitStore(data, first, count);
      } else if (isInsideInFirstLane(first)) {
        builder.beginIf(
            builder.emit(
                Op.AND,
                layout.emitIsInside(shape, majorAxis, first),
                layout.emitIsInside(shape, minorAxis, first)));
        emitStore(data, first, count);
        builder.endIf();
      }
      first += count;
    }
  }

  /** Reads the pointer, and the operands from the memory layout at {@code layoutOperand} on. */
  private void readOperands(int type, int layoutOperand) {
    shape = getMatrixShape(type);
    elementType = NumericType.scalarType(types.numericType(type));
    long memoryLayout = getConstantOperand(layoutOperand);
    if (memoryLayout != MatrixShape.ROW && memoryLayout != MatrixShape.COLUMN) {
      throw ShaderException.ofUnsupported("cooperative matrix memory layout " + memoryLayout);
    }
    majorAxis = (int) memoryLayout;
    minorAxis = MatrixShape.getOtherAxis(majorAxis);
    pointer.readFromId(cursor.id(0));
    requireOperand(
        pointer.space == MemoryAccessFlags.STORAGE
            || pointer.space == MemoryAccessFlags.GLOBAL
            || pointer.space == MemoryAccessFlags.SHARED,
        0,
        "must point into a storage buffer or workgroup memory");
    requireOperand(
        pointer.type == TypeTable.NONE || types.numericType(pointer.type) != NumericType.NONE,
        0,
        "must point to a scalar or a vector");
    MemoryOperands.applyToPointer(cursor, layoutOperand + 2, pointer);
    allocator.resolvePointer(pointer);
    strideBytes = emitStrideBytes(getInt32Operand(layoutOperand + 1));
    // Vulkan aligns the pointer and the stride to 16 bytes, or to a shorter row or column.
    int minorBits = MatrixShape.extent(shape, minorAxis);
    for (int lane = 1; lane < layout.laneCount(); lane *= 2) {
      minorBits |= layout.getCoordinate(shape, minorAxis, 0, lane);
    }
    laneAlignment = Integer.lowestOneBit(minorBits * Type.byteSize(elementType) | Integer.BYTES);
  }

  /** The result has 64 bits if it may move a physical address by more than an offset can. */
  private int emitStrideBytes(int stride) {
    int unitBytes = pointer.type == TypeTable.NONE ? 1 : types.byteSize(pointer.type);
    boolean isNarrow =
        pointer.space != MemoryAccessFlags.GLOBAL
            || (isConstant(stride)
                && builder.ir().constantBits(stride) * unitBytes < MAX_NARROW_STRIDE);
    int type = isNarrow ? Type.B32 : Type.B64;
    return builder.emit(
        Op.IMUL, convertIfNeeded(Op.U2U, type, stride), builder.getConstant(type, unitBytes));
  }

  /** Returns the number of elements from {@code first} on that one access transfers. */
  private int countAdjacentElements(int first, int elementCount) {
    int elementBytes = Type.byteSize(elementType);
    int major = layout.getCoordinate(shape, majorAxis, first, 0);
    int minor = layout.getCoordinate(shape, minorAxis, first, 0);
    int maxBytes = Integer.lowestOneBit(minor * elementBytes | laneAlignment);
    int maxCount =
        Math.min(
            elementCount - first,
            (maxBytes < Integer.BYTES ? maxBytes : MAX_ACCESS_BYTES) / elementBytes);
    int count = 1;
    while (count < maxCount
        && layout.getCoordinate(shape, majorAxis, first + count, 0) == major
        && layout.getCoordinate(shape, minorAxis, first + count, 0) == minor + count
        && !mayBePadding(first + count)) {
      count++;
    }
    return Integer.highestOneBit(count);
  }

  /** Returns the type of the components of an access to {@code count} elements. */
  private int selectUnitType(int count) {
    return Math.max(
        elementType, Type.ofBits(Math.min(count * Type.bitSize(elementType), Integer.SIZE)));
  }

  private boolean mayBePadding(int element) {
    return layout.mayBePadding(shape, majorAxis, element)
        || layout.mayBePadding(shape, minorAxis, element);
  }

  private boolean isInsideInFirstLane(int element) {
    return layout.getCoordinate(shape, majorAxis, element, 0) < MatrixShape.extent(shape, majorAxis)
        && layout.getCoordinate(shape, minorAxis, element, 0)
            < MatrixShape.extent(shape, minorAxis);
  }

  private void emitStore(int data, int first, int count) {
    int unitType = selectUnitType(count);
    int perUnit = Type.byteSize(unitType) / Type.byteSize(elementType);
    int flags = emitAddress(first, unitType);
    int mark = builder.markOperands();
    builder.pushOperand(base);
    builder.pushOperand(offset);
    for (int i = 0; i < count; i += perUnit) {
      builder.pushOperand(packElements(data + first + i, perUnit));
    }
    builder.pushOperand(flags);
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
  }

  /**
   * Sets {@link #base} and {@link #offset} to the address of {@code element}, and returns the flags
   * of an access with components of {@code unitType}. The terms that all elements share come first.
   */
  private int emitAddress(int element, int unitType) {
    builder.setFlags(context.options.robust() ? 0 : InstructionFlags.NO_WRAP);
    int elementBytes = builder.getInt32(Type.byteSize(elementType));
    int laneMajor = emitScale(emitLaneCoordinate(majorAxis, element), strideBytes);
    int elementMajor = emitScale(getElementCoordinate(majorAxis, element), strideBytes);
    base = pointer.base;
    offset = emitScale(emitLaneCoordinate(minorAxis, element), elementBytes);
    if (getIrType(strideBytes) == Type.B64) {
      base = emitSum(emitSum(base, laneMajor), elementMajor);
      offset = emitSum(offset, pointer.offset);
    } else {
      offset = emitSum(emitSum(emitSum(offset, laneMajor), pointer.offset), elementMajor);
    }
    offset = emitSum(offset, emitScale(getElementCoordinate(minorAxis, element), elementBytes));
    builder.setFlags(pointer.constantOffset < 0 ? 0 : builder.flags());
    offset = emitSum(offset, builder.getInt32(pointer.constantOffset));
    builder.setFlags(0);
    return MemoryAccessFlags.of(pointer.space, Type.byteSize(unitType))
        | (pointer.qualifiers & PointerCursor.ACCESS_QUALIFIERS);
  }

  /** Emits the part of a coordinate that depends on the lane. Padding is clamped to the matrix. */
  private int emitLaneCoordinate(int axis, int element) {
    int laneTerm = layout.emitLaneTerm(shape, axis);
    if (!layout.mayBePadding(shape, axis, element)) {
      return laneTerm;
    }
    int limit = MatrixShape.extent(shape, axis) - 1 - layout.getCoordinate(shape, axis, element, 0);
    return builder.emitWithConstant(Op.UMIN, laneTerm, Math.max(limit, 0));
  }

  private int getElementCoordinate(int axis, int element) {
    return builder.getInt32(
        Math.min(
            layout.getCoordinate(shape, axis, element, 0), MatrixShape.extent(shape, axis) - 1));
  }

  private int emitScale(int coordinate, int stride) {
    return builder.emit(Op.IMUL, convertIfNeeded(Op.U2U, getIrType(stride), coordinate), stride);
  }

  private int emitSum(int augend, int optionalAddend) {
    return optionalAddend == NONE ? augend : builder.emit(Op.IADD, augend, optionalAddend);
  }

  /** Splits {@code value} into the {@code count} entries of the scalar list at {@code target}. */
  private void unpackElements(int value, int target, int count) {
    if (count == 1) {
      values.set(target, value);
    } else {
      unpackElements(builder.emit(Op.UNPACK_LOW, value), target, count / 2);
      unpackElements(builder.emit(Op.UNPACK_HIGH, value), target + count / 2, count / 2);
    }
  }
}
