package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Compares text with a checked-in file. {@code -Dkiln.rewrite=true} writes the file instead. */
public final class GoldenFiles {
  static final boolean IS_REWRITING = Boolean.getBoolean("kiln.rewrite");
  static final String REWRITE_HINT = "; if the change is intended, run with -Dkiln.rewrite=true";

  private static final String TITLE_PREFIX = "=== ";
  private static final String RESULT_SEPARATOR = "---\n";

  private GoldenFiles() {}

  /** Returns the sorted paths of the files in {@code directory}. */
  public static List<Path> listFiles(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    }
  }

  /**
   * Asserts that {@code file} contains exactly {@code actual}, and reports the first difference.
   */
  public static void assertMatches(Path file, String actual) throws IOException {
    if (IS_REWRITING) {
      Files.writeString(file, actual);
      return;
    }
    List<String> expectedLines = Files.readAllLines(file);
    List<String> actualLines = actual.lines().toList();
    for (int i = 0; i < Math.min(expectedLines.size(), actualLines.size()); i++) {
      assertEquals(expectedLines.get(i), actualLines.get(i), file + ":" + (i + 1) + REWRITE_HINT);
    }
    assertEquals(expectedLines.size(), actualLines.size(), file + ": line count" + REWRITE_HINT);
  }

  /**
   * Runs the cases of {@code file}. A case is a title line that starts with {@code ===}, a line of
   * options, the input, a {@code ---} line and the expected output.
   *
   * @param runCase returns the output for a case's options and input
   */
  public static void assertCasesMatch(Path file, BiFunction<List<String>, String, String> runCase)
      throws IOException {
    String text = String.join("\n", Files.readAllLines(file)) + "\n";
    List<String> cases = Arrays.stream(text.split("(?m)^" + TITLE_PREFIX, -1)).skip(1).toList();
    assertFalse(cases.isEmpty(), file + " has no cases");
    List<String> results = new ArrayList<>();
    for (String testCase : cases) {
      String input = testCase.split("(?m)^" + RESULT_SEPARATOR, -1)[0];
      String[] parts = input.split("\n", 3);
      String output = runCase.apply(List.of(parts[1].split(" ", -1)), parts[2]);
      results.add(TITLE_PREFIX + input + RESULT_SEPARATOR + output);
    }
    assertMatches(file, String.join("\n", results));
  }
}
