package dev.kiln.intel.raytracing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Execution;
import dev.kiln.testing.Command;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.HeapAllocation;
import dev.kiln.testing.Ocloc;
import dev.kiln.testing.RayWorkload;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the limits and the metadata of shaders with ray queries. */
final class RayQueryCompilationTest {
  @AutoClose private final Compiler compiler = new Compiler();

  @Test
  void rejectsAGpuWithoutARayTracingUnit() {
    assertRejected(
        createQueryArray(1), CompileOptions.of(Gpu.TGL), "capability RayQueryKHR on a GPU without");
  }

  @Test
  void limitsTheSubgroupSizeOnXeHpg() {
    byte[] spirv = createQueryArray(1);
    assertEquals(16, compileExecution(spirv, CompileOptions.of(Gpu.DG2).withSimd(32)).simdWidth());
    assertRejected(
        spirv,
        CompileOptions.of(Gpu.DG2).withSubgroupSize(32),
        "capability RayQueryKHR with a subgroup size of 32");
  }

  @Test
  void limitsTheNumberOfLiveQueries() {
    CompileOptions options = CompileOptions.of(Gpu.LNL);
    assertEquals(256, compileExecution(createQueryArray(256), options).rayStackSets());
    assertRejected(createQueryArray(257), options, "257 ray queries at once, but the limit is 256");
  }

  @Test
  void removesAQueryWhoseResultIsUnused() {
    byte[] spirv =
        createShader(
            "void main() { rayQueryEXT q; initializeQuery(q, 0); rayQueryProceedEXT(q); }");
    assertEquals(0, compileExecution(spirv, CompileOptions.of(Gpu.LNL)).rayStackSets());
  }

  /** Runs in a JVM without the Vector API, whose vectors are heap-allocated until C2 has run. */
  @Test
  @Tag("slow")
  void allocatesNothingInARepeatedCompile(@TempDir Path directory) throws IOException {
    Path spirv = Files.write(directory.resolve("rays.spv"), createQueryArray(2));
    assertEquals(
        List.of("0", "0"),
        Command.runJava(AllocationReporter.class, spirv.toString())
            .assertSuccess()
            .out()
            .lines()
            .toList());
  }

  @Test
  void passesOclocValidation(@TempDir Path directory) throws IOException {
    for (int queryCount = 1; queryCount <= 2; queryCount++) {
      byte[] elf = compiler.compile(createQueryArray(queryCount), CompileOptions.of(Gpu.LNL)).elf();
      Ocloc.assertValid(Files.write(directory.resolve("kernel.elf"), elf));
    }
  }

  private static byte[] createQueryArray(int length) {
    return createShader(
        """
        layout(local_size_x = 64) in;
        void main() {
          rayQueryEXT all[%d];
          uint ray = gl_LocalInvocationIndex, i = ray %% all.length();
          initializeQuery(all[i], ray);
          while (rayQueryProceedEXT(all[i])) processCandidate(all[i], ray);
          writeResult(all[i], ray);
        }
        """
            .formatted(length));
  }

  private static byte[] createShader(String main) {
    return new ComputeShader(RayWorkload.formatShader("scene", false) + main).spirv();
  }

  private Execution compileExecution(byte[] spirv, CompileOptions options) {
    byte[] elf = compiler.compile(spirv, options).elf();
    return ElfReader.read(elf).kernels().getFirst().metadata().execution();
  }

  private void assertRejected(byte[] spirv, CompileOptions options, String expectedText) {
    String message =
        assertThrows(CompileException.class, () -> compiler.compile(spirv, options)).getMessage();
    assertTrue(String.valueOf(message).contains(expectedText), message);
  }

  /** Prints the bytes that a repeated compile allocates, for each layout of the ray stack. */
  static final class AllocationReporter {
    private AllocationReporter() {}

    public static void main(String[] arguments) throws IOException {

      MemorySegment spirv = MemorySegment.ofArray(Files.readAllBytes(Path.of(arguments[0])));
      MemorySegment elf = MemorySegment.ofArray(new byte[1 << 20]);
      try (var compiler = new Compiler()) {
        for (Gpu gpu : List.of(Gpu.DG2, Gpu.PTL)) {
          CompileOptions options = CompileOptions.of(gpu).withValidation(false);
          System.out.println(
              HeapAllocation.measureMinBytes(4, () -> compiler.compileInto(spirv, options, elf)));
        }
      }
    }
  }
}
