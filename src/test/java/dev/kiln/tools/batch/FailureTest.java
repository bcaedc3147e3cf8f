package dev.kiln.tools.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.internal.PipelineOptions;
import dev.kiln.memory.ByteColumn;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class FailureTest {
  private static final Input INPUT = new Input(Path.of("a.spv"), Path.of("a.spv"));

  /** Clears the IR's operand pool after translation, so that the next pass throws. */
  private static ByteColumn compileWithCorruptIr(CompilerPipeline pipeline) {
    pipeline.addObserver(_ -> pipeline.shader().ir().pool().clear());
    return pipeline.compile();
  }

  @Test
  void reportsReproductionStepsForInternalError() {
    try (Compiler compiler = new Compiler()) {
      ApiAccess access = ApiAccess.get();
      PipelineOptions options = access.getPipelineOptions(CompileOptions.of(Gpu.TGL));
      MemorySegment module = MemorySegment.ofArray(Corpus.readModule("post/fullscreen.vert"));
      CompileException error =
          assertThrows(
              CompileException.class,
              () -> access.runPhases(compiler, module, options, FailureTest::compileWithCorruptIr));
      assertInstanceOf(IndexOutOfBoundsException.class, error.getCause());
      assertEquals(
          "a.spv: error: internal error: "
              + error.getCause()
              + "; this is a"
              + " bug in Kiln: report it with this file, these options and the output of --trace",
          Failure.of(INPUT, "", error).message());
    }
  }

  @Test
  void replacesControlCharactersInNames() {
    assertEquals(
        "a.spv: error: in a?b: no c?d",
        Failure.of(INPUT, "a\nb", new IOException("no c\nd")).message());
  }
}
