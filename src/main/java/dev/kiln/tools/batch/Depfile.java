package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/** Builds a dependency file in the subset of Make's syntax that Ninja also reads. */
final class Depfile {
  private final StringBuilder text = new StringBuilder();
  private final Set<Path> includeFiles = new LinkedHashSet<>();

  /** Adds a rule: {@code outputs} depend on {@code inputs} and {@code includes}. */
  void addRule(Collection<Path> outputs, Collection<Path> inputs, Collection<Path> includes)
      throws IOException {
    String separator = "";
    for (Path output : outputs) {
      text.append(separator).append(escapePath(output));
      separator = " ";
    }
    text.append(':');
    Set<Path> dependencies = new LinkedHashSet<>(inputs);
    dependencies.addAll(includes);
    for (Path dependency : dependencies) {
      text.append(" \\\n  ").append(escapePath(dependency));
    }
    text.append('\n');
    includeFiles.addAll(includes);
  }

  /** Each include file gets an empty rule, so that Make does not fail once it is deleted. */
  byte[] toBytes() throws IOException {
    StringBuilder allRules = new StringBuilder(text);
    for (Path file : includeFiles) {
      allRules.append(escapePath(file)).append(":\n");
    }
    return allRules.toString().getBytes(UTF_8);
  }

  private static String escapePath(Path path) throws IOException {
    StringBuilder escaped = new StringBuilder();
    int backslashCount = 0;
    for (char character : path.toString().toCharArray()) {
      switch (character) {
        case '\n', '\r', '\t' ->
            throw new IOException(
                "a depfile cannot name '" + path + "', which contains a tab or a line break");
        // Backslashes are literal, except before a space.
        case ' ' -> escaped.repeat('\\', backslashCount + 1);
        case '#', ':' -> escaped.append('\\');
        case '$' -> escaped.append('$');
        default -> {}
      }
      escaped.append(character);
      backslashCount = character == '\\' ? backslashCount + 1 : 0;
    }
    return escaped.toString();
  }
}
