package dev.kiln.spirv.reader;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Records how each variable and pointer parameter is used, while the module is read. The result
 * determines a variable's address space and which variables are loop-carried.
 */
public final class VariableUsage {
  private static final int INDEXED = 1;
  private static final int WRITTEN = 1 << 1;

  /**
   * Partially written, or written by several instructions that do not all store the same constant.
   */
  private static final int REWRITTEN = 1 << 2;

  /**
   * The pointee may be in a buffer, which other shaders can access. Unlike the other flags, it does
   * not propagate to arguments.
   */
  private static final int IN_BUFFER = 1 << 3;

  // The fields of an argument.
  private static final int CALLEE = 0;
  private static final int POSITION = 1;
  private static final int ROOT = 2;
  private static final int NEXT = 3;
  private static final int ARGUMENT_FIELD_COUNT = 4;

  private final SpirvModule module;
  // For each pointer, the variable or parameter that it points into, or 0.
  private final IntColumn roots;
  // For each pointer with a root, the access chain that is applied to the root, or else the root.
  private final IntColumn firstChains;
  private final IntColumn usageFlags;
  // Indexed by variable id: the first id that is stored to the entire variable.
  private final IntColumn firstValues;
  private final IntColumn writes;
  private final IntColumn arguments;
  private final IntColumn firstArguments;
  private final IntColumn worklist;
  private boolean writesBuffers;

  VariableUsage(ColumnArena arena, SpirvModule module) {
    this.module = module;
    roots = arena.newIntColumn();
    firstChains = arena.newIntColumn();
    usageFlags = arena.newIntColumn();
    firstValues = arena.newIntColumn();
    writes = arena.newIntColumn();
    arguments = arena.newIntColumn();
    firstArguments = arena.newIntColumn();
    worklist = arena.newIntColumn();
  }

  void reset(int idBound) {
    roots.reset(idBound, 0);
    firstChains.resize(idBound);
    usageFlags.reset(idBound, 0);
    firstValues.resize(idBound);
    writes.clear();
    arguments.reset(ARGUMENT_FIELD_COUNT, 0);
    writesBuffers = false;
  }

  void recordInstruction(InstructionCursor cursor) {
    switch (cursor.opcode().opcodeClass) {
      case VARIABLE, FUNCTION -> {
        roots.set(cursor.resultId(), cursor.resultId());
        firstChains.set(cursor.resultId(), cursor.resultId());
        usageFlags.set(
            cursor.resultId(),
            (cursor.hasOperand(1) ? WRITTEN : 0) | (mayBeBuffer(cursor) ? IN_BUFFER : 0));
        firstValues.set(cursor.resultId(), cursor.hasOperand(1) ? cursor.id(1) : 0);
        module.temporaries.recordDeclaration(cursor);
      }
      case ACCESS_CHAIN -> readAccessChain(cursor);
      case STORE ->
          recordWrite(cursor.id(0), cursor.opcode() == SpirvOpcode.OpStore ? cursor.id(1) : 0);
      case ATOMIC, ATOMIC_STORE, SIZED_COPY -> recordWrite(cursor.id(0), 0);
      case COOPERATIVE_LOAD -> module.matrixAccesses.add(cursor.offset());
      case COOPERATIVE_STORE -> {
        module.matrixAccesses.add(cursor.offset());
        recordWrite(cursor.id(0), 0);
      }
      case RAY_QUERY_EFFECT -> recordWrite(cursor.id(0), 0);
      case RAY_QUERY -> {
        if (cursor.opcode() == SpirvOpcode.OpRayQueryProceedKHR) {
          recordWrite(cursor.id(0), 0);
        }
      }
      case IMAGE_WRITE -> writesBuffers = true;
      case CALL -> readCall(cursor);
      case EXTENDED -> {
        if (GlslStd450.writesThroughPointer(cursor.literal(1))) {
          recordWrite(cursor.id(3), 0);
        }
      }
      default -> {
        if (cursor.opcode() == SpirvOpcode.OpCopyObject) {
          roots.set(cursor.resultId(), roots.get(cursor.id(0)));
          firstChains.set(cursor.resultId(), firstChains.get(cursor.id(0)));
          module.temporaries.recordDerivedPointer(cursor.resultId(), cursor.id(0));
        }
      }
    }
  }

  /** Propagates the usage flags of each parameter to the corresponding argument of every call. */
  void propagateThroughCalls() {
    if (arguments.size() == ARGUMENT_FIELD_COUNT) {
      return;
    }
    firstArguments.reset(roots.size(), 0);
    worklist.clear();
    for (int argument = ARGUMENT_FIELD_COUNT;
        argument < arguments.size();
        argument += ARGUMENT_FIELD_COUNT) {
      linkArgument(argument);
    }
    while (!worklist.isEmpty()) {
      int parameter = worklist.pop();
      int flags = usageFlags.get(parameter) & ~IN_BUFFER;
      flags |= (flags & WRITTEN) != 0 ? REWRITTEN : 0;
      for (int argumentEntry = firstArguments.get(parameter);
          argumentEntry != 0;
          argumentEntry = arguments.get(argumentEntry + NEXT)) {
        int root = arguments.get(argumentEntry + ROOT);
        if ((flags & ~usageFlags.get(root)) != 0) {
          addUsageFlags(root, flags);
          worklist.add(root);
        }
      }
    }
  }

  /**
   * Returns whether {@code variable}, which is not a buffer, is accessed with a non-constant index.
   */
  public boolean isIndexed(int variable) {
    return (usageFlags.get(variable) & INDEXED) != 0;
  }

  /**
   * Returns whether {@code variable} is only written in its entirety, by one instruction or always
   * with the same constant.
   */
  public boolean hasSingleValue(int variable) {
    return (usageFlags.get(variable) & REWRITTEN) == 0;
  }

  /** Returns whether any instruction of the module may write a buffer or an image. */
  public boolean writesBuffers() {
    return writesBuffers;
  }

  int writeCount() {
    return writes.size();
  }

  /** The variable or parameter that {@code pointer} points into, or 0. */
  public int root(int pointer) {
    return roots.get(pointer);
  }

  /**
   * Returns write entry {@code index}: a variable or parameter that may be written, an access chain
   * on one whose pointee may be written, or the negated id of a called function.
   */
  public int getWrite(int index) {
    return writes.get(index);
  }

  private void readAccessChain(InstructionCursor cursor) {
    int base = cursor.opcode().isUntyped() ? 1 : 0;
    int root = roots.get(cursor.id(base));
    roots.set(cursor.resultId(), root);
    module.temporaries.recordDerivedPointer(cursor.resultId(), cursor.id(base));
    boolean isFirstChain =
        cursor.id(base) == root
            && (cursor.opcode() == SpirvOpcode.OpAccessChain
                || cursor.opcode() == SpirvOpcode.OpInBoundsAccessChain);
    firstChains.set(
        cursor.resultId(), isFirstChain ? cursor.resultId() : firstChains.get(cursor.id(base)));
    for (int i = base + 1;
        cursor.hasOperand(i) && (usageFlags.get(root) & (INDEXED | IN_BUFFER)) == 0;
        i++) {
      if (!module.isConstant(cursor.id(i))) {
        addUsageFlags(root, INDEXED);
      }
    }
  }

  /**
   * Records a write through {@code pointer}. {@code value} is the stored id, or 0 if there is none.
   */
  private void recordWrite(int pointer, int value) {
    int root = roots.get(pointer);
    boolean writesEntireVariable = value != 0 && pointer == root;
    module.temporaries.recordAccess(pointer, writesEntireVariable);
    if (writesEntireVariable && (usageFlags.get(root) & WRITTEN) == 0) {
      firstValues.set(root, value);
      addUsageFlags(root, WRITTEN);
    } else if (!writesEntireVariable
        || firstValues.get(root) != value
        || !module.isConstant(value)) {
      addUsageFlags(root, WRITTEN | REWRITTEN);
    }
    if (root != 0) {
      writes.add(firstChains.get(pointer));
    }
    writesBuffers |= root == 0 || (usageFlags.get(root) & IN_BUFFER) != 0;
  }

  private boolean mayBeBuffer(InstructionCursor root) {
    InstructionCursor declaration =
        root.opcode().opcodeClass == OpcodeClass.VARIABLE
            ? root
            : module.getDefinition(root.resultTypeId());
    if (declaration != root && !declaration.opcode().declaresPointer()) {
      return false;
    }
    return switch (declaration.literal(0)) {
      case StorageClass.FUNCTION,
          StorageClass.PRIVATE,
          StorageClass.OUTPUT,
          StorageClass.WORKGROUP,
          StorageClass.TASK_PAYLOAD ->
          false;
      default -> true;
    };
  }

  private void readCall(InstructionCursor cursor) {
    writes.add(-cursor.id(0));
    for (int i = 1; cursor.hasOperand(i); i++) {
      int root = roots.get(cursor.id(i));
      if (root != 0) {
        writes.add(firstChains.get(cursor.id(i)));
        module.temporaries.recordAccess(cursor.id(i), false);
        arguments.add(cursor.id(0));
        arguments.add(i - 1);
        arguments.add(root);
        arguments.add(0);
      }
    }
  }

  private void linkArgument(int argument) {
    int function = module.getPayload(arguments.get(argument + CALLEE), SpirvOpcode.OpFunction);
    int position = arguments.get(argument + POSITION);
    // A call with too many arguments is reported, with its word offset, when it is translated.
    if (position < module.blocks.parameterCount(function)) {
      int parameter = module.blocks.parameter(function, position);
      if (firstArguments.get(parameter) == 0) {
        worklist.add(parameter);
      }
      arguments.set(argument + NEXT, firstArguments.get(parameter));
      firstArguments.set(parameter, argument);
    }
  }

  private void addUsageFlags(int root, int flags) {
    usageFlags.set(root, usageFlags.get(root) | flags);
  }
}
