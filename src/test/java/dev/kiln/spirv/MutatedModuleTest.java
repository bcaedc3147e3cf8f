package dev.kiln.spirv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A mutated module produces valid IR or a one-line error, and does not affect later translations.
 */
@Tag("slow")
class MutatedModuleTest {
  private static final int MUTANT_COUNT = 4_000;

  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  @ParameterizedTest
  @CsvSource({
    "memory.comp, COMPUTE",
    "textures.frag, FRAGMENT",
    "patches.tesc, TESS_CONTROL",
    "streams.geom, GEOMETRY"
  })
  void handlesMutatedFeatureShaders(String name, SourceStage stage) throws IOException {
    assertHandlesMutants(modules.compileResource(name, stage));
  }

  @Test
  void handlesMutatedControlFlow() {
    assertHandlesMutants(
        modules.compileGlsl(
            SourceStage.COMPUTE, new RandomControlFlowProgram(1).generateShader(1)));
  }

  private void assertHandlesMutants(byte[] original) {
    String expected = IrPrinter.print(modules.translate(original));
    SpirvMutator mutator = new SpirvMutator(original, original.length);
    int rejectedCount = 0;
    for (int i = 0; i < MUTANT_COUNT; i++) {
      try {
        modules.translate(mutator.generateMutant());
      } catch (ShaderException rejection) {
        assertEquals(1, String.valueOf(rejection.getMessage()).lines().count());
        assertTrue(rejection.wordOffset() > 0, rejection.getMessage());
        rejectedCount++;
      } catch (RuntimeException error) {
        throw new AssertionError("mutant " + i, error);
      }
    }
    assertTrue(
        rejectedCount > MUTANT_COUNT / 2 && rejectedCount < MUTANT_COUNT * 19 / 20,
        "rejected " + rejectedCount);
    assertEquals(expected, IrPrinter.print(modules.translate(original)));
  }
}
