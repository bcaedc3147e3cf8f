package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.VirtualRegisters;

/** Checks that the payloads and the response of each send agree with its lengths. */
final class SendValidator {
  /** The descriptor's message-length field has four bits. */
  private static final int MAX_PAYLOAD_LENGTH = 15;

  /** The payloads of an end-of-thread send must be in this many registers at the file's end. */
  static final int END_OF_THREAD_REGISTER_COUNT = 16;

  private final MachineProgram program;
  private final MachineInstructionList code;

  SendValidator(MachineProgram program) {
    this.program = program;
    code = program.code();
  }

  void validate() {
    for (int inst = 0; inst < code.size(); inst++) {
      if (code.opcode(inst).isSend()) {
        checkSend(inst);
      }
    }
  }

  private void checkSend(int inst) {
    int firstLength = code.payloadLength(inst);
    int secondLength = code.secondPayloadLength(inst);
    if (firstLength < 1 || firstLength > MAX_PAYLOAD_LENGTH) {
      throw program.createError(
          inst,
          "the payload length %d is out of range [1, %d]"
              .formatted(firstLength, MAX_PAYLOAD_LENGTH));
    }
    for (int operandIndex = 0; operandIndex <= DESTINATION; operandIndex++) {
      checkMessageOperand(inst, operandIndex);
    }
    int first = Operand.number(code.source(inst, 0));
    int second = Operand.number(code.source(inst, 1));
    if (secondLength > 0 && first < second + secondLength && second < first + firstLength) {
      throw program.createError(inst, "the two payloads overlap");
    }
    if (code.has(inst, InstructionControl.END_OF_THREAD)) {
      if (code.responseLength(inst) > 0) {
        throw program.createError(inst, "an end-of-thread send has a response");
      }
      if (program.device().has(DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD)) {
        checkEndOfThreadPayload(inst, 0);
        checkEndOfThreadPayload(inst, 1);
      }
    }
  }

  private void checkMessageOperand(int inst, int operandIndex) {
    long operand = program.getOperand(inst, operandIndex);
    int length = program.getMessageLength(inst, operandIndex);
    boolean isRegister = Operand.isVirtual(operand) || Operand.isGrf(operand);
    if (length > 0 ? !isRegister : !Operand.isNull(operand)) {
      throw program.createError(
          inst,
          "%s must be %s, because its length is %d"
              .formatted(
                  MachineProgram.formatOperandName(operandIndex),
                  length > 0 ? "a general register" : "null",
                  length));
    }
    if (isRegister && Operand.offset(operand) != 0) {
      throw program.createError(
          inst,
          "%s starts at byte %d of a register, not at byte 0"
              .formatted(MachineProgram.formatOperandName(operandIndex), Operand.offset(operand)));
    }
  }

  private void checkEndOfThreadPayload(int inst, int sourceIndex) {
    long payload = code.source(inst, sourceIndex);
    int number = Operand.number(payload);
    if (Operand.isVirtual(payload)
        && !program.registers().hasFlag(number, VirtualRegisters.FINAL_PAYLOAD)) {
      throw program.createError(
          inst, "the end-of-thread payload v%d is not a FINAL_PAYLOAD".formatted(number));
    }
    int minRegister = program.device().registerCount() - END_OF_THREAD_REGISTER_COUNT;
    if (Operand.isGrf(payload) && number < minRegister) {
      throw program.createError(
          inst, "the end-of-thread payload r%d is below r%d".formatted(number, minRegister));
    }
  }
}
