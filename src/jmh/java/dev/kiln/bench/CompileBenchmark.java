package dev.kiln.bench;

import dev.kiln.Compiler;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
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

/** Compiles a directory of shaders from SPIR-V bytes to ELF bytes through the public API. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 6, time = 5)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class CompileBenchmark {
  @Param("corpus")
  public String directory;

  @Param("tgl")
  public String target;

  private final MemorySegment output = ShaderSet.allocateOutputBuffer();
  private ShaderSet shaderSet;
  private Compiler compiler;

  @Setup
  public void loadShaders() throws IOException {
    shaderSet = ShaderSet.readDirectory(directory, target);
    compiler = new Compiler();
  }

  @TearDown
  public void close() {
    compiler.close();
  }

  @Benchmark
  public long endToEnd() {
    compiler.observePasses(null);
    return shaderSet.compileAll(compiler, output);
  }

  /**
   * Compiles like {@link #endToEnd} and reads the clock after each pass, for {@link PassProfiler}
   * to report.
   */
  @Benchmark
  public long eachPass() {
    PassProfiler.PassTimer clock = PassProfiler.TIMER;
    compiler.observePasses(clock);
    long bytes = 0;
    for (ShaderSet.Shader shader : shaderSet.shaders()) {
      clock.beginShader(shader.instructionCount());
      bytes += compiler.compileInto(shader.spirv(), shader.options(), output);
    }
    return bytes;
  }
}
