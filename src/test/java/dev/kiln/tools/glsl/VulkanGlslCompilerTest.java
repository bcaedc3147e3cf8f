package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The corrected code is executed by {@code glslang-corrections.amber}. */
class VulkanGlslCompilerTest {
  private static final SourceOptions OPTIONS =
      SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE).withLineInfo();

  @AutoClose private final SourceCompiler compiler = new SourceCompiler();

  private String getError(String source) {
    return String.valueOf(
        assertThrows(SourceException.class, () -> compiler.compile(source, "a.comp", OPTIONS))
            .getMessage());
  }

  @Test
  void rejectsConditionThatNamesDeclarationOfBody() {
    String error = getError("#version 450\nvoid main() {\ndo int i = 0; while (i > 0);\n}");
    assertTrue(error.startsWith("a.comp:3: error: 'i' : undeclared identifier"), error);
  }

  @Test
  void embedsOriginalTextsOfCorrectedSource(@TempDir Path directory) throws IOException {
    String included = "// A comment.\nvoid f(bool b) { do bool b = true; while (b); }\n";
    String main = "#version 450\n#include \"f.glsl\"\nvoid main() { f(false); } // Another.\n";
    Files.writeString(directory.resolve("f.glsl"), included);
    byte[] module = compiler.compile(Files.writeString(directory.resolve("a.comp"), main), OPTIONS);
    String content = new String(module, UTF_8);
    assertTrue(content.contains(included) && content.contains(main));
  }

  @Test
  void rejectsIndexWhoseOrderIsAmbiguous() {
    assertEquals(
        "a.comp: error: an implicitly converted out argument that is not last, and whose index"
            + " directly follows a constant assignment or a barrier in a shader that has an"
            + " assignment or a comma operator in an argument, is not supported",
        getError(
            """
            #version 450
            void f(out int x, int y) { x = y; }
            void main() { vec4 v; int i = 0; f(v[i], i = 1); }
            """));
  }
}
