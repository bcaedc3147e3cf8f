package dev.kiln.spirv.cfg;

import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.memory.PointerCursor;
import dev.kiln.spirv.reader.BlockTable;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Finds the SSA variables that a loop may write, in its blocks and in the functions that it calls.
 */
final class LoopModifiedVariables extends InstructionTranslator {
  /**
   * All scalars of a variable with at most this many scalars are loop-carried, even if only some
   * are written.
   */
  private static final int MAX_UNSPLIT_SCALAR_COUNT = 16;

  private final ConstructStack constructs;
  private final ReachableBlockIterator blockIterator;
  private final BlockTable blocks;
  private final PointerCursor pointer;
  private final InstructionCursor chain;
  private final IntColumn callees;

  LoopModifiedVariables(
      ColumnArena arena,
      TranslationContext context,
      ConstructStack constructs,
      ReachableBlockIterator blockIterator) {
    super(context);
    this.constructs = constructs;
    this.blockIterator = blockIterator;
    blocks = module.blocks;
    pointer = new PointerCursor(context);
    chain = module.createCursor();
    callees = arena.newIntColumn();
  }

  /**
   * Makes the modified variables loop-carried in the loop at {@code header}, which just began and
   * whose only registered exit is its merge block.
   */
  void addLoopPhis(int header) {
    callees.clear();
    blockIterator.startAt(header);
    for (int label = header; label != 0; label = blockIterator.next()) {
      if (label == header || constructs.findOwner(label) == null) {
        int block = blocks.getBlock(label, constructs.top().function.functionIndex);
        addPhisForWrites(blocks.firstWrite(block), blocks.endOfWrites(block));
      }
    }
    while (!callees.isEmpty()) {
      int function = module.getPayload(callees.pop(), SpirvOpcode.OpFunction);
      addPhisForWrites(
          blocks.firstWriteOfFunction(function), blocks.endOfWritesOfFunction(function));
    }
  }

  private void addPhisForWrites(int first, int end) {
    context.stepLimit.addSteps(end - first);
    for (int i = first; i < end; i++) {
      int write = module.usage.getWrite(i);
      if (write < 0) {
        if (blockIterator.markVisited(-write)) {
          callees.add(-write);
        }
      } else if (values.isBound(module.usage.root(write))) {
        // A callee's variables and parameters are not bound yet, and are reinitialized in each
        // call.
        addPhisForPointer(module.usage.root(write), write);
      }
    }
  }

  /**
   * Makes the variables that {@code target} points to loop-carried. {@code target} is {@code root}
   * or an access chain on it.
   */
  private void addPhisForPointer(int root, int target) {
    int type = values.getType(root);
    if (blockIterator.hasVisited(root)
        || module.temporaries.isOverwrittenFirst(root)
        || types.kind(type) != TypeTable.POINTER
        || types.storageClass(type) == StorageClass.IMAGE) {
      return;
    }
    pointer.readFromId(root);
    boolean isPartial =
        pointer.space == PointerCursor.SSA_VARIABLES
            && target != root
            && types.scalarCount(pointer.type) > MAX_UNSPLIT_SCALAR_COUNT
            && applyConstantIndices(target);
    if (blockIterator.markVisited(isPartial ? target : root)
        && pointer.space == PointerCursor.SSA_VARIABLES) {
      int count = (pointer.candidateCount - 1) * pointer.step + types.scalarCount(pointer.type);
      context.stepLimit.addSteps(count);
      for (int i = 0; i < count; i++) {
        context.variables.addLoopPhi(pointer.constantOffset + i);
      }
    }
  }

  /** Applies a chain's leading constant indices to {@link #pointer}; false if it has none. */
  private boolean applyConstantIndices(int chainId) {
    chain.moveTo(module.definitions.get(chainId));
    int operand = 1;
    while (chain.hasOperand(operand)
        && types.isComposite(pointer.type)
        && isConstantInt32(chain.id(operand))) {
      pointer.moveToChild(getSignedConstant(values.get(values.listStart(chain.id(operand++)))));
    }
    return operand > 1;
  }

  private boolean isConstantInt32(int id) {
    if (!values.isBound(id)
        || !module.isConstant(id)
        || types.kind(values.getType(id)) != TypeTable.SCALAR) {
      return false;
    }
    int value = values.get(values.listStart(id));
    return isConstant(value) && getIrType(value) == Type.B32;
  }
}
