package dev.kiln.tools.bench;

import com.google.gson.GsonBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The results of a benchmark as JSON. A later release may add keys within a version. */
public final class BenchmarkJson {
  static final int VERSION = 1;

  private record ShaderTime(String shader, double us) {}

  private BenchmarkJson() {}

  public static String formatResults(BenchmarkResult result) {
    Map<String, Object> document = new LinkedHashMap<>();
    document.put("version", VERSION);
    document.put("target", result.gpu.shortName());
    document.put("cpu_time", result.isCpuTime);
    document.put("iterations", result.total.iterations().size());
    document.put("warm_up_s", result.warmUpSeconds);
    document.put("warm_up_complete", result.isWarm);
    putSummary(document, result.total, result.passes);
    document.put("sets", result.sets.stream().map(set -> convertSet(set, result.passes)).toList());
    return new GsonBuilder().setPrettyPrinting().create().toJson(document) + "\n";
  }

  private static Map<String, Object> convertSet(SetResult set, List<String> passes) {
    Map<String, Object> object = new LinkedHashMap<>();
    object.put("name", set.name());
    putSummary(object, set, passes);
    object.put(
        "shader_times",
        IntStream.range(0, set.shaderNames().size())
            .mapToObj(index ->
                new ShaderTime(
                    set.shaderNames().get(index),
                    Math.round(1e7 * set.summarizeShader(index).median()) / 10.0))
            .toList());
    return object;
  }

  private static void putSummary(Map<String, Object> object, SetResult set, List<String> passes) {
    Map<String, Double> seconds = new LinkedHashMap<>();
    Map<String, Double> spreads = new LinkedHashMap<>();
    for (String pass : passes) {
      Sample sample = set.summarizePass(pass);
      seconds.put(pass, sample.median());
      spreads.put(pass, sample.spreadPercent());
    }
    object.putAll(set.computeMetrics());
    object.put("passes_s", seconds);
    object.put("passes_spread_percent", spreads);
  }
}
