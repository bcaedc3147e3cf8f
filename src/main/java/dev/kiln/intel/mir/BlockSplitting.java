package dev.kiln.intel.mir;

import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;

/**
 * Splits register blocks wherever no operand crosses. If a value has over two registers, arithmetic
 * and most messages access it in halves. As separate blocks, each half can be coalesced with its
 * own message payload or response. Costs one pass, for such SIMD widths only.
 */
public final class BlockSplitting {
  private static final int MAX_OPERAND_REGISTERS = 2;

  private final MachineBuilder machine;
  private final DefUseTable defUses;
  // The registers that some operand accesses together with the previous register.
  private final BitColumn joined;

  public BlockSplitting(ColumnArena arena, MachineBuilder machine, DefUseTable defUses) {
    this.machine = machine;
    this.defUses = defUses;
    joined = arena.newBitColumn();
  }

  public void run() {
    if (machine.width() <= MAX_OPERAND_REGISTERS * machine.device().minSimdWidth()) {
      return;
    }
    VirtualRegisters registers = machine.registers();
    findJoinedRegisters();
    for (int block = 0; block < registers.count(); block += registers.blockLength(block)) {
      int half = registers.blockLength(block) / 2;
      if (half >= MAX_OPERAND_REGISTERS
          && !joined.get(block + half)
          && !registers.hasFlag(
              block, VirtualRegisters.INCOMING | VirtualRegisters.FINAL_PAYLOAD)) {
        registers.splitBlock(block + half);
      }
    }
  }

  private void findJoinedRegisters() {
    joined.reset(machine.registers().count());
    for (int inst = machine.code().size() - 1; inst >= 0; inst--) {
      for (int slot = 0; slot < DefUseTable.SLOT_COUNT; slot++) {
        int access = defUses.get(inst, slot);
        for (int vreg = DefUseTable.firstRegister(access) + 1;
            vreg < DefUseTable.registerLimit(access);
            vreg++) {
          joined.set(vreg);
        }
      }
    }
  }
}
