package dev.kiln.intel.isa.encoding;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;
import java.util.HashMap;
import java.util.Map;

/**
 * Encodes register-allocated instructions as bytes.
 *
 * <p>The input must have physical registers, resolved branch targets and no pseudo instructions. An
 * instruction with {@link InstructionControl#COMPACTED} takes 8 bytes if the compaction tables
 * allow it. Branches are never compacted, so one pass assigns all addresses and a second pass
 * patches the branch offsets.
 */
public final class Encoder {
  static final int COMPACT_BYTES = 8;
  static final int WIDE_BYTES = 16;

  private final Map<DeviceInfo, TemplateEncoder> encoders = new HashMap<>();
  private final Watchdog watchdog;
  private final IntColumn addresses;
  private final IntColumn branches;

  public Encoder(ColumnArena arena) {
    watchdog = arena.watchdog();
    addresses = arena.newIntColumn();
    branches = arena.newIntColumn();
  }

  /**
   * Appends the encoding of {@code code} to {@code out}.
   *
   * @throws InvalidInstructionException if an instruction cannot be encoded
   */
  public void encode(DeviceInfo device, MachineInstructionList code, ByteColumn out) {
    TemplateEncoder encoder = encoders.computeIfAbsent(device, TemplateEncoder::new);
    addresses.clear();
    branches.clear();
    for (int inst = 0, instCount = code.size(); inst < instCount; inst++) {
      watchdog.poll();
      addresses.add(out.size());
      try {
        encoder.append(code, inst, out);
      } catch (InvalidInstructionException e) {
        throw new InvalidInstructionException(inst, e);
      }
      if (InstructionControl.isAnyOf(code.control(inst), OpcodeSet.BRANCH)) {
        branches.add(inst);
      }
    }
    addresses.add(out.size());
    for (int i = 0; i < branches.size(); i++) {
      patchBranch(code, branches.get(i), out);
    }
  }

  /**
   * Returns the byte offset of {@code inst} from the first instruction of the last {@link #encode}
   * call.
   */
  public int address(int inst) {
    return addresses.get(inst) - addresses.get(0);
  }

  private void patchBranch(MachineInstructionList code, int inst, ByteColumn out) {
    int branchAddress = addresses.get(inst);
    long targets =
        Bitfield.encodeField(EncodingFields.JIP, addresses.get(code.jip(inst)) - branchAddress);
    if (code.opcode(inst).format() == Opcode.Format.JUMP_AND_JOIN) {
      targets |=
          Bitfield.encodeField(EncodingFields.UIP, addresses.get(code.uip(inst)) - branchAddress);
    }
    out.setLong(branchAddress + Long.BYTES, targets);
  }
}
