package dev.kiln.testing;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Measures what the current thread allocates on the heap. */
public final class HeapAllocation {
  private static final ThreadMXBean THREADS =
      ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

  private HeapAllocation() {}

  /**
   * Returns the minimum of the bytes that {@code action} allocates in up to {@code maxRunCount}
   * runs. The first runs load classes, and the JIT occasionally allocates on this thread.
   */
  public static long measureMinBytes(int maxRunCount, Runnable action) {
    long minBytes = Long.MAX_VALUE;
    for (int run = 0; run < maxRunCount && minBytes > 0; run++) {
      long before = THREADS.getCurrentThreadAllocatedBytes();
      action.run();
      minBytes = Math.min(minBytes, THREADS.getCurrentThreadAllocatedBytes() - before);
    }
    return minBytes;
  }
}
