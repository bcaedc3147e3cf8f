package dev.kiln.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.NativeMemoryTracking;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import javax.management.JMException;

/**
 * A soak test of two reused compilers, with injected failures. Each result must equal that of a new
 * compiler. It needs a JVM with native memory tracking, which is independent of Kiln's own
 * accounting.
 */
final class Soak {
  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL);
  private static final int MUTANTS_PER_MODULE = 3;
  private static final int ITERATIONS_PER_MUTANT = 5;
  private static final int ITERATIONS_PER_LARGE_SHADER = 200;
  private static final int ITERATIONS_PER_MEMORY_LIMIT = 1_000;
  private static final int WARM_UP_PERMUTATION_COUNT = 20;
  private static final int MAX_CANCELLATION_POLLS = 25;

  /** {@code expectedResult} is the ELF file or the error message. */
  private record Case(byte[] module, CompileOptions options, Object expectedResult) {}

  private final Random random = new Random(1);
  private final List<Case> smallCases = new ArrayList<>();
  private final List<Case> largeCases = new ArrayList<>();
  private final Map<CompileException.Kind, Integer> failures =
      new EnumMap<>(CompileException.Kind.class);

  /** Never releases memory, so that any growth is detected. */
  private final Compiler unlimitedCompiler = new Compiler();

  /** Occasionally exceeds its memory limit, which releases all of its memory. */
  private final Compiler limitedCompiler = new Compiler();

  private Soak() throws IOException {
    for (byte[] module : Seeds.compileTestShaders("dev/kiln/tools/exec/driver")) {
      addCases(module, smallCases);
    }
    for (Path module : Corpus.listModules()) {
      addCases(Files.readAllBytes(module), largeCases);
    }
  }

  /** Takes the compilation count as its only argument. */
  public static void main(String[] arguments) throws IOException, JMException {
    new Soak().run(Integer.parseInt(arguments[0]));
  }

  private void addCases(byte[] module, List<Case> cases) {
    CompileOptions options = CompileOptions.of(GPUS.get(random.nextInt(GPUS.size())));
    for (int i = 0; i <= MUTANTS_PER_MODULE; i++) {
      byte[] input = i == 0 ? module : InputMutator.mutateBytes(module, random);
      try (Compiler freshCompiler = new Compiler()) {
        cases.add(new Case(input, options, compileToResult(freshCompiler, input, options)));
      }
    }
  }

  private void run(int compileCount) throws JMException {
    // Passes swap pairs of buffers, so the shader order determines which buffer grows to the
    // maximum size.
    for (int permutation = 0; permutation < WARM_UP_PERMUTATION_COUNT; permutation++) {
      assertAllCases(unlimitedCompiler);
    }
    long before = measureNativeBytesAfterAllCases();
    long retainedBytes = unlimitedCompiler.memoryInUse();
    failures.clear();
    for (int iteration = 0; iteration < compileCount; iteration++) {
      List<Case> cases = random.nextInt(ITERATIONS_PER_LARGE_SHADER) == 0 ? largeCases : smallCases;
      int index = random.nextInt(cases.size());
      // Each module immediately precedes its mutants.
      boolean isOriginal = random.nextInt(ITERATIONS_PER_MUTANT) != 0;
      runIteration(cases.get(isOriginal ? index - index % (1 + MUTANTS_PER_MODULE) : index));
    }
    System.out.println("compiles=" + compileCount + " failures=" + failures);
    assertTrue(
        failures
            .keySet()
            .containsAll(
                List.of(
                    CompileException.Kind.INVALID,
                    CompileException.Kind.CANCELLED,
                    CompileException.Kind.TIMEOUT,
                    CompileException.Kind.MEMORY)));
    long after = measureNativeBytesAfterAllCases();
    System.out.println(
        "native_bytes_before="
            + before
            + " native_bytes_after="
            + after
            + " kept_bytes="
            + retainedBytes);
    // The collector may free a buffer that the source compiler left.
    assertTrue(after <= before);
    assertEquals(retainedBytes, unlimitedCompiler.memoryInUse());
  }

  private void runIteration(Case testCase) {
    Compiler compiler = random.nextBoolean() ? unlimitedCompiler : limitedCompiler;
    if (random.nextInt(ITERATIONS_PER_MEMORY_LIMIT) == 0) {
      limitedCompiler.limitMemory(random.nextLong(limitedCompiler.memoryInUse() + 1));
      assertExpectedResult(limitedCompiler, testCase, testCase.options());
      limitedCompiler.limitMemory(Long.MAX_VALUE);
      return;
    }
    assertExpectedResult(
        compiler,
        testCase,
        switch (random.nextInt(20)) {
          case 0 -> testCase.options().withTimeout(Duration.ofNanos(1));
          case 1, 2 ->
              testCase
                  .options()
                  .withCancellation(createCountdown(random.nextInt(MAX_CANCELLATION_POLLS)));
          default -> testCase.options();
        });
  }

  private static BooleanSupplier createCountdown(int callCount) {
    int[] remaining = {callCount};
    return () -> remaining[0]-- <= 0;
  }

  private void assertExpectedResult(Compiler compiler, Case testCase, CompileOptions options) {
    Object result = compileToResult(compiler, testCase.module(), options);
    if (!(result instanceof CompileException.Kind)) {
      assertEquals(testCase.expectedResult(), result);
    }
  }

  /** Returns the ELF file, the error message, or the kind of the interruption. */
  private Object compileToResult(Compiler compiler, byte[] module, CompileOptions options) {
    try {
      return ByteBuffer.wrap(compiler.compile(module, options).elf());
    } catch (CompileException e) {
      failures.merge(e.kind(), 1, Integer::sum);
      return switch (e.kind()) {
        case INTERNAL -> throw e;
        case CANCELLED, TIMEOUT, MEMORY -> e.kind();
        default -> e.getMessage() + " at " + e.wordOffset() + ", line " + e.line();
      };
    }
  }

  private void assertAllCases(Compiler compiler) {
    List<Case> cases = new ArrayList<>(smallCases);
    cases.addAll(largeCases);
    Collections.shuffle(cases, random);
    cases.forEach(testCase ->
        assertEquals(
            testCase.expectedResult(),
            compileToResult(compiler, testCase.module(), testCase.options())));
  }

  private long measureNativeBytesAfterAllCases() throws JMException {
    assertAllCases(unlimitedCompiler);
    assertAllCases(limitedCompiler);
    limitedCompiler.releaseMemory();
    long bytes = NativeMemoryTracking.getArenaBytes();
    assertTrue(bytes >= unlimitedCompiler.memoryInUse());
    return bytes;
  }
}
