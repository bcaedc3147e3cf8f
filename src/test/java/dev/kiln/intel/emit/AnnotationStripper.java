package dev.kiln.intel.emit;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import java.util.stream.IntStream;

/** Converts a decoded program back to the emitter's input format. */
final class AnnotationStripper {
  private AnnotationStripper() {}

  /**
   * Copies {@code decoded} to {@code out} without annotations and waits, and inserts the loop start
   * and halt target markers.
   */
  static void stripAnnotations(MachineInstructionList decoded, MachineInstructionList out) {
    int[] loopStartCounts = new int[decoded.size()];
    IntStream.range(0, decoded.size())
        .filter(inst -> decoded.opcode(inst) == Opcode.WHILE)
        .forEach(inst -> loopStartCounts[decoded.jip(inst)]++);
    out.clear();
    for (int inst = 0; inst < decoded.size(); inst++) {
      for (int loop = 0; loop < loopStartCounts[inst]; loop++) {
        out.add(InstructionControl.of(Opcode.LOOP_START, 1));
      }
      Opcode opcode = decoded.opcode(inst);
      if (opcode == Opcode.HALT && decoded.uip(inst) == inst + 1) {
        out.add(InstructionControl.of(Opcode.HALT_TARGET, 1));
      } else if (opcode != Opcode.NOP
          && (opcode != Opcode.SYNC
              || InstructionControl.syncFunction(decoded.control(inst)) == SyncFunction.BAR)) {
        int copy = out.appendCopy(decoded, inst);
        out.setSwsb(copy, Swsb.NONE);
        if (opcode.isSend()) {
          assumeUnknownLengths(out, copy);
        }
      }
    }
  }

  /**
   * Sets the lengths that are in the address register, and therefore unknown, to their conservative
   * maximum.
   */
  private static void assumeUnknownLengths(MachineInstructionList code, int inst) {
    boolean descriptorUnknown = code.has(inst, InstructionControl.DESCRIPTOR_IN_ADDRESS);
    boolean secondLengthUnknown =
        code.has(inst, InstructionControl.EXTENDED_IN_ADDRESS)
            && !code.has(inst, InstructionControl.EXTENDED_IS_SURFACE_OFFSET);
    code.setLengths(
        inst,
        descriptorUnknown ? computeMaxLength(code.source(inst, 0)) : code.payloadLength(inst),
        secondLengthUnknown
            ? computeMaxLength(code.source(inst, 1))
            : code.secondPayloadLength(inst),
        descriptorUnknown ? computeMaxLength(code.destination(inst)) : code.responseLength(inst));
  }

  private static int computeMaxLength(long operand) {
    return Operand.isNull(operand) ? 0 : Math.min(16, 128 - Operand.number(operand));
  }
}
