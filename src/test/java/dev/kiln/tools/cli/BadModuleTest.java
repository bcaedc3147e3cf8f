package dev.kiln.tools.cli;

import static dev.kiln.testing.TestShaders.repeatText;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Checks that each invalid module produces one error line with the file, the word offset and the
 * cause.
 */
class BadModuleTest {
  private static final String PRELUDE =
      """
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %int = OpTypeInt 32 0
      %one = OpConstant %int 1
      """;

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;
  @AutoClose private final SourceCompiler assembler = new SourceCompiler();
  private final List<String> expected = new ArrayList<>();

  private byte[] assembleModule(String text) {
    return assembler.compile(text.replace(';', '\n'), "test", SourceOptions.of(Language.ASSEMBLY));
  }

  private static String formatFunction(String name, String body) {
    return "%s = OpFunction %%void None %%action;%s_0 = OpLabel;%s;OpReturn;OpFunctionEnd;"
        .formatted(name, name, body);
  }

  private byte[] createModule(String declarations, String body) {
    return assembleModule(PRELUDE + declarations + formatFunction("%main", body));
  }

  private void addInvalidModule(String name, byte[] module, String cause) throws IOException {
    Path file = Files.write(inputDirectory.resolve(name + ".spv"), module);
    expected.add(
        Pattern.quote(file + ": error: ") + ".*" + Pattern.quote(cause) + ".* \\(word \\d+\\)");
  }

  private void assertOneErrorLinePerModule(Command command) {
    assertEquals(1, command.status(), command.err());
    List<String> errors = command.err().lines().filter(line -> line.contains("error")).toList();
    assertEquals(expected.size(), errors.size(), command.err());
    for (String line : expected) {
      assertTrue(
          errors.stream().anyMatch(error -> error.matches(line)), line + "\n" + command.err());
    }
    assertFalse(command.err().contains("\tat "), command.err());
    assertTrue(Files.exists(outputDirectory.resolve("good.elf")), command.err());
  }

  @Test
  void rejectsCorruptModulesAndContinuesBatch() throws IOException {
    byte[] validModule = createModule("", "OpNop");
    Files.write(inputDirectory.resolve("good.spv"), validModule);
    addInvalidModule("empty", new byte[0], "the input is empty");
    addInvalidModule(
        "cut", Arrays.copyOf(validModule, validModule.length - 12), "truncated module");
    addInvalidModule("text", "void main() {}\n".getBytes(StandardCharsets.UTF_8), "not SPIR-V");
    addInvalidModule("kernel", assembleModule("OpCapability Kernel"), "an OpenCL kernel module");
    addInvalidModule(
        "id",
        createModule("", "%x = OpIAdd %int %one %absent"),
        "is not a value whose definition dominates this use");
    addInvalidModule("type", createModule("", "%x = OpFAdd %int %one %one"), "not of float type");
    // A four-word OpIAdd, which the assembler would not write.
    addInvalidModule(
        "count", createModule("", "!0x00040080 %int %x %one"), "takes 2 operands, not 1");
    addInvalidModule(
        "recursion", createModule("", "%x = OpFunctionCall %void %main"), "is recursive");
    addInvalidModule(
        "flow",
        createModule("", "OpBranch %a;%a = OpLabel;OpBranch %a;%b = OpLabel"),
        "is not structured");
    assertOneErrorLinePerModule(Kiln.run("compile", inputDirectory, "-o", outputDirectory));
  }

  @Test
  void rejectsOversizedModulesWithinHeapLimitAndTimeout() throws IOException {
    byte[] validModule = createModule("", "OpNop");
    Files.write(inputDirectory.resolve("good.spv"), validModule);
    addInvalidModule(
        "large", Arrays.copyOf(validModule, 33 << 20), "bytes, but the limit is 33554432");
    addInvalidModule(
        "bound",
        ByteBuffer.wrap(validModule.clone()).putInt(12, -1).array(),
        "exceeds the limit of 4194303");
    addInvalidModule(
        "array",
        createModule(
            "%n = OpConstant %int 2000000;%row = OpTypeArray %int %n;%z = OpConstantNull %row;",
            "OpNop"),
        "more than 1048576 scalars");
    String call = "%%c%1$d = OpFunctionCall %%void %%f%2$d";
    addInvalidModule(
        "nesting",
        createModule(
            repeatText(5000, i -> formatFunction("%f" + i, call.formatted(i, i + 1)))
                + formatFunction("%f5000", "OpNop"),
            "%x = OpFunctionCall %void %f0"),
        "control flow and calls exceeds the limit of 4096");
    addInvalidModule(
        "inlining",
        createModule(
            repeatText(
                    60,
                    i ->
                        formatFunction(
                            "%f" + i,
                            call.formatted(2 * i, i + 1) + ";" + call.formatted(2 * i + 1, i + 1)))
                + formatFunction("%f60", "OpNop"),
            "%x = OpFunctionCall %void %f0"),
        "after inlining");
    List<String> command =
        new ArrayList<>(
            Command.buildJavaCommand(
                Main.class, "compile", inputDirectory, "-o", outputDirectory, "--timeout", 60));
    command.add(1, "-Xmx64m");
    assertOneErrorLinePerModule(Command.run(command));
  }
}
