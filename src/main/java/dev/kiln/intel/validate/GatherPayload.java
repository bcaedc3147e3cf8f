package dev.kiln.intel.validate;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.Opcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;

/** Resolves the payload of a gather send, whose register numbers are bytes of {@code s0}. */
final class GatherPayload {
  private static final int SEARCH_LIMIT = 64;
  private static final int UNKNOWN = -1;

  private GatherPayload() {}

  /** Returns whether {@code instruction} is a move of an immediate to {@code s0}. */
  static boolean isScalarMove(DecodedInstruction instruction) {
    return instruction.opcode() == Opcode.MOV
        && instruction.destination().isArf(Arf.SCALAR)
        && instruction.source(0).isImmediate();
  }

  /** Returns those payload registers of {@code send} that an earlier scalar move specifies. */
  static IntList listKnownRegisters(DecodedInstruction send, int length) {
    IntList registers = new IntArrayList();
    for (int index = 0; index < length; index++) {
      int register = findScalarByte(send, send.source(0).offset() + index);
      if (register != UNKNOWN) {
        registers.add(register);
      }
    }
    return registers;
  }

  private static int findScalarByte(DecodedInstruction send, int byteOffset) {
    for (int index = send.index() - 1; index >= Math.max(send.index() - SEARCH_LIMIT, 0); index--) {
      DecodedInstruction writer = send.program().instructions().get(index);
      DecodedOperand destination = writer.destination();
      int position = byteOffset - destination.offset();
      if (destination.isArf(Arf.SCALAR)
          && position >= 0
          && position < destination.bytes() * writer.execSize()) {
        return isScalarMove(writer) && writer.execSize() == 1
            ? (int) (writer.getImmediateBits() >> (position * Byte.SIZE)) & 0xff
            : UNKNOWN;
      }
    }
    return UNKNOWN;
  }
}
