package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.EntryPoint;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One entry point to compile.
 *
 * @param label distinguishes it from the module's other entry points; empty if there are none
 */
public record Job(MemorySegment spirv, CompileOptions options, String label) {
  /** Returns a job for each entry point of {@code module} that matches {@code options}. */
  public static List<Job> createJobs(Compiler compiler, byte[] module, CompileOptions options) {
    return createJobs(compiler, module, List.of(options));
  }

  static List<Job> createJobs(Compiler compiler, byte[] module, List<CompileOptions> targets) {
    MemorySegment spirv = MemorySegment.ofArray(module);
    return createJobs(compiler.load(spirv), spirv, targets);
  }

  /** Returns a job for each matching entry point and target, grouped by entry point. */
  static List<Job> createJobs(
      List<EntryPoint> entryPoints, MemorySegment spirv, List<CompileOptions> targets) {
    String name = targets.getFirst().entryName();
    List<EntryPoint> selected =
        entryPoints.stream().filter(entry -> name == null || entry.name().equals(name)).toList();
    // If no entry point matches, the compiler's error lists the available ones.
    if (selected.isEmpty() || targets.getFirst().entryStage() != null) {
      return targets.stream().map(target -> new Job(spirv, target, "")).toList();
    }
    Map<String, Long> countsByName =
        entryPoints.stream()
            .collect(Collectors.groupingBy(EntryPoint::name, Collectors.counting()));
    List<Job> jobs = new ArrayList<>();
    for (EntryPoint entry : selected) {
      String label =
          entryPoints.size() == 1
              ? ""
              : createLabel(entry, countsByName.getOrDefault(entry.name(), 0L) > 1);
      targets.forEach(target -> jobs.add(new Job(spirv, target.withEntry(entry), label)));
    }
    return List.copyOf(jobs);
  }

  /** An entry point name is arbitrary text, so it is sanitized to prevent path traversal. */
  static String createLabel(EntryPoint entry, boolean nameIsShared) {
    String name = entry.name().replaceAll("[^\\w.-]", "_");
    return nameIsShared ? name + "." + entry.stage().name().toLowerCase(Locale.ROOT) : name;
  }

  /** Returns the label for an error message, with the target if there are several. */
  String formatLabel(int targetCount) {
    return targetCount == 1
        ? label
        : (label.isEmpty() ? "the code" : label) + " for " + options.gpu().shortName();
  }

  /** Returns the suffix of the output file names, before the extension. */
  String getFileSuffix() {
    return label.isEmpty() ? "" : "." + label;
  }
}
