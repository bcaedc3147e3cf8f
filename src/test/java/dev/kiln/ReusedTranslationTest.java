package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Corpus;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReusedTranslationTest {
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);
  private static final CompileOptions DG2 = CompileOptions.of(Gpu.DG2);
  private static final CompileOptions LNL = CompileOptions.of(Gpu.LNL);

  @AutoClose private final Compiler cachingCompiler = new Compiler();
  @AutoClose private final Compiler baselineCompiler = new Compiler();

  @BeforeEach
  void enableTranslationCache() {
    cachingCompiler.reuseTranslations(true);
  }

  private void assertSameCode(List<Path> modules, CompileOptions... optionSets) throws IOException {
    for (Path module : modules) {
      byte[] spirv = Files.readAllBytes(module);
      EntryPoint entry = cachingCompiler.load(MemorySegment.ofArray(spirv)).getFirst();
      for (CompileOptions baseOptions : optionSets) {
        CompileOptions options = baseOptions.withEntry(entry);
        assertArrayEquals(
            baselineCompiler.compile(spirv, options).elf(),
            cachingCompiler.compileLoaded(options).elf(),
            module + ": " + options.fingerprint());
      }
    }
  }

  @Test
  void producesSameCodeWhenAnyOptionChanges() throws IOException {
    CompileOptions lowered = LNL.withLowering("pack_half", true).withLowering("isinf", true);
    assertSameCode(
        Corpus.listModules(),
        TGL,
        LNL,
        lowered,
        LNL.withRobustAccess(true),
        DG2.withConstant(0, 4),
        DG2);
  }

  @Test
  void producesSameCodeForEveryLanguageFeature() throws IOException {
    for (Path module : ExternalTools.listShaders("khronos")) {
      // These write to multisampled storage images, which only Xe2 supports.
      boolean needsXe2 =
          Stream.of("image-ms.desktop.frag", "spv.1.4.image.frag", "spv.memoryScopeSemantics.comp")
              .anyMatch(name -> module.toString().endsWith(name + ".spv"));
      assertSameCode(List.of(module), LNL, needsXe2 ? LNL.withRobustAccess(true) : TGL);
    }
  }

  /** Translation polls the cancellation condition many times; restoring a snapshot does not. */
  @Test
  void translatesOnlyForFirstTarget() {
    cachingCompiler.load(MemorySegment.ofArray(Corpus.readModule("matrix/tiled.comp")));
    AtomicInteger checkCount = new AtomicInteger();
    List<Integer> translationCheckCounts = new ArrayList<>();
    cachingCompiler.observePasses(pass -> {
      if (pass.equals("translate")) {
        translationCheckCounts.add(checkCount.get());
      }
    });
    for (Gpu gpu : Gpu.values()) {
      checkCount.set(0);
      cachingCompiler.compileLoaded(
          CompileOptions.of(gpu).withCancellation(() -> checkCount.incrementAndGet() < 0));
    }
    int first = translationCheckCounts.removeFirst();
    assertEquals(Gpu.values().length - 1, translationCheckCounts.size());
    assertTrue(
        translationCheckCounts.stream().allMatch(count -> count <= 2 && count < first),
        first + " and then " + translationCheckCounts);
  }
}
