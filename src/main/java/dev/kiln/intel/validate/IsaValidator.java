package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.memory.ColumnArena;
import java.util.List;

/**
 * Validates machine code against the hardware restrictions, the scoreboard rules and the errata.
 *
 * <p>It is independent of code generation, with which it shares only the decoder, and it accepts
 * Mesa's output.
 */
public final class IsaValidator {
  private IsaValidator() {}

  /**
   * Returns every rule violation in the program {@code bytes}, ordered by address, for threads in
   * the register mode of {@code device}.
   */
  public static List<ValidationError> check(DeviceInfo device, byte[] bytes) {
    try (ColumnArena arena = new ColumnArena()) {
      MachineInstructionList code = new MachineInstructionList(arena);
      try {
        new Decoder(device).decode(bytes, code);
      } catch (InvalidInstructionException e) {
        return List.of(new ValidationError(0, "", String.valueOf(e.getMessage())));
      }
      DecodedProgram program = new DecodedProgram(device, code);
      for (DecodedInstruction instruction : program.instructions()) {
        instruction.require(
            Swsb.token(instruction.swsb()) < device.tokenCount(),
            "the token must be less than the thread's token count");
        if (instruction.opcode().isArithmetic()) {
          RegionRules.check(instruction);
          TypeRules.check(instruction);
          OpcodeRules.check(instruction);
        } else if (instruction.opcode() == Opcode.DPAS) {
          SystolicRules.check(instruction);
        } else if (instruction.opcode().isSend()) {
          MessageRules.check(instruction);
        }
      }
      ControlFlowRules.check(program);
      ErratumRules.check(program);
      HazardAnalysis.check(program);
      return program.getSortedErrors();
    }
  }
}
