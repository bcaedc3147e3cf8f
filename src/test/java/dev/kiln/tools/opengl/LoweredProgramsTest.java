package dev.kiln.tools.opengl;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome;
import dev.kiln.tools.piglit.ShaderTestRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs one program for each of the linker's rewrites in the simulator. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.SAME_THREAD)
class LoweredProgramsTest {
  @AutoClose
  private final ShaderTestRunner runner = new ShaderTestRunner(CompileOptions.of(Gpu.TGL));

  @SuppressWarnings("StreamResourceLeak")
  static Stream<Path> listPrograms() throws IOException {
    return Files.list(Path.of("src/test/resources/opengl/run")).sorted();
  }

  @ParameterizedTest
  @MethodSource("listPrograms")
  void producesExpectedResults(Path file) throws IOException {
    assertEquals(new Outcome(Outcome.Status.PASSED, ""), runner.run(file));
  }
}
