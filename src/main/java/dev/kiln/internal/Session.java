package dev.kiln.internal;

import dev.kiln.CompileException;
import dev.kiln.CompiledShader;
import dev.kiln.EntryPoint;
import dev.kiln.Explanation;
import dev.kiln.StageSource;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.Watchdog;
import dev.kiln.spirv.core.SourceLocationTable;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link CompilerPipeline} under time and memory limits, and converts its failures to
 * {@link CompileException}.
 */
public final class Session implements AutoCloseable, PassObserver, Runnable {
  private final ColumnArena arena = new ColumnArena();
  private final Watchdog watchdog = arena.watchdog();
  private final CompilerPipeline pipeline = new CompilerPipeline(arena);
  private @Nullable Consumer<String> observer;
  private TimeoutPolicy timeoutPolicy = TimeoutPolicy.NONE;
  private long startNanos;
  private boolean loaded;
  private int stageIndex;

  // The module that is being loaded, and therefore still set if loading it threw.
  private @Nullable MemorySegment loadingModule;

  // True while a callback runs, and therefore still true if the callback threw.
  private boolean inCallback;

  /** Compiles {@code spirv}. The returned ELF bytes are valid until the next compilation. */
  public ByteColumn compile(MemorySegment spirv, PipelineOptions options) {
    return runPhases(Objects.requireNonNull(spirv), options, CompilerPipeline::compile);
  }

  /** Implements {@link ApiAccess#runPhases}. */
  public <T> T runPhases(
      @Nullable MemorySegment spirv,
      PipelineOptions options,
      Function<CompilerPipeline, T> action) {
    startTimer(options.timeoutPolicy());
    // Exceeding the memory limit unloads the module, so a retry needs its bytes.
    boolean canRetry = spirv != null && memoryInUse() > 0;
    try {
      return tryRunPhases(spirv, options, action);
    } catch (CompileException e) {
      if (e.kind() != CompileException.Kind.MEMORY || !canRetry) {
        throw e;
      }
      // Memory allocated for earlier shaders counted against the limit. It has now been released,
      // so retry.
      return tryRunPhases(spirv, options, action);
    }
  }

  public List<EntryPoint> load(MemorySegment spirv) {
    Objects.requireNonNull(spirv);
    try {
      loadModule(spirv);
      return pipeline.frontEnd().listEntryPoints();
    } catch (RuntimeException | AssertionError | OutOfMemoryError e) {
      if (isCausedByCaller()) {
        throw e;
      }
      throw handleFailure(e);
    }
  }

  public ByteColumn compileLoaded(PipelineOptions options) {
    requireLoadedModule();
    return runPhases(null, options, CompilerPipeline::compile);
  }

  /** Compiles the loaded module into a report. {@code wrapElf} wraps the ELF bytes for it. */
  public Explanation explainLoaded(
      PipelineOptions options, Function<byte[], CompiledShader> wrapElf) {
    requireLoadedModule();
    return runPhases(
        null,
        options,
        _ ->
            trackLocations(locations -> {
              pipeline.translate();
              pipeline.optimize();
              return explainBackEnd(locations, wrapElf);
            }));
  }

  /** Compiles {@code stages} together. {@code wrapElf} wraps the ELF bytes of each. */
  public List<CompiledShader> link(
      List<StageSource> stages, Function<byte[], CompiledShader> wrapElf) {
    return runLink(
        stages,
        () ->
            new LinkDriver(this, pipeline)
                .linkStages(stages, () -> wrapElf.apply(pipeline.lowerAndGenerate().toArray())));
  }

  /** Compiles like {@link #link}, into a report for each stage. */
  public List<Explanation> explainLinked(
      List<StageSource> stages, Function<byte[], CompiledShader> wrapElf) {
    return runLink(
        stages,
        () ->
            trackLocations(locations ->
                new LinkDriver(this, pipeline)
                    .linkStages(
                        stages,
                        () -> {
                          // The report quotes the source text that is embedded in the module.
                          pipeline.frontEnd().loadModule(stages.get(stageIndex).spirv());
                          return explainBackEnd(locations, wrapElf);
                        })));
  }

  /** Runs {@code action} with source locations in the IR, in place of line numbers. */
  private <T> T trackLocations(Function<SourceLocationTable, T> action) {
    SourceLocationTable locations = new SourceLocationTable();
    pipeline.frontEnd().setLocationTable(locations);
    try {
      return action.apply(locations);
    } catch (ShaderException e) {
      throw e.withLocation(e.wordOffset(), locations.findErrorLine(e.line()));
    } finally {
      pipeline.frontEnd().setLocationTable(null);
    }
  }

  private Explanation explainBackEnd(
      SourceLocationTable locations, Function<byte[], CompiledShader> wrapElf) {
    ExplanationCollector collector = new ExplanationCollector(pipeline, locations);
    pipeline.addObserver(collector);
    return collector.buildExplanation(wrapElf.apply(pipeline.lowerAndGenerate().toArray()));
  }

  private <T> T runLink(List<StageSource> stages, Supplier<T> action) {
    return runPhases(
        stages.getFirst().spirv(), LinkDriver.getOptions(stages.getFirst()), _ -> action.get());
  }

  /** Applies the options of stage {@code index}, to which a failure is then attributed. */
  void selectStage(List<StageSource> stages, int index) {
    stageIndex = index;
    PipelineOptions options = LinkDriver.getOptions(stages.get(index));
    timeoutPolicy = options.timeoutPolicy();
    watchdog.setCheck(timeoutPolicy.isUnlimited() ? null : this);
    pipeline.configure(options, this);
  }

  public int stageIndex() {
    return stageIndex;
  }

  private void requireLoadedModule() {
    if (!loaded) {
      throw new IllegalStateException("no module is loaded");
    }
  }

  private void startTimer(TimeoutPolicy timeoutPolicy) {
    this.timeoutPolicy = timeoutPolicy;
    startNanos = System.nanoTime();
  }

  private <T> T tryRunPhases(
      @Nullable MemorySegment spirv,
      PipelineOptions options,
      Function<CompilerPipeline, T> action) {
    watchdog.setCheck(timeoutPolicy.isUnlimited() ? null : this);
    inCallback = false;
    stageIndex = 0;
    try {
      if (spirv != null) {
        loadModule(spirv);
      }
      pipeline.configure(options, this);
      return action.apply(pipeline);
    } catch (RuntimeException | AssertionError | OutOfMemoryError e) {
      if (isCausedByCaller()) {
        throw e;
      }
      throw handleFailure(e);
    } finally {
      watchdog.setCheck(null);
    }
  }

  void loadModule(MemorySegment spirv) {
    loaded = false;
    inCallback = false;
    loadingModule = spirv;
    pipeline.load(spirv, this);
    loadingModule = null;
    loaded = true;
  }

  /** Whether the pending exception came from a callback, or from an inaccessible module. */
  private boolean isCausedByCaller() {
    MemorySegment spirv = loadingModule;
    loadingModule = null;
    return inCallback
        || (spirv != null
            && !(spirv.scope().isAlive() && spirv.isAccessibleBy(Thread.currentThread())));
  }

  private CompileException handleFailure(Throwable cause) {
    CompileException failure = ApiAccess.get().convertException(cause);
    if (failure.kind() == CompileException.Kind.MEMORY) {
      releaseMemory();
    }
    return failure;
  }

  /** The watchdog's callback: throws if the compilation has timed out or was cancelled. */
  @Override
  public void run() {
    inCallback = true;
    timeoutPolicy.throwIfExpired(startNanos);
    inCallback = false;
  }

  @Override
  public void afterPass(String pass) {
    watchdog.runCheck();
    if (observer != null) {
      inCallback = true;
      observer.accept(pass);
      inCallback = false;
    }
  }

  public void setObserver(@Nullable Consumer<String> observer) {
    this.observer = observer;
  }

  public void reuseTranslations(boolean reuse) {
    pipeline.frontEnd().setCachesTranslation(reuse);
  }

  public String printIr() {
    return IrPrinter.print(pipeline.shader());
  }

  public String dumpCode() {
    return pipeline.dumpCode();
  }

  public void limitMemory(long bytes) {
    arena.setLimit(bytes);
    if (memoryInUse() > bytes) {
      releaseMemory();
    }
  }

  public long memoryInUse() {
    return arena.allocatedBytes();
  }

  public void releaseMemory() {
    loaded = false;
    arena.release();
  }

  @Override
  public void close() {
    arena.close();
  }
}
