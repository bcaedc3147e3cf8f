package dev.kiln.tools.server;

import dev.kiln.tools.io.Digest;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Identifies the installed jars and the JDK by their file metadata. */
final class BuildFingerprint {
  private BuildFingerprint() {}

  /** The change time detects a replacement that preserves the size and the modification time. */
  static String computeFingerprint() throws IOException {
    // The first entry may be a jar in the AOT cache's directory.
    String lastEntry =
        List.of(System.getProperty("java.class.path").split(File.pathSeparator)).getLast();
    Path directory = Path.of(lastEntry).toAbsolutePath().resolveSibling("");
    List<Path> files = new ArrayList<>();
    files.add(Path.of(System.getProperty("java.home"), "release"));
    try (Stream<Path> entries = Files.list(directory)) {
      entries.filter(file -> file.toString().endsWith(".jar")).sorted().forEach(files::add);
    }
    StringBuilder metadata = new StringBuilder();
    for (Path file : files) {
      metadata
          .append(file)
          .append(new TreeMap<>(Files.readAttributes(file, "unix:ino,size,ctime")));
    }
    return Digest.of(metadata.toString());
  }

  static boolean isCurrent(String fingerprint) {
    try {
      return computeFingerprint().equals(fingerprint);
    } catch (IOException | UncheckedIOException filesAreBeingReplaced) {
      return false;
    }
  }
}
