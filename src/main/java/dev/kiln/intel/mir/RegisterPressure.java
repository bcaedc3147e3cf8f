package dev.kiln.intel.mir;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/** The register pressure in bytes at each instruction, computed from {@link LiveRanges}. */
public final class RegisterPressure {
  private static final int CHUNK_SHIFT = 4;

  private final MachineBuilder machine;
  private final LiveRanges ranges;
  private final IntColumn deltas;
  private final IntColumn chunkPeaks;
  private int peak;

  public RegisterPressure(ColumnArena arena, MachineBuilder machine, LiveRanges ranges) {
    this.machine = machine;
    this.ranges = ranges;
    deltas = arena.newIntColumn();
    chunkPeaks = arena.newIntColumn();
  }

  /** Computes the pressure at each instruction. The live ranges must be up to date. */
  public void measurePressure() {
    VirtualRegisters registers = machine.registers();
    int instCount = machine.code().size();
    int chunkCount = (instCount >> CHUNK_SHIFT) + 1;
    deltas.reset(chunkCount << CHUNK_SHIFT, 0);
    for (int block = 0; block < registers.count(); block += registers.blockLength(block)) {
      addBlock(registers, block);
    }
    chunkPeaks.resize(chunkCount);
    peak = 0;
    int bytes = 0;
    for (int chunk = 0; chunk < chunkCount; chunk++) {
      int chunkPeak = 0;
      for (int i = 0; i < 1 << CHUNK_SHIFT; i++) {
        bytes += deltas.get((chunk << CHUNK_SHIFT) + i);
        chunkPeak = Math.max(chunkPeak, bytes);
      }
      chunkPeaks.set(chunk, chunkPeak);
      peak = Math.max(peak, chunkPeak);
    }
  }

  /**
   * Adds the pressure of {@code block}. All its registers are allocated at its first write, and
   * each is freed at its own last use.
   */
  private void addBlock(VirtualRegisters registers, int block) {
    int bytes = getRegisterCost(block);
    int start = LiveRanges.UNUSED;
    int totalBytes = 0;
    for (int vreg = block + registers.blockLength(block) - 1; vreg >= block; vreg--) {
      if (ranges.start(vreg) != LiveRanges.UNUSED) {
        start = Math.min(start, ranges.start(vreg));
        totalBytes += bytes;
        deltas.increment(ranges.end(vreg) + 1, -bytes);
      }
    }
    if (totalBytes != 0) {
      deltas.increment(Math.max(0, start), totalBytes);
    }
  }

  /**
   * Returns the pressure of {@code vreg} in bytes. A scalar counts as 8 bytes, because shared
   * registers are rarely full.
   */
  public int getRegisterCost(int vreg) {
    return machine.registers().hasFlag(vreg, VirtualRegisters.SCALAR)
        ? 2 * Integer.BYTES
        : machine.device().registerBytes();
  }

  /** Returns the pressure at {@code inst} minus that at the previous instruction, in bytes. */
  public int getDelta(int inst) {
    return deltas.get(inst);
  }

  public int peak() {
    return peak;
  }

  /**
   * Returns the peak pressure from {@code firstInst} to {@code lastInst}, with both bounds rounded
   * outward to 16 instructions.
   */
  public int computePeakInRange(int firstInst, int lastInst) {
    int maxBytes = 0;
    for (int chunk = firstInst >> CHUNK_SHIFT; chunk <= lastInst >> CHUNK_SHIFT; chunk++) {
      maxBytes = Math.max(maxBytes, chunkPeaks.get(chunk));
    }
    return maxBytes;
  }
}
