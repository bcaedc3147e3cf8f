package dev.kiln.memory;

import java.lang.foreign.Arena;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Benchmarks the scalar and vector {@link ColumnOps} on column sizes typical of a small and a large
 * shader.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class ColumnOpsBenchmark {
  @Param({"scalar", "vector"})
  public String implementation;

  @Param({"200", "20000"})
  public int count;

  private ColumnOps ops;
  private Arena arena;
  private long zerosAddress;

  @Setup
  @SuppressWarnings("MustBeClosedChecker") // freeBuffer closes the arena
  public void allocateBuffer() {
    ops = implementation.equals("vector") ? new VectorColumnOps() : new ScalarColumnOps();
    arena = Arena.ofShared();
    zerosAddress = arena.allocate((long) count * Integer.BYTES, 64).address();
  }

  @TearDown
  public void freeBuffer() {
    arena.close();
  }

  @Benchmark
  public void fill() {
    ops.fill(zerosAddress, count, 0);
  }

  @Benchmark
  public int indexOf() {
    return ops.indexOf(zerosAddress, count, 0xff, 7);
  }
}
