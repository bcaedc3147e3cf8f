package dev.kiln.tools.server;

import dev.kiln.tools.batch.CompilerPool;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.bench.JitMonitor;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.StandardStreams;
import dev.kiln.tools.io.WorkingDirectoryFileSystem;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.FileUtils;

/** Runs typical commands on the corpus while no client is active, so that the JIT compiles them. */
final class ServerWarmUp {
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final String SOURCE = "post/tonemap.frag";
  private static final List<String> TARGETS = List.of("tgl", "dg2", "lnl");

  /** Option parsing runs once per command, so it needs many small commands to become hot. */
  private static final int SMALL_COMMANDS_PER_BATCH = 20;

  private final ServerOptions options;
  private final CommandRunner runner;
  private final ActivityTracker activity;
  private final Invocation invocation;

  ServerWarmUp(
      ServerOptions options, CommandRunner runner, CompilerPool pool, ActivityTracker activity) {
    this.options = options;
    this.runner = runner;
    this.activity = activity;
    invocation =
        new Invocation(
            new WorkingDirectoryFileSystem(options.corpus()),
            StandardStreams.ofProcess(),
            new Cancellation(),
            pool);
  }

  void runWarmUp() {
    Path outputDirectory = options.directory().path().resolve("warm-up");
    JitMonitor jit = new JitMonitor();
    for (int index = 0; !jit.isWarmUpOver(options.warmUpDuration()); index++) {
      String target = TARGETS.get(index % TARGETS.size());
      while (!activity.isIdleFor(PAUSE)) {
        LockSupport.parkNanos(PAUSE.toNanos());
      }
      jit.runIteration(() -> runCommands(target, outputDirectory));
    }
    FileUtils.deleteQuietly(outputDirectory.toFile());
    activity.recordWarmUpEnd();
  }

  private void runCommands(String target, Path outputDirectory) {
    compileInput(SOURCE, target, outputDirectory);
    for (int count = 0; count < SMALL_COMMANDS_PER_BATCH; count++) {
      compileInput(SOURCE + ".spv", target, outputDirectory);
    }
    compileInput(".", target, outputDirectory);
  }

  private void compileInput(String input, String target, Path outputDirectory) {
    PrintWriter discarded = new PrintWriter(Writer.nullWriter());
    runner.runCommand(
        invocation,
        discarded,
        discarded,
        List.of(
            "compile",
            input,
            "-j",
            "1",
            "--target",
            target,
            "-o",
            outputDirectory.resolve(target).toString()));
  }
}
