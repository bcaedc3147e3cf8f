package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome;
import dev.kiln.tools.io.ErrorMessages;
import dev.kiln.tools.piglit.ProgramLoader;
import dev.kiln.tools.piglit.ShaderTestRunner;
import dev.kiln.tools.shaderc.ShadercClient;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Runs Amber scripts and {@code .shader_test} files, for one thread at a time. */
final class TestFileRunner implements AutoCloseable {
  private final CompileOptions options;
  private final Amber.Loader stageLoader;
  private final ProgramLoader programLoader;
  private @Nullable Amber amber;
  private @Nullable ShaderTestRunner piglit;

  TestFileRunner(CompileOptions options, Amber.Loader stageLoader, ProgramLoader programLoader) {
    this.options = options;
    this.stageLoader = stageLoader;
    this.programLoader = programLoader;
  }

  static boolean isTestFile(Path file) {
    return Amber.isScriptFile(file) || ShaderTestRunner.isTestFile(file);
  }

  static Outcome toOutcome(IOException error) {
    return new Outcome(Outcome.Status.FAILED, ErrorMessages.describeException(error));
  }

  Outcome run(Path file) {
    try {
      return ShaderTestRunner.isTestFile(file) ? getPiglit().run(file) : getAmber().run(file);
    } catch (IOException e) {
      return toOutcome(e);
    }
  }

  @Override
  public void close() {
    if (amber != null) {
      amber.close();
    }
    if (piglit != null) {
      piglit.close();
    }
  }

  private Amber getAmber() {
    if (amber == null) {
      amber = new Amber(options, stageLoader, createSourceCompiler());
    }
    return amber;
  }

  private ShaderTestRunner getPiglit() {
    if (piglit == null) {
      piglit = new ShaderTestRunner(options, programLoader, createSourceCompiler());
    }
    return piglit;
  }

  private static ShadercClient createSourceCompiler() {
    return new ShadercClient(null, Compiler.DEFAULT_MEMORY_LIMIT);
  }
}
