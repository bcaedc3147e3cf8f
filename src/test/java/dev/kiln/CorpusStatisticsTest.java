package dev.kiln;

import dev.kiln.elf.Statistics;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.GoldenFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Makes every change to the statistics of {@code corpus/} visible in a checked-in file. */
class CorpusStatisticsTest {
  @Test
  void matchesGoldenStatistics() throws IOException {
    StringJoiner csv = new StringJoiner("\n", "", "\n");
    csv.add("shader,target,simd,registers,instructions,sends,loops,cycles,spills,fills,code_bytes");
    try (Compiler compiler = new Compiler()) {
      for (Path module : Corpus.listModules()) {
        String name =
            Corpus.DIRECTORY.relativize(module).toString().replace(File.separatorChar, '/');
        for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL, Gpu.PTL)) {
          CompiledShader shader =
              compiler.compile(Files.readAllBytes(module), CompileOptions.of(gpu));
          csv.add(name + "," + gpu + "," + formatStatistics(shader));
        }
      }
    }
    GoldenFiles.assertMatches(Path.of("src/test/resources/corpus-statistics.csv"), csv.toString());
  }

  private static String formatStatistics(CompiledShader shader) {
    Statistics statistics = shader.statistics();
    return Stream.of(
            shader.metadata().execution().simdWidth(),
            shader.metadata().execution().registers(),
            statistics.instructions(),
            statistics.sends(),
            statistics.loops(),
            statistics.cycles(),
            statistics.spills(),
            statistics.fills(),
            statistics.codeBytes())
        .map(String::valueOf)
        .collect(Collectors.joining(","));
  }
}
