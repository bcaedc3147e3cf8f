package dev.kiln.tools.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The reports of a benchmark, from a fake clock. */
class BenchmarkTableTest {
  private static final long MILLISECOND = 1_000_000;

  @Test
  void formatsSummaryLine() {
    long[] nanos = LongStream.rangeClosed(1, 200).map(micros -> (201 - micros) * 1000).toArray();
    var set =
        new SetResult(
            "", Collections.nCopies(200, "a"), List.of(new Timings(nanos, 16)), List.of());
    assertEquals(
        "{shaders=200, compile_s=0.020100, p50_us=101, p99_us=199, max_us=200,"
            + " heap_bytes_per_shader=1, spread_percent=0.0}",
        set.computeMetrics().toString());
  }

  @Test
  void comparesWithSavedRun(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("saved.json");
    Files.writeString(file, BenchmarkJson.formatResults(createResult("old", 20, 20, 20)));
    assertEquals(
        """
        pass                             ms   share  spread   baseline   change
        load                         21.000   67.7%   19.0%     20.000    +5.0% ~
        new                          10.000   32.3%    0.0%                 new
        old                           0.000    0.0%    0.0%     10.000  -100.0%
        whole compile                31.000           12.9%     30.000    +3.3% ~
        set=a shaders=1 compile_s=0.031000 p50_us=31000 p99_us=31000 max_us=31000 \
        heap_bytes_per_shader=0 spread_percent=12.9 change_percent=+3.3
        shaders=1 compile_s=0.031000 p50_us=31000 p99_us=31000 max_us=31000 \
        heap_bytes_per_shader=0 spread_percent=12.9 change_percent=+3.3
        """,
        BenchmarkTable.formatResults(createResult("new", 23, 19, 21), Baseline.read(file)));
  }

  @Test
  void readsRunOfFirstRelease(@TempDir Path directory) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("saved.json"),
            """
            {"version": 1, "target": "dg2", "shaders": 3, "compile_s": 0.5, "p50_us": 1,
             "p99_us": 2, "max_us": 3, "heap_bytes_per_shader": 0, "passes_s": {"load": 0.25}}
            """);
    Baseline baseline = Baseline.read(file);
    assertEquals(new Sample(0.25, 0), baseline.findPass("load"));
    assertEquals(
        List.of("the baseline has 3 shaders, not 1", "the baseline is for another target than tgl"),
        baseline.listWarnings(createResult("new", 1)));
  }

  /** In each iteration, {@code load} takes one of {@code loadMillis} and the other pass 10 ms. */
  private static BenchmarkResult createResult(String secondPass, long... loadMillis) {
    List<String> passes = new ArrayList<>();
    List<Timings> iterations = new ArrayList<>();
    List<List<PassTimes>> passIterations = new ArrayList<>();
    for (long millis : loadMillis) {
      long totalNanos = (millis + 10) * MILLISECOND;
      PrimitiveIterator.OfLong clock =
          LongStream.of(0, millis * MILLISECOND, totalNanos).iterator();
      var times = new PassTimes(clock::nextLong, passes);
      times.startTimer();
      times.recordPass("load");
      times.recordPass(secondPass);
      passIterations.add(List.of(times));
      iterations.add(new Timings(new long[] {totalNanos}, 0));
    }
    var set = new SetResult("a", List.of("a.spv"), iterations, passIterations);
    return new BenchmarkResult(Gpu.TGL, false, new JitMonitor(), passes, List.of(set));
  }
}
