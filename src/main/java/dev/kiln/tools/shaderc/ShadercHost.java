package dev.kiln.tools.shaderc;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Owns a shaderc process, which it starts on demand and restarts after termination. */
public final class ShadercHost implements AutoCloseable {
  private final long memoryLimit;
  private @Nullable ShadercProcess process;

  public ShadercHost(long memoryLimit) {
    this.memoryLimit = memoryLimit;
  }

  /** Starts the process before the first request. */
  public void preloadProcess() {
    try {
      getProcess();
    } catch (IOException _) {
      // The first request starts the process again, and reports the error.
    }
  }

  synchronized ShadercProcess getProcess() throws IOException {
    if (process == null || process.isTerminated()) {
      process = new ShadercProcess(memoryLimit);
    }
    return process;
  }

  @Override
  public synchronized void close() {
    if (process != null) {
      process.close();
    }
  }
}
