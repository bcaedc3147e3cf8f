package dev.kiln.intel.regalloc;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.VirtualRegisters;

/**
 * Replaces virtual registers by their hardware registers. It removes identity copies, splits the
 * other copies, and emits the address setup of gathers.
 */
final class VirtualRegisterRewriter {
  private final MachineBuilder machine;
  private final LiveRanges ranges;
  private final InstructionPairing pairing;
  private final Coalescer coalescer;
  private final LinearScanAllocator linearScan;

  VirtualRegisterRewriter(
      MachineBuilder machine,
      LiveRanges ranges,
      Coalescer coalescer,
      LinearScanAllocator linearScan) {
    this.machine = machine;
    this.ranges = ranges;
    pairing = new InstructionPairing(machine);
    this.coalescer = coalescer;
    this.linearScan = linearScan;
  }

  void run() {
    MachineInstructionList original = machine.code();
    MachineInstructionList code = machine.beginRewrite();
    boolean pairs = machine.width() == machine.device().minSimdWidth();
    if (pairs) {
      pairing.beginProgram();
    }
    for (int inst = 0, instCount = original.size(); inst < instCount; inst++) {
      int previousSize = code.size();
      long control = original.control(inst);
      if (InstructionControl.has(control, MachineInstructionFlags.COPY)) {
        rewriteCopy(original, inst, control);
      } else if (InstructionControl.is(control, Opcode.MOVI)) {
        rewriteGather(original, inst, control);
      } else if (InstructionControl.isAnyOf(control, OpcodeSet.BRANCH)) {
        BranchPeepholes.appendBranch(code, original, inst);
      } else if (!InstructionControl.isAnyOf(control, OpcodeSet.MARKERS)) {
        code.appendWithOperands(
            original,
            inst,
            toPhysical(original.destination(inst)),
            toPhysical(original.source(inst, 0)),
            toPhysical(original.source(inst, 1)),
            toPhysical(original.source(inst, 2)));
      }
      if (pairs && code.size() > previousSize) {
        pairing.pairLastInstruction(ownsDisabledLanes(original, inst));
      }
    }
  }

  /** Returns whether no disabled lane of the destination of {@code inst} has a live value. */
  private boolean ownsDisabledLanes(MachineInstructionList original, int inst) {
    long destination = original.destination(inst);
    if (!Operand.isVirtual(destination)) {
      return false;
    }
    int web = coalescer.findRepresentative(Operand.number(destination));
    return ranges.start(web) == inst
        || original.has(inst, InstructionControl.NO_MASK)
        || !(machine.hasBranches() || machine.registers().hasFlag(web, VirtualRegisters.UNMASKED));
  }

  private long toPhysical(long operand) {
    if (!Operand.isVirtual(operand)) {
      return operand;
    }
    int vreg = coalescer.findRepresentative(Operand.number(operand));
    return Operand.toPhysical(
        operand, linearScan.hardwareRegister(vreg), linearScan.byteOffset(vreg));
  }

  private void rewriteCopy(MachineInstructionList original, int inst, long control) {
    long destination = toPhysical(original.destination(inst));
    long source = toPhysical(original.source(inst, 0));
    if (Operand.number(destination) != Operand.number(source)
        || Operand.offset(destination) != Operand.offset(source)) {
      machine.code().setCurrentLine(original.line(inst));
      machine.emit(control, destination, source, NULL, NULL);
    }
  }

  private void rewriteGather(MachineInstructionList original, int inst, long control) {
    long table = toPhysical(original.source(inst, 0));
    long base =
        Operand.ofUw(
            Operand.number(table) * machine.device().registerBytes() + Operand.offset(table));
    long offsets = toPhysical(original.source(inst, 1));
    long address = Operand.ofAddress(0, DataType.UW);
    DataType type = DataType.ofUnsigned(Operand.type(original.destination(inst)).bytes());
    long destination = Operand.withType(toPhysical(original.destination(inst)), type);
    long move = InstructionControl.withOpcode(control, Opcode.MOV);
    MachineInstructionList code = machine.code();
    code.setCurrentLine(original.line(inst));
    if (Operand.isScalar(offsets)) {
      code.add(
          InstructionControl.of(Opcode.ADD, 1) | InstructionControl.NO_MASK,
          address,
          offsets,
          base);

    } else {
      // The hardware also dereferences the addresses of disabled channels.
      long unpredicated = InstructionControl.withPredicate(move, Predicate.NONE, false, 0);
      code.add(unpredicated | InstructionControl.NO_MASK, address, base);
      code.add(InstructionControl.withOpcode(unpredicated, Opcode.ADD), address, offsets, base);
    }
    long source =
        Operand.isScalar(offsets)
            ? Operand.withStride(
                Operand.ofIndirect(0, 0, type),
                InstructionControl.has(control, MachineInstructionFlags.CONSECUTIVE) ? 1 : 0)
            : Operand.ofGather(0, 0, type);
    // Source 2 records the array, so that the scoreboard tracks the registers that can be read.
    code.setLengths(
        code.add(move, destination, source, NULL, table), original.payloadLength(inst), 0, 0);
  }
}
