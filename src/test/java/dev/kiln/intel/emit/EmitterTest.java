package dev.kiln.intel.emit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Iga;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.intel.validate.IsaValidator;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EmitterTest {
  private static final int RANDOM_PROGRAM_COUNT = Integer.getInteger("kiln.programs", 300);

  private final ColumnArena arena = new ColumnArena();
  private final MachineInstructionList decoded = new MachineInstructionList(arena);
  private final MachineInstructionList code = new MachineInstructionList(arena);
  private final Emitter emitter = new Emitter(arena);
  private final ByteColumn bytes = arena.newByteColumn();
  @TempDir Path directory;

  @AfterEach
  void close() {
    arena.close();
  }

  @ParameterizedTest
  @EnumSource
  void emitsValidCodeForRandomPrograms(Architecture architecture) {
    for (int seed = 0; seed < RANDOM_PROGRAM_COUNT; seed++) {
      byte[] program =
          emitProgram(architecture, new RandomProgram(architecture, code, seed).generateProgram());
      assertEquals(
          List.of(),
          IsaValidator.check(DeviceTable.findDevice(architecture), program),
          "seed " + seed);
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = "XE3",
      mode = EnumSource.Mode.EXCLUDE) // Mesa uses gather sends, which Kiln only decodes.
  void reemitsMesaProgramsAsValidSmallerCode(Architecture architecture) {
    long mesaBytes = 0;
    long emittedBytes = 0;
    for (ReferenceKernels.Program program : ReferenceKernels.compileWithMesa(architecture)) {
      new Decoder(DeviceTable.findDevice(architecture)).decode(program.bytes, decoded);
      AnnotationStripper.stripAnnotations(decoded, code);
      byte[] emitted =
          emitProgram(architecture, DeviceTable.findDevice(architecture).minSimdWidth());
      assertEquals(
          List.of(),
          IsaValidator.check(DeviceTable.findDevice(architecture), emitted),
          program.name);
      mesaBytes += program.bytes.length;
      emittedBytes += emitted.length;
    }
    assertTrue(emittedBytes < mesaBytes, emittedBytes + " against " + mesaBytes);
  }

  @Test
  void reportsAssemblyOfInstructionThatCannotBeEncoded() {
    long register = Operand.ofGrf(2, DataType.F);
    code.add(
        InstructionControl.of(Opcode.ADD, 8), register, Operand.ofGrf(128, DataType.F), register);
    String message =
        assertThrows(InvalidInstructionException.class, () -> emitProgram(Architecture.XE_LP, 8))
            .getMessage();
    assertTrue(message.startsWith("add (8|M0) r2.0<1>:f r128.0<8;8,1>:f"), message);
  }

  @Test
  void waitsOnlyForSubregisterThatIsRead() {
    assertEmits(
        Architecture.XE_LP,
        """
        (W) mov (1|M0) r2.0<1>:ud 0x10001:ud
        (W) mov (1|M0) r2.1<1>:ud 0x10002:ud
        (W) add (1|M0) r2.2<1>:ud r2.0<0;1,0>:ud 0x10003:ud {@2}
        (W) add (1|M0) r2.3<1>:ud r2.0<0;1,0>:ud 0x10004:ud
        """);
  }

  @Test
  void waitsForEntireRegisterSharedByTwoSourcesOnXeLp() {
    long scalars = Operand.ofGrf(2, DataType.UD);
    code.add(
        InstructionControl.of(Opcode.MOV, 1), Operand.selectElement(scalars, 2), Operand.ofUd(1));
    code.add(
        InstructionControl.of(Opcode.ADD, 1),
        Operand.ofGrf(3, DataType.UD),
        Operand.selectElement(scalars, 0),
        Operand.selectElement(scalars, 1));
    emitProgram(Architecture.XE_LP, 8);
    assertEquals(1, Swsb.distance(emitter.emitted().swsb(1)));
    emitProgram(Architecture.XE_HPG, 8);
    assertEquals(Swsb.NONE, emitter.emitted().swsb(1));
  }

  @Test
  void repeatsSkippableWaitBeforeNoMaskWrite() {
    assertEmits(
        Architecture.XE_HPG,
        """
        send.dc1 (8|M0) null r2 r3:1 0x0 0x02026E01 {$0}
        (f0.0) if (8|M0) END END
        (W) mov (8|M0) r9.0<1>:ud 0x10000:ud {A@1}
        mov (8|M0) r2.0<1>:ud 0x10001:ud {$0.src}
        (W) mov (8|M0) r3.0<1>:ud 0x10002:ud {$0.src}
        END:
        endif (8|M0) AFTER
        AFTER:
        """);
  }

  @Test
  void waitsAfterIndirectRead() {
    code.add(
        InstructionControl.of(Opcode.MOV, 8),
        Operand.ofGrf(2, DataType.UD),
        Operand.ofIndirect(0, 0, DataType.UD));
    code.add(
        InstructionControl.of(Opcode.MOV, 8), Operand.ofGrf(3, DataType.UD), Operand.ofUd(0x10001));
    emitProgram(Architecture.XE_HPG, 8);
    assertEquals(Swsb.ofDistance(Pipe.ALL, 1), emitter.emitted().swsb(1));
    emitProgram(Architecture.XE2, 16);
    assertEquals(Swsb.NONE, emitter.emitted().swsb(1));
  }

  @Test
  void waitsForDescriptorReadBeforeAddressWriteOnXe2() {
    long send =
        InstructionControl.withExtendedInAddress(
            InstructionControl.ofSend(SharedFunction.UGM, 16), 1);
    code.setLengths(code.add(send, Operand.NULL, Operand.ofGrf(2, DataType.UD)), 1, 0, 0);
    code.add(
        InstructionControl.of(Opcode.MOV, 1) | InstructionControl.NO_MASK,
        Operand.ofAddress(2, DataType.UD),
        Operand.ofUd(64));
    emitProgram(Architecture.XE2, 16);
    assertEquals(SbidMode.SRC, Swsb.tokenMode(emitter.emitted().swsb(1)));
    emitProgram(Architecture.XE_HPG, 16);
    assertEquals(SbidMode.NONE, Swsb.tokenMode(emitter.emitted().swsb(1)));
  }

  @Test
  void clearsAccumulatorBeforeEndOfThread() {
    code.add(
        InstructionControl.of(Opcode.ADDC, 8) | InstructionControl.ACCUMULATOR_WRITE,
        Operand.ofGrf(2, DataType.UD),
        Operand.ofGrf(3, DataType.UD),
        Operand.ofUd(1));
    code.setLengths(
        code.add(
            InstructionControl.ofSend(SharedFunction.THREAD_SPAWNER, 8)
                | InstructionControl.END_OF_THREAD,
            Operand.NULL,
            Operand.ofGrf(127, DataType.UD)),
        1,
        0,
        0);
    assertEquals(
        List.of(),
        IsaValidator.check(
            DeviceTable.findDevice(Architecture.XE_LP), emitProgram(Architecture.XE_LP, 8)));
    assertEquals(3, emitter.cost().instructionCount());
  }

  @Test
  void separatesMultiplicationsThatShareAFactor() {
    long factor = Operand.ofGrf(4, DataType.UD);
    long multiply = InstructionControl.of(Opcode.MUL, 16);
    code.add(
        multiply,
        Operand.ofGrf(2, DataType.D),
        Operand.ofGrf(3, DataType.D),
        Operand.selectSubelement(factor, DataType.UW, 1));
    code.add(
        multiply,
        Operand.ofGrf(5, DataType.D),
        Operand.ofGrf(3, DataType.D),
        Operand.selectSubelement(factor, DataType.UW, 0));
    emitProgram(Architecture.XE2, 16);
    assertEquals(Opcode.ADD, emitter.emitted().opcode(1));
    emitProgram(Architecture.XE_HPG, 16);
    assertEquals(2, emitter.cost().instructionCount());
  }

  @Test
  void splitsMatrixProductThatMayReuseSource1() {
    long control = InstructionControl.withFunction(InstructionControl.of(Opcode.DPAS, 8), 8);
    for (int rightRegister : new int[] {40, 48, 48}) {
      long sum = Operand.ofGrf(8 + 8 * code.size(), DataType.F);
      code.add(
          control,
          sum,
          sum,
          Operand.ofGrf(rightRegister, DataType.HF),
          Operand.ofGrf(60, DataType.HF));
    }
    assertEquals(
        List.of(
            "dpas.8x4 (8|M0) r8:f r8:f r40:hf r60.0:hf {$0}",
            "dpas.8x4 (8|M0) r12:f r12:f r40:hf r64.0:hf {$1}",
            "dpas.8x8 (8|M0) r16:f r16:f r48:hf r60.0:hf {$2}",
            "dpas.8x4 (8|M0) r24:f r24:f r48:hf r60.0:hf {$3}",
            "dpas.8x4 (8|M0) r28:f r28:f r48:hf r64.0:hf {$4}"),
        Iga.normalizeListing(
                AssemblyPrinter.formatProgram(DeviceTable.DG2, emitProgram(Architecture.XE_HPG, 8)))
            .stream()
            .filter(line -> line.contains("dpas"))
            .toList());
  }

  @Test
  void enablesChannelInFirstInstruction() {
    long upperHalf = InstructionControl.withChannelOffset(InstructionControl.of(Opcode.MOV, 8), 8);
    code.add(upperHalf, Operand.ofGrf(2, DataType.F), Operand.ofF(1));
    emitProgram(Architecture.XE_HPG, 16);
    assertEquals(
        "(W) mov (8|M8) r2.0<1>:f 0x3F800000:f {Compacted}",
        AssemblyPrinter.formatInstruction(
            DeviceTable.findDevice(Architecture.XE_HPG), emitter.emitted(), 0));
    code.setControl(0, InstructionControl.withPredicate(upperHalf, Predicate.NORMAL, false, 0));
    emitProgram(Architecture.XE_HPG, 16);
    assertEquals(2, emitter.cost().instructionCount());
    assertTrue(emitter.emitted().has(0, InstructionControl.NO_MASK));
  }

  @Test
  void weightsLoopBodyByTenInCycleEstimate() {
    long value = Operand.ofGrf(2, DataType.F);
    code.add(InstructionControl.of(Opcode.LOOP_START, 1));
    code.add(InstructionControl.of(Opcode.ADD, 8), value, value, value);
    code.add(InstructionControl.of(Opcode.WHILE, 8));
    emitProgram(Architecture.XE_LP, 8);
    assertEquals(1, emitter.cost().loopCount());
    assertEquals(10, emitter.cost().busyCycles(FunctionalUnit.FLOAT));
    assertEquals(10 * (1 + 8), emitter.cost().cycleCount());
  }

  /** Strips the annotations from {@code listing} and asserts that the emitter restores them. */
  private void assertEmits(Architecture architecture, String listing) {
    byte[] expected = new Iga(architecture, directory).assemble(listing);
    new Decoder(DeviceTable.findDevice(architecture)).decode(expected, decoded);
    AnnotationStripper.stripAnnotations(decoded, code);
    assertEquals(
        AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), expected),
        AssemblyPrinter.formatProgram(
            DeviceTable.findDevice(architecture), emitProgram(architecture, 8)));
  }

  private byte[] emitProgram(Architecture architecture, int simd) {
    bytes.clear();
    emitter.emit(DeviceTable.findDevice(architecture), simd, code, bytes);
    return bytes.toArray();
  }
}
