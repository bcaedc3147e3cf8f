package dev.kiln.tools.bench;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.kiln.tools.batch.TextFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run that {@link BenchmarkJson} saved, with which a new run is compared. */
public final class Baseline {
  /** The keys that are read. Those that the first release did not write are null. */
  private record Document(
      int version,
      @Nullable String name,
      @Nullable String target,
      int shaders,
      double compileS,
      double spreadPercent,
      @Nullable Boolean cpuTime,
      @Nullable Boolean warmUpComplete,
      @Nullable Map<String, @Nullable Double> passesS,
      @Nullable Map<String, @Nullable Double> passesSpreadPercent,
      @Nullable List<@Nullable Document> sets) {
    Sample toSample() {
      return new Sample(compileS, spreadPercent);
    }
  }

  private final Document document;

  private Baseline(Document document) {
    this.document = document;
  }

  public static Baseline read(Path file) throws IOException {
    Document document;
    try {
      document =
          new GsonBuilder()
              .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
              .create()
              .fromJson(TextFile.read(file), Document.class);
    } catch (JsonParseException e) {
      throw new IOException(
          file
              + ": not the output of kiln bench --json: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
          e);
    }
    if (document == null
        || document.version != BenchmarkJson.VERSION
        || document.passesS == null
        || document.compileS <= 0) {
      throw new IOException(
          file + ": not the output of kiln bench --json, version " + BenchmarkJson.VERSION);
    }
    return new Baseline(document);
  }

  Sample getTotal() {
    return document.toSample();
  }

  List<String> listPasses() {
    return List.copyOf(Objects.requireNonNull(document.passesS).keySet());
  }

  @Nullable Sample findPass(String pass) {
    Double seconds = Objects.requireNonNull(document.passesS).get(pass);
    Double spread =
        document.passesSpreadPercent == null ? null : document.passesSpreadPercent.get(pass);
    return seconds == null ? null : new Sample(seconds, spread == null ? 0 : spread);
  }

  @Nullable Sample findSet(String name) {
    for (Document set : document.sets == null ? List.<Document>of() : document.sets) {
      if (set != null && name.equals(set.name)) {
        return set.toSample();
      }
    }
    return null;
  }

  /** Returns the reasons why the times of {@code result} may not be comparable with these. */
  public List<String> listWarnings(BenchmarkResult result) {
    List<String> warnings = new ArrayList<>();
    int shaderCount = result.total.shaderNames().size();
    if (document.shaders != shaderCount) {
      warnings.add("the baseline has " + document.shaders + " shaders, not " + shaderCount);
    }
    if (!result.gpu.shortName().equals(document.target)) {
      warnings.add("the baseline is for another target than " + result.gpu.shortName());
    }
    if (document.cpuTime != null && document.cpuTime != result.isCpuTime) {
      warnings.add("only one of the runs has --cpu-time");
    }
    if (document.warmUpComplete != null && !document.warmUpComplete) {
      warnings.add("the warm-up of the baseline was cut short");
    }
    return warnings;
  }
}
