package dev.kiln.tools.bench;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.StageSource;
import dev.kiln.internal.ApiAccess;
import dev.kiln.ir.PassObserver;
import dev.kiln.tools.batch.Failure;
import dev.kiln.tools.batch.Input;
import dev.kiln.tools.batch.Job;
import dev.kiln.tools.batch.PipelineJob;
import dev.kiln.tools.batch.SpirvLoader;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Times complete compilations through the public API, on the calling thread, without caching. */
public final class Benchmark implements AutoCloseable {

  /** Each job compiles one shader, or links one pipeline. */
  private record ShaderSet(String name, List<String> shaderNames, List<Runnable> jobs) {
    void addJob(String shaderName, Runnable job) {
      shaderNames.add(shaderName);
      jobs.add(job);
    }
  }

  private final Compiler compiler = new Compiler();
  private final List<ShaderSet> sets = new ArrayList<>();
  private final List<String> passOrder = new ArrayList<>();
  private final CompileOptions options;
  private final boolean isCpuTime;
  private final LongSupplier clock;
  private MemorySegment output = MemorySegment.ofArray(new byte[0]);

  /** With {@code isCpuTime}, measures thread CPU time instead of wall time. */
  public Benchmark(CompileOptions options, boolean isCpuTime) {
    this.options = options;
    this.isCpuTime = isCpuTime;
    clock =
        isCpuTime ? ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime : System::nanoTime;
  }

  /**
   * Adds the {@code inputs} that compile, and returns the failures of the others. They have their
   * own summary unless {@code name} is empty.
   */
  public List<Failure> addSet(String name, List<Input> inputs, SpirvLoader loader) {
    sets.add(new ShaderSet(name, new ArrayList<>(), new ArrayList<>()));
    List<Failure> failures = new ArrayList<>();
    for (List<Input> group : PipelineJob.groupByPipeline(inputs, input -> input)) {
      failures.addAll(
          group.getFirst().pipeline() == null
              ? addInput(group.getFirst(), loader)
              : addPipeline(group, loader));
    }
    return failures;
  }

  private List<Failure> addInput(Input input, SpirvLoader loader) {
    List<Failure> failures = new ArrayList<>();
    try {
      for (Job job :
          Job.createJobs(compiler, loader.loadSpirv(input), input.adaptOptions(options))) {
        try {
          addJob(input, job);
        } catch (CompileException e) {
          failures.add(Failure.of(input, job.label(), e));
        }
      }
    } catch (IOException | CompileException e) {
      failures.add(Failure.of(input, "", e));
    }
    return failures;
  }

  private void addJob(Input input, Job job) {
    int size = compiler.compile(job.spirv(), job.options()).elf().length;
    if (size > output.byteSize()) {
      output = MemorySegment.ofArray(new byte[size]);
    }
    sets.getLast()
        .addJob(
            input.getUniqueName() + (job.label().isEmpty() ? "" : " " + job.label()),
            () -> compiler.compileInto(job.spirv(), job.options(), output));
  }

  /** Adds the pipeline of {@code inputs} if it links, and otherwise returns its failure. */
  private List<Failure> addPipeline(List<Input> inputs, SpirvLoader loader) {
    PipelineJob pipeline;
    try {
      pipeline = PipelineJob.load(inputs, loader, compiler, options);
    } catch (PipelineJob.StageException e) {
      return List.of(e.failure());
    }
    List<StageSource> stages = pipeline.toSources();
    try {
      compiler.link(stages);
    } catch (CompileException e) {
      return List.of(pipeline.createFailure(inputs, e));
    }
    sets.getLast()
        .addJob(inputs.getFirst().getUniqueName().toString(), () -> compiler.link(stages));
    return List.of();
  }

  public boolean isEmpty() {
    return sets.stream().allMatch(set -> set.jobs.isEmpty());
  }

  /**
   * Warms up on all sets until the JIT is idle, or for {@code maxWarmUp}, and then measures each
   * set {@code iterationCount} times.
   */
  public BenchmarkResult run(Duration maxWarmUp, int iterationCount) {
    sets.removeIf(set -> set.jobs.isEmpty());
    JitMonitor jit = new JitMonitor();
    while (!jit.isWarmUpOver(maxWarmUp)) {
      // Both measurements alternate, so that neither deoptimizes the code of the other.
      jit.runIteration(() -> sets.forEach(set -> measureSet(set, 1)));
    }
    List<SetResult> results = sets.stream().map(set -> measureSet(set, iterationCount)).toList();
    return new BenchmarkResult(options.gpu(), isCpuTime, jit, passOrder, results);
  }

  private SetResult measureSet(ShaderSet set, int iterationCount) {
    return new SetResult(
        set.name,
        set.shaderNames,
        Stream.generate(() -> Timings.measure(set.jobs.size(), i -> set.jobs.get(i).run(), clock))
            .limit(iterationCount)
            .toList(),
        Stream.generate(() -> List.of(timePasses(set.jobs))).limit(iterationCount).toList());
  }

  /** Times the passes in an iteration of their own, because the clock reads add overhead. */
  private PassTimes timePasses(List<Runnable> jobs) {
    PassTimes times = new PassTimes(clock, passOrder);
    observeInapplicablePasses(times::recordPass);
    compiler.observePasses(times::recordPass);
    for (Runnable job : jobs) {
      times.startTimer();
      job.run();
      times.recordPass("copy out");
    }
    compiler.observePasses(null);
    observeInapplicablePasses(PassObserver.NONE);
    return times;
  }

  private void observeInapplicablePasses(PassObserver observer) {
    ApiAccess access = ApiAccess.get();
    access.runPhases(
        compiler,
        null,
        access.getPipelineOptions(options),
        pipeline -> {
          pipeline.observeInapplicablePasses(observer);
          return observer;
        });
  }

  @Override
  public void close() {
    compiler.close();
  }
}
