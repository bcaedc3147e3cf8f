package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.SharedFunction;

/** Checks the restrictions on sends, including the end-of-thread send. */
final class MessageRules {
  private static final int TRACE_SIMD16 = 1 << 8;

  private MessageRules() {}

  static void check(DecodedInstruction send) {
    DecodedSend message = send.decodeSend();
    DecodedOperand first = send.source(0);
    DecodedOperand second = send.source(1);
    boolean isGather = first.isArf(Arf.SCALAR);
    send.require(
        (first.isGrf() || isGather) && message.payloadLength() > 0,
        "a message needs a payload in general registers");
    if (isGather) {
      send.require(
          GatherPayload.listKnownRegisters(send, message.payloadLength())
              .intStream()
              .allMatch(register -> register < send.device().registerCount()),
          first,
          "must not list a register past the register file");
    } else {
      checkRegisterRange(send, first, message.payloadLength());
    }
    checkRegisterRange(send, second, message.secondPayloadLength());
    checkRegisterRange(send, send.destination(), message.responseLength());
    send.require(
        second.isGrf() || message.secondPayloadLength() == 0,
        second,
        "has a length, so it must be a general register");
    if (first.isGrf() && second.isGrf()) {
      boolean disjoint =
          first.number() + message.payloadLength() <= second.number()
              || second.number() + message.secondPayloadLength() <= first.number();
      send.require(disjoint, "the two payloads must not overlap");
    }
    send.require(
        InstructionControl.channelOffset(send.control()) % send.execSize() == 0,
        "the channel offset must be a multiple of the execution size");
    if (send.endsThread()) {
      checkEndOfThread(send, message);
    }
    checkSharedFunction(send, message);
  }

  private static void checkRegisterRange(
      DecodedInstruction send, DecodedOperand operand, int length) {
    send.require(
        operand.isGrf() || operand.isNull(), operand, "must be a general register or null");
    send.require(
        !operand.isGrf() || operand.number() + length <= send.device().registerCount(),
        operand,
        "must not extend past the register file");
  }

  private static void checkEndOfThread(DecodedInstruction send, DecodedSend message) {
    send.require(
        message.responseLength() == 0, "the end-of-thread send must have a response length of 0");
    if (send.device().has(DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD)) {
      int minRegister = send.device().registerCount() - DeviceInfo.END_OF_THREAD_REGISTER_COUNT;
      for (DecodedOperand source : send.sources()) {
        send.require(
            !source.isGrf() || source.number() >= minRegister,
            source,
            "of the end-of-thread send must be in r" + minRegister + " or above");
      }
    }
    boolean canEndThread =
        switch (message.unit()) {
          case RENDER_CACHE, URB, GATEWAY, THREAD_SPAWNER, SAMPLER -> true;
          default -> false;
        };
    send.require(canEndThread, "shared function " + message.unit() + " cannot terminate a thread");
  }

  private static void checkSharedFunction(DecodedInstruction send, DecodedSend message) {
    DeviceInfo device = send.device();
    boolean exists =
        switch (message.unit()) {
          case RAY_TRACING -> device.has(DeviceFeature.RAY_TRACING);
          case TGM, SLM, UGM -> device.has(DeviceFeature.LSC);
          case DATA_PORT_0, DATA_PORT_1, DATA_PORT_2, CONSTANT_CACHE ->
              device.has(DeviceFeature.DATA_PORTS);
          default -> true;
        };
    send.require(exists, "shared function " + message.unit() + " is not supported on " + device);
    if (!message.isExact()) {
      return;
    }
    if (message.unit().isLsc()
        || (message.unit() == SharedFunction.URB && device.has(DeviceFeature.LSC_URB))) {
      send.require(
          !message.isLscTransposed() || send.execSize() == 1,
          "a transposed message must have execution size 1");
      send.require(
          send.execSize() <= 2 * device.minSimdWidth(),
          "the execution size of a load/store cache message must be at most "
              + 2 * device.minSimdWidth());
    } else if (message.unit() == SharedFunction.URB) {
      send.require(message.hasHeader(), "a URB message needs a header");
    } else if (message.unit() == SharedFunction.RAY_TRACING) {
      checkTrace(send, message);
    }
  }

  private static void checkTrace(DecodedInstruction send, DecodedSend message) {
    int laneCount = (message.descriptor() & TRACE_SIMD16) == 0 ? 8 : 16;
    send.require(
        send.execSize() == laneCount && laneCount >= send.device().minSimdWidth(),
        "the execution size of a trace message must be its SIMD mode, and a dispatch width");
    send.require(!message.hasHeader(), "a trace message must not set the header bit");
    send.require(
        message.payloadLength() == 1
            && message.secondPayloadLength()
                == send.device().countRegisters(laneCount * Integer.BYTES),
        "a trace message must have one register for the globals, and then one dword per channel");
  }
}
