package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Spilled values whose live ranges do not overlap share scratch memory. */
class SpillSlotReuseTest {
  private static final int LIVE_VALUE_COUNT = 40;

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void scratchSizeDoesNotGrowWithProgramLength(Gpu gpu) {
    CompileOptions options = DifferentialHarness.createOptions("comp", gpu, 32, 48);
    try (var harness = new DifferentialHarness()) {
      int onePhaseBytes = computeScratchBytes(1, options);
      DifferentialHarness.Case program =
          harness.loadShader("comp", "#version 460\n" + createSource(8), 0);
      int eightPhaseBytes = computeScratchBytes(8, options);
      assertTrue(onePhaseBytes > 0, "the shader must spill");
      // Sizes are rounded up to a power of two.
      assertTrue(eightPhaseBytes <= 2 * onePhaseBytes, eightPhaseBytes + " for " + onePhaseBytes);
      assertEquals(Optional.empty(), program.findMismatch(options));
      assertEquals(1, harness.computeComparedRatio());
    }
  }

  private static int computeScratchBytes(int phaseCount, CompileOptions options) {
    try (var compiler = new Compiler()) {
      byte[] spirv = new ComputeShader(createSource(phaseCount)).spirv();
      return compiler.compile(spirv, options).metadata().execution().scratchBytes();
    }
  }

  /** Each phase computes a chain of values and then reads them in reverse, so all are live. */
  private static String createSource(int phaseCount) {
    var phase = new StringBuilder("{\n");
    for (int i = 0; i < LIVE_VALUE_COUNT; i++) {
      phase.append("uint v%d = hash = words[hash & 255u] + hash;\n".formatted(i));
    }
    for (int i = LIVE_VALUE_COUNT - 1; i >= 0; i--) {
      phase.append("hash = (hash >> 1) ^ (hash + v%d);\n".formatted(i));
    }
    return """
    layout(local_size_x = 32) in;
    layout(binding = 0) readonly buffer Words { uint words[]; };
    layout(binding = 1) buffer Results { uint results[]; };
    void main() {
      uint hash = gl_GlobalInvocationID.x;
      %s
      results[gl_GlobalInvocationID.x] = hash;
    }
    """
        .formatted(phase.append("}\n").toString().repeat(phaseCount));
  }
}
