package dev.kiln.tools.batch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds identical modules and sources. It reads only inputs whose size is not unique. */
final class DuplicateDetector {
  private DuplicateDetector() {}

  /**
   * Groups identical inputs and identical pipelines, in the order of their first members.
   *
   * @param showsFileNames whether an output names source files, so that their copies differ
   */
  static List<WorkItem> groupDuplicates(
      List<InputResult> results, SpirvLoader loader, boolean showsFileNames) {
    Map<Long, Integer> countsBySize = new HashMap<>();
    results.forEach(result -> countsBySize.merge(result.size, 1, Integer::sum));
    Map<Object, List<List<InputResult>>> groups = new LinkedHashMap<>();
    Map<Object, SharedModule> modules = new HashMap<>();
    for (List<InputResult> inputs : PipelineJob.groupByPipeline(results, result -> result.input)) {
      List<Object> moduleKeys = new ArrayList<>(inputs.size());
      List<Object> key = new ArrayList<>(List.of(inputs.getFirst().input.pipeline() != null));
      for (InputResult result : inputs) {
        Object content =
            countsBySize.getOrDefault(result.size, 0) > 1 ? computeKey(result, loader) : result;
        moduleKeys.add(
            showsFileNames && result.input.isSource()
                ? List.of(content, result.input.path())
                : content);
        ManifestEntry entry = result.input.manifestEntry();
        key.add(List.of(moduleKeys.getLast(), entry == null ? "" : entry.computeCompileKey()));
      }
      for (int index = 0; index < inputs.size() && !groups.containsKey(key); index++) {
        InputResult result = inputs.get(index);
        if (result.input.manifestEntry() != null && result.input.isSource()) {
          SharedModule module =
              modules.computeIfAbsent(moduleKeys.get(index), _ -> new SharedModule());
          module.addUse();
          result.sharedModule = module;
        }
      }
      groups.computeIfAbsent(key, _ -> new ArrayList<>(1)).add(inputs);
    }
    return groups.values().stream().map(WorkItem::ofDuplicates).toList();
  }

  /** A pipe, whose size is 0, can be read only once. */
  private static Object computeKey(InputResult result, SpirvLoader loader) {
    if (result.size == 0 || !result.failures.isEmpty()) {
      return result;
    }
    try {
      return loader.computeIdentity(result.input).map(Object.class::cast).orElse(result);
    } catch (IOException reportedWhenCompiled) {
      return result;
    }
  }
}
