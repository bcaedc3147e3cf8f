package dev.kiln.spirv.reader;

import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Finds the <em>temporaries</em> of each block: the function variables that no other block
 * accesses, such as those that glslang creates for the arguments of a call.
 */
public final class TemporaryVariables {
  public static final int END_OF_LIST = 0;

  private final SpirvModule module;
  // The function variables without an initializer.
  private final BitColumn eligibleIds;
  private final BitColumn overwrittenIds;
  // Pairs of an eligible variable and the label of the block that accesses it first.
  private final IntColumn firstAccesses;
  private final IntColumn derivedPointers;
  // For a label, its first temporary; for a temporary, the next one of the same block.
  private final IntColumn successors;

  TemporaryVariables(ColumnArena arena, SpirvModule module) {
    this.module = module;
    eligibleIds = arena.newBitColumn();
    overwrittenIds = arena.newBitColumn();
    firstAccesses = arena.newIntColumn();
    derivedPointers = arena.newIntColumn();
    successors = arena.newIntColumn();
  }

  void reset(int idBound) {
    eligibleIds.reset(idBound);
    overwrittenIds.reset(idBound);
    firstAccesses.clear();
    derivedPointers.clear();
    successors.reset(idBound, END_OF_LIST);
  }

  void recordDeclaration(InstructionCursor cursor) {
    if (cursor.opcode() == SpirvOpcode.OpVariable
        && cursor.literal(0) == StorageClass.FUNCTION
        && !cursor.hasOperand(1)) {
      eligibleIds.set(cursor.resultId());
    }
  }

  /** Records an access to {@code pointer} by the instruction whose uses were recorded last. */
  void recordAccess(int pointer, boolean overwritesPointee) {
    if (eligibleIds.get(pointer) && !module.multiplyUsedIds.get(pointer)) {
      firstAccesses.add(pointer);
      firstAccesses.add(module.blocks.currentLabel());
      if (overwritesPointee) {
        overwrittenIds.set(pointer);
      }
    }
  }

  void recordDerivedPointer(int pointer, int base) {
    recordAccess(base, false);
    if (eligibleIds.get(module.usage.root(base))) {
      derivedPointers.add(pointer);
    }
  }

  /** Builds the list of each block. All instructions must have been read. */
  void buildLists() {
    IntColumn lastUses = module.lastUses;
    for (int i = 0; i < derivedPointers.size(); i++) {
      int root = module.usage.root(derivedPointers.get(i));
      lastUses.set(root, Math.max(lastUses.get(root), lastUses.get(derivedPointers.get(i))));
    }
    for (int i = 0; i < firstAccesses.size(); i += 2) {
      int variable = firstAccesses.get(i);
      int label = firstAccesses.get(i + 1);
      if (lastUses.get(variable) <= module.blocks.terminatorOffset(module.payloads.get(label))) {
        successors.set(variable, successors.get(label));
        successors.set(label, variable);
      } else {
        overwrittenIds.clear(variable);
      }
    }
  }

  /**
   * Returns the first temporary of the block if {@code id} is a label, and otherwise the temporary
   * after {@code id}.
   */
  public int getSuccessor(int id) {
    return successors.get(id);
  }

  /**
   * Returns whether {@code variable} is a temporary whose first access overwrites it, so that it
   * carries no value between the iterations of a loop.
   */
  public boolean isOverwrittenFirst(int variable) {
    return overwrittenIds.get(variable);
  }
}
