package dev.kiln.tools.piglit;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.StageSource;
import dev.kiln.amber.Outcome;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.elf.StageState;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.sim.SimulationException;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.TextCompiler;
import dev.kiln.tools.opengl.ShaderTestCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/**
 * Runs {@code .shader_test} files, one after another, on code compiled with the given options.
 *
 * {@snippet :
 * try (var runner = new ShaderTestRunner(CompileOptions.of(Gpu.TGL))) {
 *   Outcome outcome = runner.run(Path.of("fs-abs.shader_test"));
 * }
 * }
 */
public final class ShaderTestRunner implements AutoCloseable {
  private final Compiler compiler = new Compiler();
  private final CompileOptions options;
  private final ProgramLoader loader;
  private final TextCompiler sourceCompiler;
  private final ShaderTestCompiler testCompiler;

  /** The line that is being parsed or executed, or 0. */
  private int currentLine;

  private record Step(int line, Runnable action) {}

  /** Creates a runner that links each program and parses GLSL in this process. */
  public ShaderTestRunner(CompileOptions options) {
    this(options, ProgramLoader.LINKED, new SourceCompiler());
  }

  /** Creates a runner with {@code loader}. Closing it also closes {@code sourceCompiler}. */
  public ShaderTestRunner(
      CompileOptions options, ProgramLoader loader, TextCompiler sourceCompiler) {
    this.options = options;
    this.loader = loader;
    this.sourceCompiler = sourceCompiler;
    testCompiler = new ShaderTestCompiler(sourceCompiler);
  }

  /** Whether the name of {@code file} ends in {@code .shader_test}. */
  public static boolean isTestFile(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(ShaderTestFile.EXTENSION);
  }

  /** Runs the test in {@code file}. */
  public Outcome run(Path file) throws IOException {
    try {
      return run(ShaderTestFile.read(file));
    } catch (SourceException | ProgramException e) {
      return new Outcome(Status.FAILED, String.valueOf(e.getMessage()));
    }
  }

  /** Runs the test in {@code file}. It ends at the first command that fails. */
  public Outcome run(ShaderTestFile file) {
    try {
      runTest(file);
      return new Outcome(Status.PASSED, "");
    } catch (ShaderTestException
        | ProgramException
        | SourceException
        | CompileException
        | ShaderExecutionException
        | SimulationException e) {
      return new Outcome(
          isUnsupportedFeature(e) ? Status.SKIPPED : Status.FAILED, describeFailure(file, e));
    }
  }

  @Override
  public void close() {
    sourceCompiler.close();
    compiler.close();
  }

  private void runTest(ShaderTestFile file) {
    var requirements = new Requirements();
    visitLines(file, "require", requirements::applyLine);
    var program =
        new TestProgram(
            state -> testCompiler.compilePipeline(file, state),
            linked -> loadStages(linked, requirements));
    var context = new TestContext(requirements, program);
    visitLines(file, "vertex data", context.vertexData::addLine);
    visitLines(file, "elements", context.vertexData::addElements);
    CommandTable commands = context.createCommandTable();
    List<Step> steps = new ArrayList<>();
    visitLines(
        file,
        "test",
        line -> {
          var arguments = new Arguments(line);
          if (arguments.hasNext()) {
            steps.add(new Step(currentLine, commands.parseCommand(arguments)));
          }
        });
    for (Step step : steps) {
      currentLine = step.line();
      step.action().run();
    }
    currentLine = 0;
    program.requireExpectedLinkStatus();
  }

  private void visitLines(ShaderTestFile file, String sectionName, Consumer<String> visitor) {
    for (ShaderTestFile.Section section : file.sections()) {
      if (section.name().equals(sectionName)) {
        currentLine = section.firstLine();
        for (String line : section.lines()) {
          visitor.accept(line);
          currentLine++;
        }
      }
    }
  }

  private List<ExecutableShader> loadStages(OpenGlProgram program, Requirements requirements) {
    return loader.loadStages(
        compiler,
        program.stages().stream()
            .map(module ->
                StageSource.of(module.spirv(), createStageOptions(module.stage(), requirements)))
            .toList());
  }

  /** Only compute and fragment shaders have a choice of SIMD width. */
  private CompileOptions createStageOptions(StageState.Kind stage, Requirements requirements) {
    if (stage.hasWorkgroup() && requirements.needsFullSubgroups) {
      return options
          .withSimd(0)
          .withSubgroups(
              new SubgroupControl(
                  SubgroupControl.DEVICE_SIZE,
                  /* allowVaryingSize= */ false,
                  /* requireFull= */ false));
    }
    return stage.hasWorkgroup() || stage == StageState.Kind.FRAGMENT
        ? options
        : options.withSimd(0);
  }

  private String describeFailure(ShaderTestFile file, RuntimeException exception) {
    String message = String.valueOf(exception.getMessage());
    if (message.startsWith(file.name() + ":")) {
      return message;
    }
    boolean hasLine =
        currentLine != 0
            && !(exception instanceof ProgramException || exception instanceof CompileException);
    return file.name() + (hasLine ? ":" + currentLine : "") + ": " + message;
  }

  private static boolean isUnsupportedFeature(RuntimeException exception) {
    return switch (exception) {
      case ShaderTestException e -> e.isUnsupported();
      case ShaderExecutionException e -> e.isUnsupported();
      case ProgramException e -> e.kind() == ProgramException.Kind.UNSUPPORTED;
      case CompileException e -> e.kind() == CompileException.Kind.UNSUPPORTED;
      default -> false;
    };
  }
}
