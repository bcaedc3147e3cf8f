package dev.kiln.spirv.io;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Execution;
import dev.kiln.spirv.SpirvFixture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the metadata that float controls produce, and the combinations that are rejected. */
class FloatControlsTest {
  @AutoClose private final SpirvFixture modules = new SpirvFixture();
  @AutoClose private final Compiler compiler = new Compiler();

  private CompiledShader compileWithModes(String first, String second) {
    byte[] module =
        modules.assemble(
            """
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %%main "main"
            OpExecutionMode %%main LocalSize 1 1 1
            OpExecutionMode %%main %s
            OpExecutionMode %%main %s
            %%void = OpTypeVoid
            %%action = OpTypeFunction %%void
            %%main = OpFunction %%void None %%action
            %%entry = OpLabel
            OpReturn
            OpFunctionEnd
            """
                .formatted(first, second));
    return compiler.compile(module, CompileOptions.of(Gpu.TGL));
  }

  @Test
  void recordsFloatModeOfEachBitWidthInMetadata() {
    assertEquals(
        new Execution.FloatMode(true, false, true, false),
        compileWithModes("RoundingModeRTZ 16", "DenormPreserve 32")
            .metadata()
            .execution()
            .floatMode());
    assertEquals(
        new Execution.FloatMode(false, true, false, false),
        compileWithModes("DenormPreserve 16", "DenormFlushToZero 32")
            .metadata()
            .execution()
            .floatMode());
  }

  @ParameterizedTest
  @CsvSource({
    "DenormPreserve 32, DenormPreserve 8, 'for 16, 32 or 64 bits, not 8'",
    "DenormPreserve 32, DenormFlushToZero 32, for 32 bits contradict each other",
    "RoundingModeRTE 32, RoundingModeRTZ 16, at one float width with RoundingModeRTE at another"
  })
  void rejectsUnsupportedFloatControlsWithReason(String first, String second, String reason) {
    String message =
        String.valueOf(
            assertThrows(CompileException.class, () -> compileWithModes(first, second))
                .getMessage());
    assertTrue(message.contains(reason), message);
  }
}
