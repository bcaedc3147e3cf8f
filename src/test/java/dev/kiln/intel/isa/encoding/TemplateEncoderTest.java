package dev.kiln.intel.isa.encoding;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Compares cached encodings with those of {@link InstructionEncoder} and {@link Compaction}. */
class TemplateEncoderTest {
  private static final Opcode[] OPCODES = {Opcode.MOV, Opcode.ADD, Opcode.MAD, Opcode.SEND};

  private final ColumnArena arena = new ColumnArena();
  private final MachineInstructionList code = new MachineInstructionList(arena);
  private final ByteColumn actual = arena.newByteColumn();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    arena.close();
  }

  @ParameterizedTest
  @EnumSource
  void matchesDirectEncoding(Architecture architecture) {
    DeviceInfo device = DeviceTable.findDevice(architecture);
    TemplateEncoder templates = new TemplateEncoder(device);
    ByteColumn expected = arena.newByteColumn();
    for (int i = 0; i < 3000; i++) {
      int inst = addRandomInstruction(device);
      templates.append(code, inst, actual);
      encodeDirectly(device, inst, expected);
    }
    assertArrayEquals(expected.toArray(), actual.toArray());
  }

  @Test
  void rejectsRegisterOutOfRangeInCachedForm() {
    TemplateEncoder templates = new TemplateEncoder(DeviceTable.DEFAULT);
    long move = InstructionControl.of(Opcode.MOV, 8);
    long source = Operand.ofGrf(1, DataType.F);
    templates.append(code, code.add(move, Operand.ofGrf(127, DataType.F), source), actual);
    int invalid = code.add(move, Operand.ofGrf(128, DataType.F), source);
    assertThrows(InvalidInstructionException.class, () -> templates.append(code, invalid, actual));
  }

  /** Adds an instruction with three sources, even if its opcode encodes fewer. */
  private int addRandomInstruction(DeviceInfo device) {
    Opcode opcode = OPCODES[random.nextInt(OPCODES.length)];
    long control =
        opcode == Opcode.SEND
            ? InstructionControl.ofSend(SharedFunction.SAMPLER, 16)
            : InstructionControl.of(opcode, 16) | InstructionControl.COMPACTED;
    long second =
        opcode == Opcode.ADD && random.nextBoolean()
            ? Operand.ofF(random.nextInt(3))
            : createRegister(device);
    int inst =
        code.add(
            control,
            createRegister(device),
            createRegister(device),
            second,
            createRegister(device));
    if (opcode == Opcode.SEND) {
      code.setLengths(inst, 1 + random.nextInt(2), random.nextInt(2), random.nextInt(2));
      code.setDescriptors(inst, random.nextInt(2), 0);
    }
    code.setSwsb(inst, Swsb.ofDistance(Pipe.NONE, random.nextInt(Swsb.MAX_DISTANCE)));
    return inst;
  }

  private long createRegister(DeviceInfo device) {
    int offset = random.nextInt(8) == 0 ? device.registerBytes() : 0;
    return Operand.ofGrf(random.nextInt(device.registerCount() - 1), offset, DataType.F);
  }

  private void encodeDirectly(DeviceInfo device, int inst, ByteColumn out) {
    InstructionEncoder encoder = new InstructionEncoder(device);
    encoder.encode(code, inst);
    long low = encoder.low() | encoder.encodeSwsb(code.control(inst), code.swsb(inst));
    long compacted =
        Compaction.of(device.encoding()).compactInstruction(code.opcode(inst), low, encoder.high());
    if (compacted == Compaction.NOT_COMPACTABLE) {
      out.addLong(low);
      out.addLong(encoder.high());
    } else {
      out.addLong(compacted);
    }
  }
}
