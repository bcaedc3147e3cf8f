package dev.kiln.fuzz;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs each fuzz target without Jazzer, on its seeds and a fixed sequence of mutations. */
@Tag("slow")
class MutatedSeedsTest {
  @ParameterizedTest
  @CsvSource({
    "SPIRV, 3000",
    "SPIRV_FEATURES, 400",
    "LINK, 300",
    "OPENGL_SPIRV, 300",
    "OPENGL_GLSL, 40",
    "SHADER_TEST, 100",
    "IR_TEXT, 3000",
    "RULES, 500",
    "ELF, 3000",
    "AMBER, 150",
    "FOSSILIZE, 2000",
    "MANIFEST, 200",
    "SERVER_REQUEST, 500"
  })
  void handlesMutatedInputWithoutInternalError(FuzzTarget target, int iterationCount)
      throws IOException {
    List<byte[]> seeds = target.createSeeds();
    assertFalse(seeds.isEmpty());
    Random random = new Random(1);
    for (int iteration = 0; iteration < iterationCount; iteration++) {
      byte[] seed = seeds.get(iteration % seeds.size());
      byte[] input = iteration < seeds.size() ? seed : InputMutator.mutateBytes(seed, random);
      assertDoesNotThrow(() -> target.testInput(input), "iteration " + iteration);
    }
  }
}
