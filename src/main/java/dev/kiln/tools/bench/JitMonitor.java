package dev.kiln.tools.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/** Detects the end of JIT warm-up. */
public final class JitMonitor {
  /** The JIT is idle if it compiles for at most IDLE_JIT_MILLIS during IDLE_WINDOW of work. */
  private static final Duration IDLE_WINDOW = Duration.ofSeconds(4);

  private static final long IDLE_JIT_MILLIS = 200;

  private final CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
  private long jitMillis = jit.getTotalCompilationTime();
  private long idleNanos;
  private long totalNanos;

  /** Runs {@code iteration} of the code that the JIT should compile. */
  public void runIteration(Runnable iteration) {
    long start = System.nanoTime();
    iteration.run();
    long nanos = System.nanoTime() - start;
    totalNanos += nanos;
    idleNanos += nanos;
    if (jit.getTotalCompilationTime() > jitMillis + IDLE_JIT_MILLIS) {
      jitMillis = jit.getTotalCompilationTime();
      idleNanos = 0;
    }
  }

  /** Returns whether the JIT is idle, or the iterations have taken {@code maxDuration}. */
  public boolean isWarmUpOver(Duration maxDuration) {
    return isJitIdle() || totalNanos >= maxDuration.toNanos();
  }

  boolean isJitIdle() {
    return idleNanos >= IDLE_WINDOW.toNanos();
  }

  double getElapsedSeconds() {
    return totalNanos / 1e9;
  }
}
