package dev.kiln.tools.batch;

import dev.kiln.elf.StageState;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramLinker;
import dev.kiln.opengl.ProgramState;
import dev.kiln.tools.glsl.GlslShader;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TextCompiler;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.Digest;
import dev.kiln.tools.opengl.GlslProgramCompiler;
import dev.kiln.tools.opengl.ShaderTestCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import dev.kiln.tools.shaderc.SourceDiagnosticsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The files of one OpenGL program: a {@code .shader_test} file, or GLSL sources. Its stages are
 * separate inputs, which share one compilation. It is thread-safe.
 */
final class ProgramSource {
  private final List<Input> files;

  /** The modules that have been built and not yet taken. */
  private final Map<StageState.Kind, byte[]> modules = new EnumMap<>(StageState.Kind.class);

  private ProgramSource(List<Input> files) {
    this.files = files;
  }

  /** Returns an input for each stage of {@code file}, as one pipeline. */
  static List<Input> expandShaderTest(Input file) {
    ProgramSource program = new ProgramSource(List.of(file));
    List<SourceStage> stages;
    try {
      stages = ShaderTestCompiler.listStages(readShaderTest(file));
    } catch (SourceException | ProgramException e) {
      return List.of(createInvalidInput(file, String.valueOf(e.getMessage())));
    } catch (IOException e) {
      return List.of(file.withSource(new ByteSource.InvalidSource(e)));
    }
    Path stem = file.getOutputStem();
    return stages.stream()
        .map(stage ->
            new Input(
                    file.path().resolve(stage.extension()),
                    stem.resolveSibling(stem.getFileName() + "." + stage.extension()),
                    new ProgramStage(program, stage))
                .withPipeline(stages.size() > 1 ? file.path() : null))
        .toList();
  }

  /**
   * Makes a program of the GLSL sources in each pipeline of {@code inputs}, and of each other one.
   * If a stage has several sources, the first names its outputs.
   */
  static List<Input> groupSources(List<Input> inputs, SourceOptions options) {
    List<Input> result = new ArrayList<>();
    for (List<Input> pipeline : PipelineJob.groupByPipeline(inputs, input -> input)) {
      List<Input> sources = new ArrayList<>();
      ProgramSource program = new ProgramSource(sources);
      Map<SourceStage, Input> stages = new EnumMap<>(SourceStage.class);
      for (Input input : pipeline) {
        Optional<SourceStage> stage = findStage(input, options);
        if (input.detectLanguage().filter(Language.GLSL::equals).isEmpty()) {
          result.add(input);
        } else if (stage.isEmpty()) {
          result.add(
              createInvalidInput(
                  input,
                  input.path()
                      + ": error: the stage is unknown; specify it in the file name or with"
                      + " --stage"));
        } else {
          sources.add(input);
          stages.putIfAbsent(stage.get(), input.withSource(new ProgramStage(program, stage.get())));
        }
      }
      result.addAll(stages.values());
    }
    return result;
  }

  List<Input> files() {
    return files;
  }

  /** Returns a key that is equal only for programs with the same files and options. */
  String computeIdentity(SourceOptions options) throws IOException {
    List<Object> parts = new ArrayList<>();
    for (Input file : files) {
      SourceOptions own = file.adaptSourceOptions(options);
      parts.add(Digest.of(file.byteSource().read()));
      parts.add(List.of(findStage(file, options), new TreeMap<>(own.macros()), own.hasLineInfo()));
      parts.add(own.forcedIncludes());
    }
    return Digest.of("opengl" + parts);
  }

  /** Returns the module of {@code stage}. The program is built again if a stage is taken twice. */
  synchronized byte[] takeModule(SourceStage stage, TextCompiler compiler, SourceOptions options)
      throws IOException {
    StageState.Kind kind = stage.compilerStage().orElse(null);
    try {
      if (!modules.containsKey(kind)) {
        buildProgram(new GlslProgramCompiler(compiler, options))
            .stages()
            .forEach(module -> modules.put(module.stage(), module.spirv()));
      }
    } catch (SourceException | ProgramException e) {
      throw new SourceDiagnosticsException(String.valueOf(e.getMessage()));
    }
    byte[] module = modules.remove(kind);
    if (module == null) {
      throw new IOException("the file changed during compilation, and has no " + stage + " stage");
    }
    return module;
  }

  private OpenGlProgram buildProgram(GlslProgramCompiler compiler) throws IOException {
    Input first = files.getFirst();
    List<GlslShader> shaders = new ArrayList<>();
    for (Input file : files) {
      SourceOptions options = file.adaptSourceOptions(compiler.options());
      if (!options.forcedIncludes().isEmpty()) {
        throw new SourceException(file.path() + ": error: an OpenGL shader cannot include files");
      }
      if (file.isShaderTest()) {
        return new ShaderTestCompiler(compiler).compileProgram(readShaderTest(file));
      }
      SourceStage stage = findStage(file, compiler.options()).orElseThrow();
      shaders.add(
          new GlslShader(stage, file.path().toString(), 1, readText(file), options.macros()));
    }
    ProgramLinker.Matching matching =
        GlslShader.listStages(shaders).contains(SourceStage.VERTEX)
            ? ProgramLinker.Matching.BY_NAME
            : ProgramLinker.Matching.BY_NAME_SEPARABLE;
    return compiler.compileProgram(
        first.path().toString(), shaders, matching, ProgramState.DEFAULT);
  }

  private static Optional<SourceStage> findStage(Input source, SourceOptions options) {
    return Optional.ofNullable(source.adaptSourceOptions(options).stage())
        .or(source::detectStage)
        .or(source::detectStageSuffix);
  }

  private static ShaderTestFile readShaderTest(Input file) throws IOException {
    return ShaderTestFile.parse(file.path().toString(), readText(file));
  }

  private static String readText(Input file) throws IOException {
    return SourceFileReader.read(new ByteArrayInputStream(file.byteSource().read()), file.path());
  }

  private static Input createInvalidInput(Input input, String diagnostics) {
    return input.withSource(
        new ByteSource.InvalidSource(new SourceDiagnosticsException(diagnostics)));
  }
}
