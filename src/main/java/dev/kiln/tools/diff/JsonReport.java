package dev.kiln.tools.diff;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Formats a {@link DiffReport} as JSON. Its lists are complete. */
public final class JsonReport {
  private static final int VERSION = 1;
  private static final int DIGIT_COUNT = 4;

  // The names of the record components are the JSON keys.

  record Document(
      int version,
      List<String> violations,
      int kernels,
      String beforeDirectory,
      String afterDirectory,
      List<Delta> widthChanges,
      Map<String, Column> columns,
      List<Shader> gained,
      List<Shader> lost) {}

  record Column(Values total, Values affected, List<Delta> helped, List<Delta> hurt) {}

  /** {@code percent} is per invocation, and null for an increase from zero. */
  record Values(BigDecimal before, BigDecimal after, @Nullable BigDecimal percent) {}

  record Shader(String shader, int entry, List<Integer> simd) {}

  record Delta(
      String shader,
      int entry,
      List<Integer> simdBefore,
      List<Integer> simdAfter,
      BigDecimal before,
      BigDecimal after,
      @Nullable BigDecimal percent) {}

  private JsonReport() {}

  public static void writeReport(DiffReport report, Appendable output) {
    StatisticsDiff diff = report.diff();
    Map<String, Column> columns = new LinkedHashMap<>();
    diff.metrics.forEach(column -> columns.put(column.metric.columnName(), convertColumn(column)));
    Metric leadingMetric = diff.getLeadingMetric().metric;
    List<Delta> widthChanges =
        diff.widthChanges.stream()
            .map(shader ->
                new MetricDelta(
                    shader, MetricDelta.ALL_KERNELS, diff.computeChange(leadingMetric, shader)))
            .map(JsonReport::convertDelta)
            .toList();
    new GsonBuilder()
        .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
        .serializeNulls()
        .create()
        .toJson(
            new Document(
                VERSION,
                report.violations(),
                diff.countSharedKernels(),
                diff.pathMapping.beforeDirectory(),
                diff.pathMapping.afterDirectory(),
                widthChanges,
                columns,
                diff.gained.stream().map(JsonReport::convertShader).toList(),
                diff.lost.stream().map(JsonReport::convertShader).toList()),
            output);
  }

  private static Column convertColumn(MetricDiff column) {
    boolean isListed = column.metric.isDeterministic();
    return new Column(
        convertChange(column.computeTotal()),
        convertChange(column.computeAffectedTotal()),
        isListed ? column.helped.stream().map(JsonReport::convertDelta).toList() : List.of(),
        isListed ? column.hurt.stream().map(JsonReport::convertDelta).toList() : List.of());
  }

  private static Values convertChange(Change change) {
    double ratio = change.computeRatio();
    return new Values(
        Change.round(change.before(), DIGIT_COUNT),
        Change.round(change.after(), DIGIT_COUNT),
        Double.isFinite(ratio) ? Change.round(100 * (ratio - 1), DIGIT_COUNT) : null);
  }

  private static Delta convertDelta(MetricDelta delta) {
    ShaderRows before = delta.shader().before();
    Values values = convertChange(delta.change());
    return new Delta(
        before.path(),
        before.ordinal(),
        listWidths(before, delta.kernelIndex()),
        listWidths(delta.shader().after(), delta.kernelIndex()),
        values.before,
        values.after,
        values.percent);
  }

  private static Shader convertShader(ShaderRows shader) {
    return new Shader(shader.path(), shader.ordinal(), listWidths(shader, MetricDelta.ALL_KERNELS));
  }

  private static List<Integer> listWidths(ShaderRows shader, int kernelIndex) {
    return kernelIndex == MetricDelta.ALL_KERNELS
        ? shader.kernels().stream().map(KernelRow::simd).toList()
        : List.of(shader.kernels().get(kernelIndex).simd());
  }
}
