package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException.Kind;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.HeapAllocation;
import dev.kiln.testing.TestShaders;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class CompilerLimitsTest {
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);
  private static final byte[] SMALL = Corpus.readModule("post/text.frag");
  private static final byte[] LARGE = Corpus.readModule("matrix/tiled.comp");

  @AutoClose private final Compiler compiler = new Compiler();

  private static byte[] compileWithNewCompiler(byte[] spirv, CompileOptions options) {
    return TestShaders.compileSpirv(spirv, options).elf();
  }

  private Kind getFailureKind(byte[] spirv, CompileOptions options) {
    return assertThrows(CompileException.class, () -> compiler.compile(spirv, options)).kind();
  }

  @ParameterizedTest
  @CsvSource({
    "pbr/forward.frag, TGL",
    "matrix/tiled.comp, DG2",
    "shadows/cube.geom, LNL",
    "tessellation/smooth.tesc, TGL"
  })
  void recoversFromCancellationAtEveryCheck(String shader, Gpu gpu) {
    CompileOptions options = CompileOptions.of(gpu).withRegisterBudget(48);
    byte[] spirv = Corpus.readModule(shader);
    byte[] next = Corpus.readModule("particles/simulate.comp");
    byte[] expected = compileWithNewCompiler(next, options);
    AtomicInteger checkCount = new AtomicInteger();
    byte[] uncancelledElf =
        compiler
            .compile(spirv, options.withCancellation(() -> checkCount.incrementAndGet() < 0))
            .elf();
    for (int checkIndex = 0; checkIndex < checkCount.get(); checkIndex++) {
      AtomicInteger remainingChecks = new AtomicInteger(checkIndex);
      assertEquals(
          Kind.CANCELLED,
          getFailureKind(
              spirv, options.withCancellation(() -> remainingChecks.getAndDecrement() == 0)));
      assertArrayEquals(
          expected, compiler.compile(next, options).elf(), "after check " + checkIndex);
    }
    assertArrayEquals(uncancelledElf, compiler.compile(spirv, options).elf());
  }

  @Test
  void checksCancellationInsidePasses() {
    Map<String, Integer> checksByPass = new HashMap<>();
    AtomicInteger checkCount = new AtomicInteger();
    compiler.observePasses(pass -> checksByPass.merge(pass, checkCount.getAndSet(0), Math::max));
    compiler.compile(LARGE, OPTIONS.withCancellation(() -> checkCount.incrementAndGet() < 0));
    for (String pass : List.of("load", "translate", "select", "schedule", "allocate", "emit")) {
      assertTrue(checksByPass.get(pass) > 1, pass);
    }
  }

  @Test
  void restartsTimeoutForEachCompilation() {
    assertEquals(Kind.TIMEOUT, getFailureKind(LARGE, OPTIONS.withTimeout(Duration.ofNanos(1))));
    assertArrayEquals(
        compileWithNewCompiler(LARGE, OPTIONS),
        compiler.compile(LARGE, OPTIONS.withTimeout(Duration.ofDays(999_999_999))).elf());
  }

  @Test
  void enforcesMemoryLimitAndRecovers() {
    byte[] expected = compiler.compile(LARGE, OPTIONS).elf();
    long requiredBytes = compiler.memoryInUse();
    for (long limit = 0; limit < requiredBytes; limit += requiredBytes / 97) {
      compiler.limitMemory(limit);
      assertEquals(Kind.MEMORY, getFailureKind(LARGE, OPTIONS));
      assertEquals(0, compiler.memoryInUse());
      compiler.limitMemory(requiredBytes);
      assertArrayEquals(expected, compiler.compile(LARGE, OPTIONS).elf());
    }
  }

  @Test
  void excludesMemoryOfEarlierShadersFromLimit() {
    byte[] expected = compiler.compile(LARGE, OPTIONS).elf();
    compiler.limitMemory(compiler.memoryInUse());
    compiler.releaseMemory();
    compiler.compile(SMALL, OPTIONS);
    assertArrayEquals(expected, compiler.compile(LARGE, OPTIONS).elf());
  }

  @Test
  void unloadsModuleAndStaysUsableAfterReleaseMemory() {
    byte[] expected = compiler.compile(SMALL, OPTIONS).elf();
    assertArrayEquals(expected, compiler.compileLoaded(OPTIONS).elf());
    compiler.releaseMemory();
    assertEquals(0, compiler.memoryInUse());
    assertThrows(IllegalStateException.class, () -> compiler.compileLoaded(OPTIONS));
    assertArrayEquals(expected, compiler.compile(SMALL, OPTIONS).elf());
  }

  /**
   * Runs in a separate JVM without the Vector API, whose vectors are heap-allocated until C2 has
   * compiled the code.
   */
  @Test
  void allocatesAtMostOneKilobyteWhenWarmWithoutVectorApi() throws IOException {
    List<String> lines =
        Command.runJava(AllocationReporter.class).assertSuccess().out().lines().toList();
    for (String line : lines) {
      assertTrue(Long.parseLong(line.split(" ")[2]) <= 1024, line);
    }
    assertSameCode(lines);
  }

  @Test
  void producesSameCodeWithVectorApi() throws IOException {
    assertSameCode(
        Command.runJavaWithVectorApi(AllocationReporter.class)
            .assertSuccess()
            .out()
            .lines()
            .toList());
  }

  /** Compares the hashes that {@link AllocationReporter} printed with this JVM's results. */
  private void assertSameCode(List<String> lines) throws IOException {
    assertEquals(3 * Corpus.listModules().size(), lines.size());
    for (String line : lines) {
      String[] fields = line.split(" ");
      byte[] elf =
          compiler
              .compile(
                  Files.readAllBytes(Path.of(fields[1])), CompileOptions.of(Gpu.valueOf(fields[0])))
              .elf();
      assertEquals(Arrays.hashCode(elf), Integer.parseInt(fields[3]), line);
    }
  }

  /** Prints the GPU, the module, the bytes that a repeated compile allocates, and a hash. */
  static final class AllocationReporter {
    private AllocationReporter() {}

    public static void main(String[] arguments) throws IOException {

      byte[] bytes = new byte[1 << 20];
      MemorySegment elf = MemorySegment.ofArray(bytes);
      try (Compiler compiler = new Compiler()) {
        for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
          compiler.warmUp(gpu, Duration.ZERO);
          CompileOptions options =
              CompileOptions.of(gpu).withValidation(false).withTimeout(Duration.ofHours(1));
          for (Path module : Corpus.listModules()) {
            MemorySegment spirv = MemorySegment.ofArray(Files.readAllBytes(module));
            int size = compiler.compileInto(spirv, options, elf);
            long minAllocatedBytes =
                HeapAllocation.measureMinBytes(2, () -> compiler.compileInto(spirv, options, elf));
            System.out.println(
                gpu
                    + " "
                    + module
                    + " "
                    + minAllocatedBytes
                    + " "
                    + Arrays.hashCode(Arrays.copyOf(bytes, size)));
          }
        }
      }
    }
  }
}
