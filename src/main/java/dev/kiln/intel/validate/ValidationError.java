package dev.kiln.intel.validate;

/**
 * One rule violation.
 *
 * @param address the byte offset of the instruction
 * @param instruction the instruction in iga64's syntax; empty if it could not be decoded
 * @param rule the hardware requirement that is violated
 */
public record ValidationError(int address, String instruction, String rule) {
  @Override
  public String toString() {
    return instruction.isEmpty() ? rule : "at byte " + address + ", " + instruction + ": " + rule;
  }
}
