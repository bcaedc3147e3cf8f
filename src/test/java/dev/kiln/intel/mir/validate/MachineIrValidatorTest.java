package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.SampleProgram.ADDRESS;
import static dev.kiln.intel.mir.validate.SampleProgram.BREAK;
import static dev.kiln.intel.mir.validate.SampleProgram.COMPARE;
import static dev.kiln.intel.mir.validate.SampleProgram.DEFINE_INPUT;
import static dev.kiln.intel.mir.validate.SampleProgram.DEFINE_SCALAR;
import static dev.kiln.intel.mir.validate.SampleProgram.ELSE;
import static dev.kiln.intel.mir.validate.SampleProgram.ELSE_COPY;
import static dev.kiln.intel.mir.validate.SampleProgram.ENDIF;
import static dev.kiln.intel.mir.validate.SampleProgram.FINAL_SEND;
import static dev.kiln.intel.mir.validate.SampleProgram.IF;
import static dev.kiln.intel.mir.validate.SampleProgram.INPUT;
import static dev.kiln.intel.mir.validate.SampleProgram.LOAD;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_ADD;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_COMPARE;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_START;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_TAIL;
import static dev.kiln.intel.mir.validate.SampleProgram.SCALAR;
import static dev.kiln.intel.mir.validate.SampleProgram.SUM;
import static dev.kiln.intel.mir.validate.SampleProgram.TEMPORARY;
import static dev.kiln.intel.mir.validate.SampleProgram.THEN_ADD;
import static dev.kiln.intel.mir.validate.SampleProgram.THEN_COPY;
import static dev.kiln.intel.mir.validate.SampleProgram.WHILE;
import static dev.kiln.intel.mir.validate.SampleProgram.toOperand;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.validate.MachineIrValidator.Form;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Corrupts valid machine IR once for each rule, and checks the instruction and the message. */
class MachineIrValidatorTest {
  @AutoClose private final SampleProgram sample = new SampleProgram();

  static Stream<Corruption> createNestingCorruptions() {
    return Stream.of(
        new Corruption(ELSE, "no region is open", program -> program.setOpcode(IF, Opcode.NOP)),
        new Corruption(
            WHILE,
            "it does not match the region that starts at 9",
            program -> program.setOpcode(WHILE, Opcode.ENDIF)),
        new Corruption(
            ELSE, "the region is never closed", program -> program.setOpcode(ENDIF, Opcode.NOP)),
        new Corruption(
            BREAK,
            "the break is outside any loop",
            program -> program.setOpcode(LOOP_START, Opcode.NOP)),
        new Corruption(
            BREAK,
            "no halt_target follows the halt",
            program -> program.setOpcode(BREAK, Opcode.HALT)),
        new Corruption(
            BREAK,
            "the halt_target is at nesting depth 1",
            program -> program.setOpcode(BREAK, Opcode.HALT_TARGET)),
        new Corruption(
            BREAK,
            "the opcode is not allowed in the machine IR",
            program -> program.setOpcode(BREAK, Opcode.CONT)),
        new Corruption(
            LOAD,
            "the thread ends before the last instruction, 16",
            program -> program.toggleOption(LOAD, InstructionControl.END_OF_THREAD)),
        new Corruption(
            LOAD,
            "the last instruction does not end the thread",
            program -> program.code.truncate(FINAL_SEND)));
  }

  static Stream<Corruption> createOperandCorruptions() {
    return Stream.of(
        new Corruption(
            THEN_ADD,
            "does not have the opcode",
            program -> program.setOpcode(THEN_ADD, Opcode.ADD3)),
        new Corruption(
            THEN_ADD,
            "the destination is an immediate",
            program -> program.code.setDestination(THEN_ADD, Operand.ofUd(1))),
        new Corruption(
            THEN_ADD,
            "source 0 is v14, out of range [0, 14)",
            program -> program.code.setSource(THEN_ADD, 0, toOperand(14))),
        new Corruption(
            THEN_ADD,
            "source 0 has byte offset 32, out of range [0, 32)",
            program ->
                program.code.setSource(THEN_ADD, 0, Operand.withOffset(toOperand(INPUT), 32))),
        new Corruption(
            THEN_ADD,
            "the destination extends to v6, but its register block ends at v5",
            program -> program.code.setDestination(THEN_ADD, toOperand(SUM + 1))),
        new Corruption(
            DEFINE_SCALAR,
            "the destination accesses 8 bytes of the 4-byte scalar v3",
            program ->
                program.code.setDestination(
                    DEFINE_SCALAR, Operand.withOffset(toOperand(SCALAR), 4))),
        new Corruption(
            THEN_ADD,
            "source 0 is physical before register assignment",
            program -> program.code.setSource(THEN_ADD, 0, Operand.ofGrf(4, DataType.UD))),
        new Corruption(
            THEN_ADD,
            "v5 is written without the mask but is not UNMASKED",
            program -> program.toggleOption(THEN_ADD, InstructionControl.NO_MASK)),
        new Corruption(
            THEN_COPY,
            "it has the COPY flag but is not a raw move between vregs",
            program -> program.code.setSource(THEN_COPY, 0, Operand.negate(toOperand(SUM)))));
  }

  static Stream<Corruption> createSendCorruptions() {
    return Stream.of(
        new Corruption(
            LOAD,
            "the payload length 0 is out of range [1, 15]",
            program -> program.code.setLengths(LOAD, 0, 0, 2)),
        new Corruption(
            LOAD,
            "source 0 extends to v10, but its register block ends at v9",
            program -> program.code.setLengths(LOAD, 3, 0, 2)),
        new Corruption(
            LOAD,
            "source 1 must be a general register, because its length is 1",
            program -> program.code.setLengths(LOAD, 2, 1, 2)),
        new Corruption(
            LOAD,
            "the destination must be null, because its length is 0",
            program -> program.code.setLengths(LOAD, 2, 0, 0)),
        new Corruption(
            LOAD,
            "source 0 starts at byte 4 of a register, not at byte 0",
            program -> program.code.setSource(LOAD, 0, Operand.withOffset(toOperand(ADDRESS), 4))),
        new Corruption(
            LOAD,
            "the two payloads overlap",
            program -> {
              program.code.setSource(LOAD, 1, toOperand(ADDRESS + 1));
              program.code.setLengths(LOAD, 2, 1, 2);
            }),
        new Corruption(
            FINAL_SEND,
            "an end-of-thread send has a response",
            program -> {
              program.code.setDestination(FINAL_SEND, toOperand(TEMPORARY));
              program.code.setLengths(FINAL_SEND, 2, 0, 2);
            }),
        new Corruption(
            FINAL_SEND,
            "the end-of-thread payload v1 is not a FINAL_PAYLOAD",
            program -> program.code.setSource(FINAL_SEND, 0, toOperand(INPUT))));
  }

  static Stream<Corruption> createFlagCorruptions() {
    return Stream.of(
        new Corruption(
            IF, "f1.0 is read but is not written on every path", program -> program.setFlag(IF, 2)),
        new Corruption(
            BREAK,
            "f0.1 is read but is not written on every path",
            program -> {
              program.code.overwrite(ELSE_COPY, program.code, LOOP_COMPARE);
              program.setFlag(LOOP_COMPARE, 2);
            }),
        new Corruption(
            DEFINE_SCALAR,
            "f0.0 is read but is not written on every path",
            program -> program.code.setSource(DEFINE_SCALAR, 0, Operand.ofFlag(0, DataType.UW))),
        new Corruption(
            COMPARE,
            "flag register 2 is out of range [0, 2)",
            program -> program.setFlag(COMPARE, 4)),
        new Corruption(
            BREAK,
            "32 flag bits from bit 16 extend past the end of f0",
            program ->
                program.code.setControl(
                    BREAK, InstructionControl.withExecSize(program.code.control(BREAK), 32))));
  }

  static Stream<Corruption> createDefinitionCorruptions() {
    return Stream.of(
        new Corruption(
            COMPARE,
            "source 0 reads v1, which has no earlier definition",
            program -> program.code.setDestination(DEFINE_INPUT, toOperand(TEMPORARY))),
        new Corruption(
            COMPARE,
            "source 1 reads v3, which has no earlier definition",
            program -> program.code.setDestination(DEFINE_SCALAR, Operand.NULL)),
        new Corruption(
            LOOP_ADD,
            "source 0 reads v10, which has no earlier definition",
            program -> program.code.setSource(LOOP_ADD, 0, toOperand(TEMPORARY))),
        new Corruption(
            LOAD,
            "source 0 reads v10, which has no earlier definition",
            program -> {
              program.code.setDestination(LOOP_TAIL, Operand.NULL);
              program.code.setSource(LOAD, 0, toOperand(TEMPORARY));
            }),
        new Corruption(
            ELSE_COPY,
            "source 0 reads v4, which is defined only in a branch that has ended",
            program -> program.code.setSource(ELSE_COPY, 0, toOperand(SUM))),
        new Corruption(
            LOOP_ADD,
            "source 0 reads v4, which is defined only in a branch that has ended",
            program -> program.code.setSource(LOOP_ADD, 0, toOperand(SUM))));
  }

  static Stream<Corruption> createPhysicalCorruptions() {
    return Stream.of(
        new Corruption(
            THEN_ADD,
            "source 0 is virtual after register assignment",
            program -> program.code.setSource(THEN_ADD, 0, toOperand(INPUT))),
        new Corruption(
            THEN_ADD,
            "the destination extends to r128, but there are 128 registers",
            program -> program.code.setDestination(THEN_ADD, Operand.ofGrf(127, DataType.UD))),
        new Corruption(
            FINAL_SEND,
            "the end-of-thread payload r111 is below r112",
            program -> program.code.setSource(FINAL_SEND, 0, Operand.ofGrf(111, DataType.UD))));
  }

  @ParameterizedTest
  @MethodSource({
    "createNestingCorruptions",
    "createOperandCorruptions",
    "createSendCorruptions",
    "createFlagCorruptions",
    "createDefinitionCorruptions"
  })
  void rejectsCorruptedVirtualCode(Corruption corruption) {
    corruption.assertDetected(
        sample, () -> MachineIrValidator.validate(sample.machine, Form.VIRTUAL));
  }

  @ParameterizedTest
  @MethodSource("createPhysicalCorruptions")
  void rejectsCorruptedPhysicalCode(Corruption corruption) {
    sample.rewriteToPhysical();
    corruption.assertDetected(
        sample, () -> MachineIrValidator.validate(sample.machine, Form.ASSIGNED));
  }

  @Test
  void acceptsUnloadedPooledConstantAfterSelection() {
    sample.code.setSource(THEN_ADD, 1, sample.machine.loadConstant(Operand.ofUd(9)));
    assertDoesNotThrow(() -> MachineIrValidator.validate(sample.machine, Form.SELECTED));
  }
}
