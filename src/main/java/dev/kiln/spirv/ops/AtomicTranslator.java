package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.memory.LoadStoreTranslator;
import dev.kiln.spirv.memory.PointerCursor;
import dev.kiln.spirv.memory.VariableAllocator;

/** Translates atomic operations on buffers, workgroup memory and texels. */
public final class AtomicTranslator extends InstructionTranslator {
  private static final int SCOPE = 1;
  private static final int VALUE = 3;
  private static final int NEW_VALUE = 4;
  private static final int COMPARATOR = 5;
  private static final int UNCACHED = MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT;

  private final VariableAllocator allocator;
  private final LoadStoreTranslator memory;
  private final ImageTranslator images;
  private final BarrierTranslator barriers;
  private final PointerCursor pointer;

  public AtomicTranslator(
      TranslationContext context,
      VariableAllocator allocator,
      LoadStoreTranslator memory,
      ImageTranslator images,
      BarrierTranslator barriers) {
    super(context);
    this.allocator = allocator;
    this.memory = memory;
    this.images = images;
    this.barriers = barriers;
    pointer = new PointerCursor(context);
  }

  /**
   * Translates the atomic instruction at the cursor. The returned scalar list is undefined for
   * OpAtomicStore.
   */
  public int translate() {
    int type = getOperandType(0);
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    int pointee = types.element(type);
    if (pointee == TypeTable.NONE) {
      pointee =
          cursor.opcode() == SpirvOpcode.OpAtomicStore ? getOperandType(VALUE) : getResultType();
    }
    int numericType = types.numericType(pointee);
    requireNumericType(
        NumericType.componentCount(numericType) == 1
            && NumericType.scalarType(numericType) >= Type.B16,
        numericType,
        "the pointee must be a scalar of at least 16 bits, but is %s");
    if (cursor.opcode() != SpirvOpcode.OpAtomicStore) {
      requireResult(numericType);
    }
    boolean isTexel = types.storageClass(type) == StorageClass.IMAGE;
    int accessedMemory =
        isTexel
            ? BarrierTranslator.IMAGE_MEMORY
            : types.storageClass(type) == StorageClass.WORKGROUP
                    || types.storageClass(type) == StorageClass.TASK_PAYLOAD
                ? BarrierTranslator.WORKGROUP_MEMORY
                : BarrierTranslator.UNIFORM_MEMORY;
    barriers.emitAtomicFence(SCOPE, accessedMemory, BarrierFlags.RELEASE);
    int previousValue =
        isTexel
            ? translateTexelAtomic(values.listStart(cursor.id(0)), numericType)
            : translateMemoryAtomic(pointee);
    barriers.emitAtomicFence(SCOPE, accessedMemory, BarrierFlags.ACQUIRE);
    return values.append(previousValue);
  }

  private int translateTexelAtomic(int texel, int numericType) {
    requireNumericType(
        NumericType.scalarType(numericType) >= Type.B32,
        numericType,
        "the texel must have 32 or 64 bits, but is %s");
    return switch (cursor.opcode()) {
      case OpAtomicLoad -> builder.extractComponent(images.emitLoad(texel, false, UNCACHED), 0);
      case OpAtomicStore -> {
        images.emitStore(texel, getOperand(VALUE, numericType), 1, UNCACHED);
        yield NONE;
      }
      default ->
          images.emitAtomic(
              texel,
              selectAtomicOp(numericType),
              getDataOperand(numericType),
              getComparatorOperand(numericType));
    };
  }

  private int translateMemoryAtomic(int pointee) {
    int numericType = types.numericType(pointee);
    pointer.readFromId(cursor.id(0));
    pointer.setTypeIfUntyped(pointee);
    requireOperand(
        pointer.space == MemoryAccessFlags.STORAGE
            || pointer.space == MemoryAccessFlags.GLOBAL
            || pointer.space == MemoryAccessFlags.SHARED
            || (pointer.space == MemoryAccessFlags.TASK_PAYLOAD
                && info.stage == StageState.Kind.TASK),
        0,
        "must point to a storage buffer or workgroup memory");
    if (cursor.opcode() == SpirvOpcode.OpAtomicLoad
        || cursor.opcode() == SpirvOpcode.OpAtomicStore) {
      pointer.qualifiers |= UNCACHED;
      if (cursor.opcode() == SpirvOpcode.OpAtomicLoad) {
        return values.get(memory.loadData(pointer));
      }
      memory.storeData(pointer, getOperand(VALUE, numericType));
      return NONE;
    }
    allocator.resolvePointer(pointer);
    int mark = builder.markOperands();
    builder.pushOperand(pointer.base);
    builder.pushOperand(pointer.emitByteOffset(0));
    builder.pushOperand(getDataOperand(numericType));
    builder.pushOperand(getComparatorOperand(numericType));
    builder.pushOperand(
        pointer.computeAccessFlags(0, Type.byteSize(NumericType.scalarType(numericType))));
    builder.pushOperand(selectAtomicOp(numericType).code());
    return builder.emitWithOperands(Op.ATOMIC, NumericType.scalarType(numericType), mark);
  }

  private int getDataOperand(int numericType) {
    return switch (cursor.opcode()) {
      case OpAtomicIIncrement -> builder.getConstant(NumericType.scalarType(numericType), 1);
      case OpAtomicIDecrement -> builder.getConstant(NumericType.scalarType(numericType), -1);
      case OpAtomicISub -> builder.emit(Op.INEG, getScalarOperand(VALUE, numericType));
      case OpAtomicCompareExchange -> getScalarOperand(NEW_VALUE, numericType);
      default -> getScalarOperand(VALUE, numericType);
    };
  }

  private int getComparatorOperand(int numericType) {
    return cursor.opcode() == SpirvOpcode.OpAtomicCompareExchange
        ? getScalarOperand(COMPARATOR, numericType)
        : NONE;
  }

  private AtomicOp selectAtomicOp(int numericType) {
    AtomicOp atomic =
        switch (cursor.opcode()) {
          case OpAtomicExchange -> AtomicOp.EXCHANGE;
          case OpAtomicCompareExchange -> AtomicOp.COMPARE_EXCHANGE;
          case OpAtomicSMin -> AtomicOp.IMIN;
          case OpAtomicUMin -> AtomicOp.UMIN;
          case OpAtomicSMax -> AtomicOp.IMAX;
          case OpAtomicUMax -> AtomicOp.UMAX;
          case OpAtomicAnd -> AtomicOp.AND;
          case OpAtomicOr -> AtomicOp.OR;
          case OpAtomicXor -> AtomicOp.XOR;
          case OpAtomicFAddEXT -> AtomicOp.FADD;
          case OpAtomicFMinEXT -> AtomicOp.FMIN;
          case OpAtomicFMaxEXT -> AtomicOp.FMAX;
          default -> AtomicOp.IADD;
        };
    boolean takesFloats =
        atomic == AtomicOp.FADD || atomic == AtomicOp.FMIN || atomic == AtomicOp.FMAX;
    requireNumericType(
        atomic == AtomicOp.EXCHANGE
            || takesFloats == (NumericType.category(numericType) == NumericType.FLOAT),
        numericType,
        "the operation is not defined for %s");
    return atomic;
  }
}
