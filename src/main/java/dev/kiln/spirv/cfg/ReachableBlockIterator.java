package dev.kiln.spirv.cfg;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.reader.InstructionCursor;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Iterates over the blocks that are reachable from a label without passing an exit label of an open
 * construct.
 */
final class ReachableBlockIterator {
  private final TranslationContext context;
  private final SpirvModule module;
  private final ConstructStack constructs;
  private final InstructionCursor branch;
  private final IntColumn stack;
  private final IntColumn lastTraversalIds;
  private int traversalId;

  ReachableBlockIterator(ColumnArena arena, TranslationContext context, ConstructStack constructs) {
    this.context = context;
    this.constructs = constructs;
    module = context.module;
    branch = module.createCursor();
    stack = arena.newIntColumn();
    lastTraversalIds = arena.newIntColumn();
  }

  void reset() {
    lastTraversalIds.clear();
    traversalId = 0;
  }

  /** Clears the visited set and the stack. */
  void clear() {
    lastTraversalIds.extend(module.idBound(), 0);
    stack.clear();
    traversalId++;
  }

  void startAt(int label) {
    clear();
    markVisited(label);
    pushSuccessors(label);
  }

  /**
   * Returns the next reachable label, or 0 after the last. Exit labels are included; the start
   * label is not.
   */
  int next() {
    if (stack.isEmpty()) {
      return 0;
    }
    int label = stack.pop();
    if (constructs.findOwner(label) == null) {
      pushSuccessors(label);
    }
    return label;
  }

  /**
   * Marks {@code id}, which need not be a label, as visited. Returns true if it was not visited
   * before.
   */
  boolean markVisited(int id) {
    boolean isNew = !hasVisited(id);
    lastTraversalIds.set(id, traversalId);
    return isNew;
  }

  boolean hasVisited(int id) {
    return lastTraversalIds.get(id) == traversalId;
  }

  private void pushSuccessors(int label) {
    branch.moveTo(
        module.blocks.terminatorOffset(
            module.blocks.getBlock(label, constructs.top().function.functionIndex)));
    context.stepLimit.addSteps(branch.operandCount());
    switch (branch.opcode()) {
      case OpBranch -> pushIfUnvisited(0);
      case OpBranchConditional -> {
        pushIfUnvisited(1);
        pushIfUnvisited(2);
      }
      case OpSwitch -> {
        int stride = module.getSwitchLiteralWordCount(branch.id(0)) + 1;
        for (int i = 1; branch.hasOperand(i); i += stride) {
          pushIfUnvisited(i);
        }
      }
      default -> {}
    }
  }

  private void pushIfUnvisited(int operand) {
    int label = branch.id(operand);
    if (markVisited(label)) {
      stack.add(label);
    }
  }
}
