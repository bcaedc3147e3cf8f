package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A file that names the cases of a test that are known to fail, one per line. Lines that start with
 * {@code #} are comments. The comparison is exact: an unlisted failure fails the test, and so does
 * a listed failure that no longer occurs. {@code -Dkiln.rewrite=true} updates the file instead.
 */
public record ExpectedFailures(Path file) {
  /** Returns the list {@code src/test/resources/expected-failures/NAME.txt}. */
  public static ExpectedFailures ofName(String name) {
    return new ExpectedFailures(Path.of("src/test/resources/expected-failures", name + ".txt"));
  }

  /**
   * Asserts that {@code failures} and the file have the same entries.
   *
   * @param isInScope selects the entries to compare, for a run that covers only some of the cases
   */
  public void assertMatches(Collection<String> failures, Predicate<String> isInScope) {
    try {
      List<String> lines = Files.readAllLines(file);
      List<String> comments = lines.stream().filter(line -> line.startsWith("#")).toList();
      List<String> entries =
          lines.stream().filter(line -> !line.isBlank() && !line.startsWith("#")).toList();
      List<String> actual = failures.stream().filter(isInScope).toList();
      if (GoldenFiles.IS_REWRITING) {
        Stream<String> updated =
            Stream.concat(entries.stream().filter(isInScope.negate()), actual.stream());
        Files.write(file, Stream.concat(comments.stream(), updated.distinct().sorted()).toList());
      } else {
        assertSameEntries(entries.stream().filter(isInScope).toList(), actual);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void assertSameEntries(List<String> expected, List<String> actual) {
    String differences =
        formatMissing("unexpected failure", actual, expected)
            + formatMissing("expected failure did not occur", expected, actual);
    if (!differences.isEmpty()) {
      fail(file + " does not match" + GoldenFiles.REWRITE_HINT + differences);
    }
  }

  private static String formatMissing(String label, List<String> entries, List<String> others) {
    return entries.stream()
        .filter(entry -> !others.contains(entry))
        .map(entry -> "\n" + label + ": " + entry)
        .collect(Collectors.joining());
  }
}
