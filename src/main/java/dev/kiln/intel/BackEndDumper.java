package dev.kiln.intel;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.emit.Emitter;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.intel.isa.timing.CycleEstimator;
import dev.kiln.intel.isa.timing.CycleListener;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.regalloc.PressureProfiler;
import dev.kiln.intel.regalloc.RegisterAllocator;
import dev.kiln.memory.ByteColumn;

/**
 * Exposes intermediate results of the back end to tools. It owns separate analyses, so dumping does
 * not affect compilation.
 */
public final class BackEndDumper {
  private final SelectionContext selection;
  private final Emitter emitter;
  private final ByteColumn bytes;
  private final MachineInstructionList decoded;
  private final CycleEstimator estimator;
  private final PressureProfiler pressure;

  BackEndDumper(
      SelectionContext selection, RegisterAllocator allocator, Emitter emitter, ByteColumn bytes) {
    this.selection = selection;
    this.emitter = emitter;
    this.bytes = bytes;
    decoded = new MachineInstructionList(selection.arena);
    estimator = new CycleEstimator(selection.arena);
    pressure = new PressureProfiler(selection.arena, selection.machine, allocator);
  }

  /** Returns whether instruction selection has run since the start of the last code generation. */
  public boolean hasCode() {
    return selection.machine.code().size() > 0;
  }

  /** Returns a printer for the machine code after the most recent pass. */
  public AssemblyPrinter createPrinter() {
    if (bytes.isEmpty()) {
      return new AssemblyPrinter(selection.device, selection.machine.code());
    }
    // Compaction can change an instruction's encoding, so decode the emitted bytes.
    new Decoder(selection.device).decode(bytes.toArray(), decoded);
    return new AssemblyPrinter(selection.device, decoded);
  }

  /** Returns the device, in the register mode of the current kernel. */
  public DeviceInfo device() {
    return selection.machine.device();
  }

  public int simdWidth() {
    return selection.machine.width();
  }

  /** Returns the instructions of the last emitted kernel, with their source lines. */
  public MachineInstructionList emitted() {
    return emitter.emitted();
  }

  /** Estimates the cycles of {@link #emitted} for {@code listener}, and returns the totals. */
  public CycleEstimator measureCycles(CycleListener listener) {
    estimator.measureCode(device(), emitted(), listener);
    return estimator;
  }

  /** Measures the code after the pass {@code allocate}, which still has virtual registers. */
  public PressureProfiler.Profile measurePressure() {
    return pressure.measureCode();
  }
}
