package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramState;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.opengl.ShaderTestCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks that the GLSL of an OpenGL program is either rejected with its file's name, or rewritten,
 * linked and compiled like any other pipeline.
 */
public final class OpenGlGlslFuzzer {
  private static final String FILE_NAME = "input";
  private static final ShaderTestCompiler COMPILER = new ShaderTestCompiler(new SourceCompiler());

  /** Every fixed function that the shaders can implement. */
  private static final ProgramState LOWERED_STATE = new ProgramState(2, 0b101, true, true, true);

  private OpenGlGlslFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    for (String directory : List.of("opengl", "opengl/run", "dev/kiln/fuzz/opengl")) {
      seeds.addAll(Seeds.readResources(directory));
    }
    return seeds;
  }

  /** Jazzer's entry point. The parity of the length selects the state. */
  public static void fuzzerTestOneInput(byte[] text) {
    OpenGlProgram program;
    try {
      program =
          COMPILER.compilePipeline(
              ShaderTestFile.parse(FILE_NAME, new String(text, UTF_8)),
              text.length % 2 == 0 ? ProgramState.DEFAULT : LOWERED_STATE);
    } catch (ProgramException e) {
      if (!e.getMessage().startsWith(FILE_NAME + ":")) {
        throw e;
      }
      return;
    }
    CompileOptions options = CompileOptions.of(Gpu.TGL);
    CompileAssertions.assertValidOrRejected(compiler ->
        compiler.link(
            program.stages().stream()
                .map(stage -> StageSource.of(stage.spirv(), options))
                .toList()));
  }
}
