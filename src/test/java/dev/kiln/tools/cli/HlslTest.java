package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class HlslTest {
  private static final SourceOptions COMPUTE =
      SourceOptions.of(Language.HLSL).withStage(SourceStage.COMPUTE);
  private static final String COPY =
      """
      #define REGISTER(type, number) register(type##number)
      %s;
      RWStructuredBuffer<float> destination : register(u0);
      [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) { destination[i] = source[i]; }
      """;

  @AutoClose private final SourceCompiler sourceCompiler = new SourceCompiler();
  @AutoClose private final Compiler compiler = new Compiler();
  @TempDir Path directory;

  private CompiledShader compileSource(String text) {
    return compiler.compile(sourceCompiler.compile(text, "a", COMPUTE), CompileOptions.of(Gpu.TGL));
  }

  private static List<String> listBindings(CompiledShader shader) {
    return shader.metadata().bindings().stream()
        .map(binding -> binding.set() + ":" + binding.binding())
        .sorted()
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "StructuredBuffer<float> source : register(t0)|0:1000",
        "StructuredBuffer<float> source : REGISTER(t, 5)|0:1005",
        "StructuredBuffer<float> source : register( cs_5_0, T2 )|0:1002",
        "StructuredBuffer<float> source : register(t1, space3)|3:1001",
        "Buffer<float> source : register(t1[2])|0:1003",
        "StructuredBuffer<float> source|0:0",
        "cbuffer C : register(b0) { float c; }; StructuredBuffer<float> source|0:1",
        "cbuffer C : register(b4) { float source[512]; }|0:4",
        "[[vk::binding(7, 1)]] StructuredBuffer<float> source : register(t0)|1:7",
        "[[vk::binding(7)]] StructuredBuffer<float> source|0:7",
        "[[vk::binding(1000)]] Buffer<float> unused; Buffer<float> source : register(t0)|0:1000"
      })
  void assignsDistinctBindings(String declaration, String expected) {
    assertEquals(
        List.of(expected, "0:2000").stream().sorted().toList(),
        listBindings(compileSource(COPY.formatted(declaration))));
  }

  @Test
  void preservesEscapeSequencesInSourceAndIncludes() throws IOException {
    String message = "printf(\"%u \\\"register(t0)\\\" \\\\\\n\", 1u);";
    writeFile(directory.resolve("print.h"), "// \"\n#define PRINT " + message + "\n");
    for (String statement : List.of(message, "PRINT")) {
      Path source =
          writeFile(
              directory.resolve("a.hlsl"),
              "#include \".\\print.h\"\n[numthreads(1, 1, 1)] void main() { " + statement + " }");
      assertContains(
          "%u \"register(t0)\" \\\n\0",
          new String(sourceCompiler.compile(source, COMPUTE), ISO_8859_1));
    }
  }

  @Test
  void acceptsCarriageReturnsAsLineEnds() throws IOException {
    String text = "#pragma pack_matrix(row_major)\n" + COPY.formatted("Buffer<float> source");
    assertArrayEquals(
        sourceCompiler.compile(text, "a", COMPUTE),
        sourceCompiler.compile(
            writeFile(directory.resolve("a.hlsl"), text.replace('\n', '\r')), COMPUTE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "'a' + '\\n' + '\"' + '\\''|97 + 10 + 34 + 39",
        "-NEGATE(x)|-(-x)",
        "x-NEGATE(x)|x - (-x)",
        "x+IDENTITY(+x)|x + (+x)",
        "IDENTITY(x)IDENTITY(-)IDENTITY(-)x|x - (-x)",
        "min(x, 1.#INF) + 2.0h + 0x10u|min(x, asfloat(0x7F800000)) + 2.0 + 16"
      })
  void preservesTokensThroughPreprocessing(String expression, String expected) {
    String source =
        """
        #define NEGATE(a) -a
        #define IDENTITY(a) a
        RWBuffer<float> data;
        [numthreads(1, 1, 1)] void main() { float x = data[0]; data[1] = %s; data[2] = x; }
        """;
    assertArrayEquals(
        compileSource(source.formatted(expected)).code(),
        compileSource(source.formatted(expression)).code());
  }

  @Test
  void separatesSamplerFromTexture() {
    String source =
        """
        Texture2D image : register(t0);
        SamplerState linearSampler : register(s0);
        RWBuffer<float4> result : register(u0);
        float4 sampleImage(Texture2D t) { return t.SampleLevel(linearSampler, 0.5, 0); }
        [numthreads(1, 1, 1)] void main() { Texture2D local = image; result[0] = sampleImage(local); }
        """;
    assertEquals(List.of("0:1000", "0:2000", "0:3000"), listBindings(compileSource(source)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Buffer<float> source : register(t1000)|register(t1000) and register(u0) are both set 0,"
            + " binding 2000",
        "[[vk::binding(2000)]] Buffer<float> source|are both set 0, binding 2000",
        "Buffer<float> source : register(t65000)|maps to binding 66000, but the maximum is 65534",
        "Buffer<float> misspelled|a:4: error: 'source' : unknown variable"
      })
  void reportsCause(String declaration, String expected) {
    assertContains(
        expected,
        assertThrows(SourceException.class, () -> compileSource(COPY.formatted(declaration)))
            .getMessage());
  }

  @Test
  void appliesShiftOptionsAndKeysCacheByThem() throws IOException {
    Path source =
        writeFile(
            directory.resolve("a.hlsl"),
            "#pragma shader_stage(compute)\n"
                + COPY.formatted("Buffer<float> source : register(t1, space2)"));
    Path elf = directory.resolve("a.elf");
    Path cache = directory.resolve("cache");
    Kiln.run("compile", source, "-o", directory, "--cache", cache, "--emit", "elf,asm")
        .assertSuccess();
    assertEquals(
        List.of("0:2000", "2:1001"), listBindings(CompiledShader.read(Files.readAllBytes(elf))));
    assertContains(
        "// line 5: [numthreads(64, 1, 1)]", Files.readString(directory.resolve("a.asm")));
    Kiln.run(
            "compile",
            "-fvk-t-shift",
            10,
            2,
            "-fvk-t-shift",
            20,
            "all",
            "-fvk-u-shift",
            30,
            "all",
            "-fvk-u-shift",
            40,
            1,
            source,
            "-o",
            directory,
            "--cache",
            cache)
        .assertSuccess();
    assertEquals(
        List.of("0:30", "2:11"), listBindings(CompiledShader.read(Files.readAllBytes(elf))));
    assertContains(
        "-fvk-s-shift 1 x: expected", Kiln.run("compile", source, "-fvk-s-shift", 1, "x").err());
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void runsInterlockedFunctionsWithSignedLiterals(Gpu gpu) {
    String script =
        """
        #!amber
        SHADER compute shader HLSL
        RWByteAddressBuffer data : register(u1);
        [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) {
          uint previous;
          data.InterlockedAdd(0, 2, previous);
          data.InterlockedOr(4, 6, previous);
          data.InterlockedMax(8, i, previous);
          data.InterlockedExchange(12, 9, previous);
          data.InterlockedCompareExchange(16, 1, 5, previous);
        }
        END
        BUFFER data DATA_TYPE uint32 DATA 1 1 1 1 1 END
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN pipeline 1 1 1
        EXPECT data IDX 0 EQ 129 7 63 9 5
        """;
    try (Amber amber = new Amber(CompileOptions.of(gpu))) {
      Outcome outcome = amber.run(script);
      assertEquals(Outcome.Status.PASSED, outcome.status(), outcome.detail());
    }
  }
}
