package dev.kiln.intel.raytracing;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs ray queries in every stage, on a scene whose hits are evident. */
final class RayQueryScriptsTest {
  @ParameterizedTest
  @CsvSource({"DG2, 8", "DG2, 16", "LNL, 32", "PTL, 16", "PTL, 32"})
  void passesScripts(Gpu gpu, int width) throws IOException {
    CompileOptions options = CompileOptions.of(gpu).withSimd(width);
    AmberAssertions.assertPasses(readScript("scene") + readScript("stages"), options);
    AmberAssertions.assertPasses(readScript("scene") + readScript("sequences"), options);
  }

  private static String readScript(String name) throws IOException {
    try (InputStream script =
        Objects.requireNonNull(RayQueryScriptsTest.class.getResourceAsStream(name + ".amber"))) {
      return new String(script.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
