package dev.kiln.intel.device;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.kiln.intel.emit.Emitter;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.intel.mir.SpillMessages;
import dev.kiln.intel.regalloc.RegisterAllocator;
import dev.kiln.intel.validate.IsaValidator;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests that the register count of a register mode is the only limit on allocation. */
class LargeRegisterFileTest {
  private static final int SIMD_WIDTH = 16;
  private static final int LIVE_VALUE_COUNT = 240;

  @AutoClose private final ColumnArena arena = new ColumnArena();
  private final MachineBuilder machine = new MachineBuilder(arena);

  @Test
  void allocatesAndSynchronizesAllRegistersOfLargeMode() {
    DeviceInfo device = DeviceTable.LNL.withRegisterCount(DeviceInfo.MAX_REGISTER_COUNT);
    RegisterAllocator allocator = buildProgram(device);
    assertTrue(allocator.tryAllocate(device.registerCount()));
    allocator.assignPhysicalRegisters();
    ByteColumn bytes = arena.newByteColumn();
    new Emitter(arena).emit(device, SIMD_WIDTH, machine.code(), bytes);

    assertEquals(List.of(), IsaValidator.check(device, bytes.toArray()));
    assertFalse(IsaValidator.check(DeviceTable.LNL, bytes.toArray()).isEmpty());
  }

  @Test
  void failsAllocationInDefaultMode() {
    assertFalse(buildProgram(DeviceTable.LNL).tryAllocate(DeviceTable.LNL.registerCount()));
  }

  /** Builds a program that loads all values and then sums them, last load first. */
  private RegisterAllocator buildProgram(DeviceInfo device) {
    machine.beginProgram(device, SIMD_WIDTH);
    long[] values = new long[LIVE_VALUE_COUNT];
    for (int i = 0; i < values.length; i++) {
      values[i] = machine.allocateVector(DataType.UD);
      machine.emitSend(
          SharedFunction.SAMPLER, values[i], 1, machine.threadHeader(), 1, Operand.NULL, 0);
    }
    long sum = values[values.length - 1];
    for (int i = values.length - 2; i >= 0; i--) {
      long nextSum = machine.allocateVector(DataType.UD);
      machine.emit(Opcode.ADD, nextSum, sum, values[i]);
      sum = nextSum;
    }
    machine
        .withOptions(InstructionControl.END_OF_THREAD)
        .emitSend(SharedFunction.GATEWAY, Operand.NULL, 0, sum, 1, Operand.NULL, 0);

    DefUseTable defUses = new DefUseTable(arena, machine);
    defUses.scanAll();
    LiveRanges ranges = new LiveRanges(arena, machine, defUses);
    RegisterAllocator allocator =
        new RegisterAllocator(
            arena,
            machine,
            defUses,
            ranges,
            new RegisterPressure(arena, machine, ranges),
            new UnexpectedSpills());
    allocator.coalesceCopies(device.registerCount());
    return allocator;
  }

  private static final class UnexpectedSpills implements SpillMessages {
    @Override
    public void emitPrologue() {
      fail("unexpected spill prologue");
    }

    @Override
    public void emitSpill(long block, int registerCount, int byteOffset) {
      fail("unexpected spill");
    }

    @Override
    public void emitFill(long block, int registerCount, int byteOffset) {
      fail("unexpected fill");
    }

    @Override
    public void emitEpilogue() {
      fail("unexpected spill epilogue");
    }
  }
}
