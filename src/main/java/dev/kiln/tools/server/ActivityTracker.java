package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/** Counts the server's commands and keeps its status file current. It is thread-safe. */
final class ActivityTracker {
  enum Outcome {
    COMPLETED,
    CANCELLED,
    DECLINED
  }

  private final FileChannel statusFile;
  private final String fingerprint;
  private final long[] outcomeCounts = new long[Outcome.values().length];
  private long activeCount;
  private boolean isWarm;
  private long lastActivityNanos = System.nanoTime();

  ActivityTracker(Path file, String fingerprint, boolean isWarm) throws IOException {
    statusFile = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    this.fingerprint = fingerprint;
    this.isWarm = isWarm;
    writeStatus();
  }

  synchronized void recordStart() {
    activeCount++;
    writeStatus();
  }

  synchronized void recordEnd(Outcome outcome) {
    activeCount--;
    outcomeCounts[outcome.ordinal()]++;
    lastActivityNanos = System.nanoTime();
    writeStatus();
  }

  synchronized void recordWarmUpEnd() {
    isWarm = true;
    writeStatus();
  }

  /** Returns whether no command has been active for {@code duration}. */
  synchronized boolean isIdleFor(Duration duration) {
    return activeCount == 0 && System.nanoTime() - lastActivityNanos >= duration.toNanos();
  }

  private void writeStatus() {
    ServerStatus status =
        new ServerStatus(
            ProcessHandle.current().pid(),
            fingerprint,
            isWarm,
            activeCount,
            outcomeCounts[Outcome.COMPLETED.ordinal()],
            outcomeCounts[Outcome.CANCELLED.ordinal()],
            outcomeCounts[Outcome.DECLINED.ordinal()]);
    try {
      statusFile.write(US_ASCII.encode(status.encodeLine()), 0);
    } catch (IOException e) {
      System.err.println("cannot write the status file: " + e);
    }
  }
}
