package dev.kiln.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompiledShader;
import dev.kiln.elf.OpenGlResource;
import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenGlCommandTest {
  private static final String VERTEX =
      """
      attribute vec2 corner;
      varying vec2 uv;
      vec4 place(vec2 corner);
      void main() { uv = corner; gl_Position = place(corner); }
      """;
  private static final String LIBRARY =
      """
      #version 120
      uniform float scale = 2.0;
      vec4 place(vec2 corner) { return vec4(corner * scale, 0.0, 1.0); }
      """;
  private static final String FRAGMENT =
      """
      uniform sampler2D IMAGE;
      varying vec2 uv;
      void main() { gl_FragColor = texture2D(IMAGE, uv); }
      """;
  private static final String PROGRAM =
      "[vertex shader]\n%s[vertex shader]\n%s[fragment shader]\n%s"
          .formatted(VERTEX, LIBRARY, FRAGMENT);

  @TempDir Path directory;

  private List<String> describeResources(String elf) throws IOException {
    List<OpenGlResource> resources =
        CompiledShader.read(Files.readAllBytes(directory.resolve(elf)))
            .metadata()
            .openGlResources();
    return resources.stream()
        .map(r ->
            "%s %s %s %d %s"
                .formatted(r.kind(), r.type(), r.name(), r.location(), r.initialValue()))
        .toList();
  }

  @Test
  void compilesShaderTestsInAnyEncodingAndReportsErrorsOnce() throws IOException {
    Workspace workspace = new Workspace(directory);
    workspace.writeFile("in/a.shader_test", PROGRAM);
    Files.writeString(directory.resolve("in/b.SHADER_TEST"), PROGRAM.replace("\n", "\r\n"), UTF_16);
    workspace.writeFile("in/bad.shader_test", PROGRAM.replace("(IMAGE,", "(missing,"));
    Command result = workspace.compile("in", "-o", "out", "--emit", "elf,asm", "-DIMAGE=albedo");
    assertEquals(1, result.status());
    assertEquals(
        1,
        result
            .err()
            .lines()
            .filter(l -> l.startsWith("in/bad.shader_test:13: error: 'missing'"))
            .count(),
        result.err());
    assertEquals(
        List.of(
            "UNIFORM_BLOCK   -1 []",
            "UNIFORM float scale 0 [" + Float.floatToRawIntBits(2) + "]",
            "SAMPLER sampler2D albedo 1 []",
            "ATTRIBUTE vec2 corner 0 []",
            "FRAGMENT_OUTPUT vec4 gl_FragColor 0 []"),
        describeResources("out/a.vert.elf"));
    assertArrayEquals(workspace.readFile("out/a.frag.elf"), workspace.readFile("out/b.frag.elf"));
    TestFiles.assertContains(
        "13: void main() { gl_FragColor", new String(workspace.readFile("out/a.frag.asm"), UTF_8));
  }

  @Test
  void linksPlainSourcesLikeShaderTestAndTracksThemInCache() throws IOException {
    Workspace workspace = new Workspace(directory);
    workspace.writeFile("p.shader_test", PROGRAM);
    workspace.writeFile("a.vert", VERTEX);
    workspace.writeFile("library.vert", LIBRARY);
    workspace.writeFile("a.frag", FRAGMENT);
    String[] arguments =
        "--api opengl --link a.vert library.vert a.frag p.shader_test -o out --cache cache"
            .split(" ");
    Command result = workspace.compile(arguments);
    assertEquals(0, result.status(), result.err());
    assertArrayEquals(workspace.readFile("out/p.vert.elf"), workspace.readFile("out/a.vert.elf"));
    assertArrayEquals(workspace.readFile("out/p.frag.elf"), workspace.readFile("out/a.frag.elf"));

    workspace.writeFile("library.vert", LIBRARY.replace("scale", "zoom"));
    assertEquals(0, workspace.compile(arguments).status());
    TestFiles.assertContains("float zoom", describeResources("out/a.frag.elf").get(1));
  }

  @Test
  void matchesFilesOfOneNameAndListsOtherVaryings() throws IOException {
    Workspace workspace = new Workspace(directory);
    String declarations = "varying float b, a;\n";
    workspace.writeFile(
        "p.vert", declarations + "void main() { gl_Position = vec4(a = b = 1.0); }");
    workspace.writeFile("p.frag", "varying float b;\nvoid main() { gl_FragColor = vec4(b); }");
    workspace.writeFile("alone.frag", declarations + "void main() { gl_FragColor = vec4(b); }");
    assertEquals(0, workspace.compile("--api=opengl", "--no-link", ".", "-o", "out").status());
    String output = "FRAGMENT_OUTPUT vec4 gl_FragColor 0 []";
    assertEquals(List.of(output), describeResources("out/p.vert.elf"));
    assertEquals(
        List.of(output, "VARYING_INPUT float b 1 []", "VARYING_INPUT float a 0 []"),
        describeResources("out/alone.frag.elf"));
  }

  @Test
  void rejectsUnknownApiAndForcedIncludes() throws IOException {
    Workspace workspace = new Workspace(directory);
    workspace.writeFile("a.frag", FRAGMENT);
    workspace.assertRejected(2, "must be vulkan or opengl", "a.frag", "--api", "metal");
    workspace.assertRejected(
        1, "cannot include files", "a.frag", "--api", "opengl", "--include", "a.frag");
  }
}
