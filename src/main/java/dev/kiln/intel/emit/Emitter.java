package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.encoding.Encoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.intel.isa.timing.CycleEstimator;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;

/**
 * Converts register-allocated code to machine code bytes.
 *
 * <p>The input must have physical registers, legal operands, and structured control flow with
 * unresolved targets. It may use two conventions that the hardware does not have. A {@code
 * sync.nop} with a register source waits for the send that writes that register. A {@code mov} from
 * an indirect source may specify the indexed array as source 2, with its register count as the
 * payload length; otherwise it depends on every register. Costs one pass each to annotate, encode
 * and estimate cycles.
 */
public final class Emitter {
  private final MachineInstructionList out;
  private final EncodingCanonicalizer canonicalizer = new EncodingCanonicalizer();
  private final Scoreboard scoreboard;
  private final BranchEmitter branches;
  private final Workarounds workarounds;
  private final Encoder encoder;
  private final CycleEstimator cost;

  public Emitter(ColumnArena arena) {
    SbidTracker tokens = new SbidTracker();
    out = new MachineInstructionList(arena);
    scoreboard = new Scoreboard(out, tokens);
    branches = new BranchEmitter(arena, out, tokens, scoreboard);
    workarounds = new Workarounds(arena, scoreboard);
    encoder = new Encoder(arena);
    cost = new CycleEstimator(arena);
  }

  /**
   * Appends the encoded program for SIMD width {@code simd} to {@code bytes}. Modifies {@code
   * code}.
   */
  public void emit(DeviceInfo device, int simd, MachineInstructionList code, ByteColumn bytes) {
    out.clear();
    canonicalizer.begin(device);
    scoreboard.begin(device, simd);
    branches.begin(device);
    workarounds.begin(device);
    for (int inst = 0, instCount = code.size(); inst < instCount; inst++) {
      appendInstruction(code, inst, simd);
    }
    branches.finish();
    try {
      encoder.encode(device, out, bytes);
    } catch (InvalidInstructionException e) {
      throw new InvalidInstructionException(
          AssemblyPrinter.formatInstruction(device, out, e.instructionIndex()), e);
    }
    cost.measureCode(device, out);
  }

  /** Returns the instruction counts and the cycle estimate of the last emitted program. */
  public CycleEstimator cost() {
    return cost;
  }

  /** Returns the instructions of the last emitted program, with their source lines. */
  public MachineInstructionList emitted() {
    return out;
  }

  /**
   * Returns the byte offset of instruction {@code inst} of {@link #emitted} from the start of the
   * program.
   */
  public int address(int inst) {
    return encoder.address(inst);
  }

  private void appendInstruction(MachineInstructionList code, int inst, int simd) {
    long control = code.control(inst);
    if (InstructionControl.isAnyOf(control, OpcodeSet.MARKERS)) {
      return;
    }
    if (out.size() == 0) {
      workarounds.applyBeforeFirstInstruction(code, inst, simd);
      control = code.control(inst);
    }
    if (InstructionControl.isAnyOf(control, OpcodeSet.ARITHMETIC)) {
      canonicalizer.canonicalizeInstruction(code, inst, control);
      workarounds.applyBeforeArithmetic(code, inst, control);
      scoreboard.appendInstruction(code, inst);
    } else if (InstructionControl.isAnyOf(control, OpcodeSet.BRANCH | OpcodeSet.PSEUDO)) {
      workarounds.applyBeforeMaskChange(code, inst, control);
      branches.appendBranch(code, inst, simd);
    } else if (InstructionControl.is(control, Opcode.SYNC)) {
      appendSync(code, inst, control);
    } else if (InstructionControl.is(control, Opcode.DPAS)) {
      workarounds.appendMatrixProduct(code, inst);
    } else {
      workarounds.applyBeforeMaskChange(code, inst, control);
      boolean endsThread = InstructionControl.has(control, InstructionControl.END_OF_THREAD);
      if (endsThread) {
        workarounds.applyBeforeEndOfThread();
      }
      scoreboard.appendInstruction(code, inst);
      if (endsThread) {
        workarounds.applyAfterEndOfThread(out);
      }
    }
  }

  private void appendSync(MachineInstructionList code, int inst, long control) {
    if (InstructionControl.syncFunction(control) == SyncFunction.NOP) {
      scoreboard.awaitSources(code, inst);
      return;
    }
    code.setDestination(inst, Operand.ofNull(DataType.UB));
    if (Operand.isNull(code.source(inst, 0))) {
      code.setSource(inst, 0, EncodingCanonicalizer.UNUSED);
    }
    scoreboard.appendInstruction(code, inst);
  }
}
