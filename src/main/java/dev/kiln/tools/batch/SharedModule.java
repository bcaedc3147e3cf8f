package dev.kiln.tools.batch;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The SPIR-V of a source that several manifest entries compile with different constants or state,
 * so that shaderc runs once. It is thread-safe, and retained only until its last use.
 */
final class SharedModule {
  interface Loader {
    byte[] loadModule() throws IOException;
  }

  private int remainingUseCount;
  private byte @Nullable [] module;

  synchronized void addUse() {
    remainingUseCount++;
  }

  synchronized byte[] getOrLoad(Loader loader) throws IOException {
    remainingUseCount--;
    byte[] result = module != null ? module : loader.loadModule();
    module = remainingUseCount > 0 ? result : null;
    return result;
  }
}
