package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.FileTree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the shaders and Fossilize archives under a directory, which may be the root of a zip file.
 */
final class DirectoryScanner {
  private DirectoryScanner() {}

  /** If there are no inputs, adds to {@code notes} why the files were skipped. */
  static List<Input> findInputs(Path directory, SourceOptions options, List<String> notes)
      throws IOException {
    FileTree tree = FileTree.scanDirectory(directory);
    List<Input> files =
        tree.files().stream()
            .filter(file -> !isResourceFork(file))
            .map(file -> new Input(file, directory.relativize(file)))
            .toList();
    Set<Path> compiled =
        files.stream()
            .filter(Input::isBinary)
            .map(Input::getOutputStem)
            .collect(Collectors.toSet());
    List<Input> shaders = new ArrayList<>();
    Map<String, List<Input>> skippedByReason = new LinkedHashMap<>();
    for (Input file : files) {
      if (!file.isSource() || !hasBinary(file, compiled)) {
        SourceSelector.findSkipReason(file, options)
            .ifPresentOrElse(
                reason -> skippedByReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(file),
                () -> shaders.add(file));
      }
    }
    if (shaders.isEmpty()) {
      skippedByReason.forEach((reason, skipped) -> notes.add(formatNote(skipped, reason)));
    }
    Stream<Input> unreadable =
        tree.errors().entrySet().stream()
            .map(error ->
                new Input(
                    error.getKey(),
                    directory.relativize(error.getKey()),
                    new ByteSource.UnreadableContainer(error.getValue())));
    return Stream.concat(shaders.stream(), unreadable).toList();
  }

  private static String formatNote(List<Input> skipped, String reason) {
    String others = skipped.size() == 1 ? "" : " and " + (skipped.size() - 1) + " more";
    return "skipped " + skipped.getFirst().relativePath() + others + ": " + reason;
  }

  /** macOS adds a resource fork ._a.spv for each a.spv that it archives. */
  private static boolean isResourceFork(Path file) {
    return file.getFileName().toString().startsWith("._");
  }

  /** Tools name the module of a.frag.glsl either a.frag.spv or a.frag.glsl.spv. */
  private static boolean hasBinary(Input source, Set<Path> compiled) {
    return compiled.contains(source.getOutputStem()) || compiled.contains(source.relativePath());
  }
}
