package dev.kiln.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * Reports each pass's throughput: the final machine instruction count of the shaders that it ran
 * on, divided by its run time. Passes are timed within the pipeline, so each has its real input and
 * cache state.
 */
public final class PassProfiler implements InternalProfiler {
  static final PassTimer TIMER = new PassTimer();

  /** Attributes the time since the previous pass to the pass that just ended. */
  static final class PassTimer implements Consumer<String> {
    private final Map<String, PassTotals> totals = new HashMap<>();
    private int instructionCount;
    private long shaderIndex;
    private long startNanos;

    void beginShader(int shaderInstructions) {
      instructionCount = shaderInstructions;
      shaderIndex++;
      startNanos = System.nanoTime();
    }

    @Override
    public void accept(String pass) {
      long now = System.nanoTime();
      PassTotals total = totals.computeIfAbsent(pass, _ -> new PassTotals());
      total.nanoseconds += now - startNanos;
      total.instructionCount += total.lastShaderIndex == shaderIndex ? 0 : instructionCount;
      total.lastShaderIndex = shaderIndex;
      startNanos = System.nanoTime();
    }
  }

  private static final class PassTotals {
    long nanoseconds;
    long instructionCount;
    long lastShaderIndex;

    ScalarResult toResult(String pass) {
      return new ScalarResult(
          pass, 1e3 * instructionCount / nanoseconds, "M instr/s", AggregationPolicy.AVG);
    }
  }

  @Override
  public String getDescription() {
    return "Machine instructions per second of each compiler pass";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    TIMER.totals.clear();
  }

  @Override
  public List<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    return TIMER.totals.entrySet().stream()
        .map(pass -> pass.getValue().toResult(pass.getKey()))
        .toList();
  }
}
