package dev.kiln.tools.piglit;

import dev.kiln.CompileException;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramState;
import dev.kiln.tools.exec.ExecutableShader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The program of a test. As in a driver, it is compiled on first use, and again for each {@link
 * ProgramState} with which it is drawn.
 */
final class TestProgram {
  /** The program as compiled for one state, with the values of its uniforms. */
  record Variant(
      ProgramState state,
      OpenGlProgram program,
      List<ExecutableShader> shaders,
      UniformStorage uniforms) {}

  private final Function<ProgramState, OpenGlProgram> compiler;
  private final Function<OpenGlProgram, List<ExecutableShader>> loader;

  /** Every uniform update so far, which a new variant receives in order. */
  private final List<Consumer<UniformStorage>> updates = new ArrayList<>();

  private ProgramState state = ProgramState.DEFAULT;
  private @Nullable Variant variant;
  private boolean hasFailedAsExpected;

  TestProgram(
      Function<ProgramState, OpenGlProgram> compiler,
      Function<OpenGlProgram, List<ExecutableShader>> loader) {
    this.compiler = compiler;
    this.loader = loader;
  }

  void addCommands(CommandTable table) {
    table.addAction("link success", this::getVariant);
    table.addAction("link error", this::requireLinkError);
  }

  void setState(ProgramState newState) {
    state = newState;
  }

  Variant getVariant() {
    if (variant == null || !variant.state().equals(state)) {
      OpenGlProgram program = compiler.apply(state);
      var uniforms = new UniformStorage(program);
      variant = new Variant(state, program, loader.apply(program), uniforms);
      updates.forEach(update -> update.accept(uniforms));
    }
    return variant;
  }

  void updateUniforms(Consumer<UniformStorage> update) {
    update.accept((variant == null ? getVariant() : variant).uniforms());
    updates.add(update);
  }

  /** A program that no command has used must link, unless the test expects an error. */
  void requireExpectedLinkStatus() {
    if (!hasFailedAsExpected && variant == null) {
      getVariant();
    }
  }

  /** As in piglit, an error in compiling a single shader is not a link error. */
  private void requireLinkError() {
    try {
      getVariant();
    } catch (ProgramException e) {
      acceptLinkError(e, e.kind() == ProgramException.Kind.LINK);
      return;
    } catch (CompileException e) {
      acceptLinkError(e, e.kind() == CompileException.Kind.LINK);
      return;
    }
    throw new ShaderTestException("expected a link error, but the program links");
  }

  private void acceptLinkError(RuntimeException exception, boolean isLinkError) {
    if (!isLinkError) {
      throw exception;
    }
    hasFailedAsExpected = true;
  }
}
