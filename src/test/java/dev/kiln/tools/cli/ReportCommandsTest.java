package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.Ocloc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportCommandsTest {
  private static final Path MODULE = Corpus.DIRECTORY.resolve("post/blur.comp.spv");

  @TempDir Path directory;

  @Test
  void escapesNamesAndSourceInCsvAndHtml() throws IOException {
    String name = "=a, \"b\" <i>&.comp";
    writeFile(
        directory.resolve(name),
        "#version 450\nvoid main() {} // </div><script>alert(1)</script>\n");
    // Only a path relative to the working directory can start a cell with "=".
    Command.run(
            new ProcessBuilder(
                    Command.buildJavaCommand(
                        Main.class, "compile", name, "--emit", "html,json", "--stats", "s.csv"))
                .directory(directory.toFile()))
        .assertSuccess();
    assertTrue(
        Files.readAllLines(directory.resolve("s.csv"))
            .getLast()
            .startsWith("\"./=a, \"\"b\"\" <i>&.comp\","));
    String page = Files.readString(directory.resolve("out/" + name + ".html"));
    assertContains("<h1>=a, &quot;b&quot; &lt;i&gt;&amp;.comp for tgl</h1>", page);
    assertContains("<s>2</s>void main() {} // &lt;/div&gt;&lt;script&gt;alert(1)", page);
    assertFalse(page.contains("<i>") || page.contains("<script>alert"));
  }

  @Test
  void disassemblesElfAndRawBinary() throws IOException {
    Kiln.run("compile", MODULE, "-o", directory, "--target", "lnl", "--emit", "elf,bin,asm")
        .assertSuccess();
    String listing = Files.readString(directory.resolve("blur.comp.asm"));
    for (Command command :
        List.of(
            Kiln.run("disasm", directory.resolve("blur.comp.elf")),
            Kiln.run("disasm", directory.resolve("blur.comp.bin"), "--target", "lnl"))) {
      assertEquals(listing, command.assertSuccess().out().split("\n", 2)[1]);
    }
    assertContains("neither an ELF nor code for tgl", Kiln.run("disasm", MODULE).err());
  }

  @Test
  void disassemblesIntelZebin() throws IOException {
    Path source =
        writeFile(
            directory.resolve("k.cl"),
            "kernel void root(global float *p) { p[get_global_id(0)] = native_sqrt(p[0]); }");
    Path zebin = Ocloc.compileSource(Architecture.XE_HPG, source, "", directory);
    String listing = Kiln.run("disasm", zebin).assertSuccess().out();
    assertContains(": root, for XE_HPG", listing);
    assertContains("math.sqt", listing);
  }

  @Test
  void dumpsIrAndMachineCodeAfterPass() throws IOException {
    Kiln.run(
            "compile",
            MODULE,
            "-o",
            directory,
            "--dump-after",
            "translate,select,emit",
            "--emit",
            "asm")
        .assertSuccess();
    assertContains("= fmul ", Files.readString(directory.resolve("blur.comp.after-translate.txt")));
    assertContains("mad (", Files.readString(directory.resolve("blur.comp.after-select.txt")));
    assertEquals(
        "// after emit\n" + Files.readString(directory.resolve("blur.comp.asm")),
        Files.readString(directory.resolve("blur.comp.after-emit.txt")));
    Command typo = Kiln.run("compile", MODULE, "-o", directory, "--dump-after", "selct");
    assertEquals(2, typo.status());
    assertContains("executed passes: load translate", typo.err());
  }

  @Test
  void printsBenchmarkJson() {
    JsonObject result =
        JsonParser.parseString(
                Kiln.run("bench", MODULE, "--warm-up", 0, "--json").assertSuccess().out())
            .getAsJsonObject();
    assertEquals(1, result.get("shaders").getAsInt());
    assertEquals(result.get("max_us"), result.get("p50_us"));
    assertTrue(result.getAsJsonObject("passes_s").has("translate"));
  }

  @Test
  void benchmarksEveryPassAndEachPathSeparately() throws IOException {
    Path other = Corpus.DIRECTORY.resolve("post/tonemap.frag.spv");
    Command saved =
        Kiln.run("bench", MODULE, other, "--separate", "--warm-up=0", "--iterations=2", "--json");
    assertContains("warm-up was cut short", saved.assertSuccess().err());
    JsonObject result = JsonParser.parseString(saved.out()).getAsJsonObject();
    assertFalse(result.get("warm_up_complete").getAsBoolean());
    JsonObject set = result.getAsJsonArray("sets").get(1).getAsJsonObject();
    assertEquals(other.toString(), set.get("name").getAsString());
    assertEquals(1, set.getAsJsonArray("shader_times").size());
    // Neither shader has a 64-bit phi.
    assertTrue(set.getAsJsonObject("passes_s").has("split-wide-phis"));
    Path baseline = writeFile(directory.resolve("saved.json"), saved.out());
    Command compared =
        Kiln.run("bench", MODULE, "--warm-up=0", "--iterations=1", "--baseline", baseline);
    assertContains(" change_percent=", compared.assertSuccess().out());
    assertContains("the baseline has 2 shaders, not 1", compared.err());
    assertContains(
        "not the output of kiln bench --json",
        Kiln.run("bench", MODULE, "--baseline", writeFile(baseline, "[1")).err());
  }

  @Test
  void providesHelpExampleAndCompletionForEveryCommand() {
    String completion = Kiln.run("completion").assertSuccess().out();
    for (String name : Main.createCommandLine().getSubcommands().keySet()) {
      assertContains("Example", Kiln.run(name, "--help").assertSuccess().out());
      assertContains("_picocli_kiln_" + name, completion);
    }
  }
}
