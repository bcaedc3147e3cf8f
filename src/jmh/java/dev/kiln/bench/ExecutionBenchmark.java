package dev.kiln.bench;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.tools.check.CheckResult;
import dev.kiln.tools.check.ShaderCheck;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.SplittableRandom;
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

/** Benchmarks a dispatch in the simulator, and {@code kiln check}, on arithmetic-heavy kernels. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class ExecutionBenchmark {
  private static final int ITERATION_COUNT = 1000;
  private static final int BUFFER_BYTES = 1 << 16;
  private static final DispatchSize DISPATCH_SIZE = new DispatchSize(4, 1, 1);
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);

  /** The name of a compute shader in {@code src/jmh/kernels}. */
  @Param({"mandelbrot", "gravity"})
  public String kernel;

  private Compiler compiler;
  private byte[] spirv;
  private ExecutableShader.Compute shader;
  private ResourceBindings bindings;

  @Setup
  public void loadKernel() throws IOException {
    try (var sourceCompiler = new SourceCompiler()) {
      spirv =
          sourceCompiler.compile(
              Path.of("src/jmh/kernels", kernel + ".comp"),
              SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE));
    }
    compiler = new Compiler();
    shader = (ExecutableShader.Compute) Driver.load(compiler.compile(spirv, OPTIONS).elf());
    ByteBuffer input = ResourceBindings.allocateMemory(BUFFER_BYTES);
    var random = new SplittableRandom(1);
    for (int offset = 0; offset < BUFFER_BYTES; offset += Float.BYTES) {
      input.putFloat(offset, random.nextFloat(-0.5f, 0.5f));
    }
    bindings =
        new ResourceBindings()
            .bind(0, 0, Descriptor.of(input))
            .bind(0, 1, Descriptor.of(ResourceBindings.allocateMemory(BUFFER_BYTES)));
    bindings.pushConstants().putInt(0, ITERATION_COUNT);
  }

  @TearDown
  public void closeCompiler() {
    compiler.close();
  }

  @Benchmark
  public void simulate() {
    shader.dispatch(bindings, DISPATCH_SIZE);
  }

  @Benchmark
  public CheckResult check() {
    return ShaderCheck.checkShader(compiler, spirv, OPTIONS, 0);
  }
}
