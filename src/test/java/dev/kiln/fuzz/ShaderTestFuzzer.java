package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.TextCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import dev.kiln.tools.piglit.ProgramLoader;
import dev.kiln.tools.piglit.ShaderTestRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Checks that running any {@code .shader_test} file returns a result that is not an internal error.
 * It covers the sections and piglit's commands; {@link OpenGlGlslFuzzer} covers the shaders.
 */
public final class ShaderTestFuzzer {
  /** A valid command may request any amount of work, so those with large counts are skipped. */
  private static final Pattern LARGE_COUNT =
      Pattern.compile(
          "(?:draw|SIZE|texture|fb) .*(?:0[xX]|(?<![.\\d])\\d{3})|(?:compute|instanced) .*\\d\\d");

  private static final String TEST_HEADER = "\n[test]\n";
  private static final SeedCompiler SEED_COMPILER = new SeedCompiler();
  private static final ShaderTestRunner RUNNER =
      new ShaderTestRunner(CompileOptions.of(Gpu.TGL), ProgramLoader.LINKED, SEED_COMPILER);

  static {
    try (SourceCompiler compiler = new SourceCompiler()) {
      SEED_COMPILER.delegate = compiler;
      createSeeds().forEach(ShaderTestFuzzer::fuzzerTestOneInput);
      SEED_COMPILER.delegate = null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Compiles only the seeds' shaders, which is fast and rules out infinite loops. */
  private static final class SeedCompiler implements TextCompiler {
    private static final Pattern LINE_NUMBER = Pattern.compile("\0\\d+\0");

    private final Map<String, byte[]> modules = new HashMap<>();
    TextCompiler delegate;

    @Override
    public byte[] compile(String text, String name, SourceOptions options) {
      return modules
          .computeIfAbsent(
              LINE_NUMBER.matcher(text).replaceAll(""),
              _ -> {
                if (delegate == null) {
                  throw new SourceException(name + ": error: the shader is not a seed");
                }
                return delegate.compile(text, name, options);
              })
          .clone();
    }

    @Override
    public void close() {}
  }

  private ShaderTestFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<byte[]> seeds = new ArrayList<>(Seeds.readResources("opengl/run"));
    String[] parts =
        Files.readString(Seeds.getResource("dev/kiln/fuzz/commands.shader_test"))
            .split(Pattern.quote(TEST_HEADER));
    for (int i = 1; i < parts.length; i++) {
      seeds.add((parts[0] + TEST_HEADER + parts[i] + "\n").getBytes(UTF_8));
    }
    return seeds;
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    if (!LARGE_COUNT.matcher(text).find()) {
      ErrorMessageAssertions.assertNotInternal(RUNNER.run(ShaderTestFile.parse("input", text)));
    }
  }
}
