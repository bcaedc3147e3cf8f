package dev.kiln.tools.shaderc;

import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.TextCompiler;
import dev.kiln.tools.io.Cancellation;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compiles sources for any number of threads in one lazily started process. A source that crashes
 * the process or exceeds a limit does not affect other sources.
 */
public final class ShadercClient implements TextCompiler {
  private final @Nullable Duration timeout;
  private final long memoryLimit;
  private final String workingDirectory;
  private final Cancellation cancellation;
  private final ShadercHost ownHost;
  private final ShadercHost fileHost;

  /**
   * Each source is limited to {@code timeout}, unless it is null, and to {@code memoryLimit} bytes.
   */
  public ShadercClient(@Nullable Duration timeout, long memoryLimit) {
    this(timeout, memoryLimit, "", new Cancellation(), null);
  }

  /**
   * Creates a client for one invocation of a long-lived process.
   *
   * @param workingDirectory the base of relative paths; empty for this process's working directory
   * @param sharedHost a host with the same {@code memoryLimit} that outlives this client, or null
   */
  public ShadercClient(
      @Nullable Duration timeout,
      long memoryLimit,
      String workingDirectory,
      Cancellation cancellation,
      @Nullable ShadercHost sharedHost) {
    this.workingDirectory = workingDirectory;
    this.cancellation = cancellation;
    ownHost = new ShadercHost(memoryLimit);
    fileHost = sharedHost == null ? ownHost : sharedHost;
    this.memoryLimit = memoryLimit;
    this.timeout = timeout;
  }

  /**
   * Returns the SPIR-V of {@code source}. Throws {@link SourceDiagnosticsException} if the source
   * is invalid.
   */
  public byte[] compile(SourceCompileRequest source) throws IOException {
    List<String> fields = new ArrayList<>(source.encodeFields());
    fields.addFirst(workingDirectory);
    // The process keeps archives open, so a shared one would not see a later version of an archive.
    ShadercHost host = source.archive().isEmpty() ? fileHost : ownHost;
    Optional<IpcMessage> reply =
        host.getProcess().requestCompilation(fields, timeout, cancellation);
    if (reply.isEmpty()) {
      // Another thread's source may have terminated the shared process.
      try (ShadercProcess isolatedProcess = new ShadercProcess(memoryLimit)) {
        reply = isolatedProcess.requestCompilation(fields, timeout, cancellation);
      }
    }
    IpcMessage response =
        reply.orElseThrow(() -> new IOException("shaderc crashes on this source"));
    return switch (response.kind()) {
      case MODULE -> response.parts().getFirst();
      case DIAGNOSTICS -> throw new SourceDiagnosticsException(response.decodeFields().getFirst());
      default -> throw new IOException(response.decodeFields().getFirst());
    };
  }

  @Override
  public byte[] compile(String text, String name, SourceOptions options) {
    try {
      return compile(new SourceCompileRequest("", name, text, options));
    } catch (SourceDiagnosticsException e) {
      throw new SourceException(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw new SourceException(name + ": error: " + e.getMessage());
    }
  }

  @Override
  public void close() {
    ownHost.close();
  }
}
