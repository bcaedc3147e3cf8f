package dev.kiln.internal;

import dev.kiln.CompileException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The timeout and cancellation condition of one compilation.
 *
 * @param timeoutNanos the maximum duration in nanoseconds, or {@link Long#MAX_VALUE} for no timeout
 * @param cancelled returns true once the caller cancels; null if cancellation is disabled
 */
public record TimeoutPolicy(long timeoutNanos, @Nullable BooleanSupplier cancelled) {
  public static final TimeoutPolicy NONE = new TimeoutPolicy(Long.MAX_VALUE, null);

  boolean isUnlimited() {
    return timeoutNanos == Long.MAX_VALUE && cancelled == null;
  }

  /**
   * Throws if the compilation that started at {@code startNanos}, a {@link System#nanoTime} value,
   * has timed out or was cancelled.
   */
  void throwIfExpired(long startNanos) {
    if (cancelled != null && cancelled.getAsBoolean()) {
      throw ApiAccess.get()
          .createException(CompileException.Kind.CANCELLED, "the compilation was cancelled");
    }
    if (System.nanoTime() - startNanos > timeoutNanos) {
      throw ApiAccess.get()
          .createException(
              CompileException.Kind.TIMEOUT,
              "the compilation exceeds the timeout of " + timeoutNanos / 1e6 + " ms");
    }
  }
}
