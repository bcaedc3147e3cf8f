package dev.kiln.tools.diff;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates the paths of one run to those of a run in another directory. Each directory is empty
 * or ends in a slash.
 */
record PathMapping(String beforeDirectory, String afterDirectory) {
  static final PathMapping IDENTITY = new PathMapping("", "");

  /** Returns the mapping that matches the most paths, which is the identity in a tie. */
  static PathMapping infer(Set<String> before, Set<String> after) {
    long bestCount = IDENTITY.countMatches(before, after);
    if (2 * bestCount > Math.min(before.size(), after.size())) {
      return IDENTITY;
    }
    PathMapping best = IDENTITY;
    for (PathMapping candidate :
        Stream.of(
                inferFromFileNames(before, after),
                new PathMapping(findCommonDirectory(before), findCommonDirectory(after)))
            .toList()) {
      long count = candidate.countMatches(before, after);
      if (count > bestCount) {
        best = candidate;
        bestCount = count;
      }
    }
    return best;
  }

  /** Returns the later run's name for {@code path}, or null if it is in another directory. */
  @Nullable String translatePath(String path) {
    return path.startsWith(beforeDirectory)
        ? afterDirectory.concat(path.substring(beforeDirectory.length()))
        : null;
  }

  private long countMatches(Set<String> before, Set<String> after) {
    return before.stream().map(this::translatePath).filter(after::contains).count();
  }

  /** Each file name that is unique in both runs suggests a mapping. Returns the most frequent. */
  private static PathMapping inferFromFileNames(Set<String> before, Set<String> after) {
    Map<String, String> afterPaths = indexByFileName(after);
    Map<PathMapping, Integer> counts = new LinkedHashMap<>();
    indexByFileName(before)
        .forEach((name, path) -> {
          String afterPath = afterPaths.getOrDefault(name, "");
          if (!path.isEmpty() && !afterPath.isEmpty()) {
            counts.merge(removeCommonSuffix(path, afterPath), 1, Integer::sum);
          }
        });
    return counts.entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse(IDENTITY);
  }

  /** Maps each file name to its path, or to an empty string if several paths have it. */
  private static Map<String, String> indexByFileName(Set<String> paths) {
    return paths.stream()
        .collect(
            Collectors.toMap(
                PathMapping::getFileName, Function.identity(), (_, _) -> "", LinkedHashMap::new));
  }

  private static PathMapping removeCommonSuffix(String beforePath, String afterPath) {
    String before = getDirectory(beforePath);
    String after = getDirectory(afterPath);
    while (!before.isEmpty() && !after.isEmpty()) {
      String beforeParent = getDirectory(before.substring(0, before.length() - 1));
      String afterParent = getDirectory(after.substring(0, after.length() - 1));
      if (!before.substring(beforeParent.length()).equals(after.substring(afterParent.length()))) {
        break;
      }
      before = beforeParent;
      after = afterParent;
    }
    return new PathMapping(before, after);
  }

  private static String findCommonDirectory(Collection<String> paths) {
    String directory = paths.isEmpty() ? "" : getDirectory(paths.iterator().next());
    for (String path : paths) {
      while (!path.startsWith(directory)) {
        directory = getDirectory(directory.substring(0, directory.length() - 1));
      }
    }
    return directory;
  }

  private static String getDirectory(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }

  private static String getFileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
