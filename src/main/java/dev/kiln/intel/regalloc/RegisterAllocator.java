package dev.kiln.intel.regalloc;

import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.intel.mir.SpillMessages;
import dev.kiln.intel.mir.validate.RegisterAssignment;
import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;

/**
 * Allocates hardware registers for scheduled machine IR. It coalesces copies and runs a linear
 * scan, and spills only if that fails and the caller has no narrower SIMD width to try.
 */
public final class RegisterAllocator implements RegisterAssignment {
  /**
   * The number of registers kept free during the first spill selection, for the temporaries of
   * spill code.
   */
  private static final int SPILL_HEADROOM = 2;

  private static final int MAX_ITERATIONS = 20;
  private static final int FRAGMENTATION_ALLOWANCE = 8;

  private final MachineBuilder machine;
  private final LiveRanges ranges;
  private final RegisterPressure pressure;
  private final Coalescer coalescer;
  private final SpillPlan plan;
  private final LinearScanAllocator linearScan;
  private final SpillRewriter spiller;
  private final VirtualRegisterRewriter rewriter;
  // The estimated register count before coalescing, or 0 if every virtual register fits.
  private int requiredCount;

  public RegisterAllocator(
      ColumnArena arena,
      MachineBuilder machine,
      DefUseTable defUses,
      LiveRanges ranges,
      RegisterPressure pressure,
      SpillMessages messages) {
    this.machine = machine;
    this.ranges = ranges;
    this.pressure = pressure;
    coalescer = new Coalescer(arena, machine, defUses, ranges);
    plan = new SpillPlan(arena, machine, defUses, ranges);
    linearScan = new LinearScanAllocator(arena, machine, ranges, plan);
    spiller = new SpillRewriter(arena, machine, defUses, ranges, coalescer, plan, messages);
    rewriter = new VirtualRegisterRewriter(machine, ranges, coalescer, linearScan);
  }

  /** Starts an allocation by coalescing copies, as far as {@code budget} registers allow. */
  public void coalesceCopies(int budget) {
    plan.reset();
    linearScan.clearHints();
    ranges.computeRangesAndAccesses();
    requiredCount = 0;
    if (machine.registers().count() > budget) {
      requiredCount = measurePeakPressure() + FRAGMENTATION_ALLOWANCE;
    }
    coalescer.run(budget - requiredCount);
  }

  /**
   * Returns the peak pressure in registers. It is exact only after coalescing, because until then a
   * loop-carried value and its next value count separately.
   */
  public int measurePeakPressure() {
    pressure.measurePressure();
    return machine.device().countRegisters(pressure.peak());
  }

  /**
   * Allocates the coalesced code without spilling, and returns whether it fits in {@code budget}
   * registers. It can be repeated with another budget.
   */
  public boolean tryAllocate(int budget) {
    return (budget > requiredCount && linearScan.run(LinearScanAllocator.Mode.ROUND_ROBIN, budget))
        || linearScan.run(LinearScanAllocator.Mode.PACKED, budget);
  }

  /**
   * Spills values until the code fits in {@code budget} registers. Two iterations are almost always
   * enough.
   */
  public void allocateWithSpills(int budget) {
    int iteration = 0;
    do {
      iteration++;
      plan.computeWeights(coalescer);
      if (iteration == 1) {
        linearScan.run(LinearScanAllocator.Mode.EVICTING, budget - SPILL_HEADROOM);
      }
      // A reduced budget fragments differently. The full budget reproduces the scan that failed.
      if (!plan.hasSpills()) {
        linearScan.run(LinearScanAllocator.Mode.EVICTING, budget);
      }
      if (!plan.hasSpills() || iteration > MAX_ITERATIONS) {
        throw ShaderException.ofLimit(
            "the shader's message payloads do not fit in the budget of " + budget + " registers");
      }
      linearScan.setHints();
      spiller.run(iteration == 1);
      coalescer.reset();
      ranges.computeRanges();
    } while (!linearScan.run(LinearScanAllocator.Mode.PACKED, budget));
  }

  /**
   * Rewrites the builder's code to use hardware registers and no pseudo operands, and switches the
   * builder to the smallest register mode that contains them.
   */
  public void assignPhysicalRegisters() {
    machine.setRegisterCount(linearScan.usedRegisterCount());
    rewriter.run();
  }

  @Override
  public int findLeader(int vreg) {
    return coalescer.findRepresentative(vreg);
  }

  @Override
  public int getByteAddress(int vreg) {
    int leader = findLeader(vreg);
    return linearScan.hardwareRegister(leader) * machine.device().registerBytes()
        + linearScan.byteOffset(leader);
  }

  /** Returns the live ranges that allocation reads, in which coalesced registers are merged. */
  public LiveRanges ranges() {
    return ranges;
  }

  public int spillBytes() {
    return plan.totalBytes();
  }
}
