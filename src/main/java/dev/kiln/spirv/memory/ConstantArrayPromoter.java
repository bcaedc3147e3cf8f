package dev.kiln.spirv.memory;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Type;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Moves a private array whose only stored value is one constant into the shader's constant data.
 */
final class ConstantArrayPromoter extends InstructionTranslator {
  /** A larger table is unlikely to become a bit mask, so testing its entries would add work. */
  private static final int MAX_ZERO_ONE_SCALAR_COUNT = 64;

  private final VariableAllocator allocator;
  private final PointerCursor leaf;
  // Indexed by the offset of a table in the constant data.
  private final BitColumn zeroOneTables;

  ConstantArrayPromoter(
      ColumnArena arena, TranslationContext context, VariableAllocator allocator) {
    super(context);
    this.allocator = allocator;
    leaf = new PointerCursor(context);
    zeroOneTables = arena.newBitColumn();
  }

  /**
   * Tries to replace the store of {@code id}, whose scalar list is {@code data}, to {@code target}.
   * Returns false if the store must be emitted.
   */
  boolean replaceStore(PointerCursor target, int id, int data) {
    if (target.space != MemoryAccessFlags.PRIVATE
        || !module.usage.hasSingleValue(target.variable)) {
      return false;
    }
    int variable = target.variable;
    boolean isModuleConstant = module.isConstant(id);
    if (allocator.isAllocated(variable)) {
      // The same constant is stored again, or a load precedes the store.
      return allocator.isConstantData(variable);
    }
    boolean executesOnce = target.storageClass == StorageClass.FUNCTION || context.callDepth == 0;
    if (!(isModuleConstant || executesOnce)
        || !isAllConstant(data, types.scalarCount(target.type))) {
      return false;
    }
    int offset =
        isModuleConstant && allocator.isConstantData(id)
            ? allocator.getConstantDataOffset(id)
            : writeConstantData(target, data);
    allocator.setConstantDataOffset(variable, offset);
    if (isModuleConstant) {
      allocator.setConstantDataOffset(id, offset);
    }
    return true;
  }

  private boolean isAllConstant(int data, int size) {
    context.stepLimit.addSteps(size);
    for (int i = 0; i < size; i++) {
      if (!isConstant(values.get(data + i))) {
        return false;
      }
    }
    return true;
  }

  private int writeConstantData(PointerCursor target, int data) {
    ByteColumn table = info.constantData;
    table.align(VariableAllocator.DEFAULT_ALIGNMENT);
    int start = table.size();
    for (int scalarIndex = 0, size = types.scalarCount(target.type); scalarIndex < size; ) {
      leaf.copyFrom(target);
      leaf.moveToLeaf(scalarIndex);
      table.extend(start + leaf.constantOffset, 0);
      for (int end = scalarIndex + types.scalarCount(leaf.type); scalarIndex < end; scalarIndex++) {
        int value = values.get(data + scalarIndex);
        int bytes = getIrType(value) == Type.BOOL ? Integer.BYTES : Type.byteSize(getIrType(value));
        for (int i = 0; i < bytes; i++) {
          table.add((int) (builder.ir().constantBits(value) >>> (i * Byte.SIZE)));
        }
      }
    }
    table.align(Integer.BYTES);
    zeroOneTables.extend(start + 1);
    if (hasOnlyZerosAndOnes(data, types.scalarCount(target.type))) {
      zeroOneTables.set(start);
    } else {
      zeroOneTables.clear(start);
    }
    return start;
  }

  private boolean hasOnlyZerosAndOnes(int data, int size) {
    for (int i = 0; i < size; i++) {
      int value = values.get(data + i);
      long bits = builder.ir().constantBits(value);
      if (getIrType(value) != Type.B32 || (bits != 0 && bits != Float.floatToRawIntBits(1))) {
        return false;
      }
    }
    return size <= MAX_ZERO_ONE_SCALAR_COUNT;
  }

  /** Returns whether the unresolved {@code source} points into a short table of 0.0 and 1.0. */
  boolean isZeroOneTable(PointerCursor source) {
    return source.space == MemoryAccessFlags.PRIVATE
        && allocator.isConstantData(source.variable)
        && zeroOneTables.get(allocator.getConstantDataOffset(source.variable));
  }
}
