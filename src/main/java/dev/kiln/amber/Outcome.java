package dev.kiln.amber;

/**
 * The result of a script.
 *
 * @param detail empty if the script passed; otherwise the location and reason, as {@code name:line:
 *     reason}
 */
public record Outcome(Status status, String detail) {
  /**
   * The result status. A script is skipped only if it needs a feature that Kiln rejects as
   * unsupported.
   */
  public enum Status {
    PASSED,
    FAILED,
    SKIPPED
  }

  public boolean passed() {
    return status == Status.PASSED;
  }
}
