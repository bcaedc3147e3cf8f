package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.Swsb;

/**
 * Checks the errata that are visible in the instruction sequence. {@link HazardAnalysis} checks
 * skipped waits.
 */
final class ErratumRules {
  private final DeviceInfo device;
  private boolean accumulatorDirty;

  private ErratumRules(DeviceInfo device) {
    this.device = device;
  }

  static void check(DecodedProgram program) {
    ErratumRules rules = new ErratumRules(program.device());
    DecodedInstruction previous = null;
    for (DecodedInstruction instruction : program.instructions()) {
      rules.checkInstruction(instruction);
      if (previous != null) {
        rules.checkAdjacentPair(previous, instruction);
      }
      previous = instruction;
    }
  }

  private void checkInstruction(DecodedInstruction instruction) {
    if (usesThreadState(instruction)) {
      instruction.require(
          waitsForEveryPipe(instruction),
          "a use of a state or control register must wait for every pipe");
    }
    if (RegisterFootprint.writesAccumulator(instruction)) {
      accumulatorDirty = !clearsAccumulator(instruction);
    }
    if (instruction.opcode().isSend()) {
      checkSend(instruction);
    }
    if (instruction.opcode() == Opcode.MATH && instruction.execSize() > 1) {
      boolean broadcasts =
          instruction.sources().stream()
              .anyMatch(source -> source.isOneOf(DataType.HF) && source.isScalar());
      checkErratum(
          instruction,
          Erratum.SCALAR_HALF_MATH,
          broadcasts,
          "half-float math cannot broadcast a scalar (Wa_22016140776)");
    }
  }

  private void checkSend(DecodedInstruction send) {
    DecodedSend message = send.decodeSend();
    if (send.has(InstructionControl.NO_MASK)
        && !send.isPredicated()
        && send.program().mayRunEmpty(send)) {
      boolean hasSideEffects =
          message.responseLength() == 0 || (message.unit().isLsc() && message.isLscAtomic());
      send.require(
          !hasSideEffects || isScratch(message),
          "a NoMask send with side effects under control flow must be predicated on a live channel"
              + " (Wa_1407528679)");
    }
    if (send.endsThread()) {
      checkErratum(
          send,
          Erratum.WAIT_AT_END,
          !waitsForEveryPipe(send),
          "the end-of-thread send must wait for every pipe (Wa_14013672992)");
      checkErratum(
          send,
          Erratum.ACCUMULATOR_AT_END,
          accumulatorDirty,
          "the accumulator must be cleared before the thread ends (Wa_14010017096)");
    }
  }

  /**
   * Returns whether {@code message} accesses the thread's scratch memory, which is safe with all
   * channels disabled.
   */
  private static boolean isScratch(DecodedSend message) {
    int surface = message.descriptor() & 0xff;
    return switch (message.unit()) {
      case DATA_PORT_0 ->
          surface == 0xff || surface == 0xfd || (message.descriptor() & 1 << 18) != 0;
      case UGM -> (message.descriptor() >> 29 & 3) == 2;
      default -> false;
    };
  }

  private void checkAdjacentPair(DecodedInstruction previous, DecodedInstruction instruction) {
    if (usesThreadState(previous)) {
      instruction.require(
          waitsForEveryPipe(instruction),
          "the instruction after a use of a state or control register must wait for every pipe");
    }
    checkErratum(
        instruction,
        Erratum.BRANCH_BEFORE_WHILE,
        instruction.opcode() == Opcode.WHILE
            && previous.opcode().isBranch()
            && previous.opcode() != Opcode.HALT,
        "a while must not follow a branch (HSD 22020521218)");
    checkErratum(
        instruction,
        Erratum.STALE_MULTIPLIER,
        reusesFactor(previous, instruction),
        "a multiplication must not read source 1 with the destination's layout after the previous"
            + " one read it with another layout (Wa_18035690555)");
  }

  private static boolean reusesFactor(DecodedInstruction previous, DecodedInstruction instruction) {
    if (instruction.opcode() != Opcode.MUL
        || previous.opcode() != Opcode.MUL
        || instruction.destination().isFloat()
        || previous.destination().isFloat()) {
      return false;
    }
    DecodedOperand previousFactor = previous.source(1);
    DecodedOperand currentFactor = instruction.source(1);
    return previousFactor.isGrf()
        && currentFactor.isGrf()
        && previousFactor.number() == currentFactor.number()
        && currentFactor.byteStride() == currentFactor.bytes()
        && currentFactor.hasSameLayout(instruction.destination())
        && !previousFactor.hasSameLayout(previous.destination());
  }

  private void checkErratum(
      DecodedInstruction instruction, Erratum erratum, boolean violated, String rule) {
    instruction.require(!violated || !device.hasErratum(erratum), rule);
  }

  private boolean waitsForEveryPipe(DecodedInstruction instruction) {
    int swsb = instruction.swsb();
    return Swsb.distance(swsb) == 1
        && (!device.has(DeviceFeature.SPLIT_PIPES) || Swsb.pipe(swsb) == Pipe.ALL);
  }

  private static boolean usesThreadState(DecodedInstruction instruction) {
    return instruction.getOperands().stream()
        .anyMatch(operand ->
            operand.isArf(Arf.STATE)
                || operand.isArf(Arf.CONTROL)
                || operand.isArf(Arf.CHANNEL_ENABLE));
  }

  private static boolean clearsAccumulator(DecodedInstruction instruction) {
    return instruction.opcode() == Opcode.MOV
        && instruction.has(InstructionControl.NO_MASK)
        && instruction.source(0).operand() == Operand.ofF(0);
  }
}
