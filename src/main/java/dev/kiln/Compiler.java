package dev.kiln;

import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.internal.PipelineOptions;
import dev.kiln.internal.Session;
import dev.kiln.internal.WarmUp;
import dev.kiln.memory.ByteColumn;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Compiles SPIR-V to ELF files of Intel GPU code.
 *
 * {@snippet :
 * try (Compiler compiler = new Compiler()) {
 *   byte[] spirv = Files.readAllBytes(Path.of("a.frag.spv"));
 *   CompiledShader shader = compiler.compile(spirv, CompileOptions.of(Gpu.TGL));
 *   Files.write(Path.of("a.frag.elf"), shader.elf());
 * }
 * }
 *
 * <p>A compiler owns off-heap memory that it reuses from shader to shader, so keep one for each
 * thread. Using one after {@link #close}, or from two threads at once, throws {@link
 * IllegalStateException}. A compile that fails throws {@link CompileException} and leaves the
 * compiler usable. An exception that the caller causes, through a closed segment, an observer or a
 * cancellation condition, propagates unchanged. A compiler that is never closed frees its memory
 * when it is garbage collected. It starts no threads and prints nothing.
 */
public final class Compiler implements AutoCloseable {
  /** The memory limit of a new compiler, in bytes. Typical shaders need a few megabytes. */
  public static final long DEFAULT_MEMORY_LIMIT = 2L << 30;

  static {
    ApiAccess.install(new ApiAccessImpl());
  }

  private final Session session = new Session();

  /**
   * The thread that is using the compiler. Columns bypass the JDK's use-after-free check, so
   * concurrent use could crash the JVM.
   */
  private final AtomicReference<@Nullable Thread> ownerThread = new AtomicReference<>();

  private boolean closed;

  /** Creates a compiler. It allocates memory on demand, up to {@link #DEFAULT_MEMORY_LIMIT}. */
  public Compiler() {
    session.limitMemory(DEFAULT_MEMORY_LIMIT);
  }

  /** Compiles one entry point of a module. */
  public CompiledShader compile(byte[] spirv, CompileOptions options) {
    return compile(MemorySegment.ofArray(spirv), options);
  }

  /**
   * Compiles the module between the position and limit of {@code spirv}, without modifying either.
   */
  public CompiledShader compile(ByteBuffer spirv, CompileOptions options) {
    return compile(MemorySegment.ofBuffer(spirv), options);
  }

  /** Compiles one entry point of a module. */
  public CompiledShader compile(MemorySegment spirv, CompileOptions options) {
    acquireIfOpen();
    try {
      return new CompiledShader(session.compile(spirv, options.pipelineOptions()).toArray());
    } finally {
      releaseOwnership();
    }
  }

  /**
   * Compiles into the start of the caller's buffer, without allocating on the heap.
   *
   * @return the size of the ELF in bytes
   */
  public int compileInto(MemorySegment spirv, CompileOptions options, MemorySegment destination) {
    acquireIfOpen();
    try {
      ByteColumn elf = session.compile(spirv, options.pipelineOptions());
      if (elf.size() > destination.byteSize()) {
        throw new CompileException(
            CompileException.Kind.BUFFER_TOO_SMALL,
            "the ELF file has "
                + elf.size()
                + " bytes, but the destination buffer has only "
                + destination.byteSize());
      }
      elf.copyTo(destination, 0);
      return elf.size();
    } finally {
      releaseOwnership();
    }
  }

  /**
   * Compiles the stages of one graphics pipeline together, and optimizes the varyings between them.
   * The results are correct only in combination with each other. The inputs of the first stage and
   * the outputs of the last keep the layout of separately compiled stages, unless {@link
   * CompileOptions#withLastStage} removes those outputs.
   *
   * @param stages the stages in pipeline order. The timeout of each counts from the start of this
   *     call.
   * @return a shader for each of {@code stages}, in the same order
   * @throws CompileException of kind {@link CompileException.Kind#LINK} if the stages are out of
   *     order or their interfaces do not match. For every kind, {@link CompileException#stageIndex}
   *     identifies the stage.
   * @throws IllegalArgumentException if {@code stages} is empty or has different GPUs
   */
  public List<CompiledShader> link(List<StageSource> stages) {
    return runLink(stages, () -> session.link(stages, CompiledShader::new));
  }

  /** Compiles like {@link #link}, and also collects the compile report of each stage. */
  public List<Explanation> explainLinked(List<StageSource> stages) {
    return runLink(stages, () -> session.explainLinked(stages, CompiledShader::new));
  }

  /**
   * Parses a module once, for any number of calls to {@link #compileLoaded} and {@link
   * #explainLoaded}. It remains loaded until another module is loaded or compiled, or memory is
   * released.
   *
   * @return the module's entry points, in declaration order
   */
  public List<EntryPoint> load(MemorySegment spirv) {
    return callExclusively(() -> session.load(spirv));
  }

  /** Compiles one entry point of the most recently loaded module. */
  public CompiledShader compileLoaded(CompileOptions options) {
    return callExclusively(
        () -> new CompiledShader(session.compileLoaded(options.pipelineOptions()).toArray()));
  }

  /**
   * Sets whether each compilation caches its translated entry point. If the options of the next
   * {@link #compileLoaded} differ only in GPU, SIMD width or pipeline state, it skips translation
   * and produces identical code.
   */
  public void reuseTranslations(boolean reuse) {
    runExclusively(() -> session.reuseTranslations(reuse));
  }

  /**
   * Compiles like {@link #compileLoaded} and also collects a compile report, whose listings map to
   * source lines. This is slower.
   */
  public Explanation explainLoaded(CompileOptions options) {
    return callExclusively(
        () -> session.explainLoaded(options.pipelineOptions(), CompiledShader::new));
  }

  /**
   * Compiles built-in shaders for about {@code duration}, each at least once, so that the first
   * real compilation does not wait for class loading and the JIT. This benefits every compiler in
   * the JVM.
   */
  public void warmUp(Gpu gpu, Duration duration) {
    WarmUp.run(this, CompileOptions.of(gpu), duration);
  }

  /**
   * Limits this compiler's off-heap memory to {@code bytes}. A compilation that exceeds the limit
   * releases all memory and fails with {@link CompileException.Kind#MEMORY}.
   */
  public void limitMemory(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("the memory limit must be at least 0 bytes, not " + bytes);
    }
    runExclusively(() -> session.limitMemory(bytes));
  }

  /** Returns the number of bytes of off-heap memory currently allocated. */
  public long memoryInUse() {
    return callExclusively(session::memoryInUse);
  }

  /** Frees all off-heap memory, which is useful after a very large shader. */
  public void releaseMemory() {
    runExclusively(session::releaseMemory);
  }

  /**
   * Calls {@code observer} with the name of each pass when the pass ends. Null removes the
   * observer.
   */
  public void observePasses(@Nullable Consumer<String> observer) {
    runExclusively(() -> session.setObserver(observer));
  }

  /** Returns the IR as text, as of the last IR pass. An observer may call this method. */
  public String ir() {
    return isObserving() ? session.printIr() : callExclusively(session::printIr);
  }

  /**
   * Returns the IR as text, or the machine code once instruction selection has run. An observer may
   * call this method.
   */
  public String dump() {
    return isObserving() ? session.dumpCode() : callExclusively(session::dumpCode);
  }

  /**
   * Returns the index of the stage that {@link #link} is compiling or compiled last, or 0 after any
   * other compilation. An observer may call this method.
   */
  public int stageIndex() {
    return isObserving() ? session.stageIndex() : callExclusively(session::stageIndex);
  }

  /** Frees the compiler's memory. This method is idempotent. */
  @Override
  public void close() {
    acquireOwnership();
    try {
      closed = true;
      session.close();
    } finally {
      releaseOwnership();
    }
  }

  <T> T runPhases(
      @Nullable MemorySegment spirv,
      PipelineOptions options,
      Function<CompilerPipeline, T> action) {
    return callExclusively(() -> session.runPhases(spirv, options, action));
  }

  private <T> List<T> runLink(List<StageSource> stages, Supplier<List<T>> action) {
    if (stages.isEmpty()) {
      throw new IllegalArgumentException("a pipeline must have at least one stage");
    }
    Gpu gpu = stages.getFirst().options().gpu();
    for (StageSource stage : stages) {
      if (stage.options().gpu() != gpu) {
        throw new IllegalArgumentException(
            "all stages must have the same GPU, not " + gpu + " and " + stage.options().gpu());
      }
    }
    acquireIfOpen();
    try {
      return action.get();
    } catch (CompileException e) {
      e.setStageIndex(session.stageIndex());
      throw e;
    } finally {
      releaseOwnership();
    }
  }

  private boolean isObserving() {
    return Thread.currentThread().equals(ownerThread.get());
  }

  private <T> T callExclusively(Supplier<T> action) {
    acquireIfOpen();
    try {
      return action.get();
    } finally {
      releaseOwnership();
    }
  }

  private void runExclusively(Runnable action) {
    acquireIfOpen();
    try {
      action.run();
    } finally {
      releaseOwnership();
    }
  }

  private void acquireIfOpen() {
    acquireOwnership();
    if (closed) {
      releaseOwnership();
      throw new IllegalStateException("the compiler is closed");
    }
  }

  private void acquireOwnership() {
    if (!ownerThread.compareAndSet(null, Thread.currentThread())) {
      throw new IllegalStateException(
          "the compiler is already in use; create one Compiler per thread");
    }
  }

  @SuppressWarnings("ReachabilityFenceUsage") // Every call is in a finally block.
  private void releaseOwnership() {
    ownerThread.setRelease(null);
    // Garbage collection of the session frees its memory, which the caller has used up to this
    // point.
    Reference.reachabilityFence(session);
  }
}
