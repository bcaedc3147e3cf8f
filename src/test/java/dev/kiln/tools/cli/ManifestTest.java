package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.Corpus;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManifestTest {
  private static final String SOURCE =
      """
      #version 450
      layout(constant_id = 3) const float SCALE = 1.0;
      layout(binding = 0) buffer Data { TYPE values[]; };
      void main() { values[gl_GlobalInvocationID.x] *= TYPE(SCALE * FACTOR); }
      """;

  private static final String TWO_ENTRY_POINTS =
      """
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %f "first"
      OpEntryPoint Vertex %g "second"
      OpExecutionMode %f LocalSize 1 1 1
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %f = OpFunction %void None %type
      %1 = OpLabel
      OpReturn
      OpFunctionEnd
      %g = OpFunction %void None %type
      %2 = OpLabel
      OpReturn
      OpFunctionEnd
      """;

  @TempDir Path directory;
  private Workspace workspace;

  @BeforeEach
  void createWorkspace() throws IOException {
    workspace = new Workspace(directory);
    workspace.writeFile("src/a.comp", SOURCE);
    workspace.writeFile("src/int.h", "#define TYPE int\n");
    writeFile(directory.resolve("src/m.spv"), Corpus.readModule("pbr/forward.frag"));
  }

  private void assertPermutation(String output, String type, String factor, CompileOptions options)
      throws IOException {
    try (SourceCompiler compiler = new SourceCompiler()) {
      SourceOptions source =
          SourceOptions.of(Language.GLSL)
              .withStage(SourceStage.COMPUTE)
              .withMacros(Map.of("TYPE", type, "FACTOR", factor));
      assertElfMatches(directory.resolve(output), compiler.compile(SOURCE, "a", source), options);
    }
  }

  @Test
  void compilesEachPermutationWithItsOwnOptions() throws IOException {
    workspace.writeFile(
        "src/m.json",
        """
        \uFEFF[
          {"input": "a.comp", "macros": {"TYPE": "float"}},
          {"input": "a.comp", "output": "copy", "macros": {"TYPE": "float"}},
          {"input": "a.comp", "output": "x\\\\factor.elf", "macros": {"TYPE": "float", "FACTOR": 2.5}},
          {"input": "a.comp", "output": "scale", "macros": {"TYPE": "float"}, "constants": {"3": 7}},
          {"input": "a.comp", "output": "robust", "macros": {"TYPE": "float"},
           "state": {"robust": true, "subgroupSize": 32}},
          {"input": "a.comp", "output": "int", "forcedIncludes": ["int.h"]},
          {"input": "m.spv", "state": {"samples": 4, "alphaToCoverage": true}}
        ]
        """);
    CompileOptions base = CompileOptions.of(Gpu.TGL).withConstant(3, 5);
    String arguments =
        "--manifest src/m.json -D FACTOR=3 --spec 3=5 --cache c --stats s.csv --depfile all.d";
    for (String provenance : List.of("1 identical to another", "6 from the cache")) {
      assertContains(provenance, workspace.compile(arguments.split(" ")).assertSuccess().err());
      assertPermutation("out/a.comp.elf", "float", "3", base);
      assertPermutation("out/copy.elf", "float", "3", base);
      assertPermutation("out/x/factor.elf", "float", "2.5", base);
      assertPermutation("out/scale.elf", "float", "3", base.withConstant(3, 7));
      assertPermutation(
          "out/robust.elf", "float", "3", base.withRobustAccess(true).withSubgroupSize(32));
      assertPermutation("out/int.elf", "int", "3", base);
      assertElfMatches(
          directory.resolve("out/m.elf"),
          workspace.readFile("src/m.spv"),
          base.withState(PipelineState.DEFAULT.withSamples(4).withAlphaToCoverage(true)));
    }
    assertContains("\nsrc/m.json/scale,", Files.readString(directory.resolve("s.csv")));
    assertContains(
        "out/int.elf: src/a.comp src/m.json src/int.h\n",
        Files.readString(directory.resolve("all.d")).replace(" \\\n  ", " "));
  }

  @Test
  void selectsEntryPointsAndNamesFailedEntry() throws IOException {
    workspace.writeFile("two.spvasm", TWO_ENTRY_POINTS);
    workspace.writeFile("blit.hlsl", "float4 Blit(float4 c : COLOR) : SV_Target { return c; }");
    workspace.writeFile(
        "m.json",
        """
        [{"input": "two.spvasm", "entry": "second", "output": "second"},
         {"input": "two.spvasm"},
         {"input": "src/a.comp", "output": "untyped"},
         {"input": "blit.hlsl", "stage": "frag", "entry": "Blit"}]
        """);
    workspace.assertRejected(1, "\nm.json: note: in entry 3 (untyped)\n", "--manifest", "m.json");
    assertEquals(
        List.of("blit.elf", "second.elf", "two.first.elf", "two.second.elf"),
        listFileNames(directory.resolve("out")));
    assertArrayEquals(
        workspace.readFile("out/two.second.elf"), workspace.readFile("out/second.elf"));
    workspace.assertRejected(1, "has 2 entry points", "two.spvasm", "-o", "-");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"input": "a.comp", "defines": {}}         | entry 2 (a.comp): unknown key 'defines'; expected input, output
          {"input": "a.comp", "state": {"msaa": 4}}  | entry 2 (a.comp): unknown key 'state.msaa'
          {"input": "a.comp", "state": {"samples": 3}}   | entry 2 (a.comp): the sample count must be
          {"input": "a.comp", "state": {"robust": 1}}    | 'state.robust' is 1, but must be true or false
          {"input": "a.comp", "macros": ["A"]}       | 'macros' is a list, but must be an object
          {"input": "a.comp", "macros": {"A": null}} | 'macros.A' is null
          {"input": "a.comp", "constants": {"N": 1}} | 'N', which is not a numeric constant ID
          {"input": "a.comp", "constants": {"1": "x"}}   | 'x' is not a 64-bit number
          {"input": "a.comp", "stage": "pixel"}      | unknown stage 'pixel'
          {"input": "a.comp", "output": "../a"}      | entry 2 (../a): 'output' must be a relative path
          {"input": "a.comp", "output": "m.elf"}     | entry 2 (m.elf): entry 1 has the same output
          {"input": "a.comp", "input": "m.spv"}      | duplicate key 'input'
          {"input": "b.comp"}                        | entry 2 (b.comp): src/b.comp: no such file
          {"input": "m.spv", "macros": {"A": 1}}     | is read as SPIR-V
          {"output": "a"}                            | entry 2 (a): 'input' is missing
          "a.comp"                                   | entry 2: an entry must be an object
          {"input": "a.comp",}                       | src/m.json: invalid JSON at line 2
          {"input": "a.comp"}] [                     | src/m.json: invalid JSON at line 2
          """)
  void rejectsInvalidEntryBeforeCompiling(String entry, String message) throws IOException {
    workspace.writeFile("src/m.json", "[{\"input\": \"m.spv\"},\n" + entry + "]");
    workspace.assertRejected(2, message, "--manifest", "src/m.json");
    assertFalse(Files.exists(directory.resolve("out")));
  }
}
