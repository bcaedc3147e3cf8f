package dev.kiln.memory;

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
 * Benchmarks the scalar and vector {@link RecordOps} on the instruction counts of a small and a
 * large shader.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class RecordColumnOpsBenchmark {
  @Param({"scalar", "vector"})
  public String implementation;

  @Param({"96", "4096"})
  public int count;

  private final ColumnArena arena = new ColumnArena();
  private final LongRecordColumn source = arena.newLongRecordColumn();
  private final LongRecordColumn destination = arena.newLongRecordColumn();
  private final IntColumn indices = arena.newIntColumn();
  private RecordOps ops;

  @Setup
  public void createColumns() {
    ops = implementation.equals("vector") ? new VectorRecordOps() : new ScalarRecordOps();
    source.resize(count);
    destination.resize(count);
    for (int i = 0; i < count; i++) {
      // A schedule moves most instructions a short distance.
      indices.add(i ^ 5);
    }
  }

  @TearDown
  public void freeColumns() {
    arena.close();
  }

  @Benchmark
  public void replicate() {
    ops.replicate(destination.base, count);
  }

  @Benchmark
  public void gather() {
    ops.gather(destination, source, indices, RecordOps.LONG_RECORD_BYTES);
  }
}
