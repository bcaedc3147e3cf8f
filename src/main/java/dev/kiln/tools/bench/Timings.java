package dev.kiln.tools.bench;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;

/**
 * One iteration over a set of shaders.
 *
 * @param nanos the time of each shader, in the order of the inputs
 * @param heapBytes the bytes that the thread allocated
 */
public record Timings(long[] nanos, long heapBytes) {
  private static final ThreadMXBean THREADS =
      ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

  /** Times {@code job} with {@code clock} for each index below {@code count}. */
  public static Timings measure(int count, IntConsumer job, LongSupplier clock) {
    long[] nanos = new long[count];
    long heapBefore = THREADS.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < count; i++) {
      long start = clock.getAsLong();
      job.accept(i);
      nanos[i] = clock.getAsLong() - start;
    }
    long heapBytes = THREADS.getCurrentThreadAllocatedBytes() - heapBefore;
    return new Timings(nanos, heapBytes);
  }

  public long computeTotalNanos() {
    return Arrays.stream(nanos).sum();
  }

  static Timings concatenate(List<Timings> parts) {
    return new Timings(
        parts.stream().flatMapToLong(part -> Arrays.stream(part.nanos)).toArray(),
        parts.stream().mapToLong(Timings::heapBytes).sum());
  }
}
