package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceCompilerTest {
  private static final SourceOptions FRAGMENT =
      SourceOptions.of(Language.GLSL).withStage(SourceStage.FRAGMENT);
  private static final SourceOptions ASSEMBLY = SourceOptions.of(Language.ASSEMBLY);
  private static final String HEAD = "#version 450\n";
  private static final String BODY = "layout(location = 0) out float o;\nvoid main() { o = %s; }\n";
  private static final String TWO = HEAD + BODY.formatted("2.0");

  @AutoClose private final SourceCompiler compiler = new SourceCompiler();
  @TempDir Path directory;

  private byte[] compileFragment(String text) {
    return compiler.compile(text, "a.frag", FRAGMENT);
  }

  private static int readWord(byte[] module, int index) {
    return ByteBuffer.wrap(module).order(ByteOrder.LITTLE_ENDIAN).getInt(index * Integer.BYTES);
  }

  private static String getErrorMessage(Executable compile) {
    return assertThrows(SourceException.class, compile).getMessage();
  }

  @ParameterizedTest
  @CsvSource({
    "vulkan1.0, 0x10000",
    "spv1.1, 0x10100",
    "spv1.3, 0x10300",
    "spv1.4, 0x10400",
    "vulkan1.3, 0x10600"
  })
  void writesRequestedSpirvVersion(String name, int version) {
    TargetEnvironment environment = TargetEnvironment.parse(name);
    assertEquals(
        version, readWord(compiler.compile(TWO, "a", FRAGMENT.withEnvironment(environment)), 1));
    assertEquals(
        version,
        readWord(
            compiler.compile("OpCapability Shader", "a", ASSEMBLY.withEnvironment(environment)),
            1));
  }

  @Test
  void assemblesInstructionsOfLaterVersions() {
    assertEquals(
        (4 << 16) | 400, readWord(compiler.compile("%1 = OpCopyLogical %2 %3", "a", ASSEMBLY), 5));
  }

  @Test
  void assemblesDebugPrintfByName() {
    String text =
        """
        ; An unpaired " in a comment.
        %set = OpExtInstImport "NonSemantic.DebugPrintf"
        %format = OpString "OpExtInst %void %set DebugPrintf; \\" $1"
        %result = OpExtInst %void %set NAME %format
        """;
    byte[] module = compiler.compile(text.replace("NAME", "DebugPrintf"), "a", ASSEMBLY);
    assertArrayEquals(compiler.compile(text.replace("NAME", "1"), "a", ASSEMBLY), module);
    assertTrue(new String(module, ISO_8859_1).contains("%set DebugPrintf; \" $1"));
  }

  @Test
  void reportsMissingHlslEntryPointAndEmptySource() {
    SourceOptions options = SourceOptions.of(Language.HLSL).withStage(SourceStage.FRAGMENT);
    assertEquals(
        "a: error: no function is named 'main'; specify the entry point",
        assertThrows(
                SourceException.class,
                () -> compiler.compile("float4 shade() : SV_Target { return 1; }", "a", options))
            .getMessage());
    assertEquals(
        "a: error: the source is empty",
        assertThrows(SourceException.class, () -> compiler.compile("\r\n", "a", options))
            .getMessage());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "void main() {}",
        "#version 140\nvoid main() {}",
        "// #version 450\nvoid main() {}"
      })
  void requiresVulkanCompatibleGlslVersion(String text) {
    SourceOptions options = SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE);
    assertEquals(
        "a:1: error: this GLSL must start with #version 150 or later",
        assertThrows(SourceException.class, () -> compiler.compile(text, "a", options))
            .getMessage());
  }

  @Test
  void acceptsLongCommentsBeforeVersion() {
    assertArrayEquals(
        compileFragment(TWO), compileFragment("// a\n/* b\n */ ".repeat(50_000) + "\n" + TWO));
  }

  @Test
  void assemblesAnyLineEnding() {
    String text = "; a comment\nOpCapability Shader\nOpMemoryModel Logical GLSL450\n";
    SourceOptions options = SourceOptions.of(Language.ASSEMBLY);
    for (String end : List.of("\r", "\r\n")) {
      assertArrayEquals(
          compiler.compile(text, "a", options),
          compiler.compile(text.replace("\n", end), "a", options));
    }
  }

  @Test
  void compilesDeepExpressionWithoutStackOverflow() {
    String text =
        "#version 450\nlayout(binding = 0) buffer B { float x; };\nvoid main() { x = x"
            + " + x".repeat(30_000)
            + "; }";
    byte[] module =
        compiler.compile(text, "a", SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE));
    assertTrue(module.length > 30_000 * 5 * Integer.BYTES);
  }

  @Test
  void compilesHlslByEntryName() {
    SourceOptions options =
        SourceOptions.of(Language.HLSL).withStage(SourceStage.FRAGMENT).withEntry("shade");
    assertEquals(
        0x07230203,
        readWord(compiler.compile("float4 shade() : SV_Target { return 1; }", "a", options), 0));
  }

  @Test
  void ignoresByteOrderMarksAndCarriageReturns() {
    assertArrayEquals(compileFragment(TWO), compileFragment("\uFEFF" + TWO.replace("\n", "\r\n")));
  }

  @Test
  void acceptsLongSources() {
    assertArrayEquals(compileFragment(TWO), compileFragment(TWO + "// é\n".repeat(100_000)));
  }

  @Test
  void resolvesIncludesInSearchOrderAndDefinesMacros() throws IOException {
    Path library = Files.createDirectory(directory.resolve("library"));
    Files.writeString(library.resolve("near.h"), "#error the nearer file comes first\n");
    Files.writeString(library.resolve("far.h"), "#define FAR GIVEN\n");
    Files.writeString(library.resolve("empty.h"), "");
    Files.writeString(
        directory.resolve("near.h"), "\uFEFF#include <far.h>\r\n#include \"empty.h\"\r\n");
    Path source =
        Files.writeString(
            directory.resolve("a.frag"), HEAD + "#include \"near.h\"\n" + BODY.formatted("FAR"));
    SourceOptions options =
        FRAGMENT.withIncludeDirectories(List.of(library)).withMacros(Map.of("GIVEN", "2.0"));
    assertArrayEquals(compileFragment(TWO), compiler.compile(source, options));
  }

  @Test
  void reportsFileAndLineOfErrors() {
    assertTrue(
        getErrorMessage(() -> compileFragment(HEAD + BODY.formatted("x")))
            .startsWith("a.frag:3: error: 'x'"));
    assertTrue(
        getErrorMessage(() -> compileFragment(HEAD + "#include \"lost.h\"\n"))
            .matches("(?s)a.frag:2: error: .*no such file.*lost.h.*"));
    assertEquals(
        "a.spvasm:2: error: Invalid Opcode name 'OpWrong'",
        getErrorMessage(
            () -> compiler.compile("OpCapability Shader\nOpWrong\n", "a.spvasm", ASSEMBLY)));
    assertTrue(
        getErrorMessage(() -> compiler.compile(TWO, "a.glsl", FRAGMENT.withStage(null)))
            .startsWith("a.glsl: error: the stage is unknown"));
  }

  @Test
  void rejectsRecursiveInclude() throws IOException {
    Files.writeString(directory.resolve("loop.h"), "#include \"loop.h\"\n");
    Path source = Files.writeString(directory.resolve("a.frag"), HEAD + "#include \"loop.h\"\n");
    assertTrue(
        getErrorMessage(() -> compiler.compile(source, FRAGMENT)).contains("nested more than"));
  }

  @Test
  void rejectsUtf16WithoutByteOrderMark() throws IOException {
    Path source = Files.writeString(directory.resolve("a.frag"), TWO, UTF_16LE);
    assertTrue(
        getErrorMessage(() -> compiler.compile(source, FRAGMENT))
            .contains("UTF-16 without a byte-order mark"));
  }

  @Test
  void rejectsUseAfterClose() {
    compiler.close();
    assertThrows(IllegalStateException.class, () -> compileFragment(TWO));
  }
}
