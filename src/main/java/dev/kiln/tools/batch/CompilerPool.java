package dev.kiln.tools.batch;

import dev.kiln.Compiler;
import dev.kiln.internal.WarmUp;
import dev.kiln.tools.shaderc.ShadercHost;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/**
 * The compilers and the shaderc process that invocations share. All have the default memory limit.
 * It is thread-safe.
 */
public final class CompilerPool implements AutoCloseable {
  private final BlockingDeque<Compiler> idleCompilers =
      new LinkedBlockingDeque<>(2 * Runtime.getRuntime().availableProcessors());
  private final ShadercHost shaderc = new ShadercHost(Compiler.DEFAULT_MEMORY_LIMIT);

  ShadercHost shaderc() {
    return shaderc;
  }

  /** Starts the shaderc process before its first use. */
  public void preloadShaderc() {
    shaderc.preloadProcess();
  }

  /** Adds a compiler to the pool, then runs the code that every compilation needs in another. */
  public void preloadCompiler() {
    releaseCompiler(new Compiler());
    try (Compiler compiler = new Compiler()) {
      WarmUp.compileSmallShader(compiler);
    }
  }

  Compiler acquireCompiler() {
    Compiler compiler = idleCompilers.pollFirst();
    return compiler == null ? new Compiler() : compiler;
  }

  void releaseCompiler(Compiler compiler) {
    compiler.observePasses(null);
    if (compiler.memoryInUse() > CachingCompiler.MAX_RETAINED_BYTES) {
      compiler.releaseMemory();
    }
    if (!idleCompilers.offerFirst(compiler)) {
      compiler.close();
    }
  }

  @Override
  public void close() {
    shaderc.close();
    for (Compiler compiler = idleCompilers.poll();
        compiler != null;
        compiler = idleCompilers.poll()) {
      compiler.close();
    }
  }
}
