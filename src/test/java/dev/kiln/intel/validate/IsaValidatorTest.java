package dev.kiln.intel.validate;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Iga;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.encoding.Encoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests that the ISA validator accepts code that runs on hardware and rejects mutations of it. */
class IsaValidatorTest {
  private static final int SMALL_PROGRAM_BYTES = 2000;

  private final ColumnArena arena = new ColumnArena();
  private final MachineInstructionList code = new MachineInstructionList(arena);
  private final Encoder encoder = new Encoder(arena);
  private final ByteColumn bytes = arena.newByteColumn();
  @TempDir Path directory;

  @AfterEach
  void close() {
    arena.close();
  }

  @ParameterizedTest
  @EnumSource
  void acceptsAllMesaKernels(Architecture architecture) {
    for (ReferenceKernels.Program program : ReferenceKernels.compileWithMesa(architecture)) {
      assertEquals(
          List.of(),
          IsaValidator.check(
              DeviceTable.findDevice(architecture)
                  .withRegisterCount(program.registerCount.getAsInt()),
              program.bytes),
          program.name);
    }
  }

  @ParameterizedTest
  @EnumSource
  void detectsZeroDestinationStrideAmongSingleBitFlips(Architecture architecture) {
    long words = Operand.withStride(Operand.ofGrf(4, DataType.W), 2);
    code.add(
        InstructionControl.of(Opcode.MOV, 16),
        Operand.ofGrf(2, DataType.W),
        words,
        Operand.NULL,
        Operand.NULL);
    encoder.encode(DeviceTable.findDevice(architecture), code, bytes);
    List<ValidationError> errors = new ArrayList<>();
    for (int bit = 0; bit < bytes.size() * Byte.SIZE; bit++) {
      byte[] flipped = bytes.toArray();
      flipped[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      errors.addAll(IsaValidator.check(DeviceTable.findDevice(architecture), flipped));
    }
    assertTrue(errors.toString().contains("must not have a stride of 0"));
  }

  /**
   * Many of Mesa's waits are redundant, but a wait for the result of the previous instruction is
   * required.
   */
  @ParameterizedTest
  @EnumSource
  void detectsRemovedWaitForPreviousResult(Architecture architecture) {
    int mutantCount =
        assertDetectsMutations(
            architecture,
            "read after write",
            inst -> {
              boolean needed =
                  inst > 0
                      && code.opcode(inst).isArithmetic()
                      && readsResultOf(inst - 1, inst)
                      && code.swsb(inst) != Swsb.NONE;
              if (needed) {
                code.setSwsb(
                    inst,
                    Swsb.tokenMode(code.swsb(inst)) == SbidMode.SET
                        ? Swsb.ofToken(SbidMode.SET, Swsb.token(code.swsb(inst)))
                        : Swsb.NONE);
              }
              return needed;
            });
    assertTrue(mutantCount > 100, mutantCount + " mutants");
  }

  @ParameterizedTest
  @EnumSource
  void detectsMissingWaitForSendResult(Architecture architecture) {
    int mutantCount =
        assertDetectsMutations(
            architecture,
            "after write",
            inst -> {
              int swsb = code.swsb(inst);
              int unusedToken = DeviceTable.findDevice(architecture).tokenCount() - 1;
              boolean loads =
                  code.opcode(inst).isSend()
                      && code.responseLength(inst) > 0
                      && InstructionControl.sharedFunction(code.control(inst))
                          == SharedFunction.SAMPLER;
              if (!loads || usesToken(unusedToken)) {
                return false;
              }
              int distance =
                  Swsb.distance(swsb) == 0
                      ? 0
                      : Swsb.ofDistance(Swsb.pipe(swsb), Swsb.distance(swsb));
              code.setSwsb(inst, distance | Swsb.ofToken(SbidMode.SET, unusedToken));
              return true;
            });
    assertTrue(mutantCount > 30, mutantCount + " mutants");
  }

  @ParameterizedTest
  @EnumSource
  void detectsRegionSpanningMoreThanTwoRegisters(Architecture architecture) {
    int mutantCount =
        assertDetectsMutations(
            architecture,
            "two registers",
            inst -> {
              long source = code.source(inst, 0);
              boolean full =
                  code.opcode(inst).format() == Opcode.Format.BINARY
                      && Operand.isGrf(source)
                      && Operand.computeSpanBytes(source, code.execSize(inst))
                          >= DeviceTable.findDevice(architecture).registerBytes()
                      && Operand.stride(source) == 1;
              if (full) {
                code.setSource(inst, 0, Operand.withStride(source, 4));
              }
              return full;
            });
    assertTrue(mutantCount > 100, mutantCount + " mutants");
  }

  @ParameterizedTest(name = "{1}")
  @CsvFileSource(
      resources = "broken.csv",
      delimiter = '#',
      commentCharacter = '`',
      numLinesToSkip = 1)
  void reportsViolatedRule(Architecture architecture, String rule, String program) {
    String end =
        architecture == Architecture.XE_LP
            ? "send.ts (8|M0) null r127 null 0x0 0x02000000 {EOT,@1}"
            : "send.gtwy (8|M0) null r127 null:0 0x0 0x02000000 {EOT,A@1,$9}";
    String text = program.replace(" / ", "\n") + (program.contains("EOT") ? "" : "\n" + end) + "\n";
    List<ValidationError> errors =
        IsaValidator.check(
            DeviceTable.findDevice(architecture),
            new Iga(architecture, directory).assemble(text, "-Wnone"));
    assertTrue(errors.stream().anyMatch(error -> error.rule().contains(rule)), errors::toString);
  }

  @Test
  void reportsBothInstructionsOfHazard() {
    long first = Operand.ofGrf(2, DataType.F);
    code.add(InstructionControl.of(Opcode.MOV, 8), first, Operand.ofF(1));
    code.add(InstructionControl.of(Opcode.MOV, 8), Operand.ofGrf(3, DataType.F), first);
    assertEquals(
        List.of(
            "the program has no end-of-thread send",
            "at byte 16, mov (8|M0) r3.0<1>:f r2.0<1;1,0>:f: read after write: no wait for mov"
                + " (8|M0) r2.0<1>:f 0x3F800000:f at byte 0"),
        validateCode(Architecture.XE_LP).stream().map(ValidationError::toString).toList());
  }

  @Test
  void reportsUndecodableBytes() {
    assertEquals(
        "[at byte 0: truncated instruction: 3 bytes remain, but the next qword needs 8]",
        IsaValidator.check(DeviceTable.findDevice(Architecture.XE2), new byte[3]).toString());
  }

  /**
   * Applies {@code mutation} to one instruction of each small program, asserts that {@code rule} is
   * reported, and returns the mutant count.
   */
  private int assertDetectsMutations(
      Architecture architecture, String rule, IntPredicate mutation) {
    Random random = new Random(1);
    int mutantCount = 0;
    for (ReferenceKernels.Program program : ReferenceKernels.compileWithMesa(architecture)) {
      if (program.bytes.length > SMALL_PROGRAM_BYTES) {
        continue;
      }
      new Decoder(DeviceTable.findDevice(architecture)).decode(program.bytes, code);
      for (int inst = random.nextInt(code.size()); inst < code.size(); inst++) {
        if (mutation.test(inst)) {
          mutantCount++;
          assertTrue(
              validateCode(architecture).stream().anyMatch(error -> error.rule().contains(rule)),
              program.name
                  + ": "
                  + AssemblyPrinter.formatInstruction(
                      DeviceTable.findDevice(architecture), code, inst));
          break;
        }
      }
    }
    return mutantCount;
  }

  private boolean readsResultOf(int producer, int inst) {
    long result = code.destination(producer);
    long source = code.source(inst, 0);
    return code.opcode(producer).isArithmetic()
        && Operand.isGrf(result)
        && Operand.isGrf(source)
        && Operand.number(result) == Operand.number(source)
        && Operand.offset(result) == Operand.offset(source);
  }

  private boolean usesToken(int token) {
    for (int inst = 0; inst < code.size(); inst++) {
      boolean waitsForAll =
          code.opcode(inst) == Opcode.SYNC
              && InstructionControl.syncFunction(code.control(inst)) == SyncFunction.ALLWR;
      if (waitsForAll
          || (Swsb.tokenMode(code.swsb(inst)) != SbidMode.NONE
              && Swsb.token(code.swsb(inst)) == token)) {
        return true;
      }
    }
    return false;
  }

  private List<ValidationError> validateCode(Architecture architecture) {
    bytes.clear();
    encoder.encode(DeviceTable.findDevice(architecture), code, bytes);
    return IsaValidator.check(DeviceTable.findDevice(architecture), bytes.toArray());
  }
}
