package dev.kiln.tools.glsl;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceEncodingTest {
  @AutoClose private final SourceCompiler compiler = new SourceCompiler();
  @TempDir Path directory;

  /** The last byte of the Shift-JIS and Big5 comments is a backslash in ASCII. */
  @ParameterizedTest
  @CsvSource({
    "ISO-8859-1, © José",
    "Shift_JIS, 光の機能",
    "Big5, 成功",
    "windows-1251, цвет",
    "UTF-16, 色",
    "x-UTF-16LE-BOM, 色"
  })
  void compilesSameModuleInAnyEncoding(Charset charset, String comment) throws IOException {
    Files.createDirectories(directory.resolve("lib"));
    Files.writeString(
        directory.resolve("lib/one.h"), "// " + comment + "\r\n#define ONE 1\r\n", charset);
    String include = "#include \"lib\\one.h\"\r\n";
    String glsl = "layout(location = 0) out float color; void main() { color = ONE; }\n";
    String hlsl = "float main() : SV_Target { return ONE; }\n";
    for (Language language : new Language[] {Language.GLSL, Language.HLSL}) {
      String version = language == Language.GLSL ? "#version 450\n" : "";
      String body = language == Language.GLSL ? glsl : hlsl;
      Path file =
          Files.writeString(
              directory.resolve("a"), version + include + "// " + comment + "\n" + body, charset);
      SourceOptions options = SourceOptions.of(language).withStage(SourceStage.FRAGMENT);
      assertArrayEquals(
          compiler.compile(version + body.replace("ONE", "1"), "a", options),
          compiler.compile(file, options));
    }
  }
}
