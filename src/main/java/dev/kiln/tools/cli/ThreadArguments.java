package dev.kiln.tools.cli;

import picocli.CommandLine.Option;

/** {@code -j}. */
final class ThreadArguments {
  @Option(
      names = {"-j", "--jobs"},
      paramLabel = "N",
      description = "The thread count; by default, one per core.")
  private int threadCount = Runtime.getRuntime().availableProcessors();

  int getThreadCount() {
    if (threadCount < 1) {
      throw new UsageException("-j is " + threadCount + ", but must be at least 1");
    }
    return threadCount;
  }
}
