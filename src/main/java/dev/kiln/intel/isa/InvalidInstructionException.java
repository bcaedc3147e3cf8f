package dev.kiln.intel.isa;

/** Thrown for an instruction that cannot be encoded, or for bytes that cannot be decoded. */
public final class InvalidInstructionException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The result of {@link #instructionIndex} if the exception does not refer to one instruction. */
  public static final int NO_INSTRUCTION = -1;

  private final int instructionIndex;

  public InvalidInstructionException(String message) {
    super(message);
    instructionIndex = NO_INSTRUCTION;
  }

  /** Prefixes the message of {@code cause} with {@code location}. */
  public InvalidInstructionException(String location, InvalidInstructionException cause) {
    super(location + ": " + cause.getMessage(), cause);
    instructionIndex = cause.instructionIndex;
  }

  /** Records that {@code cause} refers to the instruction at index {@code inst}. */
  public InvalidInstructionException(int inst, InvalidInstructionException cause) {
    super("instruction " + inst + ": " + cause.getMessage(), cause);
    instructionIndex = inst;
  }

  /** Returns the index of the instruction that cannot be encoded, or {@link #NO_INSTRUCTION}. */
  public int instructionIndex() {
    return instructionIndex;
  }
}
