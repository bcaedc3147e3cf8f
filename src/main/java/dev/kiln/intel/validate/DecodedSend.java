package dev.kiln.intel.validate;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;

/**
 * The decoded message of a send. For a descriptor in the address register, only the immediate that
 * the nearest earlier {@code mov} or {@code or} wrote is known. An unknown length is assumed to be
 * the minimum, one register.
 */
record DecodedSend(
    SharedFunction unit,
    int descriptor,
    boolean isExact,
    int payloadLength,
    int secondPayloadLength,
    int responseLength) {
  private static final int HEADER = 1 << 19;
  private static final int SEARCH_LIMIT = 64;

  // The load/store cache opcodes, in the low 6 bits of a descriptor.
  private static final int LSC_LOAD = 0;
  private static final int LSC_STORE = 4;
  private static final int LSC_FIRST_ATOMIC = 8;
  private static final int LSC_LAST_ATOMIC = 26;
  private static final int LSC_TRANSPOSED = 1 << 15;

  static DecodedSend of(DecodedInstruction send, MachineInstructionList code) {
    int index = send.index();
    boolean exact = !send.has(InstructionControl.DESCRIPTOR_IN_ADDRESS);
    int descriptor = exact ? code.descriptor(index) : findKnownAddressBits(send, 0);
    int payload = descriptor >> 25 & 0xf;
    int response = descriptor >> 20 & 0x1f;
    int second = code.secondPayloadLength(index);
    if (send.has(InstructionControl.EXTENDED_IN_ADDRESS)
        && !send.source(0).isArf(Arf.SCALAR)
        && !send.has(InstructionControl.EXTENDED_IS_SURFACE_OFFSET)) {
      second =
          clampUnknownLength(
              findKnownAddressBits(send, InstructionControl.addressDword(send.control())) >> 6
                  & 0x1f,
              send.source(1));
    }
    return new DecodedSend(
        InstructionControl.sharedFunction(send.control()),
        descriptor,
        exact,
        exact ? payload : clampUnknownLength(payload, send.source(0)),
        second,
        exact ? response : clampUnknownLength(response, send.destination()));
  }

  boolean hasHeader() {
    return (descriptor & HEADER) != 0;
  }

  boolean isLscAtomic() {
    return lscOperation() >= LSC_FIRST_ATOMIC && lscOperation() <= LSC_LAST_ATOMIC;
  }

  boolean isLscTransposed() {
    return (lscOperation() == LSC_LOAD || lscOperation() == LSC_STORE)
        && (descriptor & LSC_TRANSPOSED) != 0;
  }

  private int lscOperation() {
    return descriptor & 0x3f;
  }

  private static int clampUnknownLength(int length, DecodedOperand operand) {
    return operand.isNull() ? 0 : Math.max(length, 1);
  }

  private static int findKnownAddressBits(DecodedInstruction send, int dword) {
    for (int index = send.index() - 1; index >= Math.max(send.index() - SEARCH_LIMIT, 0); index--) {
      DecodedInstruction writer = send.program().instructions().get(index);
      DecodedOperand destination = writer.destination();
      if (destination.isArf(Arf.ADDRESS) && destination.offset() == dword * Integer.BYTES) {
        DecodedOperand last = writer.sources().getLast();
        boolean setsBits = writer.opcode() == Opcode.OR || writer.opcode() == Opcode.MOV;
        return setsBits && last.isImmediate() ? Operand.immediateBits(last.operand()) : 0;
      }
    }
    return 0;
  }
}
