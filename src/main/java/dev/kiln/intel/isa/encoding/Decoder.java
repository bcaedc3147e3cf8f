package dev.kiln.intel.isa.encoding;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.EncodingPreconditions;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Decodes machine code bytes to instructions, with branch targets as instruction indices.
 *
 * <p>A send's lengths are those encoded in the instruction; the lengths of a descriptor in the
 * address register decode as zero.
 */
public final class Decoder {
  private final InstructionDecoder instructions;

  public Decoder(DeviceInfo device) {
    instructions = new InstructionDecoder(device);
  }

  /**
   * Replaces the contents of {@code code} with the instructions in {@code bytes}.
   *
   * @throws InvalidInstructionException if {@code bytes} contains an invalid or unsupported
   *     instruction
   */
  public void decode(byte[] bytes, MachineInstructionList code) {
    decode(ByteBuffer.wrap(bytes), code);
  }

  /** Decodes the remaining bytes of {@code buffer} without changing its position. */
  public void decode(ByteBuffer buffer, MachineInstructionList code) {
    ByteBuffer bytes = buffer.slice().order(ByteOrder.LITTLE_ENDIAN);
    code.clear();
    while (bytes.hasRemaining()) {
      int address = bytes.position();
      try {
        decodeNextInstruction(bytes, code);
      } catch (InvalidInstructionException e) {
        throw new InvalidInstructionException("at byte " + address, e);
      }
    }
    int[] addresses = computeAddresses(code);
    for (int inst = 0; inst < code.size(); inst++) {
      Opcode opcode = code.opcode(inst);
      if (opcode.isBranch()) {
        boolean hasUip = opcode.format() == Opcode.Format.JUMP_AND_JOIN;
        code.setJip(inst, resolveTarget(addresses, inst, code.jip(inst)));
        code.setUip(inst, hasUip ? resolveTarget(addresses, inst, code.uip(inst)) : 0);
      }
    }
  }

  /** Returns the byte address of each instruction of {@code code}, followed by the end address. */
  public static int[] computeAddresses(MachineInstructionList code) {
    int[] addresses = new int[code.size() + 1];
    for (int inst = 0; inst < code.size(); inst++) {
      int bytes =
          code.has(inst, InstructionControl.COMPACTED) ? Encoder.COMPACT_BYTES : Encoder.WIDE_BYTES;
      addresses[inst + 1] = addresses[inst] + bytes;
    }
    return addresses;
  }

  private void decodeNextInstruction(ByteBuffer bytes, MachineInstructionList code) {
    long low = readQword(bytes);
    if (Bitfield.isSet(low, EncodingFields.COMPACTED)) {
      instructions.decodeCompacted(low, code);
    } else if (low != 0 || bytes.hasRemaining()) {
      // Trailing zero padding is skipped; its size need not be a multiple of 16 bytes.
      instructions.decodeWide(low, readQword(bytes), code);
    }
  }

  private static long readQword(ByteBuffer bytes) {
    EncodingPreconditions.require(
        bytes.remaining() >= Long.BYTES,
        "truncated instruction: %d bytes remain, but the next qword needs %d",
        bytes.remaining(),
        Long.BYTES);
    return bytes.getLong();
  }

  private static int resolveTarget(int[] addresses, int inst, int distance) {
    int target = Arrays.binarySearch(addresses, addresses[inst] + distance);
    if (target < 0) {
      throw new InvalidInstructionException(
          "at byte "
              + addresses[inst]
              + ": branch offset "
              + distance
              + " does not point to an instruction");
    }
    return target;
  }
}
