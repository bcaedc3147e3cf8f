package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AnalyzeCommandTest {
  @TempDir Path directory;

  /** Writes a shader whose most expensive line is the third of an included file. */
  static Path writeShaderWithInclude(Path directory) throws IOException {
    writeFile(
        directory.resolve("body.glsl"),
        """
        layout(binding = 0) uniform sampler2D image;
        vec4 shade(vec4 c) {
          vec4 texel = texture(image, c.xy); // \u001b[31m<b>
          return texel * texel;
        }
        """);
    return writeFile(
        directory.resolve("a.frag"),
        """
        #version 450
        #include "body.glsl"
        layout(location = 0) in vec4 c;
        layout(location = 0) out vec4 color;
        void main() {
          color = sin(shade(c));
        }
        """);
  }

  /** Returns the cells of each row of the table {@code title}. */
  private static List<List<String>> readTable(String report, String title) {
    return report
        .lines()
        .dropWhile(line -> !line.startsWith(title))
        .skip(1)
        .takeWhile(line -> !line.isEmpty())
        .map(line -> List.of(line.strip().split(" {2,}")))
        .toList();
  }

  private static double parseAmount(String cell) {
    return cell.equals("-") ? 0 : Double.parseDouble(cell.replace(",", ""));
  }

  @Test
  void accountsForEveryCycleOnEachTarget() throws IOException {
    Path shader = writeShaderWithInclude(directory);
    String report =
        Kiln.run("analyze", shader, "--target", "tgl,lnl", "--simd", 16, "--top", 2)
            .assertSuccess()
            .out();
    List<List<String>> figures = readTable(report, shader.toString());
    assertEquals(List.of("tgl", "lnl"), figures.getFirst());
    assertEquals("Cycles per thread", figures.get(2).getFirst());
    for (String title : List.of("Hottest lines", "Where the cycles go")) {
      for (int column : List.of(1, 2)) {
        assertEquals(
            parseAmount(figures.get(2).get(column)),
            readTable(report, title).stream()
                .mapToDouble(row -> parseAmount(row.get(column)))
                .sum());
      }
    }
    assertEquals("body.glsl:3", readTable(report, "Hottest lines").getFirst().getFirst());
    assertEquals("a.frag:6", readTable(report, "Hottest calls").getFirst().getFirst());
    assertEquals(
        "waiting for texture sample", readTable(report, "Where the").getFirst().getFirst());
    assertContains("lnl: SIMD16, because the options request this width.", report);
    assertFalse(report.contains("\u001b"));
  }

  @Test
  void attributesCodeAfterCallToCaller() throws IOException {
    Kiln.run("compile", writeShaderWithInclude(directory), "-o", directory, "--emit", "asm")
        .assertSuccess();
    String listing = Files.readString(directory.resolve("a.frag.asm"));
    assertContains("body.glsl, line 3: vec4 texel", listing);
    String beforeSine = listing.substring(0, listing.indexOf("math.sin"));
    assertTrue(beforeSine.substring(beforeSine.lastIndexOf("\n// ")).startsWith("\n// line 6: "));
  }

  @Test
  void namesEachCopyOfSourceInItsOwnPage() throws IOException {
    Path shader = writeShaderWithInclude(directory);
    Path copy = Files.copy(shader, directory.resolve("b.frag"));
    Path cache = directory.resolve("cache");
    Kiln.run("compile", shader, "-o", directory, "--cache", cache).assertSuccess();
    Kiln.run("compile", shader, copy, "-o", directory, "--cache", cache, "--emit", "html")
        .assertSuccess();
    assertContains("<b>b.frag:6</b>", Files.readString(directory.resolve("b.frag.html")));
  }

  @Test
  void showsColumnForEachKernel() throws IOException {
    Path shader = writeShaderWithInclude(directory);
    String report = Kiln.run("analyze", shader).assertSuccess().out();
    assertEquals(List.of("SIMD16", "SIMD32"), readTable(report, shader.toString()).get(1));
    assertContains("tgl: SIMD16, because not every draw can use the SIMD32 kernel.", report);
  }

  @Test
  void showsTextOfHlslIncludes() throws IOException {
    writeFile(directory.resolve("wave.hlsli"), "float4 wave(float4 c) {\n  return sin(c);\n}\n");
    Path shader =
        writeFile(
            directory.resolve("WavePS.hlsl"),
            "#include \"wave.hlsli\"\nfloat4 main(float4 c : C) : SV_Target { return wave(c); }");
    List<String> hottest =
        readTable(Kiln.run("analyze", shader).assertSuccess().out(), "Hottest lines").getFirst();
    assertEquals(
        List.of("wave.hlsli:2", "return sin(c);"), List.of(hottest.getFirst(), hottest.getLast()));
  }

  @Test
  void locatesSpillsAndLiveValues() throws IOException {
    Path shader =
        writeFile(
            directory.resolve("a.comp"),
            """
            #version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer B { vec4 data[]; };
            void main() {
              vec4 v[12];
              for (int i = 0; i < 12; i++) v[i] = data[gl_LocalInvocationIndex + 64 * i];
              barrier();
              for (int i = 0; i < 12; i++) data[gl_LocalInvocationIndex + 65 * i] = v[i];
            }
            """);
    String report =
        Kiln.run("analyze", shader, "--simd", 16, "--registers", 64).assertSuccess().out();
    // Twelve vectors of four components take two registers for each component.
    List<String> live = readTable(report, "Live at").getFirst();
    assertEquals("a.comp:6", live.getFirst());
    assertTrue(parseAmount(live.get(1)) >= 96, report);
    assertTrue(readTable(report, "Spills and fills").getFirst().getFirst().startsWith("a.comp:"));
    assertTrue(
        readTable(report, "Messages").stream().anyMatch(row -> row.getFirst().equals("fill")));
  }

  @Test
  void reportsSameErrorLineAsCompile() throws IOException {
    writeFile(
        directory.resolve("f.glsl"),
        "float g = 1;\n\n\n\n\n\nuvec4 f() { return subgroupPartitionNV(g); }\n");
    Path shader =
        writeFile(
            directory.resolve("b.frag"),
            """
            #version 450
            #extension GL_NV_shader_subgroup_partitioned : require
            #include "f.glsl"
            layout(location = 0) out uvec4 color;
            void main() { color = f(); }
            """);
    assertContains("b.frag:5: error: ", Kiln.run("analyze", shader).err());
    assertContains("b.frag:5: error: ", Kiln.run("compile", shader, "-o", directory).err());
  }

  @Test
  void analyzesOtherTargetsIfOneFails() throws IOException {
    Path shader =
        writeFile(
            directory.resolve("a.comp"),
            """
            #version 450
            layout(binding = 0, rgba8) uniform image2DMS image;
            void main() { imageStore(image, ivec2(0), 1, vec4(1)); }
            """);
    Command analysis = Kiln.run("analyze", shader, "--target", "tgl,lnl");
    assertEquals(1, analysis.status());
    assertContains("error: in the code for tgl: ", analysis.err());
    assertContains("lnl: SIMD", analysis.out());
  }

  @Test
  void analyzesLinkedStagesAndModulesWithoutLines() throws IOException {
    Path vertex =
        writeFile(
            directory.resolve("a.vert"),
            """
            #version 450
            layout(location = 0) in vec4 position;
            layout(location = 0) out vec4 c;
            void main() { c = gl_Position = exp(position); }
            """);
    String report =
        Kiln.run("analyze", "--link", vertex, writeShaderWithInclude(directory))
            .assertSuccess()
            .out();
    assertContains("  a.vert:4 ", report);
    assertContains("  body.glsl:3 ", report);
    assertContains(
        "  no source line ",
        Kiln.run("analyze", Corpus.DIRECTORY.resolve("post/blur.comp.spv")).assertSuccess().out());
  }
}
