package dev.kiln.architecture;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Reads the sources, so that it also finds imports that only Javadoc uses. */
class SpirvLayersTest {
  private static final Path SOURCE_DIRECTORY = Path.of("src/main/java/dev/kiln/spirv");

  /**
   * A package may depend only on packages of a lower level. The empty name is the parent package.
   */
  private static final Map<String, Integer> LEVELS =
      Map.of("grammar", 0, "reader", 1, "core", 2, "io", 3, "memory", 4, "cfg", 5, "ops", 5, "", 6);

  private static final Pattern TYPE_REFERENCE =
      Pattern.compile("dev\\.kiln\\.spirv\\.(?:([a-z]+)\\.)?[A-Z]");

  @Test
  void enforcesAcyclicSubpackageDependencies() throws IOException {
    Set<String> violations = new TreeSet<>();
    int dependencyCount = 0;
    try (Stream<Path> paths = Files.walk(SOURCE_DIRECTORY)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        String subpackage = SOURCE_DIRECTORY.relativize(file.getParent()).toString();
        for (String dependency : findDependencies(Files.readString(file))) {
          dependencyCount++;
          if (!dependency.equals(subpackage) && getLevel(dependency) >= getLevel(subpackage)) {
            violations.add(file + " depends on spirv." + dependency);
          }
        }
      }
    }
    assertTrue(dependencyCount > 0);
    assertEquals(Set.of(), violations);
  }

  private static List<String> findDependencies(String source) {
    return TYPE_REFERENCE
        .matcher(source)
        .results()
        .map(match -> Objects.requireNonNullElse(match.group(1), ""))
        .toList();
  }

  private static int getLevel(String subpackage) {
    return Objects.requireNonNull(LEVELS.get(subpackage), "no level for spirv." + subpackage);
  }
}
