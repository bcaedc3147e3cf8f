package dev.kiln.intel;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.mir.BlockSplitting;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineDeadCodeElimination;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.SpillMessages;
import dev.kiln.intel.mir.validate.AllocationValidator;
import dev.kiln.intel.mir.validate.InvalidMachineIrException;
import dev.kiln.intel.mir.validate.MachineIrValidator;
import dev.kiln.intel.mir.validate.MachineIrValidator.Form;
import dev.kiln.intel.regalloc.RegisterAllocator;
import dev.kiln.intel.schedule.RegisterPressureScheduler;
import dev.kiln.intel.schedule.Scheduler;
import dev.kiln.intel.select.InstructionSelector;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.PassValidationException;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/**
 * Runs the machine passes, from optimized IR to register-allocated machine code.
 *
 * <p>The SIMD width and the register count are chosen from register pressure. Instruction selection
 * is the cheapest exact measure of it, so a shader that exceeds every register mode worth using at
 * its preferred width is selected again at half that width, before scheduling and allocation.
 */
final class MachinePasses {
  /**
   * Code whose pressure is within this many registers of the budget is likely to fail allocation
   * because of fragmentation.
   */
  private static final int PRESSURE_MARGIN = 8;

  private final Shader shader;
  private final MachineBuilder machine;
  private final InstructionSelector selector;
  private final MachineDeadCodeElimination deadCode;
  private final BlockSplitting blockSplitting;
  private final LiveRanges ranges;
  private final RegisterPressureScheduler pressureScheduler;
  private final Scheduler scheduler;
  private final RegisterAllocator allocator;
  private final RegisterModeSelector modes;
  private final WidthSelector widths;
  private boolean validate;

  MachinePasses(
      SelectionContext selection,
      Selector[] selectors,
      SpillMessages spillMessages,
      WidthSelector widths) {
    this.widths = widths;
    ColumnArena arena = selection.arena;
    shader = selection.shader;
    machine = selection.machine;
    modes = new RegisterModeSelector(machine);
    DefUseTable defUses = new DefUseTable(arena, machine);
    selector = new InstructionSelector(selection, selectors);
    deadCode = new MachineDeadCodeElimination(arena, machine, defUses);
    blockSplitting = new BlockSplitting(arena, machine, defUses);
    ranges = new LiveRanges(arena, machine, defUses);
    RegisterPressure pressure = new RegisterPressure(arena, machine, ranges);
    pressureScheduler = new RegisterPressureScheduler(arena, machine, defUses, ranges, pressure);
    scheduler = new Scheduler(arena, machine, defUses, ranges, pressure);
    allocator = new RegisterAllocator(arena, machine, defUses, ranges, pressure, spillMessages);
  }

  /** Sets whether the code and the register allocation are validated after each pass. */
  void setValidation(boolean validate) {
    this.validate = validate;
  }

  /** Runs the analyses that all widths share, and chooses the widths to try. */
  void beginShader(BackEndOptions options, PassObserver observer) {
    modes.beginShader(shader.info(), options);
    selector.analyzeShader();
    widths.beginShader(options);
    observer.afterPass("analyse");
  }

  /** Compiles the wide kernel, and returns false if the shader has none or it does not fit. */
  boolean tryCompileWideKernel(PassObserver observer) {
    if (!widths.hasWideKernel()) {
      return false;
    }
    if (!tryCompileAtWidth(DeviceInfo.MAX_SIMD_WIDTH, /* canNarrow= */ true, observer)) {
      rejectWidth();
      return false;
    }
    assignRegisters(observer);
    return true;
  }

  void compilePrimaryKernel(PassObserver observer) {
    while (!tryCompileAtWidth(widths.getWidth(), widths.canNarrow(), observer)) {
      if (!widths.canNarrow()) {
        allocator.allocateWithSpills(modes.getBudget());
        finishPass("spill", Form.SPILLED, observer);
        validateAllocation("spill");
        break;
      }
      rejectWidth();
    }
    assignRegisters(observer);
  }

  private void rejectWidth() {
    widths.rejectWidth(allocator.measurePeakPressure(), modes.computeMaxBudget());
  }

  private void assignRegisters(PassObserver observer) {
    allocator.assignPhysicalRegisters();
    finishPass("assign", Form.ASSIGNED, observer);
  }

  private boolean tryCompileAtWidth(int width, boolean canNarrow, PassObserver observer) {
    selectInstructions(width, observer);
    modes.beginWidth(canNarrow);
    int peak = reducePressure(observer);
    // Coalescing can halve the pressure, which is worth an attempt if the alternative is SIMD8.
    int maxPeak = modes.computeMaxBudget() * (width == DeviceInfo.MAX_SIMD_WIDTH ? 1 : 2);
    if (canNarrow && peak > maxPeak) {
      return false;
    }
    if (peak + PRESSURE_MARGIN > modes.computeMaxBudget()) {
      // The alternative is a spill or a narrower width, so latency no longer matters.
      peak = sinkInstructions(true, observer);
    }
    boolean fits = scheduleAndAllocate(observer);
    int budget = modes.getBudget();
    if (fits && budget > DeviceInfo.DEFAULT_REGISTER_COUNT && peak + 2 * PRESSURE_MARGIN < budget) {
      // The code was ordered for the default count. Use the spare registers to hide latency.
      selectInstructions(width, observer);
      modes.setMinRegisterCount(budget);
      reducePressure(observer);
      fits = scheduleAndAllocate(observer);
    }
    return fits;
  }

  private void selectInstructions(int width, PassObserver observer) {
    selector.selectShader(width);
    finishPass("select", Form.SELECTED, observer);
    deadCode.run();
    blockSplitting.run();
    finishPass("machine-dead-code", Form.VIRTUAL, observer);
  }

  /**
   * Selects the register mode to schedule for, and returns the peak pressure, or 0 if it is
   * certainly low. Moving loads down to their uses exposes their latency, so it is preferred only
   * to more than the default number of registers.
   */
  private int reducePressure(PassObserver observer) {
    modes.selectFirstMode();
    if (machine.registers().count() <= modes.getBudget()) {
      return 0;
    }
    int peak = measurePeakPressure(observer);
    modes.growToCount(Math.min(peak + PRESSURE_MARGIN, DeviceInfo.DEFAULT_REGISTER_COUNT));
    if (peak + PRESSURE_MARGIN <= modes.getBudget()) {
      return peak;
    }
    return sinkInstructions(false, observer);
  }

  private int sinkInstructions(boolean sinksChains, PassObserver observer) {
    pressureScheduler.run(sinksChains);
    finishPass("relieve-pressure", Form.VIRTUAL, observer);
    return measurePeakPressure(observer);
  }

  /** Allocates in the first register mode that fits, and returns false if none does. */
  private boolean scheduleAndAllocate(PassObserver observer) {
    int scheduledBudget = modes.getBudget();
    scheduler.run(scheduledBudget);
    finishPass("schedule", Form.VIRTUAL, observer);
    allocator.coalesceCopies(scheduledBudget);
    modes.selectFirstMode();
    if (modes.getBudget() < scheduledBudget) {
      modes.growToCount(allocator.measurePeakPressure());
    }
    boolean fits = allocator.tryAllocate(modes.getBudget());
    while (!fits && modes.hasNextMode()) {
      modes.selectNextMode();
      fits = allocator.tryAllocate(modes.getBudget());
    }
    observer.afterPass("allocate");
    if (fits) {
      validateAllocation("allocate");
    }
    return fits;
  }

  /** Notifies {@code observer} before validating, so that a dump shows the invalid code. */
  private void finishPass(String passName, Form form, PassObserver observer) {
    observer.afterPass(passName);
    if (validate) {
      try {
        MachineIrValidator.validate(machine, form);
      } catch (InvalidMachineIrException e) {
        throw new PassValidationException(passName, e);
      }
    }
  }

  private void validateAllocation(String passName) {
    if (validate) {
      try {
        AllocationValidator.validate(machine, allocator, modes.getBudget());
      } catch (InvalidMachineIrException e) {
        throw new PassValidationException(passName, e);
      }
    }
  }

  private int measurePeakPressure(PassObserver observer) {
    ranges.computeRanges();
    int peak = allocator.measurePeakPressure();
    observer.afterPass("pressure");
    return peak;
  }

  RegisterAllocator allocator() {
    return allocator;
  }
}
