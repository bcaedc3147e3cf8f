package dev.kiln.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.Corpus;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CompilerPipelineTest {
  private static final ApiAccess ACCESS = ApiAccess.get();
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);
  private static final PipelineOptions PIPELINE_OPTIONS = ACCESS.getPipelineOptions(OPTIONS);

  @AutoClose private final Compiler compiler = new Compiler();
  private final MemorySegment spirv = MemorySegment.ofArray(Corpus.readModule("pbr/forward.frag"));

  @Test
  void generatesSameElfFromPrintedIr() {
    assertArrayEquals(
        compiler.compile(spirv, OPTIONS).elf(), compileText(translateToText(PIPELINE_OPTIONS)));
  }

  @Test
  void readsAbsentResourceIndexAsZero() {
    String text = translateToText(PIPELINE_OPTIONS);
    String withoutIndices = text.replace("= resource 0 #", "= resource #");
    assertNotEquals(text, withoutIndices);
    assertArrayEquals(compileText(text), compileText(withoutIndices));
  }

  private byte[] compileText(String text) {
    return ACCESS.runPhases(
        compiler,
        null,
        PIPELINE_OPTIONS,
        pipeline -> {
          pipeline.parseIr(text);
          pipeline.optimize();
          pipeline.lower();
          return pipeline.generate().toArray();
        });
  }

  @Test
  void doesNotReuseUnsimplifiedTranslation() {
    byte[] expected = compiler.compile(spirv, OPTIONS).elf();
    compiler.reuseTranslations(true);
    String simplified = translateToText(PIPELINE_OPTIONS);
    assertNotEquals(simplified, translateToText(PIPELINE_OPTIONS.withoutSimplification()));
    assertArrayEquals(expected, compiler.compileLoaded(OPTIONS).elf());
  }

  @Test
  void removesAddedObserverAfterCompilation() {
    List<String> passes = new ArrayList<>();
    ACCESS.runPhases(
        compiler,
        spirv,
        PIPELINE_OPTIONS,
        pipeline -> {
          pipeline.addObserver(passes::add);
          pipeline.translate();
          pipeline.runPass("clean-up");
          return pipeline.dumpCode();
        });
    compiler.compile(spirv, OPTIONS);
    assertEquals(List.of("translate", "clean-up"), passes);
  }

  @Test
  void appliesTimeoutAndMemoryLimitToSinglePhases() {
    PipelineOptions expired = ACCESS.getPipelineOptions(OPTIONS.withTimeout(Duration.ofNanos(1)));
    assertEquals(CompileException.Kind.TIMEOUT, getFailureKind(expired));
    compiler.limitMemory(1024);
    assertEquals(CompileException.Kind.MEMORY, getFailureKind(PIPELINE_OPTIONS));
  }

  private CompileException.Kind getFailureKind(PipelineOptions options) {
    return assertThrows(CompileException.class, () -> translateToText(options)).kind();
  }

  private String translateToText(PipelineOptions options) {
    return ACCESS.runPhases(
        compiler,
        spirv,
        options,
        pipeline -> {
          pipeline.translate();
          return pipeline.dumpCode();
        });
  }
}
