package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.SampleProgram.ADDRESS;
import static dev.kiln.intel.mir.validate.SampleProgram.DEFINE_INPUT;
import static dev.kiln.intel.mir.validate.SampleProgram.DEFINE_SCALAR;
import static dev.kiln.intel.mir.validate.SampleProgram.HEADER;
import static dev.kiln.intel.mir.validate.SampleProgram.INPUT;
import static dev.kiln.intel.mir.validate.SampleProgram.LOAD;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_ADD;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_COMPARE;
import static dev.kiln.intel.mir.validate.SampleProgram.LOOP_TAIL;
import static dev.kiln.intel.mir.validate.SampleProgram.PHI;
import static dev.kiln.intel.mir.validate.SampleProgram.REGISTER_BYTES;
import static dev.kiln.intel.mir.validate.SampleProgram.SCALAR;
import static dev.kiln.intel.mir.validate.SampleProgram.SUM;
import static dev.kiln.intel.mir.validate.SampleProgram.TEMPORARY;
import static dev.kiln.intel.mir.validate.SampleProgram.THEN_ADD;
import static dev.kiln.intel.mir.validate.SampleProgram.toOperand;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Operand;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Corrupts a valid register assignment once for each rule. */
class AllocationValidatorTest {
  @AutoClose private final SampleProgram sample = new SampleProgram();

  static Stream<Corruption> createAddressCorruptions() {
    return Stream.of(
        new Corruption(
            THEN_ADD,
            "v5 (r128, byte 0) is outside the 128 registers",
            program -> program.assignBlock(SUM, 127)),
        new Corruption(
            THEN_ADD,
            "v5 (r32, byte 0) is outside the budget of 48 registers",
            program -> program.assignBlock(SUM, 31)),
        new Corruption(
            THEN_ADD,
            "v4 (r0, byte 0) is in a reserved register",
            program -> {
              program.machine.reserveThreadHeader();
              program.assignBlock(SUM, 0);
            }),
        new Corruption(
            THEN_ADD,
            "v5 (r20, byte 0) is not consecutive with v4 (r4, byte 0)",
            program -> program.byteAddresses[SUM + 1] = 20 * REGISTER_BYTES),
        new Corruption(
            DEFINE_SCALAR,
            "v3 (r3, byte 2) is not aligned to 4 bytes",
            program -> program.byteAddresses[SCALAR] += 2),
        new Corruption(
            DEFINE_INPUT,
            "v0 (r20, byte 0) is in the thread payload at r0",
            program -> program.byteAddresses[HEADER] = 20 * REGISTER_BYTES));
  }

  static Stream<Corruption> createInterferenceCorruptions() {
    return Stream.of(
        new Corruption(
            THEN_ADD,
            "overlaps v2 (r2, byte 0), which is live until instruction 7",
            program -> program.assignBlock(SUM, INPUT)),
        new Corruption(
            DEFINE_SCALAR,
            "overlaps v1 (r1, byte 0), which is live until instruction 7",
            program -> program.byteAddresses[SCALAR] = INPUT * REGISTER_BYTES + 28),
        new Corruption(
            // The next iteration reads PHI.
            LOOP_TAIL,
            "overlaps v7 (r7, byte 0), which is live until instruction 14",
            program -> program.assignBlock(TEMPORARY, PHI)),
        new Corruption(
            // The lanes that have left the loop keep ADDRESS while the others start the next
            // iteration.
            LOOP_ADD,
            "overlaps v9 (r9, byte 0), which is live until instruction 15",
            program -> {
              program.code.overwrite(LOOP_COMPARE, program.code, LOOP_ADD);
              program.code.overwrite(LOOP_ADD, program.code, LOOP_TAIL);
              program.code.setDestination(LOOP_TAIL, Operand.NULL);
              program.assignBlock(TEMPORARY, ADDRESS);
            }));
  }

  static Stream<Corruption> createCoalescingCorruptions() {
    return Stream.of(
        new Corruption(
            THEN_ADD,
            "the write of v4 overwrites the coalesced v1, which is still live",
            program -> {
              program.coalesceBlock(SUM, INPUT);
              program.code.setSource(LOAD, 0, toOperand(INPUT));
            }),
        new Corruption(
            LOOP_TAIL,
            "the write of v10 overwrites the coalesced v6, which is still live",
            program -> program.coalesceBlock(TEMPORARY, PHI)),
        new Corruption(
            THEN_ADD,
            "the write of v4 overwrites the coalesced v1, which is live in disabled lanes",
            program -> {
              program.coalesceBlock(SUM, INPUT);
              program.toggleOption(THEN_ADD, InstructionControl.NO_MASK);
            }),
        new Corruption(
            LOOP_TAIL,
            "the write of v10 overwrites the coalesced v8, which is live in disabled lanes",
            program -> {
              program.coalesceBlock(TEMPORARY, ADDRESS);
              program.toggleOption(LOOP_TAIL, InstructionControl.NO_MASK);
            }));
  }

  @ParameterizedTest
  @MethodSource({
    "createAddressCorruptions",
    "createInterferenceCorruptions",
    "createCoalescingCorruptions"
  })
  void rejectsCorruptedAssignment(Corruption corruption) {
    corruption.assertDetected(sample, this::validateSample);
  }

  @Test
  void acceptsCoalescingOfValuesThatAreLiveInDifferentLanes() {
    sample.coalesceBlock(SUM, INPUT);
    sample.coalesceBlock(PHI, INPUT);
    assertDoesNotThrow(this::validateSample);
  }

  @Test
  void acceptsRegisterReuseAfterLastUse() {
    sample.assignBlock(TEMPORARY, INPUT);
    assertDoesNotThrow(this::validateSample);
  }

  private void validateSample() {
    AllocationValidator.validate(sample.machine, sample, 48);
  }
}
