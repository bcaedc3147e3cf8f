package dev.kiln.tools.diff;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The statistics of one run. */
public final class RunStatistics {
  /** The entry points of each module, by its normalized path. */
  final Map<String, List<ShaderRows>> shadersByPath = new LinkedHashMap<>();

  /** The columns that every file of the run has. */
  final Set<Metric> metrics = EnumSet.allOf(Metric.class);

  RunStatistics() {}

  void retainMetrics(Set<Metric> columns) {
    metrics.retainAll(columns);
  }

  void addShader(String path, KernelRow primaryKernel) {
    List<ShaderRows> shaders =
        shadersByPath.computeIfAbsent(normalizePath(path), _ -> new ArrayList<>(1));
    shaders.add(new ShaderRows(path, shaders.size() + 1, new ArrayList<>(List.of(primaryKernel))));
  }

  /** Adds {@code kernel} to the last entry point of {@code path}, if there is one. */
  boolean tryAddKernel(String path, KernelRow kernel) {
    List<ShaderRows> shaders = shadersByPath.get(normalizePath(path));
    return shaders != null && shaders.getLast().kernels().add(kernel);
  }

  private static String normalizePath(String path) {
    return (path.startsWith("./") ? path.substring(2) : path).replace('\\', '/');
  }
}
