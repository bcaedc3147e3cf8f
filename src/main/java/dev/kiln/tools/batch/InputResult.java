package dev.kiln.tools.batch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An input and its results. Only one thread accesses it at a time. */
final class InputResult {
  final Input input;
  final long size;
  final List<KernelStatistics> kernels = new ArrayList<>(1);
  final List<Failure> failures = new ArrayList<>(0);

  /** The output files that this run has written. */
  final List<Path> outputs = new ArrayList<>(1);

  /** The module that other manifest entries may also need, or null. */
  @Nullable SharedModule sharedModule;

  /** Whether it, or another input of its pipeline, failed before any entry point was compiled. */
  boolean isUnreadable;

  InputResult(Input input) {
    this.input = input;
    size = input.byteSource().size();
  }

  void addFailure(String label, Exception cause) {
    failures.add(Failure.of(input, label, cause));
  }

  void addReadFailure(Exception cause) {
    isUnreadable = true;
    addFailure("", cause);
  }
}
