package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.StandardStreams;
import dev.kiln.tools.shaderc.ShadercClient;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The process state that one command uses. The server runs many commands in one process, so {@code
 * kiln compile} must not use {@code Path.of}, {@code System.in} or {@code System.out}.
 *
 * @param fileSystem resolves relative paths against the command's working directory
 * @param pool compilers that were created before the command, or null
 */
public record Invocation(
    FileSystem fileSystem,
    StandardStreams streams,
    Cancellation cancellation,
    @Nullable CompilerPool pool) {
  /** Returns the invocation of the only command in this process. */
  public static Invocation ofProcess() {
    return ofProcess(null);
  }

  /** Like {@link #ofProcess()}, but takes compilers and shaderc from {@code pool}. */
  public static Invocation ofProcess(@Nullable CompilerPool pool) {
    return new Invocation(
        FileSystems.getDefault(), StandardStreams.ofProcess(), new Cancellation(), pool);
  }

  /** Returns whether {@code path} is {@code -}, which means standard input or standard output. */
  public static boolean isStandardStream(@Nullable Path path) {
    return path != null && path.toString().equals("-");
  }

  public Path getPath(String path) {
    return fileSystem.getPath(path);
  }

  /** Each source is limited to {@code timeout}, unless it is null, and to {@code memoryLimit}. */
  public ShadercClient createShadercClient(@Nullable Duration timeout, long memoryLimit) {
    CompilerPool usablePool = findPool(memoryLimit);
    return new ShadercClient(
        timeout,
        memoryLimit,
        fileSystem.equals(FileSystems.getDefault()) ? "" : getPath("").toAbsolutePath().toString(),
        cancellation,
        usablePool == null ? null : usablePool.shaderc());
  }

  Compiler acquireCompiler(long memoryLimit) {
    CompilerPool usablePool = findPool(memoryLimit);
    Compiler compiler = usablePool == null ? new Compiler() : usablePool.acquireCompiler();
    compiler.limitMemory(memoryLimit);
    return compiler;
  }

  void releaseCompiler(Compiler compiler, long memoryLimit) {
    CompilerPool usablePool = findPool(memoryLimit);
    if (usablePool == null) {
      compiler.close();
    } else {
      usablePool.releaseCompiler(compiler);
    }
  }

  CompileOptions addCancellation(CompileOptions options) {
    return options.withCancellation(cancellation::isCancelled);
  }

  /** A pooled compiler may already hold more memory than another limit allows. */
  private @Nullable CompilerPool findPool(long memoryLimit) {
    return memoryLimit == Compiler.DEFAULT_MEMORY_LIMIT ? pool : null;
  }
}
