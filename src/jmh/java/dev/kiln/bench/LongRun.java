package dev.kiln.bench;

import dev.kiln.Compiler;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Counts the garbage collections during many warm compilations, and compares the throughput of two
 * threads with one.
 */
public final class LongRun {
  private static final int COMPILATION_COUNT = 100_000;
  private static final Duration WARM_UP = Duration.ofSeconds(25);

  private LongRun() {}

  /** The arguments are a target and a shader directory. */
  public static void main(String[] arguments) throws IOException {
    ShaderSet set = ShaderSet.readDirectory(arguments[1], arguments[0]);
    int iterationCount = Math.ceilDiv(COMPILATION_COUNT, set.shaders().size());
    for (long end = System.nanoTime() + WARM_UP.toNanos(); System.nanoTime() < end; ) {
      measureSeconds(set, 10, 1);
    }
    long initialCollectionCount = countCollections();
    double singleThreadSeconds = measureSeconds(set, iterationCount, 1);
    long collectionCount = countCollections() - initialCollectionCount;
    double twoThreadSeconds = measureSeconds(set, iterationCount, 2);
    System.out.printf(
        Locale.ROOT,
        "compiles=%d collections=%d two_threads=%.2f%n",
        iterationCount * set.shaders().size(),
        collectionCount,
        2 * singleThreadSeconds / twoThreadSeconds);
  }

  private static double measureSeconds(ShaderSet set, int iterationCount, int threadCount) {
    long start = System.nanoTime();
    IntStream.range(0, threadCount).parallel().forEach(_ -> compileRepeatedly(set, iterationCount));
    return (System.nanoTime() - start) / 1e9;
  }

  private static void compileRepeatedly(ShaderSet set, int iterationCount) {
    MemorySegment output = ShaderSet.allocateOutputBuffer();
    try (Compiler compiler = new Compiler()) {
      for (int iteration = 0; iteration < iterationCount; iteration++) {
        set.compileAll(compiler, output);
      }
    }
  }

  private static long countCollections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }
}
