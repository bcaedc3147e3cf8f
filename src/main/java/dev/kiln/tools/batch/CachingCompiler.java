package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.EntryPoint;
import dev.kiln.Explanation;
import dev.kiln.StageSource;
import dev.kiln.tools.batch.KernelStatistics.Provenance;
import dev.kiln.tools.io.Digest;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Compiles modules sequentially with its own compiler, using the cache if there is one. */
final class CachingCompiler implements AutoCloseable {
  /** Memory above this limit is released before the next module. */
  static final long MAX_RETAINED_BYTES = 64 << 20;

  private static final String LAST_PASS = "write-elf";

  private final Compiler compiler;
  private final Invocation invocation;
  private final BatchOptions options;
  private final Set<String> passesRun;
  private final Map<DumpKey, StringBuilder> dumps = new HashMap<>();
  private final Map<Integer, String> irByStage = new HashMap<>();
  private String digest = "";

  private record DumpKey(int stageIndex, String pass) {}

  /** If a dump is requested, the names of all executed passes are added to {@code passesRun}. */
  CachingCompiler(BatchOptions options, Set<String> passesRun, Invocation invocation) {
    this.invocation = invocation;
    this.options = options;
    this.passesRun = passesRun;
    compiler = invocation.acquireCompiler(options.memoryLimit());
    compiler.reuseTranslations(options.targets().size() > 1);
    if (!options.dumpAfter().isEmpty() || options.formats().contains(OutputFormat.IR)) {
      compiler.observePasses(this::recordPass);
    }
  }

  /** Loads {@code module} and returns its jobs. The jobs of one entry point are adjacent. */
  List<Job> loadModule(byte[] module, List<CompileOptions> targets) {
    if (compiler.memoryInUse() > MAX_RETAINED_BYTES) {
      compiler.releaseMemory();
    }
    MemorySegment spirv = MemorySegment.ofArray(module);
    List<EntryPoint> entries = retryOnMemoryLimit(() -> compiler.load(spirv));
    digest = options.cache() == null ? "" : Digest.of(module);
    return Job.createJobs(entries, spirv, targets);
  }

  CompileResult compileOrFetch(Job job) {
    dumps.clear();
    Cache cache = options.cache();
    if (cache == null) {
      return verifyResult(retryOnMemoryLimit(() -> compileJob(job)));
    }
    String key = cache.computeKey(digest, job.options());
    Optional<byte[]> cached = options.needsOnlyElf() ? cache.findEntry(key) : Optional.empty();
    if (cached.isPresent()) {
      return readCachedResult(job.options(), cached.get());
    }
    CompileResult compiled = verifyResult(retryOnMemoryLimit(() -> compileJob(job)));
    cache.storeEntry(key, compiled.shader().elf());
    return compiled;
  }

  /** Returns a result for each stage of {@code pipeline}. */
  List<CompileResult> linkOrFetch(PipelineJob pipeline) {
    dumps.clear();
    List<StageSource> stages = pipeline.toSources();
    Cache cache = options.cache();
    if (cache == null) {
      return linkStages(stages);
    }
    List<String> keys = cache.computeLinkKeys(stages);
    List<byte[]> cached =
        options.needsOnlyElf()
            ? keys.stream().flatMap(key -> cache.findEntry(key).stream()).toList()
            : List.of();
    if (cached.size() == stages.size()) {
      return cached.stream()
          .map(elf -> readCachedResult(stages.getFirst().options(), elf))
          .toList();
    }
    List<CompileResult> compiled = linkStages(stages);
    for (int index = 0; index < keys.size(); index++) {
      cache.storeEntry(keys.get(index), compiled.get(index).shader().elf());
    }
    return compiled;
  }

  private CompileResult readCachedResult(CompileOptions target, byte[] elf) {
    return verifyResult(
        new CompileResult(
            target.gpu(), CompiledShader.read(elf), null, null, Provenance.CACHED, 0));
  }

  /** Each stage is assigned an equal share of the pipeline's compile time. */
  private List<CompileResult> linkStages(List<StageSource> sources) {
    List<StageSource> stages =
        sources.stream()
            .map(stage ->
                new StageSource(stage.spirv(), invocation.addCancellation(stage.options())))
            .toList();
    long start = System.nanoTime();
    List<Explanation> explanations =
        options.needsExplanation() ? compiler.explainLinked(stages) : null;
    List<CompiledShader> shaders =
        explanations != null
            ? explanations.stream().map(Explanation::shader).toList()
            : compiler.link(stages);
    long micros = TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start) / stages.size();
    return IntStream.range(0, stages.size())
        .mapToObj(index ->
            verifyResult(
                new CompileResult(
                    stages.get(index).options().gpu(),
                    shaders.get(index),
                    explanations == null ? null : explanations.get(index),
                    irByStage.get(index),
                    Provenance.COMPILED,
                    micros)))
        .toList();
  }

  /**
   * Returns the pass dumps of the last job by file extension, even if the job failed. {@code
   * stageIndex} is 0 unless the job is a pipeline.
   */
  Map<String, byte[]> renderDumps(int stageIndex) {
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (String pass : options.dumpAfter()) {
      files.put(
          BatchOptions.getDumpExtension(pass),
          Objects.toString(
                  dumps.get(new DumpKey(stageIndex, pass)), "// " + pass + " did not run\n")
              .getBytes(UTF_8));
    }
    return files;
  }

  private void recordPass(String pass) {
    passesRun.add(pass);
    if (pass.equals(LAST_PASS) && options.formats().contains(OutputFormat.IR)) {
      irByStage.put(compiler.stageIndex(), compiler.ir());
    }
    if (options.dumpAfter().contains(pass)) {
      dumps
          .computeIfAbsent(new DumpKey(compiler.stageIndex(), pass), _ -> new StringBuilder())
          .append("// after " + pass + "\n")
          .append(compiler.dump());
    }
  }

  /**
   * Memory retained from earlier shaders counts against the limit. A failure releases it, so one
   * retry may succeed.
   */
  private <T> T retryOnMemoryLimit(Supplier<T> action) {
    try {
      return action.get();
    } catch (CompileException e) {
      if (e.kind() != CompileException.Kind.MEMORY) {
        throw e;
      }
      dumps.clear();
      return action.get();
    }
  }

  private CompileResult compileJob(Job job) {
    if (compiler.memoryInUse() == 0) {
      // Running out of memory unloaded the module.
      compiler.load(job.spirv());
    }
    CompileOptions jobOptions = invocation.addCancellation(job.options());
    long start = System.nanoTime();
    Explanation explanation =
        options.needsExplanation() ? compiler.explainLoaded(jobOptions) : null;
    CompiledShader shader =
        explanation != null ? explanation.shader() : compiler.compileLoaded(jobOptions);
    long micros = TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start);
    return new CompileResult(
        job.options().gpu(), shader, explanation, irByStage.get(0), Provenance.COMPILED, micros);
  }

  private CompileResult verifyResult(CompileResult compiled) {
    List<String> violations = options.verifying() ? compiled.shader().verify() : List.of();
    if (!violations.isEmpty()) {
      throw new IllegalStateException(
          "the code violates hardware restrictions, which is a bug in Kiln: "
              + String.join("; ", violations));
    }
    return compiled;
  }

  @Override
  public void close() {
    invocation.releaseCompiler(compiler, options.memoryLimit());
  }
}
