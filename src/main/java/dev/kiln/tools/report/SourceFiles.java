package dev.kiln.tools.report;

import dev.kiln.Explanation;
import dev.kiln.KernelReport;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The files of one shader, with their indices and short names. The main file is first. */
final class SourceFiles {
  private final List<String> paths;
  private final Map<String, Integer> indices = new HashMap<>();
  private final Map<String, Long> countsByBaseName;

  SourceFiles(Explanation explanation) {
    // A module may name files without embedding their text.
    Set<String> files = new LinkedHashSet<>(explanation.sources().keySet());
    BitSet isVisited = new BitSet();
    for (KernelReport kernel : explanation.kernels()) {
      for (KernelReport.Instruction instruction : kernel.instructions()) {
        for (int location = instruction.location();
            location != 0 && !isVisited.get(location);
            location = explanation.locations().get(location).caller()) {
          isVisited.set(location);
          files.add(explanation.locations().get(location).file());
        }
      }
    }
    paths = List.copyOf(files);
    paths.forEach(path -> indices.put(path, indices.size()));
    countsByBaseName =
        paths.stream()
            .collect(Collectors.groupingBy(SourceFiles::getBaseName, Collectors.counting()));
  }

  List<String> paths() {
    return paths;
  }

  /** Returns -1 for a file of another stage, or one that has neither text nor code. */
  int getIndex(String path) {
    return indices.getOrDefault(path, -1);
  }

  /** Returns the path without its directories, unless that is ambiguous. */
  String getShortName(String path) {
    return countsByBaseName.getOrDefault(getBaseName(path), 0L) > 1 ? path : getBaseName(path);
  }

  String formatLine(SourceLine line) {
    return line.line() == 0 ? "no source line" : getShortName(line.file()) + ":" + line.line();
  }

  private static String getBaseName(String path) {
    return path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  }
}
