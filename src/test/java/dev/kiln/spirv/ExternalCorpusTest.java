package dev.kiln.spirv;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.ShaderException;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExternalCorpusTest {
  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gtk", "vkquake", "samples", "khronos", "ggml"})
  void translatesEveryShaderToValidIr(String set) throws IOException {
    for (Path shader : ExternalTools.listShaders(set)) {
      byte[] module = Files.readAllBytes(shader);
      assertDoesNotThrow(() -> modules.translate(module), shader.toString());
    }
  }

  @Test
  void translatesXe2ShadersOrRejectsThemByCapabilityName() throws IOException {
    int translatedCount = 0;
    for (Path shader : ExternalTools.listShaders("khronos-xe2")) {
      try {
        modules.translate(Files.readAllBytes(shader));
        translatedCount++;
      } catch (ShaderException error) {
        assertEquals(ShaderException.Kind.UNSUPPORTED, error.kind(), shader.toString());
        assertTrue(
            String.valueOf(error.getMessage()).matches("capability (Ray).*"), error.getMessage());
      }
    }
    assertTrue(translatedCount > 0);
  }
}
