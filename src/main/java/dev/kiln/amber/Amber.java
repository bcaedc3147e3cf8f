package dev.kiln.amber;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.sim.SimulationException;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.TextCompiler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs Amber scripts, one after another, on code compiled with the given options.
 *
 * {@snippet :
 * try (var amber = new Amber(CompileOptions.of(Gpu.DG2).withSimd(16))) {
 *   Outcome outcome = amber.run(Path.of("test.amber"));
 * }
 * }
 */
public final class Amber implements AutoCloseable {
  /** The first line of an AmberScript file. A VkScript file starts with a section header. */
  private static final String AMBER_SCRIPT = "#!amber";

  private static final Pattern SCRIPT_NAME = Pattern.compile("(?i)\\.(amber|vkscript)$");

  private final Compiler compiler = new Compiler();
  private final TextCompiler sourceCompiler;
  private final CompileOptionsFactory optionsFactory;

  /** Compiles a shader, to machine code or to IR, and loads it for execution. */
  @FunctionalInterface
  public interface Loader {
    /** Loads machine code into the simulator. */
    Loader SIMULATOR =
        (compiler, spirv, options) -> Driver.load(compiler.compile(spirv, options).elf());

    /** Returns a loader of compute shaders that run on the device of {@code runner}. */
    static Loader ofDevice(DeviceRunner runner) {
      return new Loader() {
        @Override
        public ExecutableShader load(Compiler compiler, byte[] spirv, CompileOptions options) {
          return runner.loadShader(compiler.compile(spirv, options), _ -> {});
        }

        @Override
        public long getMappedAddress() {
          return runner.getMappedAddress();
        }
      };
    }

    ExecutableShader load(Compiler compiler, byte[] spirv, CompileOptions options);

    /** Returns the device address of a buffer that is bound as {@code addressable}. */
    default long getMappedAddress() {
      return ResourceBindings.DEFAULT_MAPPED_ADDRESS;
    }
  }

  /**
   * Creates a runner with the base {@code options}. The pipelines of a script add their entry
   * points and state to them.
   */
  public Amber(CompileOptions options) {
    this(options, Loader.SIMULATOR, new SourceCompiler());
  }

  /**
   * Creates a runner that loads each shader with {@code loader}. Closing it also closes {@code
   * sourceCompiler}.
   */
  public Amber(CompileOptions options, Loader loader, TextCompiler sourceCompiler) {
    this.sourceCompiler = sourceCompiler;
    optionsFactory = new CompileOptionsFactory(compiler, options, loader);
  }

  /**
   * Returns {@code path} if it is a file, or the sorted script files under it if it is a directory.
   */
  public static List<Path> find(Path path) throws IOException {
    try (Stream<Path> files = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
      return files
          .filter(Files::isRegularFile)
          .filter(file -> file.equals(path) || isScriptFile(file))
          .sorted()
          .toList();
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Whether the name of {@code file} ends in {@code .amber} or {@code .vkscript}. */
  public static boolean isScriptFile(Path file) {
    return SCRIPT_NAME.matcher(file.toString()).find();
  }

  /**
   * Runs the script {@code file}, decoded like a shader source. File names in it are relative to
   * its directory.
   */
  public Outcome run(Path file) throws IOException {
    String text;
    try {
      text = SourceFileReader.read(file);
    } catch (SourceException e) {
      return new Outcome(Status.FAILED, String.valueOf(e.getMessage()));
    }
    return run(text, file.toString(), file.toAbsolutePath().resolveSibling(""));
  }

  /** Runs the script {@code text}. File names in it are relative to the working directory. */
  public Outcome run(String text) {
    return run(text, "script", Path.of(""));
  }

  @Override
  public void close() {
    sourceCompiler.close();
    compiler.close();
  }

  private Outcome run(String text, String name, Path directory) {
    var tokens = new Tokenizer(text);
    var script = new Script(directory, optionsFactory, sourceCompiler);
    try {
      parseScript(text, tokens, script);
      script.runSteps(script.steps);
      return new Outcome(Status.PASSED, "");
    } catch (ScriptException
        | SourceException
        | CompileException
        | ShaderExecutionException
        | SimulationException e) {
      int line = script.line() != 0 ? script.line() : tokens.line();
      return new Outcome(
          isUnsupportedFeature(e) ? Status.SKIPPED : Status.FAILED,
          name + ":" + line + ": " + e.getMessage());
    }
  }

  private static void parseScript(String text, Tokenizer tokens, Script script) {
    if (text.indexOf('\0') >= 0) {
      throw new ScriptException("this is not UTF-8 text; it may be UTF-16, or a binary file");
    }
    if (text.replace("\uFEFF", "").stripLeading().startsWith(AMBER_SCRIPT)) {
      new AmberScriptParser(tokens, script).parseScript();
    } else {
      new VkScriptParser(tokens, script).parseScript();
    }
    if (script.steps.isEmpty()) {
      throw new ScriptException("the script has no commands, so it tests nothing");
    }
  }

  private static boolean isUnsupportedFeature(RuntimeException exception) {
    return switch (exception) {
      case ScriptException e -> e.isUnsupported();
      case ShaderExecutionException e -> e.isUnsupported();
      case CompileException e -> e.kind() == CompileException.Kind.UNSUPPORTED;
      default -> false;
    };
  }
}
