package dev.kiln.intel.mir;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Operand;

/**
 * Legalizes sends: the two payloads do not overlap, the end-of-thread payload can be allocated to
 * the highest registers, and a NoMask send does not execute with all lanes disabled.
 */
final class SendLegalizer {
  private final MachineBuilder machine;
  private Runnable threadEndEmitter = () -> {};

  SendLegalizer(MachineBuilder machine) {
    this.machine = machine;
  }

  void setThreadEndEmitter(Runnable emitter) {
    threadEndEmitter = emitter;
  }

  int emitSend(
      long control,
      long response,
      int responseLength,
      long payload,
      int payloadLength,
      long secondPayload,
      int secondLength) {
    long first = machine.normalizeOperand(payload);
    long second = machine.normalizeOperand(secondPayload);
    if (secondLength > 0 && overlaps(first, payloadLength, second, secondLength)) {
      second = copyPayload(second, secondLength);
    }
    if (InstructionControl.has(control, InstructionControl.END_OF_THREAD)) {
      threadEndEmitter.run();
      if (machine.device().has(DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD)) {
        first = prepareFinalPayload(first, payloadLength);
        second = secondLength > 0 ? prepareFinalPayload(second, secondLength) : second;
      }
    } else if (machine.device().has(DeviceFeature.FUSED_EUS)
        && machine.isInControlFlow()
        && InstructionControl.has(control, InstructionControl.NO_MASK)
        && !InstructionControl.has(control, MachineInstructionFlags.SPECULATABLE)
        && !InstructionControl.isPredicated(control)) {
      control =
          InstructionControl.withPredicate(
              control, machine.getAnyLanePredicate(), false, loadExecutionMask());
    }
    int inst = machine.code().add(control, machine.normalizeOperand(response), first, second);
    machine.code().setLengths(inst, payloadLength, secondLength, responseLength);
    markRegisters(
        response,
        responseLength,
        InstructionControl.has(control, InstructionControl.NO_MASK)
            ? VirtualRegisters.UNMASKED
            : 0);
    markRegisters(first, payloadLength, VirtualRegisters.FIRST_PAYLOAD);
    markRegisters(second, secondLength, VirtualRegisters.SECOND_PAYLOAD);
    return inst;
  }

  private static boolean overlaps(long first, int firstLength, long second, int secondLength) {
    return Operand.number(first) < Operand.number(second) + secondLength
        && Operand.number(second) < Operand.number(first) + firstLength;
  }

  private long prepareFinalPayload(long payload, int length) {
    int vreg = Operand.number(payload);
    boolean movable =
        machine.registers().blockLength(vreg) == length
            && !machine.registers().hasFlag(vreg, VirtualRegisters.INCOMING);
    long result = movable ? payload : copyPayload(payload, length);
    machine.registers().addFlags(Operand.number(result), length, VirtualRegisters.FINAL_PAYLOAD);
    return result;
  }

  private long copyPayload(long source, int length) {
    long copy = machine.allocateBlock(length);
    for (int copiedCount = 0; copiedCount < length; copiedCount += 2) {
      int channelCount = Math.min(2, length - copiedCount) * machine.device().minSimdWidth();
      int offset = copiedCount * machine.device().registerBytes();
      long sourceDwords = Operand.withStride(Operand.withType(source, DataType.UD), 1);
      machine.registers().requireFullRegister(Operand.number(source));
      machine
          .withNoMask(channelCount)
          .emitMov(
              Operand.addByteOffset(copy, offset), Operand.addByteOffset(sourceDwords, offset));
    }
    return copy;
  }

  private void markRegisters(long operand, int length, int registerFlag) {
    if (Operand.isVirtual(operand)) {
      int vreg = Operand.number(machine.normalizeOperand(operand));
      machine.registers().requireFullRegister(vreg);
      machine.registers().addFlags(vreg, length, registerFlag);
    }
  }

  /**
   * Returns a flag that contains the execution mask. Wa_1407528679: a fused EU executes a block
   * that only the other EU needs, where a NoMask send would use addresses that no lane computed.
   */
  private int loadExecutionMask() {
    int flag = machine.flags().findCachedTest(FlagRegisterAllocator.LIVE_CHANNELS);
    if (flag == FlagRegisterAllocator.MISSING) {
      flag = machine.flags().allocateFlagRegister();
      machine
          .withScalar()
          .emitMov(
              Operand.ofFlag(flag, DataType.UD),
              Operand.toScalar(Operand.ofArf(Arf.CHANNEL_ENABLE, 0, DataType.UD)));
      machine.flags().cacheTest(FlagRegisterAllocator.LIVE_CHANNELS, flag, 0);
    }
    return flag;
  }
}
