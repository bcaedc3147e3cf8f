package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiffCommandTest {
  private static final String HEADER = "shader,simd,instructions,spills\n";

  // In format 1: a shader falls to SIMD8, triples in size and spills.
  private static final String BEFORE =
      """
      shader,simd,instructions,sends,loops,cycles,spills,fills,bytes,compile_us
      a.comp,16,1000,40,0,4000,0,0,12000,1
      b.frag,16,100,4,0,400,0,0,1200,1
      """;
  private static final String AFTER =
      BEFORE.replace("16,1000,40,0,4000,0,0,12000", "8,3000,40,0,40000,80,160,36000");

  @TempDir Path directory;

  private Command runDiff(String before, String after, Object... options) throws IOException {
    Stream<Object> arguments =
        Stream.of(
            "diff",
            writeFile(directory.resolve("1.csv"), before),
            writeFile(directory.resolve("2.csv"), after),
            "--html",
            directory.resolve("d.html"));
    return Kiln.run(Stream.concat(arguments, Stream.of(options)).toArray());
  }

  @Test
  void countsHelpedHurtGainedAndLostKernels() throws IOException {
    String report =
        runDiff(
                HEADER + "a,8,100,0\nb,8,200,0\nb,8,50,0\n<c>,8,650,0\nd,16,9,9\n",
                "\uFEFF"
                    + (HEADER
                            + "a,8,50,0\nb,8,200,0\nb,8,60,0\n"
                            + HEADER
                            + "<c>,8,715,2\ne,8,9,9\n,,,\n")
                        .replace("\n", "\r\n"))
            .assertSuccess()
            .out();
    assertEquals(
        """
        instructions helped:
         a SIMD8: 100 -> 50 (-50.00%)

        instructions HURT:
         b #2 SIMD8: 50 -> 60 (+20.00%)
         <c> SIMD8: 650 -> 715 (+10.00%)

        spills HURT:
         <c> SIMD8: 0 -> 2 (from 0)

        GAINED:
         e SIMD8

        LOST:
         d SIMD16

         before after total affected helped hurt
        instructions 1000 1025 +2.50% +3.13% 1 2
        spills 0 2 from 0 from 0 0 1
        kernels in both: 4, gained: 1, lost: 1
        """,
        report.replaceAll(" +", " "));
    String page = Files.readString(directory.resolve("d.html"));
    assertEquals(4, page.split("<circle").length - 1);
    assertContains("&lt;c&gt; SIMD8", page);
    assertFalse(page.contains("<c>") || page.contains("NaN"));
  }

  @Test
  void reportsColumnMissingFromOneRun() throws IOException {
    assertContains(
        "lost: 0; only one run has spills\n",
        runDiff(HEADER + "a,8,1,0\n", "shader,simd,instructions,my note\na,8,1,x\n")
            .assertSuccess()
            .out());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "shader simd instructions|delimited by commas, semicolons or tabs",
        "shader,simd,instructions\\na,8,1.5|line 2: '1.5' in column instructions is not a count",
        "shader,simd,instructions\\nTotal,48,9|line 2: 48 is not a SIMD width",
        "shader,simd,instructions\\na,8|line 2: 2 fields, but the header has 3 columns"
      })
  void reportsCauseOfInvalidStatisticsFile(String text, String message) throws IOException {
    Command command = runDiff(HEADER, text.replace("\\n", "\n"));
    assertEquals(2, command.status());
    assertContains(message, command.err());
  }

  @Test
  void listsWidthChangesFirstByCostPerInvocation() throws IOException {
    String report = runDiff(BEFORE, AFTER).assertSuccess().out().replaceAll(" +", " ");
    assertTrue(
        report.startsWith(
            "WIDTH CHANGED:\n a.comp SIMD16 -> SIMD8: cost 250 -> 5000 (+1900.00%), instructions"
                + " 1000 -> 3000 (+500.00% per invocation), spills 0 -> 80 (from 0)\n"),
        report);
    assertContains("\ncost 275 5025 +1727.27% +1900.00% 0 1\n", report);
    assertContains("\nbytes 13200 37200 +181.82% +200.00% 0 1\n", report);
    assertContains("gained: 0, lost: 0; width changed: 1", report);
  }

  @Test
  void comparesTheCheapestKernelOfEachShader() throws IOException {
    String header = "shader,simd,instructions,cycles,bytes,occupancy,kernel\n";
    String narrow = header + "a,16,10,320,100,10,0\n";
    String both = narrow + "a,32,20,384,200,8,1\n";
    String report = runDiff(narrow, both).assertSuccess().out();
    assertContains("a SIMD16 -> SIMD16+32: cost 2 -> 1.5 (-25.00%)", report);
    assertContains("bytes HURT:\n  a SIMD16 -> SIMD16+32: 100 -> 300", report);
    assertEquals(1, runDiff(both, narrow, "--fail-on", "cost=30%").status());
    assertContains(
        "instructions HURT:\n  a SIMD32: 20 -> 21",
        runDiff(both, both.replace("32,20", "32,21")).assertSuccess().out());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "instructions=2%|0|",
        "instructions=1.9%|1|instructions=1.9% is exceeded: in total, 1000 -> 1020 (+2.00%)",
        "instructions=20,shader:instructions=20%,lost=1,spills=1|0|",
        "instructions=19|1|in total",
        "shader:instructions=19%|1|is exceeded: a SIMD8: 100 -> 120 (+20.00%)",
        "shader:spills=500%|1|b SIMD8: 0 -> 1 (from 0)",
        "occupancy=10%|1|in total, 16 -> 14",
        "lost=0|1|lost=0 is exceeded: c SIMD8",
        "cycles=2%|2|--fail-on cycles=2%: a run does not have that column",
        "cycle=2%|2|expected lost or one of the columns",
        "cycles|2|expected [shader:]COLUMN=AMOUNT[%]",
        "lost=1%|2|lost takes a number of shaders"
      })
  void exitsWithOneIfALimitIsExceeded(String limit, int status, String message) throws IOException {
    String header = "shader,simd,instructions,spills,occupancy\n";
    Command result =
        runDiff(
            header + "a,8,100,0,8\nb,8,900,0,8\nc,8,1,0,8\n",
            header + "a,8,120,0,6\nb,8,900,1,8\n",
            "--fail-on",
            limit);
    assertEquals(status, result.status(), result.err());
    assertContains(message == null ? "" : message, result.err());
  }

  @Test
  void failsOnCyclesPerInvocationIfOnlyTheWidthChanged() throws IOException {
    String narrowed = BEFORE.replace("a.comp,16", "a.comp,8");
    assertEquals(1, runDiff(BEFORE, narrowed, "--fail-on", "cycles=2%").status());
    assertEquals(0, runDiff(narrowed, BEFORE, "--fail-on", "cycles=2%").status());
  }

  @Test
  void rejectsRunsWithoutACommonKernel() throws IOException {
    assertEquals(
        new Command(2, "", "kiln: the two runs have no kernel in common\n"),
        runDiff(HEADER + "a,8,1,0\n", HEADER + "b,8,1,0\n"));
    assertEquals(2, runDiff(HEADER, HEADER).status());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "/ci/1/s/a /ci/1/s/t/b|/home/s/a /home/s/t/b|2, gained: 0, lost: 0; matched '/ci/1/' with"
            + " '/home/'",
        "old/x/a old/x/b|x/a x/b y/c|2, gained: 1, lost: 0; matched 'old/' with ''",
        "old/x/main old/y/main|new/x/main new/y/main|2, gained: 0, lost: 0; matched 'old/' with"
            + " 'new/'",
        "./s/a ./s/b|s\\a s\\b|2, gained: 0, lost: 0",
        "s/a x/main|s/a y/main|1, gained: 1, lost: 1"
      })
  void matchesRunsFromDifferentDirectories(String before, String after, String summary)
      throws IOException {
    assertContains(
        "kernels in both: " + summary + "\n",
        runDiff(formatRows(before), formatRows(after)).assertSuccess().out());
  }

  private static String formatRows(String paths) {
    return Stream.of(paths.split(" ")).collect(Collectors.joining(",8,1,0\n", HEADER, ",8,1,0\n"));
  }

  @Test
  void printsJson() throws IOException {
    Command result = runDiff(BEFORE, AFTER, "--json", "--fail-on", "spills=0");
    assertEquals(1, result.status());
    JsonObject report = JsonParser.parseString(result.out()).getAsJsonObject();
    assertEquals(1, report.getAsJsonArray("violations").size());
    assertEquals(
        JsonParser.parseString(
            """
            [{"shader": "a.comp", "entry": 1, "simd_before": [16], "simd_after": [8],
              "before": 250, "after": 5000, "percent": 1900}]
            """),
        report.get("width_changes"));
    assertEquals(
        JsonParser.parseString("{\"before\": 0, \"after\": 160, \"percent\": null}"),
        report.getAsJsonObject("columns").getAsJsonObject("spills").get("total"));
  }

  @Test
  void printsMarkdownInWhichNamesAreText() throws IOException {
    String name = "<b>|[x](y)_*`";
    String report =
        runDiff(HEADER + name + ",8,10,0\n", HEADER + name + ",8,11,0\n", "--markdown")
            .assertSuccess()
            .out();
    assertContains(
        """
        | instructions hurt | before | after | change |
        |---|--:|--:|--:|
        | \\<b>\\|\\[x\\](y)\\_\\*\\` SIMD8 | 10 | 11 | +10.00% |
        """,
        report);
  }

  @Test
  void showsChangedShadersSideBySide() throws IOException {
    Path module = Corpus.DIRECTORY.resolve("post/blur.comp.spv");
    Path old = directory.resolve("old");
    Path current = directory.resolve("new");
    Kiln.run("compile", module, "-o", old, "--stats", old.resolve("s.csv"), "--simd", 16)
        .assertSuccess();
    Kiln.run("compile", module, "-o", current, "--stats", current.resolve("s.csv"), "--simd", 8)
        .assertSuccess();
    String listing =
        Kiln.run("diff", old.resolve("blur.comp.elf"), current.resolve("blur.comp.elf"))
            .assertSuccess()
            .out();
    assertTrue(listing.matches("(?s).*\\(16\\|M0\\)[^\n]* \\| [^\n]*\\(8\\|M0\\).*"), listing);
    Command result =
        Kiln.run(
            "diff", old.resolve("s.csv"), current.resolve("s.csv"), "--listings", old, current);
    assertContains("blur.comp.spv SIMD16 -> SIMD8:\n" + listing, result.assertSuccess().out());
    assertContains(
        "has no ELF file named after",
        Kiln.run(
                "diff",
                old.resolve("s.csv"),
                current.resolve("s.csv"),
                "--listings",
                old,
                directory)
            .err());
  }
}
