package dev.kiln.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Records the tests that are skipped because an external reference is missing. It writes two files
 * into the directory that the property {@code kiln.skipped} names: {@code tests}, with one Surefire
 * selector per line, and {@code reasons}.
 */
public final class SkippedTestRecorder implements TestExecutionListener {
  private static final SortedSet<String> SELECTORS = new TreeSet<>();
  private static final SortedSet<String> REASONS = new TreeSet<>();

  /** Prints the recorded reasons. Maven calls this at the end of {@code mvn verify}. */
  static void main(String[] arguments) throws IOException {
    Path reasons = Path.of(arguments[0], "reasons");
    if (Files.exists(reasons) && Files.size(reasons) > 0) {
      System.out.println("Tests were skipped because these external references are missing:");
      Files.readAllLines(reasons).forEach(reason -> System.out.println("  " + reason));
    }
  }

  @Override
  public void testPlanExecutionStarted(TestPlan plan) {
    String directory = System.getProperty("kiln.skipped");
    if (directory != null) {
      writeRecords(Path.of(directory));
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    String directory = System.getProperty("kiln.skipped");
    if (directory == null || result.getStatus() != TestExecutionResult.Status.ABORTED) {
      return;
    }
    synchronized (SELECTORS) {
      switch (test.getSource().orElseThrow()) {
        case MethodSource method ->
            SELECTORS.add(method.getClassName() + "#" + method.getMethodName());
        case ClassSource type -> SELECTORS.add(type.getClassName());
        default -> throw new IllegalStateException("cannot select " + test.getUniqueId());
      }
      REASONS.add(
          result.getThrowable().orElseThrow().getMessage().replace("Assumption failed: ", ""));
      writeRecords(Path.of(directory));
    }
  }

  private static void writeRecords(Path directory) {
    synchronized (SELECTORS) {
      try {
        Path output = Files.createDirectories(directory);
        Files.write(output.resolve("tests"), SELECTORS);
        Files.write(output.resolve("reasons"), REASONS);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
