package dev.kiln.intel.regalloc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.regalloc.LinearScanAllocator.Mode;
import dev.kiln.memory.ColumnArena;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Allocates a chain of four values, each of which is live only until the next is computed. */
class LinearScanAllocatorTest {
  private static final int CHAIN_LENGTH = 4;

  @AutoClose private final ColumnArena arena = new ColumnArena();
  private final MachineBuilder machine = new MachineBuilder(arena);
  private final DefUseTable defUses = new DefUseTable(arena, machine);
  private final LiveRanges ranges = new LiveRanges(arena, machine, defUses);
  private final LinearScanAllocator scan =
      new LinearScanAllocator(
          arena, machine, ranges, new SpillPlan(arena, machine, defUses, ranges));

  @BeforeEach
  void emitChain() {
    machine.beginProgram(DeviceTable.DEFAULT, DeviceTable.DEFAULT.minSimdWidth());
    long value = machine.threadHeader();
    for (int i = 0; i < CHAIN_LENGTH; i++) {
      long next = machine.allocateVector(DataType.UD);
      machine.emit(Opcode.NOT, next, value);
      value = next;
    }
  }

  @Test
  void reusesRegistersOnlyWhenPacked() {
    assertEquals(List.of(1, 2, 3, 4), allocate(Mode.ROUND_ROBIN));
    assertEquals(List.of(1, 0, 1, 0), allocate(Mode.PACKED));
  }

  @Test
  void keepsHintedRegistersUntilHintsAreCleared() {
    allocate(Mode.ROUND_ROBIN);
    scan.setHints();
    assertEquals(List.of(1, 2, 3, 4), allocate(Mode.PACKED));
    scan.clearHints();
    assertEquals(List.of(1, 0, 1, 0), allocate(Mode.PACKED));
  }

  @Test
  void allocatesNewValueOutsideHintsDuringItsRange() {
    allocate(Mode.ROUND_ROBIN);
    scan.setHints();
    // The lowest register that is free when this value becomes live is the hint of another value.
    long temporary = machine.allocateVector(DataType.UD);
    machine.code().setSource(0, 1, temporary);
    machine.code().setSource(CHAIN_LENGTH - 1, 1, temporary);
    assertEquals(List.of(1, 2, 3, 4), allocate(Mode.PACKED));
    assertEquals(5, scan.hardwareRegister(Operand.number(temporary)));
  }

  @Test
  void movesValueWhoseHintIsOccupied() {
    allocate(Mode.PACKED);
    scan.setHints();
    machine.emit(Opcode.NOT, Operand.NULL, Operand.ofVirtual(1, DataType.UD));
    assertEquals(List.of(1, 0, 2, 0), allocate(Mode.PACKED));
  }

  /** Returns the hardware registers of the chain's values. */
  private List<Integer> allocate(Mode mode) {
    defUses.scanAll();
    ranges.computeRanges();
    assertTrue(scan.run(mode, DeviceInfo.DEFAULT_REGISTER_COUNT));
    return IntStream.rangeClosed(1, CHAIN_LENGTH).map(scan::hardwareRegister).boxed().toList();
  }
}
