package dev.kiln.spirv.memory;

import static dev.kiln.memory.PowersOfTwo.alignUp;
import static dev.kiln.spirv.grammar.TranslationLimits.checkObjectSize;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;

/**
 * Allocates memory for each variable at its first access, so that a variable that the entry point
 * never accesses has no cost.
 */
public final class VariableAllocator extends InstructionTranslator {
  static final int UNIFORM_BUFFER_ALIGNMENT = 64;
  static final int STORAGE_BUFFER_ALIGNMENT = 16;

  /**
   * The alignment of push constants, private arrays, constant data and large shared variables, in
   * bytes.
   */
  static final int DEFAULT_ALIGNMENT = 16;

  private static final int UNALLOCATED = -1;

  private final DescriptorAllocator descriptors;
  private boolean hasSharedBlocks;

  /**
   * The size in bytes of the largest Aliased workgroup block. All such blocks start at offset 0.
   */
  private int aliasedBlockBytes;

  // Indexed by variable id: its shared-memory offset or its node in privateNodes.
  private final IntColumn allocations;
  // A tree for each private variable. A large structure's node is the first of its members' nodes;
  // any other node is a private array.
  private final IntColumn privateNodes;
  private final IntColumn arrayTypes;
  // Indexed by the id of a variable or constant: its byte offset in the constant data, or
  // UNALLOCATED.
  private final IntColumn constantDataOffsets;
  // The ids of the shared variables that have a number, in the order of their first accesses.
  private final IntColumn sharedVariables;

  public VariableAllocator(ColumnArena arena, TranslationContext context) {
    super(context);
    descriptors = new DescriptorAllocator(arena, context);
    allocations = arena.newIntColumn();
    privateNodes = arena.newIntColumn();
    arrayTypes = arena.newIntColumn();
    constantDataOffsets = arena.newIntColumn();
    sharedVariables = arena.newIntColumn();
  }

  public DescriptorAllocator descriptors() {
    return descriptors;
  }

  public void reset() {
    descriptors.reset();
    allocations.reset(module.idBound(), UNALLOCATED);
    constantDataOffsets.reset(module.idBound(), UNALLOCATED);
    privateNodes.clear();
    arrayTypes.clear();
    sharedVariables.clear();
    hasSharedBlocks = false;
    aliasedBlockBytes = 0;
  }

  /**
   * Records that the workgroup {@code variable} is a block. Must precede the allocation of any
   * workgroup variable.
   */
  void declareSharedBlock(int variable) {
    hasSharedBlocks = true;
    if (decorations.has(variable, Decoration.ALIASED)) {
      aliasedBlockBytes =
          Math.max(
              aliasedBlockBytes, checkObjectSize(types.explicitByteSize(getPointeeType(variable))));
    }
  }

  /** Returns whether workgroup memory consists of blocks, which have explicit layouts. */
  boolean hasSharedBlocks() {
    return hasSharedBlocks;
  }

  /**
   * Clears the allocation of a function-local {@code variable}, which is a new object in each call.
   */
  void resetVariable(int variable) {
    allocations.set(variable, UNALLOCATED);
    constantDataOffsets.set(variable, UNALLOCATED);
  }

  boolean isAllocated(int variable) {
    return allocations.get(variable) != UNALLOCATED || isConstantData(variable);
  }

  boolean isConstantData(int id) {
    return constantDataOffsets.get(id) != UNALLOCATED;
  }

  int getConstantDataOffset(int id) {
    return constantDataOffsets.get(id);
  }

  void setConstantDataOffset(int id, int offset) {
    constantDataOffsets.set(id, offset);
  }

  /**
   * Allocates the variable of {@code pointer} if necessary, and sets its base to the operand of the
   * IR's memory instructions.
   */
  public void resolvePointer(PointerCursor pointer) {
    int variable = pointer.variable;
    if (variable == 0) {
      return;
    }
    pointer.variable = 0;
    switch (pointer.space) {
      case MemoryAccessFlags.UNIFORM, MemoryAccessFlags.STORAGE ->
          pointer.base = descriptors.emitBufferHandle(pointer, variable);
      case MemoryAccessFlags.SHARED -> {
        pointer.constantOffset += allocateShared(variable);
        pointer.qualifiers =
            MemoryAccessFlags.withSharedVariable(
                pointer.qualifiers, numberSharedVariable(variable));
      }
      case MemoryAccessFlags.TASK_PAYLOAD -> allocatePayload(variable);
      case MemoryAccessFlags.PUSH ->
          info.pushConstantBytes =
              Math.max(
                  info.pushConstantBytes,
                  checkObjectSize(types.explicitByteSize(getPointeeType(variable))));
      default -> {
        if (isConstantData(variable)) {
          pointer.space = MemoryAccessFlags.CONSTANT;
          pointer.constantOffset += getConstantDataOffset(variable);
        } else {
          resolvePrivate(pointer, variable);
        }
      }
    }
  }

  int allocateShared(int variable) {
    if (allocations.get(variable) == UNALLOCATED) {
      int type = getPointeeType(variable);
      boolean isBlock = decorations.has(types.id(type), Decoration.BLOCK);
      int usedBytes = Math.max(info.compute.sharedBytes, aliasedBlockBytes);
      int offset =
          isBlock && decorations.has(variable, Decoration.ALIASED)
              ? 0
              : alignUp(usedBytes, isBlock ? DEFAULT_ALIGNMENT : getSharedAlignment(type));
      int end =
          checkObjectSize(
              (long) offset + (isBlock ? types.explicitByteSize(type) : types.byteSize(type)));
      info.compute.sharedBytes = Math.max(info.compute.sharedBytes, alignUp(end, Integer.BYTES));
      allocations.set(variable, offset);
    }
    return allocations.get(variable);
  }

  /** Returns the {@link MemoryAccessFlags#sharedVariable} of accesses to {@code variable}. */
  private int numberSharedVariable(int variable) {
    int index = sharedVariables.indexOf(0, -1, variable);
    if (hasSharedBlocks || index == MemoryAccessFlags.MAX_SHARED_VARIABLE) {
      return MemoryAccessFlags.UNKNOWN_VARIABLE;
    }
    if (index == sharedVariables.size()) {
      sharedVariables.add(variable);
    }
    return index + 1;
  }

  void allocatePayload(int variable) {
    int bytes = checkObjectSize(types.byteSize(getPointeeType(variable)));
    info.mesh.payloadBytes = Math.max(info.mesh.payloadBytes, alignUp(bytes, Integer.BYTES));
  }

  int getSharedAlignment(int type) {
    return types.byteSize(type) >= DEFAULT_ALIGNMENT
        ? DEFAULT_ALIGNMENT
        : Math.max(types.alignment(type), Integer.BYTES);
  }

  /** The type of the object in the private array with index {@code array}. */
  int getArrayType(int array) {
    return arrayTypes.get(array);
  }

  /** Each member of a large structure is its own array, so that each is optimized separately. */
  private void resolvePrivate(PointerCursor pointer, int variable) {
    int type = getPointeeType(variable);
    if (allocations.get(variable) == UNALLOCATED) {
      checkObjectSize(types.byteSize(type));
      allocations.set(variable, privateNodes.add(UNALLOCATED));
    }
    int node = allocations.get(variable);
    while (types.kind(type) == TypeTable.STRUCT
        && types.scalarCount(type) > AggregateLoads.MAX_SMALL_SCALAR_COUNT
        && context.shader.isSimplifying()) {
      if (privateNodes.get(node) == UNALLOCATED) {
        context.stepLimit.addSteps(types.length(type));
        privateNodes.set(node, privateNodes.size());
        privateNodes.extend(privateNodes.size() + types.length(type), UNALLOCATED);
      }
      int member = types.findChildAtOffset(type, pointer.constantOffset);
      pointer.constantOffset -= types.memberOffset(type, member);
      node = privateNodes.get(node) + member;
      type = types.getChildType(type, member);
    }
    if (privateNodes.get(node) == UNALLOCATED) {
      arrayTypes.add(type);
      privateNodes.set(node, info.privateArrays.add(alignUp(types.byteSize(type), Integer.BYTES)));
    }
    pointer.base = builder.getInt32(privateNodes.get(node));
  }
}
