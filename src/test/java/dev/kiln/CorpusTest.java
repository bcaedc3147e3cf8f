package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CorpusTest {
  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void compilesEveryShaderToValidMachineCode(Gpu gpu) throws IOException {
    assertTrue(Corpus.listModules().size() >= 40);
    try (Compiler compiler = new Compiler()) {
      for (Path module : Corpus.listModules()) {
        CompiledShader shader =
            compiler.compile(Files.readAllBytes(module), CompileOptions.of(gpu));
        assertEquals(List.of(), shader.verify(), module.toString());
      }
    }
  }
}
