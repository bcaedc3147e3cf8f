package dev.kiln.tools.exec;

import dev.kiln.elf.Tessellation;

/**
 * Shaders that wrap another one to convert its inputs or outputs, and have its declared properties.
 * An implementation supplies only {@code shader} and {@code shade}.
 */
public final class ForwardingShader {
  private ForwardingShader() {}

  /** Wraps a tessellation control shader. */
  public interface TessControl extends ExecutableShader.TessControl {
    ExecutableShader.TessControl shader();

    @Override
    default Tessellation tessellation() {
      return shader().tessellation();
    }
  }

  /** Wraps a tessellation evaluation shader. */
  public interface TessEvaluation extends ExecutableShader.TessEvaluation {
    ExecutableShader.TessEvaluation shader();

    @Override
    default Tessellation tessellation() {
      return shader().tessellation();
    }
  }

  /** Wraps a geometry shader. */
  public interface Geometry extends ExecutableShader.Geometry {
    ExecutableShader.Geometry shader();

    @Override
    default int verticesPerOutputPrimitive() {
      return shader().verticesPerOutputPrimitive();
    }
  }

  /** Wraps a fragment shader. */
  public interface Fragment extends ExecutableShader.Fragment {
    ExecutableShader.Fragment shader();

    @Override
    default boolean runsPerSample() {
      return shader().runsPerSample();
    }

    @Override
    default boolean runsPerCoarsePixel() {
      return shader().runsPerCoarsePixel();
    }

    @Override
    default boolean usesEarlyFragmentTests() {
      return shader().usesEarlyFragmentTests();
    }
  }
}
