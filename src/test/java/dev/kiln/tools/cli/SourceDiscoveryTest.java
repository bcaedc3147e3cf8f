package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompiledShader;
import dev.kiln.elf.StageState;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests which sources of a directory are compiled, and as which stage. */
class SourceDiscoveryTest {
  private static final String PIXEL = "float4 main(float4 c : COLOR) : SV_Target { return c; }\n";
  private static final String VERTEX =
      "float4 main(float4 p : POSITION) : SV_Position { return p; }\n";

  @TempDir Path directory;
  private Workspace workspace;

  @BeforeEach
  void createWorkspace() {
    workspace = new Workspace(directory);
  }

  @Test
  void takesStageFromSuffixOrPragmaAndSkipsIncludeFiles() throws IOException {
    workspace.writeFile("in/BlitPS.hlsl", PIXEL);
    workspace.writeFile("in/BlitHDRPS.hlsl", "#include \"BlitPS.hlsl\"\n");
    workspace.writeFile("in/a.vs.hlsl", VERTEX);
    workspace.writeFile("in/b_cs.glsl", "#version 450\nvoid main() {}\n");
    workspace.writeFile(
        "in/c.glsl", "#version 450\n#pragma shader_stage(vertex)\nvoid main() {}\n");
    workspace.writeFile("in/pragmaPS.hlsl", "#pragma shader_stage(vertex)\n" + VERTEX);
    workspace.writeFile("in/CommonPS.hlsl", "float4 tint;\n");
    workspace.writeFile("in/PHYSICS.hlsl", PIXEL);
    workspace.compile("in").assertSuccess();
    StringBuilder stages = new StringBuilder();
    for (String name : listFileNames(directory.resolve("out"))) {
      StageState.Kind stage =
          CompiledShader.read(workspace.readFile("out/" + name)).entryPoint().stage();
      stages.append(name + " " + stage + "\n");
    }
    assertEquals(
        """
        BlitHDRPS.elf FRAGMENT
        BlitPS.elf FRAGMENT
        a.vs.elf VERTEX
        b_cs.elf COMPUTE
        c.elf VERTEX
        pragmaPS.elf VERTEX
        """,
        stages.toString());
  }

  @Test
  void explainsSkippedFilesWithOptionsThatWork() throws IOException {
    workspace.writeFile("in/blit.hlsl", PIXEL.replace("main", "Blit"));
    workspace.writeFile("in/common.hlsl", "float4 tint;\n");
    workspace.writeFile("in/a.fx", PIXEL);
    workspace.assertRejected(
        2, "in: skipped blit.hlsl and 1 more: the stage is unknown; pass --stage", "in");
    workspace.assertRejected(2, "in: skipped a.fx: the extension is not", "in");
    workspace.assertRejected(
        2, "no function is named 'main'; pass --entry", "in", "--stage", "frag");
    workspace.compile("in", "--stage", "frag", "--entry", "Blit").assertSuccess();
    assertEquals(List.of("blit.elf"), listFileNames(directory.resolve("out")));
    writeFile(directory.resolve("m.spv"), Corpus.readModule("pbr/mesh.vert"));
    workspace.assertRejected(0, "kiln: warning: in: skipped blit.hlsl", "in", "m.spv");
  }

  @Test
  void namesHlslDialectWhenSourceDoesNotParse() throws IOException {
    workspace.writeFile(
        "aPS.hlsl", "template <typename T> T twice(T x) { return x + x; }\n" + PIXEL);
    Command result = workspace.compile("aPS.hlsl");
    assertEquals(1, result.status());
    assertContains("aPS.hlsl:1: error: ", result.err());
    assertContains("glslang's HLSL dialect, which lacks HLSL 2021", result.err());
    assertContains("dxc -spirv", result.err());
  }
}
