package dev.kiln.tools.cli;

import static dev.kiln.testing.FossilizeArchive.formatHash;
import static dev.kiln.testing.FossilizeArchive.formatStage;
import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.FossilizeArchive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinkCommandTest {
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);
  private static final byte[] VERTEX = Corpus.readModule("pbr/mesh.vert");
  private static final byte[] FRAGMENT = Corpus.readModule("pbr/forward.frag");
  private static final byte[] OTHER_VERTEX = Corpus.readModule("post/fullscreen.vert");

  @TempDir Path inputs;
  @TempDir Path outputs;
  private Path vertexFile;
  private Path fragmentFile;

  @BeforeEach
  void writeModules() throws IOException {
    vertexFile = writeFile(inputs.resolve("a.vert.spv"), VERTEX);
    fragmentFile = writeFile(inputs.resolve("a.frag.spv"), FRAGMENT);
  }

  private void assertLinked(String stem) throws IOException {
    try (var compiler = new Compiler()) {
      List<CompiledShader> expected =
          compiler.link(List.of(StageSource.of(VERTEX, TGL), StageSource.of(FRAGMENT, TGL)));
      assertArrayEquals(
          expected.get(0).elf(), Files.readAllBytes(outputs.resolve(stem + ".vert.elf")));
      assertArrayEquals(
          expected.get(1).elf(), Files.readAllBytes(outputs.resolve(stem + ".frag.elf")));
    }
  }

  private VaryingLayout readLayout(String name) throws IOException {
    return CompiledShader.read(Files.readAllBytes(outputs.resolve(name)))
        .metadata()
        .varyingLayout();
  }

  private String readOutput(String name) throws IOException {
    return Files.readString(outputs.resolve(name));
  }

  @Test
  void linksNamedFilesInAnyOrder() throws IOException {
    Path depfile = outputs.resolve("a.d");
    Kiln.run(
            "compile",
            "--link",
            fragmentFile,
            vertexFile,
            "-o",
            outputs,
            "--emit=elf,asm,ir,json",
            "--dump-after=pack-varyings",
            "--depfile",
            depfile)
        .assertSuccess();
    assertLinked("a");
    assertContains("urb_write", readOutput("a.vert.ir"));
    assertFalse(readOutput("a.frag.ir").contains("urb_write"));
    assertContains("interpolate", readOutput("a.frag.after-pack-varyings.txt"));
    assertFalse(readOutput("a.vert.after-pack-varyings.txt").contains("interpolate"));
    assertContains("sendc", readOutput("a.frag.asm"));
    assertContains("packedLocation", readOutput("a.vert.json"));
    // One rule makes the outputs of both stages depend on both files.
    assertEquals(1, readOutput("a.d").chars().filter(character -> character == ':').count());
    assertContains(vertexFile.toString(), readOutput("a.d"));
    assertContains(fragmentFile.toString(), readOutput("a.d"));
  }

  @Test
  void linksDirectoryByNameAndCachesPipelines() throws IOException {
    writeFile(inputs.resolve("b.vert.spv"), VERTEX);
    writeFile(inputs.resolve("b.frag.spv"), FRAGMENT);
    writeFile(inputs.resolve("c.vert.spv"), VERTEX);
    Path cache = outputs.resolve("cache");
    Kiln.run("compile", inputs, "-o", outputs, "--cache", cache).assertSuccess();
    Object[] arguments = {"compile", "--link", inputs, "-o", outputs, "--cache", cache};
    assertContains("2 identical to another", Kiln.run(arguments).assertSuccess().err());
    assertContains("3 from the cache", Kiln.run(arguments).assertSuccess().err());
    assertLinked("a");
    assertLinked("b");
    assertNull(readLayout("c.vert.elf"));
  }

  @Test
  void deletesOutputsOfEveryStageOnFailure() throws IOException {
    Object[] arguments = {"compile", "--link", vertexFile, fragmentFile, "-o", outputs};
    Kiln.run(arguments).assertSuccess();
    writeFile(vertexFile, OTHER_VERTEX);
    Command mismatch = Kiln.run(arguments);
    assertEquals(1, mismatch.status());
    assertContains(fragmentFile + ": error: input ", mismatch.err());
    assertEquals(List.of(), listFileNames(outputs));

    writeFile(vertexFile, VERTEX);
    Kiln.run(arguments).assertSuccess();
    writeFile(vertexFile, "truncated");
    assertContains(vertexFile + ": error: ", Kiln.run(arguments).err());
    assertEquals(List.of(), listFileNames(outputs));
  }

  @Test
  void linksManifestEntriesOfOnePipeline() throws IOException {
    Path manifest =
        writeFile(
            inputs.resolve("m.json"),
            """
            [{"input": "a.frag.spv", "output": "sky.frag", "pipeline": "sky/day"},
             {"input": "a.vert.spv", "output": "alone"},
             {"input": "a.vert.spv", "output": "sky.vert", "pipeline": "sky/day"}]
            """);
    Kiln.run("compile", "--manifest", manifest, "-o", outputs).assertSuccess();
    assertLinked("sky");
    assertElfMatches(outputs.resolve("alone.elf"), VERTEX, TGL);
  }

  @Test
  void linksArchivedPipelinesByDefault() throws IOException {
    var archive = new FossilizeArchive();
    archive.addModule(1, VERTEX);
    archive.addModule(2, FRAGMENT);
    archive.addGraphicsPipeline(
        3, "'stages':[%s,%s]".formatted(formatStage(16, 2, ""), formatStage(1, 1, "")));
    String vertexOnly = "'stages':[" + formatStage(1, 1, "") + "]";
    archive.addGraphicsPipeline(4, vertexOnly);
    archive.addGraphicsPipeline(5, vertexOnly + ",'pNext':[{'sType':1000320002,'flags':2}]");
    Path file = writeFile(inputs.resolve("game.foz"), archive.toByteArray());
    Kiln.run("compile", file, "-o", outputs).assertSuccess();
    assertLinked("game/" + formatHash(3));
    assertEquals(List.of(), readLayout("game/" + formatHash(4) + ".vert.elf").outputs());
    assertNull(readLayout("game/" + formatHash(5) + ".vert.elf"));
    Kiln.run("compile", file, "--no-link", "-o", outputs).assertSuccess();
    assertElfMatches(outputs.resolve("game/" + formatHash(3) + ".vert.elf"), VERTEX, TGL);
  }

  @Test
  void checksAndTimesPipelines() throws IOException {
    writeFile(vertexFile, OTHER_VERTEX);
    assertContains("0 passed, 1 failed", Kiln.run("check", "--link", inputs).out());
    assertContains("a.frag.spv: error: input ", Kiln.run("bench", "--link", inputs).err());
    writeFile(fragmentFile, Corpus.readModule("post/tonemap.frag"));
    String report = Kiln.run("check", "--link", "-v", inputs).assertSuccess().out();
    assertContains("coverage, linked", report);
    assertContains("2 passed", report);
    assertContains(
        "pack-varyings", Kiln.run("bench", "--link", "--warm-up=0", inputs).assertSuccess().out());
  }
}
