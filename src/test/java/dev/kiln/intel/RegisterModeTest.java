package dev.kiln.intel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.Execution;
import dev.kiln.elf.ZeKernel;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.validate.IsaValidator;
import dev.kiln.sim.Program;
import dev.kiln.sim.SimulationException;
import dev.kiln.testing.HighPressureShaders;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the joint choice of the SIMD width and the register count. */
class RegisterModeTest {
  @AutoClose private final Compiler compiler = new Compiler();
  @AutoClose private final SourceCompiler sources = new SourceCompiler();

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # target, live values, workgroup size, budget, then the expected width, registers and spilling
          PTL,   2,   32, 256, 32,  32, false
          PTL,  36,   32, 256, 32,  96, false
          PTL,  52,   32, 256, 32, 128, false
          PTL,  72,   32, 256, 32, 160, false
          # SIMD32 would need 192 registers, and keep no more lanes resident than this.
          PTL,  82,   32, 256, 16,  96, false
          PTL, 140,   32, 256, 16, 160, false
          PTL, 172,   32, 256, 16, 192, false
          PTL, 230,   32, 256, 16, 256, false
          PTL, 270,   32, 256, 16, 256, true
          PTL, 140,   32, 128, 16, 128, true
          PTL,  70,   32,  48, 16,  64, true
          PTL, 230,  512, 256, 16, 256, false
          PTL, 230,  640, 256, 16, 192, true
          PTL, 230,  768, 256, 16, 160, true
          PTL, 230, 1024, 256, 16, 128, true
          LNL,   2,   32, 256, 32, 128, false
          LNL,  72,   32, 256, 16, 128, false
          LNL, 140,  512, 256, 16, 256, false
          LNL, 140,  544, 256, 16, 128, true
          LNL, 140,   32, 128, 16, 128, true
          DG2,  72,   32, 256,  8, 128, false
          DG2, 140,  512, 256,  8, 256, false
          DG2,  72, 1024, 256, 16, 128, true
          TGL, 140,   32, 128,  8, 128, true
          """)
  void choosesModeAndComputesExpectedResult(
      Gpu gpu,
      int valueCount,
      int workgroupSize,
      int budget,
      int width,
      int registerCount,
      boolean spills) {
    CompileOptions options = CompileOptions.of(gpu).withRegisterBudget(budget);
    CompiledShader shader =
        compile("comp", HighPressureShaders.formatCompute(valueCount, workgroupSize), options);
    Execution execution = shader.metadata().execution();
    assertEquals(
        List.of(width, registerCount, spills),
        List.of(execution.simdWidth(), execution.registers(), shader.statistics().spills() > 0));
    ZeKernel zeInfo = Objects.requireNonNull(shader.binary().kernels().getFirst().zeInfo());
    assertEquals(registerCount, zeInfo.registers());
    if (workgroupSize == 32) {
      AmberAssertions.assertPasses(
          HighPressureShaders.formatScript(valueCount, workgroupSize), options);
    }
  }

  @ParameterizedTest
  @CsvSource({"PTL, 160, false", "LNL, 128, true", "DG2, 128, true"})
  void enlargesGraphicsThreadsOnlyWithVariableRegisters(
      Gpu gpu, int registerCount, boolean spills) {
    CompiledShader shader =
        compile("vert", HighPressureShaders.formatVertex(140), CompileOptions.of(gpu));
    assertEquals(registerCount, shader.metadata().execution().registers());
    assertEquals(spills, shader.statistics().spills() > 0);
    assertEquals(List.of(), shader.verify());
  }

  @Test
  void rejectsLargeModeCodeInDefaultMode() {
    String source = HighPressureShaders.formatCompute(140, 32);
    byte[] code = compile("comp", source, CompileOptions.of(Gpu.LNL)).code();
    String errors = IsaValidator.check(DeviceTable.LNL, code).toString();
    assertTrue(errors.contains("register file"), errors);
    assertThrows(SimulationException.class, () -> Program.decode(Gpu.LNL.architecture(), code));
    assertEquals(
        List.of(),
        compile("comp", source, CompileOptions.of(Gpu.LNL).withRegisterBudget(128)).verify());
  }

  @Test
  void reportsOccupancyOfEachRegisterCount() {
    assertEquals(List.of(32, 64, 96, 128, 160, 192, 256), Gpu.PTL.registerCounts());
    assertEquals(
        List.of(10, 10, 10, 8, 6, 5, 4),
        Gpu.PTL.registerCounts().stream().map(Gpu.PTL::getThreadsPerEu).toList());
    assertThrows(IllegalArgumentException.class, () -> Gpu.TGL.getThreadsPerEu(129));
  }

  private CompiledShader compile(String extension, String source, CompileOptions options) {
    SourceOptions glsl =
        SourceOptions.of(Language.GLSL).withStage(SourceStage.ofExtension(extension).orElseThrow());
    return compiler.compile(sources.compile(source, "pressure." + extension, glsl), options);
  }
}
