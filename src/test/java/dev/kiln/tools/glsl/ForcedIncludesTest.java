package dev.kiln.tools.glsl;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForcedIncludesTest {
  @AutoClose private final SourceCompiler sourceCompiler = new SourceCompiler();
  @TempDir Path directory;

  /** The second file depends on the first, which includes a sibling and has no final line feed. */
  private SourceOptions createOptions(Language language) throws IOException {
    Files.writeString(directory.resolve("base.h"), "#define BASE 2.0\n");
    return SourceOptions.of(language)
        .withStage(SourceStage.FRAGMENT)
        .withLineInfo()
        .withForcedIncludes(
            List.of(
                Files.writeString(directory.resolve("a <1>.h"), "#include \"base.h\" // end"),
                Files.writeString(
                    directory.resolve("b.h"), "#ifdef BASE\n#define SCALE BASE\n#endif\n")));
  }

  private String compileToListing(String source, Language language) throws IOException {
    try (Compiler compiler = new Compiler()) {
      byte[] module = sourceCompiler.compile(source, "a", createOptions(language));
      compiler.load(MemorySegment.ofArray(module));
      return compiler.explainLoaded(CompileOptions.of(Gpu.TGL)).listing();
    }
  }

  @Test
  void preservesSourceLinesInListings() throws IOException {
    String glsl =
        compileToListing(
            """
            // A comment.
            #version 450
            layout(location = 0) in vec4 color;
            layout(location = 0) out vec4 result;
            void main() { result = color * SCALE; }
            """,
            Language.GLSL);
    assertTrue(glsl.contains("5: void main() { result = color * SCALE; }"), glsl);
    String hlsl =
        compileToListing(
            "// A comment.\nfloat4 main(float4 c : COLOR) : SV_Target { return c * SCALE; }\n",
            Language.HLSL);
    assertTrue(hlsl.contains("2: float4 main("), hlsl);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#version 450\n\n",
        "#version 150\r\n\r\n",
        "/* a\n */ #version 460 // b\n",
        "#version 310 es\n\n",
        "#version 450 core /* a\n */\n"
      })
  void preservesLineNumbersInErrors(String header) throws IOException {
    SourceOptions options = createOptions(Language.GLSL);
    SourceException error =
        assertThrows(
            SourceException.class,
            () -> sourceCompiler.compile(header + "void main() { x = SCALE; }", "a", options));
    assertEquals(
        "a:3: error: 'x' : undeclared identifier",
        error.getMessage().lines().findFirst().orElseThrow());
  }
}
