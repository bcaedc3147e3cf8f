package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.kiln.tools.io.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** Starts, stops and inspects the server from another process. */
public final class ServerControl {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

  private static final Pattern SHORT_RUN_FLAG = Pattern.compile("-XX:(Tier.*|AOTCache=.*)");

  private static final List<String> JIT_FLAGS =
      List.of(
          // Compile the branches that warm-up did not take, so that a new kind of shader does not
          // deoptimize large methods.
          "-XX:PerMethodTrapLimit=0",
          "-XX:PerBytecodeTrapLimit=0",
          // Yield to commands, and keep the queued methods until the server is idle.
          "-XX:ThreadPriorityPolicy=1",
          "-XX:CompilerThreadPriority=10",
          "-XX:TieredCompileTaskTimeout=60000");

  private final ServerDirectory directory;

  private interface Condition {
    boolean isSatisfied() throws IOException;
  }

  /** Throws if another user could access {@code directory}. */
  public ServerControl(ServerDirectory directory) throws IOException {
    this.directory = directory;
    directory.createPrivate();
  }

  /** Returns the status of the running server. A stale server is stopped instead. */
  public Optional<ServerStatus> findStatus() throws IOException {
    Optional<ServerStatus> status = readStatus();
    if (status.isPresent() && !BuildFingerprint.isCurrent(status.get().fingerprint())) {
      stopServer();
      return Optional.empty();
    }
    return status;
  }

  /**
   * Runs {@code mainClass} with the encoded {@code options}, and waits until it accepts clients.
   */
  public ServerStatus startServer(Class<?> mainClass, ServerOptions options) throws IOException {
    Process process =
        ChildJvm.createBuilder(listFlags(), mainClass, options.encodeArguments())
            .directory(directory.path().toFile())
            .redirectInput(new File("/dev/null"))
            .redirectOutput(directory.logFile().toFile())
            .redirectErrorStream(true)
            .start();
    waitUntil(
        () ->
            !process.isAlive()
                || readStatus().filter(status -> status.processId() == process.pid()).isPresent(),
        "start");
    return readStatus()
        .orElseThrow(
            () -> new IOException("the server exited during startup; see " + directory.logFile()));
  }

  /** Returns whether a server was running. Its process has exited when this method returns. */
  public boolean stopServer() throws IOException {
    if (!isLocked()) {
      return false;
    }
    waitUntil(
        () -> {
          sendStopRequest();
          return !isLocked();
        },
        "stop");
    return true;
  }

  private void sendStopRequest() throws IOException {
    try (FileChannel fifo = ServerDirectory.openFifo(directory.connectFifo())) {
      fifo.write(US_ASCII.encode(Server.STOP_REQUEST + "\n"));
    } catch (NoSuchFileException _) {
      // The server is starting or exiting.
    }
  }

  /** The server inherits this JVM's flags, except those that the launcher adds for short runs. */
  private static List<String> listFlags() {
    List<String> flags = new ArrayList<>(JIT_FLAGS);
    flags.addAll(
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(SHORT_RUN_FLAG.asMatchPredicate().negate())
            .toList());
    flags.add("--add-modules=jdk.incubator.vector");
    return flags;
  }

  private Optional<ServerStatus> readStatus() throws IOException {
    try {
      return isLocked()
          ? ServerStatus.parseLine(Files.readString(directory.statusFile()))
          : Optional.empty();
    } catch (NoSuchFileException serverIsStartingOrExiting) {
      return Optional.empty();
    }
  }

  private boolean isLocked() throws IOException {
    try (FileChannel file = FileChannel.open(directory.lockFile())) {
      return file.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (NoSuchFileException _) {
      return false;
    }
  }

  private void waitUntil(Condition condition, String action) throws IOException {
    long start = System.nanoTime();
    while (!condition.isSatisfied()) {
      if (System.nanoTime() - start > TIMEOUT.toNanos()) {
        throw new IOException(
            "the server did not "
                + action
                + " within "
                + TIMEOUT.toSeconds()
                + " s; see "
                + directory.logFile());
      }
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    }
  }
}
