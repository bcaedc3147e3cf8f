package dev.kiln.tools.shaderc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One running {@link ShadercServer}. It is thread-safe. */
final class ShadercProcess implements AutoCloseable {
  /**
   * The memory of the JVM and glslang's built-in function tables, which does not count against the
   * limit.
   */
  private static final long BASELINE_BYTES = 128L << 20;

  private static final Duration MEMORY_POLL_INTERVAL = Duration.ofMillis(10);
  private static final Duration CANCELLATION_POLL_INTERVAL = Duration.ofMillis(250);

  private final Process process;
  private final long memoryLimit;
  private volatile boolean exceededMemoryLimit;
  private final AtomicLong requestCount = new AtomicLong();
  private final Map<Long, CompletableFuture<Optional<IpcMessage>>> pendingResponses =
      new ConcurrentHashMap<>();
  private volatile boolean terminated;

  /**
   * Starts the process and returns once shaderc is loaded. All of its sources share {@code
   * memoryLimit} bytes.
   */
  ShadercProcess(long memoryLimit) throws IOException {
    this.memoryLimit = memoryLimit;
    process =
        ChildJvm.createBuilder(JvmFlags.listShadercFlags(), ShadercServer.class, List.of())
            .redirectOutput(Redirect.DISCARD)
            .start();
    BufferedReader responses = process.errorReader(US_ASCII);
    List<String> startupOutput = new ArrayList<>();
    for (String line = responses.readLine(); line != null; line = responses.readLine()) {
      if (IpcMessage.parse(line).isPresent()) {
        Thread.ofPlatform().daemon().start(() -> readResponses(responses));
        Thread.ofPlatform().daemon().start(this::enforceMemoryLimit);
        return;
      }
      startupOutput.add(line);
    }
    throw new IOException("shaderc cannot be started: " + String.join(" ", startupOutput));
  }

  boolean isTerminated() {
    return terminated;
  }

  /**
   * Returns the response, or empty if the process exits first. Exceeding {@code timeout} kills the
   * process, and so does {@code cancellation}.
   */
  Optional<IpcMessage> requestCompilation(
      List<String> fields, @Nullable Duration timeout, Cancellation cancellation)
      throws IOException {
    long requestId = requestCount.incrementAndGet();
    CompletableFuture<Optional<IpcMessage>> response = new CompletableFuture<>();
    pendingResponses.put(requestId, response);
    if (terminated || !sendMessage(IpcMessage.ofText(requestId, IpcMessage.Kind.COMPILE, fields))) {
      close();
      return Optional.empty();
    }
    if (timeout != null) {
      response.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }
    awaitResponse(response, cancellation);
    if (timeout != null && response.isCompletedExceptionally()) {
      close();
      throw new IOException("shaderc exceeds the timeout of " + timeout.toNanos() / 1e6 + " ms");
    }
    Optional<IpcMessage> reply = response.join();
    // Other requests may have used the memory, so the caller retries this source in its own
    // process.
    if (reply.isEmpty() && exceededMemoryLimit && requestCount.get() == 1) {
      throw new IOException("shaderc exceeds the memory limit of " + (memoryLimit >> 20) + " MiB");
    }
    return reply;
  }

  /**
   * A source that finishes within one poll interval of its cancellation leaves the process alive.
   */
  private void awaitResponse(CompletableFuture<?> response, Cancellation cancellation) {
    while (!response.isDone()) {
      boolean wasCancelled = cancellation.isCancelled();
      response
          .handle((_, _) -> true)
          .completeOnTimeout(false, CANCELLATION_POLL_INTERVAL.toNanos(), TimeUnit.NANOSECONDS)
          .join();
      if (wasCancelled && response.state() != Future.State.SUCCESS) {
        close();
        break;
      }
    }
    cancellation.throwIfCancelled();
  }

  private void enforceMemoryLimit() {
    while (!terminated) {
      if (!pendingResponses.isEmpty()
          && ProcessMemory.readAnonymousBytes(process) - BASELINE_BYTES > memoryLimit) {
        exceededMemoryLimit = true;
        close();
      }
      LockSupport.parkNanos(MEMORY_POLL_INTERVAL.toNanos());
    }
  }

  private synchronized boolean sendMessage(IpcMessage request) {
    try {
      OutputStream input = process.getOutputStream();
      input.write(request.encodeLine().getBytes(US_ASCII));
      input.flush();
      return true;
    } catch (IOException processHasEnded) {
      return false;
    }
  }

  private void readResponses(BufferedReader responses) {
    try (responses) {
      for (String line = responses.readLine(); line != null; line = responses.readLine()) {
        Optional<IpcMessage> response = IpcMessage.parse(line);
        response
            .map(element -> pendingResponses.remove(element.requestId()))
            .ifPresent(element -> element.complete(response));
      }
    } catch (IOException streamClosed) {
      // A closed stream is handled like the end of the stream.
    } finally {
      close();
      pendingResponses.values().forEach(response -> response.complete(Optional.empty()));
    }
  }

  @Override
  public void close() {
    terminated = true;
    process.destroyForcibly().onExit().join();
  }
}
