package dev.kiln.tools.opengl;

import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramLinker;
import dev.kiln.opengl.ProgramState;
import dev.kiln.opengl.StageModule;
import dev.kiln.tools.glsl.GlslShader;
import dev.kiln.tools.glsl.GlslangLog;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TextCompiler;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Builds an OpenGL program from GLSL shaders. Each line of a {@link ProgramException}'s message
 * starts with a file name.
 *
 * @param options the macros, and whether to record source lines
 */
public record GlslProgramCompiler(TextCompiler compiler, SourceOptions options) {
  public OpenGlProgram compileProgram(
      String name, List<GlslShader> shaders, ProgramLinker.Matching matching, ProgramState state) {
    if (shaders.stream().anyMatch(shader -> shader.stage().compareTo(SourceStage.COMPUTE) > 0)) {
      throw ProgramException.ofUnsupported(
          name + ": error: task and mesh shaders are not supported in OpenGL");
    }
    List<byte[]> modules;
    try {
      modules = GlslShader.compileProgram(compiler, shaders, name, options);
    } catch (SourceException e) {
      throw convertException(e);
    }
    List<SourceStage> stages = GlslShader.listStages(shaders);
    return linkModules(
        name,
        IntStream.range(0, stages.size())
            .mapToObj(i -> createModule(stages.get(i), modules.get(i)))
            .toList(),
        matching,
        state);
  }

  static StageModule createModule(SourceStage stage, byte[] spirv) {
    return new StageModule(stage.compilerStage().orElseThrow(), "main", spirv);
  }

  static OpenGlProgram linkModules(
      String name, List<StageModule> modules, ProgramLinker.Matching matching, ProgramState state) {
    try {
      return ProgramLinker.linkProgram(modules, matching, state);
    } catch (ProgramException e) {
      String cause = String.valueOf(e.getMessage());
      throw new ProgramException(
          e.kind(),
          e.kind() == ProgramException.Kind.LINK
              ? GlslangLog.formatLinkError(name, cause)
              : name + ": error: " + cause);
    }
  }

  static ProgramException convertException(SourceException exception) {
    String message = String.valueOf(exception.getMessage());
    if (GlslangLog.isLinkError(message)) {
      return new ProgramException(ProgramException.Kind.LINK, message);
    }
    return new ProgramException(
        GlslangLog.isUnsupportedFeature(message)
            ? ProgramException.Kind.UNSUPPORTED
            : ProgramException.Kind.COMPILE,
        message);
  }
}
