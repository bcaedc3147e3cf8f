package dev.kiln.memory;

import org.jspecify.annotations.Nullable;

/**
 * Allows a compilation to be aborted inside a pass. Loops whose trip count depends on the shader
 * call {@link #poll} once per instruction, which periodically runs a callback that may throw.
 */
public final class Watchdog {
  /** Corresponds to tens of microseconds of work, compared with 25 ns to read the clock. */
  private static final int POLLS_PER_CHECK = 256;

  private @Nullable Runnable callback;
  private int remainingPollCount;

  Watchdog() {}

  /** Sets the {@code callback} that the next poll runs. Null disables checking. */
  public void setCheck(@Nullable Runnable callback) {
    this.callback = callback;
    remainingPollCount = 0;
  }

  public void poll() {
    // Without a callback the JIT removes the call, which would otherwise prevent hoisting loads out
    // of the caller's loop.
    if (callback != null && --remainingPollCount < 0) {
      runCheck();
    }
  }

  /** Runs the callback immediately. */
  public void runCheck() {
    if (callback != null) {
      remainingPollCount = POLLS_PER_CHECK;
      callback.run();
    }
  }
}
