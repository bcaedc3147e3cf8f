package dev.kiln.tools.batch;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A file with one path per line, as {@code find} prints them.
 *
 * @param commonDirectory the deepest directory that contains all paths
 */
record PathList(List<Path> paths, Path commonDirectory) {
  static PathList read(Path file) throws IOException {
    List<String> lines = TextFile.read(file).lines().map(String::strip).toList();
    List<Path> paths = new ArrayList<>();
    for (int index = 0; index < lines.size(); index++) {
      if (!lines.get(index).isEmpty()) {
        paths.add(
            parseExistingPath(file.getFileSystem(), lines.get(index), file + ":" + (index + 1)));
      }
    }
    Path common =
        paths.stream()
            .map(path ->
                Files.isDirectory(path)
                    ? toAbsolutePath(path)
                    : toAbsolutePath(path).resolveSibling(""))
            .reduce(PathList::findCommonDirectory)
            .orElse(file);
    return new PathList(paths, common);
  }

  Path relativizePath(Path path) {
    return commonDirectory.relativize(toAbsolutePath(path));
  }

  private static Path parseExistingPath(FileSystem fileSystem, String line, String location)
      throws IOException {
    try {
      if (!Files.notExists(fileSystem.getPath(line), LinkOption.NOFOLLOW_LINKS)) {
        return fileSystem.getPath(line);
      }
    } catch (InvalidPathException e) {
      throw new IOException(location + ": not a path: " + e.getReason(), e);
    }
    TextFile.requireDecoded(line, location + ": ");
    throw new NoSuchFileException(location + ": " + line);
  }

  private static Path findCommonDirectory(Path first, Path second) {
    Path common = first;
    while (!second.startsWith(common) && common.getParent() != null) {
      common = common.getParent();
    }
    return common;
  }

  private static Path toAbsolutePath(Path path) {
    return path.toAbsolutePath().normalize();
  }
}
