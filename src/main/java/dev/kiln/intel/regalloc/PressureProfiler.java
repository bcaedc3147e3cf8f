package dev.kiln.intel.regalloc;

import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Measures the register pressure that allocation faces, after coalescing and before spilling, and
 * finds the values that are live at its peak. Only compile reports use it.
 */
public final class PressureProfiler {
  /** The line of a register that the hardware fills before the thread starts. */
  public static final int PAYLOAD = -1;

  private static final int UNWRITTEN = -2;

  /** The live registers at one instruction, and its source line. */
  public record Sample(int registerCount, int line) {}

  /** One virtual register, with the source line that wrote it or {@link #PAYLOAD}. */
  public record LiveRegister(int bytes, int line) {}

  /** A sample for each instruction, and the live registers at the first with the most. */
  public record Profile(List<Sample> samples, List<LiveRegister> liveAtPeak) {}

  private final MachineBuilder machine;
  private final RegisterAllocator allocator;
  private final LiveRanges ranges;
  private final DefUseTable defUses;
  private final RegisterPressure pressure;

  public PressureProfiler(ColumnArena arena, MachineBuilder machine, RegisterAllocator allocator) {
    this.machine = machine;
    this.allocator = allocator;
    ranges = allocator.ranges();
    defUses = new DefUseTable(arena, machine);
    pressure = new RegisterPressure(arena, machine, ranges);
  }

  public Profile measureCode() {
    pressure.measurePressure();
    MachineInstructionList code = machine.code();
    List<Sample> samples = new ArrayList<>(code.size());
    int peakInst = -1;
    for (int inst = 0, bytes = 0; inst < code.size(); inst++) {
      bytes += pressure.getDelta(inst);
      samples.add(new Sample(machine.device().countRegisters(bytes), code.line(inst)));
      peakInst = peakInst < 0 && bytes == pressure.peak() ? inst : peakInst;
    }
    return new Profile(samples, listLiveRegisters(peakInst));
  }

  /** Follows {@link RegisterPressure}: a block is live from its first write. */
  private List<LiveRegister> listLiveRegisters(int inst) {
    VirtualRegisters registers = machine.registers();
    int[] lines = findWritingLines(inst);
    List<LiveRegister> live = new ArrayList<>();
    for (int block = 0; block < registers.count(); block += registers.blockLength(block)) {
      int start = ranges.computeBlockStart(block);
      for (int vreg = block; start <= inst && vreg < block + registers.blockLength(block); vreg++) {
        if (ranges.start(vreg) != LiveRanges.UNUSED && ranges.end(vreg) >= inst) {
          live.add(
              new LiveRegister(
                  pressure.getRegisterCost(block), lines[vreg] == UNWRITTEN ? 0 : lines[vreg]));
        }
      }
    }
    return live;
  }

  /**
   * Returns, for each coalesced register, the line of its last write up to {@code lastInst}, or
   * else of its first write. A copy does not hide the line that computed the value.
   */
  private int[] findWritingLines(int lastInst) {
    defUses.scanAll();
    MachineInstructionList code = machine.code();
    int[] lines = new int[machine.registers().count()];
    Arrays.setAll(lines, vreg -> ranges.start(vreg) < 0 ? PAYLOAD : UNWRITTEN);
    for (int inst = 0; inst < code.size(); inst++) {
      int access =
          code.opcode(inst).isPseudo()
              ? DefUseTable.NONE
              : defUses.get(inst, DefUseTable.DESTINATION);
      boolean overwrites = inst <= lastInst && !code.has(inst, MachineInstructionFlags.COPY);
      for (int vreg = DefUseTable.firstRegister(access);
          vreg < DefUseTable.registerLimit(access);
          vreg++) {
        int leader = allocator.findLeader(vreg);
        if (overwrites || lines[leader] == UNWRITTEN) {
          lines[leader] = code.line(inst);
        }
      }
    }
    return lines;
  }
}
