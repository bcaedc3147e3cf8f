package dev.kiln.tools.check;

import dev.kiln.amber.Outcome.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of checking one shader. A shader is skipped if no input produced a comparable value.
 *
 * @param detail the reason for a failure or skip, or the instruction coverage of a pass
 * @param dispatchNanos the GPU time of each dispatch, if the shader passed on a device
 * @param reproducer the failing test case, if the shader failed on a device
 */
public record CheckResult(
    Status status, String detail, List<Long> dispatchNanos, @Nullable Reproducer reproducer) {
  /**
   * A failing test case.
   *
   * @param script the AmberScript statements that follow the {@code #!amber} line
   * @param simd the SIMD width that the script must be compiled with, or 0 for the default
   */
  public record Reproducer(String script, int simd) {}

  public CheckResult(Status status, String detail) {
    this(status, detail, List.of(), null);
  }

  CheckResult withDetailSuffix(String suffix) {
    return new CheckResult(status, detail + suffix, dispatchNanos, reproducer);
  }

  static CheckResult ofFailure(String reason) {
    return new CheckResult(Status.FAILED, reason);
  }

  static CheckResult ofSkip(String reason) {
    return new CheckResult(Status.SKIPPED, reason);
  }
}
