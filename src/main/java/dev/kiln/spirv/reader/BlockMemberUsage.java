package dev.kiln.spirv.reader;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Records which members of each output block the module's code may write. A block of built-in
 * variables declares members that the shader never accesses, and those are not outputs.
 */
public final class BlockMemberUsage {
  private static final int ALL_MEMBERS = -1;

  private final SpirvModule module;
  // Indexed by variable id: bit (i % 32) is set if member i may be written.
  private final IntColumn memberMasks;

  BlockMemberUsage(ColumnArena arena, SpirvModule module) {
    this.module = module;
    memberMasks = arena.newIntColumn();
  }

  void reset(int idBound) {
    memberMasks.reset(idBound, 0);
  }

  /** Records the statement at the cursor. An output pointer cannot pass through a phi. */
  void recordInstruction(InstructionCursor cursor) {
    switch (cursor.opcode()) {
      case OpAccessChain, OpInBoundsAccessChain -> readAccessChain(cursor);
      case OpStore, OpCopyMemory, OpCopyObject -> memberMasks.set(cursor.id(0), ALL_MEMBERS);
      case OpFunctionCall -> {
        for (int i = 1; cursor.hasOperand(i); i++) {
          memberMasks.set(cursor.id(i), ALL_MEMBERS);
        }
      }
      default -> {}
    }
  }

  public boolean mayWrite(int variable, int memberIndex) {
    boolean hasInitializer = module.getDefinition(variable).hasOperand(1);
    return hasInitializer || (memberMasks.get(variable) & 1 << memberIndex) != 0;
  }

  private void readAccessChain(InstructionCursor cursor) {
    int mask =
        cursor.hasOperand(1) && module.isDefinedBy(cursor.id(1), SpirvOpcode.OpConstant)
            ? 1 << module.getDefinition(cursor.id(1)).literal(0)
            : ALL_MEMBERS;
    memberMasks.set(cursor.id(0), memberMasks.get(cursor.id(0)) | mask);
  }
}
