package dev.kiln.tools.batch;

import dev.kiln.tools.io.ByteSource;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Compiles inputs on several threads. A failure affects only its own shader. */
public final class Batch {
  private final SpirvLoader loader;
  private final BatchOptions options;
  private final Invocation invocation;
  private final OutputDirectory output;
  private final Set<String> passesRun = Collections.synchronizedSet(new LinkedHashSet<>());
  private final List<InputResult> results;
  private final Queue<WorkItem> workQueue;

  /** Partitions and orders the inputs. Every shard must receive the same {@code inputs}. */
  public Batch(
      List<Input> inputs,
      Shard shard,
      SpirvLoader loader,
      BatchOptions options,
      OverwriteGuard guard,
      Invocation invocation) {
    this.invocation = invocation;
    this.loader = loader;
    this.options = options;
    output = new OutputDirectory(options, guard, invocation.streams());
    List<InputResult> all = inputs.stream().map(InputResult::new).toList();
    all.forEach(this::reserveOutputName);
    // Large shaders are compiled first, to balance the load at the end of the batch.
    List<InputResult> bySize =
        all.stream()
            .sorted(Comparator.comparingLong((InputResult result) -> result.size).reversed())
            .toList();
    List<WorkItem> items =
        DuplicateDetector.groupDuplicates(bySize, loader, options.needsExplanation());
    workQueue = new ConcurrentLinkedQueue<>();
    Set<InputResult> selected = new HashSet<>();
    for (int index = 0; index < items.size(); index++) {
      if (shard.containsIndex(index)) {
        WorkItem item = items.get(index);
        item.stages().forEach(selected::addAll);
        if (item.isPipeline() || !item.hasFailure()) {
          workQueue.add(item);
        }
      }
    }
    results = all.stream().filter(selected::contains).toList();
  }

  /** Returns the number of times that {@link #run} reports progress. */
  public int stepCount() {
    return workQueue.size();
  }

  public BatchResult run(int threadCount, Runnable progress) {
    int extraThreadCount = Math.min(threadCount, workQueue.size()) - 1;
    if (extraThreadCount <= 0) {
      drainQueue(progress);
    } else {
      try (ExecutorService pool = Executors.newFixedThreadPool(extraThreadCount)) {
        List<CompletableFuture<Void>> futures =
            Stream.generate(() -> CompletableFuture.runAsync(() -> drainQueue(progress), pool))
                .limit(extraThreadCount)
                .toList();
        drainQueue(progress);
        futures.forEach(CompletableFuture::join);
      }
    }
    output.deleteEntryPointOutputs(results.stream().filter(result -> result.isUnreadable).toList());
    return new BatchResult(
        results.size(),
        results.stream().flatMap(result -> result.kernels.stream()).toList(),
        results.stream().flatMap(result -> result.failures.stream()).toList(),
        List.copyOf(passesRun));
  }

  /** Returns a depfile for the outputs of {@link #run}, which all depend on {@code pathLists}. */
  public byte[] formatDepfile(List<Path> pathLists) throws IOException {
    Depfile depfile = new Depfile();
    // The code of a linked stage depends on the files of every stage.
    for (List<InputResult> group : PipelineJob.groupByPipeline(results, result -> result.input)) {
      List<Path> outputs = group.stream().flatMap(result -> result.outputs.stream()).toList();
      if (!outputs.isEmpty()) {
        FileSystem disk = group.getFirst().input.path().getFileSystem();
        Stream<Path> files = group.stream().flatMap(result -> result.input.findFiles().stream());
        // An include file inside an archive is covered by the archive.
        depfile.addRule(
            outputs,
            Stream.concat(files, pathLists.stream()).toList(),
            group.stream()
                .flatMap(result -> loader.findIncludedFiles(result.input).stream())
                .filter(file -> file.getFileSystem().equals(disk))
                .toList());
      }
    }
    return depfile.toBytes();
  }

  private void reserveOutputName(InputResult result) {
    try {
      if (result.input.byteSource() instanceof ByteSource.UnreadableContainer container) {
        throw container.error();
      }
      output.reserveInputName(result.input);
    } catch (IOException e) {
      result.addFailure("", e);
    }
  }

  private void drainQueue(Runnable progress) {
    try (CachingCompiler compiler = new CachingCompiler(options, passesRun, invocation)) {
      Worker worker = new Worker(loader, options, compiler, output, invocation.cancellation());
      for (WorkItem item = workQueue.poll(); item != null; item = workQueue.poll()) {
        invocation.cancellation().throwIfCancelled();
        worker.compileItem(item);
        progress.run();
      }
    }
  }
}
