package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kiln.tools.batch.CompilerPool;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/**
 * Accepts clients until it is stopped, idle or stale. It exits without waiting for active commands,
 * because their clients then run them in their own JVMs.
 */
public final class Server {
  static final String STOP_REQUEST = "stop";

  private static final Pattern CLIENT_ID = Pattern.compile("[0-9-]+");
  private static final Duration EXIT_POLL_INTERVAL = Duration.ofSeconds(1);

  /** {@link ServerControl} holds the lock briefly to test it. */
  private static final int LOCK_ATTEMPTS = 20;

  private static final Duration LOCK_RETRY_INTERVAL = Duration.ofMillis(50);

  private final ServerOptions options;
  private final ServerDirectory directory;
  private final String fingerprint;
  private final CompilerPool pool = new CompilerPool();
  private final Executor threads = Executors.newCachedThreadPool();
  private final Set<Connection> connections = ConcurrentHashMap.newKeySet();

  private Server(ServerOptions options) throws IOException {
    this.options = options;
    directory = options.directory();
    fingerprint = BuildFingerprint.computeFingerprint();
  }

  /** Turns this process into the server. Returns only if another server holds the lock. */
  public static void runServer(ServerOptions options, CommandRunner runner) throws IOException {
    Server server = new Server(options);
    Posix.createSession();
    try (FileChannel lock =
        FileChannel.open(
            options.directory().lockFile(), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (lock.tryLock() != null) {
          server.acceptClients(runner);
        }
        LockSupport.parkNanos(LOCK_RETRY_INTERVAL.toNanos());
      }
    }
  }

  private void acceptClients(CommandRunner runner) throws IOException {
    int umask = Posix.getUmask();
    directory.deleteTransientFiles();
    Runtime.getRuntime().addShutdownHook(new Thread(this::releaseResources));
    Posix.createFifo(directory.livenessFifo());
    Posix.createFifo(directory.connectFifo());
    try (FileChannel _ = ServerDirectory.openFifo(directory.livenessFifo());
        FileChannel _ = ServerDirectory.openFifo(directory.connectFifo());
        BufferedReader clients =
            new BufferedReader(new FileReader(directory.connectFifo().toFile(), ISO_8859_1))) {
      ActivityTracker activity =
          new ActivityTracker(
              directory.statusFile(), fingerprint, options.warmUpDuration().isZero());
      RequestHandler handler =
          new RequestHandler(runner, pool, activity, umask, directory.logFile().toRealPath());
      threads.execute(() -> exitWhenUnneeded(activity));
      threads.execute(new ServerWarmUp(options, runner, pool, activity)::runWarmUp);
      for (String line = clients.readLine();
          !STOP_REQUEST.equals(line);
          line = clients.readLine()) {
        if (CLIENT_ID.matcher(line).matches()) {
          Path filePrefix = directory.path().resolve(line);
          threads.execute(() -> serveClient(filePrefix, handler));
        }
      }
      exitProcess("stopped on request");
    }
  }

  private void serveClient(Path filePrefix, RequestHandler handler) {
    try (Connection connection = new Connection(filePrefix)) {
      connections.add(connection);
      try {
        exitIfStale();
        Request request = connection.receiveRequest();
        CompletableFuture<Void> command =
            CompletableFuture.runAsync(() -> handler.handleRequest(request, connection), threads);
        connection.awaitDisconnect();
        command.join();
      } finally {
        connections.remove(connection);
      }
    } catch (IOException e) {
      System.err.println("client " + filePrefix.getFileName() + ": " + e);
    }
  }

  private void exitWhenUnneeded(ActivityTracker activity) {
    while (!activity.isIdleFor(options.idleTimeout())) {
      LockSupport.parkNanos(EXIT_POLL_INTERVAL.toNanos());
      exitIfStale();
      if (!Files.exists(directory.connectFifo())) {
        // The directory may already belong to another server, so the shutdown hook must not run.
        pool.close();
        Runtime.getRuntime().halt(0);
      }
    }
    exitProcess("idle for " + options.idleTimeout().toSeconds() + " s");
  }

  private void exitIfStale() {
    if (!BuildFingerprint.isCurrent(fingerprint)) {
      exitProcess("the jars or the JDK changed");
    }
  }

  @SuppressWarnings("SystemExitOutsideMain") // The server owns its process.
  private void exitProcess(String reason) {
    System.err.println("exiting: " + reason);
    cancelCommands();
    System.exit(0);
  }

  /** A command that shutdown disrupts must not report a failure to its client. */
  private void cancelCommands() {
    connections.forEach(connection -> connection.cancellation().cancel());
  }

  private void releaseResources() {
    cancelCommands();
    pool.close();
    directory.deleteTransientFiles();
  }
}
