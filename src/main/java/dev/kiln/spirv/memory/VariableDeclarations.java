package dev.kiln.spirv.memory;

import dev.kiln.elf.StageState;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.io.IoComponentAccess;
import dev.kiln.spirv.io.IoComponentTable;
import dev.kiln.spirv.io.OutputVariables;
import dev.kiln.spirv.reader.EntryPointOperands;

/** Translates OpVariable: selects the variable's address space and initializes it. */
public final class VariableDeclarations extends InstructionTranslator {
  public static final int UNUSED = -1;

  /**
   * Up to this scalar count, a dynamic index is cheaper as SELECT instructions than as a memory
   * access.
   */
  private static final int MAX_SELECTED_SCALAR_COUNT = 4;

  /**
   * A variable with more scalars stays in memory even without a dynamic index, because a loop may
   * need a phi for each scalar.
   */
  private static final int MAX_SSA_SCALAR_COUNT = 1024;

  private final VariableAllocator allocator;
  private final LoadStoreTranslator memory;
  private final IoComponentTable ioComponents;
  private final OutputVariables outputs;
  private final DescriptorDeclarations descriptors;
  private final PointerCursor pointer;
  private final BitColumn interfaceIds;
  private final IntColumn zeroedShared;
  private final IntColumn initializedOutputs;

  public VariableDeclarations(
      ColumnArena arena,
      TranslationContext context,
      VariableAllocator allocator,
      LoadStoreTranslator memory,
      IoComponentTable ioComponents,
      OutputVariables outputs) {
    super(context);
    this.allocator = allocator;
    this.memory = memory;
    this.ioComponents = ioComponents;
    this.outputs = outputs;
    descriptors = new DescriptorDeclarations(context);
    pointer = new PointerCursor(context);
    interfaceIds = arena.newBitColumn();
    zeroedShared = arena.newIntColumn();
    initializedOutputs = arena.newIntColumn();
  }

  /** Resets the state and reads the interface list of the OpEntryPoint at the cursor. */
  public void reset() {
    zeroedShared.clear();
    initializedOutputs.clear();
    interfaceIds.reset(module.idBound());
    for (int i = cursor.findOperandAfterString(EntryPointOperands.NAME);
        cursor.hasOperand(i);
        i++) {
      interfaceIds.set(cursor.id(i));
    }
  }

  public int declareLocal() {
    int type = readPointerType();
    require(
        types.storageClass(type) == StorageClass.FUNCTION,
        "a variable in a function must have the Function storage class (%s), not %s",
        StorageClass.FUNCTION,
        types.storageClass(type));
    allocator.resetVariable(cursor.resultId());
    return declarePrivate(type);
  }

  /** Returns {@link #UNUSED} for a variable that this entry point cannot use. */
  public int declareGlobal() {
    int type = readPointerType();
    int id = cursor.resultId();
    int storageClass = types.storageClass(type);
    if (storageClass == StorageClass.INPUT || storageClass == StorageClass.OUTPUT) {
      return interfaceIds.get(id)
          ? declareInterface(type, storageClass == StorageClass.OUTPUT)
          : UNUSED;
    }
    // An untyped variable may omit its data type, and then cannot be a descriptor.
    if (info.stage.hasWorkgroup() && (!cursor.opcode().isUntyped() || cursor.hasOperand(1))) {
      descriptors.recordVariable(id, getPointeeType(id));
    }
    // A workgroup block that is in the interface list but never used may still zero the blocks that
    // it aliases.
    if (module.lastUses.get(id) == 0
        && !(storageClass == StorageClass.WORKGROUP && interfaceIds.get(id))) {
      return UNUSED;
    }
    return switch (storageClass) {
      case StorageClass.PRIVATE -> declarePrivate(type);
      case StorageClass.WORKGROUP -> info.stage.hasWorkgroup() ? declareShared(type) : UNUSED;
      case StorageClass.TASK_PAYLOAD -> info.stage.isMeshShading() ? declarePayload(type) : UNUSED;
      case StorageClass.UNIFORM, StorageClass.STORAGE_BUFFER -> declareBuffer(type);
      case StorageClass.UNIFORM_CONSTANT -> declareDescriptors(type);
      case StorageClass.PUSH_CONSTANT -> {
        pointer.initialize(type, MemoryAccessFlags.PUSH, id, VariableAllocator.DEFAULT_ALIGNMENT);
        pointer.qualifiers = PointerCursor.EXPLICIT;
        yield pointer.writeToList();
      }
      default ->
          throw ShaderException.ofInvalid(
              "global variable "
                  + module.formatId(id)
                  + " cannot have storage class "
                  + storageClass);
    };
  }

  /**
   * Initializes workgroup memory and shared outputs. All variables and the workgroup size must be
   * known.
   */
  public void initializeSharedMemory(MemcpyExpander memcpyExpander, IoComponentAccess ioAccess) {
    for (int i = 0; i < initializedOutputs.size(); i++) {
      int id = initializedOutputs.get(i);
      pointer.readFromId(id);
      memory.storeId(pointer, module.getDefinition(id).id(1));
    }
    for (int i = 0; i < zeroedShared.size(); i++) {
      allocator.allocateShared(zeroedShared.get(i));
    }
    if (!zeroedShared.isEmpty()) {
      memcpyExpander.zeroSharedMemory(
          builder.emit(
              Op.IMUL,
              builder.emit(Op.IMUL, ioAccess.loadWorkgroupSize(0), ioAccess.loadWorkgroupSize(1)),
              ioAccess.loadWorkgroupSize(2)));
    }
    if (!zeroedShared.isEmpty() || !initializedOutputs.isEmpty()) {
      int storage =
          (zeroedShared.isEmpty() ? 0 : BarrierFlags.SHARED)
              | (initializedOutputs.isEmpty() ? 0 : BarrierFlags.OUTPUTS);
      builder.emit(Op.BARRIER, BarrierFlags.SYNCHRONIZE_WORKGROUP | storage);
    }
  }

  private int readPointerType() {
    int type = getResultType();
    types.requireKind(type, TypeTable.POINTER, "a pointer");
    require(
        cursor.literal(0) == types.storageClass(type),
        "the variable has storage class %s, but its pointer type has %s",
        cursor.literal(0),
        types.storageClass(type));
    requireType(
        cursor.opcode().isUntyped() == (types.element(type) == TypeTable.NONE),
        type,
        "the instruction and its pointer type %s must both be typed or both be untyped");
    return type;
  }

  private int declarePrivate(int type) {
    int id = cursor.resultId();
    int size = types.scalarCount(types.element(type));
    if (size > TranslationLimits.MAX_SCALAR_COUNT) {
      throw ShaderException.ofLimit(
          "variable "
              + module.formatId(id)
              + " has no fixed size or more than "
              + TranslationLimits.MAX_SCALAR_COUNT
              + " scalars");
    }
    if (size
        > (module.usage.isIndexed(id) && !containsHandles(types.element(type))
            ? MAX_SELECTED_SCALAR_COUNT
            : MAX_SSA_SCALAR_COUNT)) {
      pointer.initialize(type, MemoryAccessFlags.PRIVATE, id, VariableAllocator.DEFAULT_ALIGNMENT);
    } else {
      allocateSsaVariables(type);
      pointer.qualifiers = size > MAX_SELECTED_SCALAR_COUNT ? PointerCursor.PROMOTED : 0;
    }
    return storeInitializer();
  }

  private boolean containsHandles(int type) {
    int kind = types.kind(types.stripArrays(type));
    return kind == TypeTable.IMAGE || kind == TypeTable.SAMPLER || kind == TypeTable.SAMPLED_IMAGE;
  }

  private void allocateSsaVariables(int type) {
    pointer.initialize(type, PointerCursor.SSA_VARIABLES, cursor.resultId(), 1);
    pointer.constantOffset = declareVariables(pointer.type);
  }

  private int storeInitializer() {
    int scalarList = pointer.writeToList();
    if (cursor.hasOperand(1)) {
      memory.storeId(pointer, cursor.id(1));
    }
    return scalarList;
  }

  private int declareInterface(int type, boolean isOutput) {
    int id = cursor.resultId();
    int pointee = types.element(type);
    boolean isArrayed = ioComponents.isArrayed(id, pointee, isOutput);
    int firstIoComponent =
        ioComponents.addVariable(
            id, isArrayed ? types.element(pointee) : pointee, isOutput, isArrayed);
    if (isOutput && !info.stage.hasSharedOutputs()) {
      allocateSsaVariables(type);
      outputs.bindVariables(pointer.constantOffset);
      return storeInitializer();
    }
    if (isOutput
        && isArrayed
        && info.stage == StageState.Kind.TESS_CONTROL
        && info.tessellation.outputVertices == 0) {
      // The vertex count may be declared only in the evaluation shader, but it is also the length
      // of the output arrays.
      info.tessellation.outputVertices = types.length(pointee);
    }
    pointer.initialize(type, PointerCursor.IO_COMPONENTS, id, 1);
    pointer.constantOffset = firstIoComponent;
    pointer.qualifiers = isArrayed ? PointerCursor.VERTEX_ARRAY : 0;
    if (cursor.hasOperand(1)) {
      initializedOutputs.add(id);
    }
    return pointer.writeToList();
  }

  private int declareShared(int type) {
    int pointee = getPointeeType(cursor.resultId());
    int initializerOperand = cursor.opcode().isUntyped() ? 2 : 1;
    pointer.initialize(
        type, MemoryAccessFlags.SHARED, cursor.resultId(), allocator.getSharedAlignment(pointee));
    if (decorations.has(types.id(pointee), Decoration.BLOCK)) {
      pointer.qualifiers = PointerCursor.EXPLICIT;
      allocator.declareSharedBlock(cursor.resultId());
    }
    pointer.qualifiers |=
        PointerCursor.convertDecorationsToQualifiers(decorations.getMask(cursor.resultId()))
            & MemoryAccessFlags.VOLATILE;
    if (cursor.hasOperand(initializerOperand)) {
      requireOperand(
          module.isDefinedBy(cursor.id(initializerOperand), SpirvOpcode.OpConstantNull),
          initializerOperand,
          "initializes workgroup memory and must be an OpConstantNull");
      zeroedShared.add(cursor.resultId());
    }
    return pointer.writeToList();
  }

  /** An entry point has at most one payload, which both stages lay out like workgroup memory. */
  private int declarePayload(int type) {
    int id = cursor.resultId();
    requireId(!cursor.hasOperand(1), id, "task payload %s cannot have an initializer");
    if (interfaceIds.get(id)) {
      allocator.allocatePayload(id);
    }
    pointer.initialize(
        type, MemoryAccessFlags.TASK_PAYLOAD, id, VariableAllocator.DEFAULT_ALIGNMENT);
    return pointer.writeToList();
  }

  private int declareBuffer(int type) {
    int pointee = getPointeeType(cursor.resultId());
    int block = types.stripArrays(pointee);
    types.requireKind(block, TypeTable.STRUCT, "a block");
    if (types.storageClass(type) == StorageClass.UNIFORM
        && !decorations.has(types.id(block), Decoration.BUFFER_BLOCK)) {
      pointer.initialize(
          type,
          MemoryAccessFlags.UNIFORM,
          cursor.resultId(),
          VariableAllocator.UNIFORM_BUFFER_ALIGNMENT);
    } else {
      pointer.initialize(
          type,
          MemoryAccessFlags.STORAGE,
          cursor.resultId(),
          VariableAllocator.STORAGE_BUFFER_ALIGNMENT);
    }
    pointer.qualifiers =
        PointerCursor.EXPLICIT
            | PointerCursor.convertDecorationsToQualifiers(decorations.getMask(cursor.resultId()));
    return writeDescriptor(pointee);
  }

  private int declareDescriptors(int type) {
    if (allocator.descriptors().findHeap(cursor.resultId()) != DescriptorAllocator.NO_HEAP) {
      pointer.initialize(
          type,
          MemoryAccessFlags.UNIFORM,
          cursor.resultId(),
          VariableAllocator.UNIFORM_BUFFER_ALIGNMENT);
      pointer.qualifiers = PointerCursor.EXPLICIT | PointerCursor.HEAP;
      return pointer.writeToList();
    }
    if (cursor.opcode().isUntyped()) {
      throw ShaderException.ofUnsupported(
          "an untyped UniformConstant variable that is not a descriptor heap");
    }
    requireType(
        containsHandles(types.element(type))
            || types.isAccelerationStructure(types.stripArrays(types.element(type))),
        types.element(type),
        "a UniformConstant variable must contain images, samplers or acceleration structures, not"
            + " type %s");
    pointer.initialize(type, PointerCursor.DESCRIPTORS, cursor.resultId(), 1);
    return writeDescriptor(pointer.type);
  }

  private int writeDescriptor(int pointee) {
    pointer.qualifiers |=
        types.kind(pointee) == TypeTable.ARRAY ? PointerCursor.DESCRIPTOR_ARRAY : 0;
    return pointer.writeToList();
  }
}
