package dev.kiln.tools.cli;

import static dev.kiln.testing.FossilizeArchive.formatHash;
import static dev.kiln.testing.FossilizeArchive.formatStage;
import static dev.kiln.tools.cli.TestFiles.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompiledShader;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.MeshState;
import dev.kiln.elf.StageState;
import dev.kiln.elf.TaskState;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.FossilizeArchive;
import dev.kiln.testing.TestShaders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands on task and mesh shaders, and on the fragment shaders that follow them. */
class MeshCommandsTest {
  private static final Path SOURCES = Path.of("src/test/resources/dev/kiln/tools/exec/driver");
  private static final Path TASK = SOURCES.resolve("payload.task");
  private static final Path MESH = SOURCES.resolve("primitives.mesh");
  private static final Path FRAGMENT = SOURCES.resolve("primitive.frag");

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"dg2", "lnl"})
  void checksEachStage(String target) {
    Command command = Kiln.run("check", TASK, MESH, FRAGMENT, "--target", target).assertSuccess();
    assertContains("3 passed, 0 failed, 0 skipped", command.out() + command.err());
  }

  @Test
  void takesStageFromSuffixAndSkipsRayTracingSources() throws IOException {
    Path input = Files.createDirectory(directory.resolve("in"));
    Files.copy(TASK, input.resolve("CullAS.glsl"));
    Files.copy(MESH, input.resolve("a.ms.glsl"));
    Path rayGeneration =
        Files.writeString(
            input.resolve("a.rgen"),
            "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n");
    Kiln.run("compile", input, "--target", "lnl", "-o", directory).assertSuccess();
    assertEquals(StageState.Kind.TASK, readShader("CullAS").entryPoint().stage());
    assertEquals(StageState.Kind.MESH, readShader("a.ms").entryPoint().stage());
    assertContains(
        "capability RayTracingKHR", Kiln.run("compile", rayGeneration, "-o", directory).err());
  }

  @Test
  void compilesFragmentShaderOfArchivedMeshPipelineForIt() throws IOException {

    var archive = new FossilizeArchive();
    archive.addModule(1, TestShaders.compileVersionedGlsl("task", Files.readString(TASK)));
    archive.addModule(2, TestShaders.compileVersionedGlsl("mesh", Files.readString(MESH)));
    archive.addModule(3, Corpus.readModule("post/ambient_occlusion.frag"));
    archive.addGraphicsPipeline(
        7,
        "'stages':[%s,%s,%s]"
            .formatted(formatStage(64, 1, ""), formatStage(128, 2, ""), formatStage(16, 3, "")));
    Path file = Files.write(directory.resolve("game.foz"), archive.toByteArray());
    Kiln.run("compile", file, "--no-link", "--target", "dg2", "-o", directory).assertSuccess();
    String prefix = "game/" + formatHash(7);
    assertEquals(
        192,
        ((TaskState) readShader(prefix + ".task").metadata().stage()).workgroup().payloadBytes());
    assertEquals(40, ((MeshState) readShader(prefix + ".mesh").metadata().stage()).maxPrimitives());
    assertTrue(readShader(prefix + ".frag").metadata().specialization().state().meshPipeline());
  }

  @Test
  void recordsMeshPipelineOption() throws IOException {
    Kiln.run(
            "compile",
            SOURCES.resolve("texture.frag"),
            "--mesh-pipeline",
            "--target",
            "lnl",
            "-o",
            directory)
        .assertSuccess();
    var fragment = (FragmentState) readShader("texture.frag").metadata().stage();
    assertTrue(fragment.features().contains(FragmentState.Feature.MESH_PIPELINE));
  }

  private CompiledShader readShader(String name) throws IOException {
    return CompiledShader.read(Files.readAllBytes(directory.resolve(name + ".elf")));
  }
}
