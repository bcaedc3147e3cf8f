package dev.kiln.intel.mir.validate;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.function.Consumer;
import org.junit.jupiter.api.function.Executable;

/** A {@code mutation} that a validator must report at {@code inst} with {@code reason}. */
record Corruption(int inst, String reason, Consumer<SampleProgram> mutation) {
  /** Asserts that {@code validation} accepts {@code program}, and rejects it once it is mutated. */
  void assertDetected(SampleProgram program, Executable validation) {
    assertDoesNotThrow(validation);
    mutation.accept(program);
    String message =
        String.valueOf(assertThrows(InvalidMachineIrException.class, validation).getMessage());
    assertTrue(
        message.startsWith("invalid machine IR at instruction " + inst + " (")
            && message.endsWith(reason),
        () -> "expected '%s' at instruction %d, but got: %s".formatted(reason, inst, message));
  }

  @Override
  public String toString() {
    return reason;
  }
}
