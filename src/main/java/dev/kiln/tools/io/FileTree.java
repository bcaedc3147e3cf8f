package dev.kiln.tools.io;

import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The files below a directory, with symbolic links followed.
 *
 * @param files sorted by path
 * @param errors the cause for each path that could not be searched
 */
public record FileTree(List<Path> files, SortedMap<Path, IOException> errors) {
  public static FileTree scanDirectory(Path root) throws IOException {
    List<Path> files = new ArrayList<>();
    SortedMap<Path, IOException> errors = new TreeMap<>();
    Files.walkFileTree(
        root,
        Set.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            // Opening a named pipe that has no writer would block forever.
            if (!attributes.isOther()) {
              files.add(file);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path path, IOException error) {
            // A loop leads to a directory that is already being searched, so no file is missed.
            if (!(error instanceof FileSystemLoopException)) {
              errors.put(path, error);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult postVisitDirectory(Path directory, @Nullable IOException error) {
            return error == null ? FileVisitResult.CONTINUE : visitFileFailed(directory, error);
          }
        });
    return new FileTree(files.stream().sorted().toList(), errors);
  }
}
