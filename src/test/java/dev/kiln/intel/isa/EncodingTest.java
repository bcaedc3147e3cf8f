package dev.kiln.intel.isa;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.encoding.Encoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Compares the decoder, encoder and assembly printer with iga64 and with other compilers' binaries.
 */
class EncodingTest {
  private final ColumnArena arena = new ColumnArena();
  private final MachineInstructionList code = new MachineInstructionList(arena);
  @TempDir Path directory;

  @AfterEach
  void close() {
    arena.close();
  }

  @ParameterizedTest
  @EnumSource
  void roundTripsMesaBinaries(Architecture architecture) {
    byte[] bytes =
        ReferenceKernels.concatenatePrograms(ReferenceKernels.compileWithMesa(architecture));
    new Decoder(DeviceTable.findDevice(architecture)).decode(bytes, code);
    assertArrayEquals(bytes, encodeProgram(architecture));
    assertMatchesIga(architecture, bytes);
  }

  @ParameterizedTest
  @EnumSource
  void roundTripsIntelBinaries(Architecture architecture) {
    for (ReferenceKernels.Program program :
        ReferenceKernels.compileWithOcloc(architecture, directory)) {
      assertMatchesIga(architecture, program.bytes);
    }
  }

  @ParameterizedTest
  @EnumSource
  void decodesEveryCompactionEntryLikeIga(Architecture architecture) {
    Iga iga = new Iga(architecture, directory);
    Random random = new Random(1);
    ByteColumn all = arena.newByteColumn();
    Opcode[] opcodes = {Opcode.ADD, Opcode.MOV, Opcode.MAD};
    // Register 0x20 exists in both files, as r32 and acc0. The other bits are table indices.
    long registers =
        architecture.compareTo(Architecture.XE2) >= 0
            ? 0x2000_2020_0000_0000L
            : 0x2000_2000_0020_0000L;
    long indices =
        architecture.compareTo(Architecture.XE2) >= 0
            ? 0x00ff_0000_fffc_0000L
            : 0x00ff_00ff_ff00_0000L;
    for (int i = 0; i < 6000; i++) {
      Opcode opcode = opcodes[i % opcodes.length];
      long qword = (random.nextLong() & indices) | registers | opcode.encoding() | 1L << 29;
      if (opcode == Opcode.MAD) {
        qword = Bitfield.withField(qword, Bitfield.ofBits(55, 48), 0x20);
      }
      if (canDecode(architecture, qword)) {
        all.addLong(qword);
      }
    }
    assertTrue(all.size() > Long.BYTES * 3000);
    Iga.assertSameInstructions(
        iga.disassemble(all.toArray()),
        Iga.normalizeListing(
            AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), all.toArray())));
  }

  /**
   * Returns whether {@code qword} decodes. Some table entries apply only to other source counts or
   * to the systolic unit.
   */
  private boolean canDecode(Architecture architecture, long qword) {
    try {
      new Decoder(DeviceTable.findDevice(architecture))
          .decode(ByteBuffer.allocate(Long.BYTES).putLong(0, Long.reverseBytes(qword)), code);
      return true;
    } catch (InvalidInstructionException e) {
      return false;
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"XE_HPG", "XE2"})
  void roundTripsMatrixInstructions(Architecture architecture) {
    String common =
        """
        dpas.8x8 (W|M0) r8:f r16:f r24:hf r32.0:hf {Atomic}
        dpas.8x1 (W|M0) r120:f null:f r2:bf r3.0:bf {@1,$3}
        (W) dpas.8x3 (W|M0) r8:d r8:d r24:b r32.0:ub {$15}
        dpas.8x8 (W|M0) r8:ud r16:ud r24:ub r32.0:ub {$2.dst}
        mov (W|M0) r1.0<1>:bf r2.0<1;1,0>:f
        mad (W|M0) r1.0<1>:f r2.0<1;0>:bf r3.0<1;0>:bf r4.0<1>:f
        """;
    String sinceXe2 =
        """
        dpas.8x2 (16|M0) r0:hf r2:hf r4:hf r13.16:hf {@2,$3.src}
        dpas.8x8 (16|M0) r0:bf r4:f r16:bf r32.0:bf {@7,$31.dst}
        dpas.8x8 (16|M0) r8:f r16:f r24:hf r32.0:hf {Compacted,$1}
        dpas.8x2 (16|M0) r8:d r16:d r24:b r32.0:ub {Atomic,Compacted}
        """;
    String listing =
        architecture == Architecture.XE2
            ? common.replace("W|", "16|") + sinceXe2
            : common.replace("W|", "8|");
    byte[] bytes = new Iga(architecture, directory).assemble(listing, "-Wnone");
    assertMatchesIga(architecture, bytes);
    assertArrayEquals(bytes, encodeProgram(architecture));
  }

  @Test
  void rejectsOperandsThatCannotBeEncoded() {
    long mad = InstructionControl.of(Opcode.MAD, 8);
    long register = Operand.ofGrf(2, DataType.F);
    code.add(mad, register, register, Operand.ofF(1), register);
    assertEquals(
        "instruction 0: a ternary source 1 cannot be an immediate",
        assertThrows(InvalidInstructionException.class, () -> encodeProgram(Architecture.XE_LP))
            .getMessage());
    code.setSource(0, 1, Operand.ofVirtual(7, DataType.F));
    assertThrows(InvalidInstructionException.class, () -> encodeProgram(Architecture.XE_LP));
    code.setSource(0, 1, Operand.ofGrf(127, 32, DataType.F));
    assertThrows(InvalidInstructionException.class, () -> encodeProgram(Architecture.XE_LP));
    assertEquals(16, encodeProgram(Architecture.XE2).length);
  }

  @Test
  void rejectsInvalidInstructionBytes() {
    Decoder decoder = new Decoder(DeviceTable.findDevice(Architecture.XE_LP));
    byte[] bytes = new byte[32];
    bytes[16] = 0x7f;
    assertEquals(
        "at byte 16: unknown opcode 0x7f",
        assertThrows(InvalidInstructionException.class, () -> decoder.decode(bytes, code))
            .getMessage());
    assertThrows(
        InvalidInstructionException.class,
        () -> decoder.decode(new byte[] {0x61, 0, 0, 0, 0, 0, 0, 0}, code));
  }

  private void assertMatchesIga(Architecture architecture, byte[] bytes) {
    Iga iga = new Iga(architecture, directory);
    new Decoder(DeviceTable.findDevice(architecture)).decode(bytes, code);
    String listing = AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), code);
    List<String> expected = iga.disassemble(bytes);
    Iga.assertSameInstructions(expected, Iga.normalizeListing(listing));
    Iga.assertSameInstructions(expected, iga.disassemble(encodeProgram(architecture)));
    Iga.assertSameInstructions(
        iga.disassemble(encodeAsIgaAssembles(architecture)),
        iga.disassemble(
            iga.assemble(
                AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), code),
                "-Wnone")));
  }

  /**
   * Encodes the code with a token on each end-of-thread send, and with ExBSO on each gather send
   * whose extended descriptor is in a register. Mesa omits them, which iga64 disassembles but
   * cannot assemble.
   */
  private byte[] encodeAsIgaAssembles(Architecture architecture) {
    for (int inst = 0; inst < code.size(); inst++) {
      int swsb = Swsb.ofToken(SbidMode.SET, 0);
      if (architecture.compareTo(Architecture.XE2) >= 0
          && code.has(inst, InstructionControl.END_OF_THREAD)
          && Swsb.tokenMode(code.swsb(inst)) == SbidMode.NONE) {
        code.setSwsb(inst, swsb);
      }
      if (code.opcode(inst).isSend()
          && code.has(inst, InstructionControl.EXTENDED_IN_ADDRESS)
          && Operand.isArf(code.source(inst, 0), Arf.SCALAR)) {
        code.setControl(inst, code.control(inst) | InstructionControl.EXTENDED_IS_SURFACE_OFFSET);
      }
    }
    return encodeProgram(architecture);
  }

  private byte[] encodeProgram(Architecture architecture) {
    ByteColumn out = arena.newByteColumn();
    DeviceInfo device = DeviceTable.findDevice(architecture);
    new Encoder(arena).encode(device.withRegisterCount(device.maxRegisterCount()), code, out);
    return out.toArray();
  }
}
