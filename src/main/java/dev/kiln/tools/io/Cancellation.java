package dev.kiln.tools.io;

import java.util.concurrent.CancellationException;

/** A cancellation flag that one thread sets and others poll. */
public final class Cancellation {
  private volatile boolean cancelled;

  public void cancel() {
    cancelled = true;
  }

  public boolean isCancelled() {
    return cancelled;
  }

  /** Throws {@link CancellationException} if {@link #cancel} was called. */
  public void throwIfCancelled() {
    if (cancelled) {
      throw new CancellationException("the invocation was cancelled");
    }
  }
}
