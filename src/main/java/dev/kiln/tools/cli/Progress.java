package dev.kiln.tools.cli;

import dev.kiln.tools.batch.Invocation;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/**
 * A progress bar that is shown during a batch if standard output is a terminal, and erased on
 * close.
 */
final class Progress implements AutoCloseable {
  private static final int WIDTH = 72;
  private static final int UPDATE_MILLIS = 100;

  private final @Nullable ProgressBar bar;
  private final Invocation invocation;

  private Progress(@Nullable ProgressBar bar, Invocation invocation) {
    this.invocation = invocation;
    this.bar = bar;
  }

  static Progress of(int stepCount, Invocation invocation) {
    if (stepCount <= 1 || !invocation.streams().isTerminal()) {
      return new Progress(null, invocation);
    }
    return new Progress(
        new ProgressBarBuilder()
            .setTaskName("Compiling")
            .setInitialMax(stepCount)
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(UPDATE_MILLIS)
            .hideEta()
            .setConsumer(
                new DelegatingProgressBarConsumer(line -> printLine(line, invocation), WIDTH))
            .build(),
        invocation);
  }

  void advanceStep() {
    if (bar != null) {
      bar.step();
    }
  }

  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      printLine(" ".repeat(WIDTH), invocation);
    }
  }

  private static void printLine(String line, Invocation invocation) {
    invocation.streams().printProgress(line + "\r");
  }
}
