package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The shaders of a graphics pipeline. It has either a vertex shader or a mesh shader. The two
 * tessellation stages are both present or both absent.
 */
public record PipelineShaders(
    ExecutableShader.@Nullable Vertex vertex,
    ExecutableShader.@Nullable TessControl control,
    ExecutableShader.@Nullable TessEvaluation evaluation,
    ExecutableShader.@Nullable Geometry geometry,
    ExecutableShader.@Nullable Fragment fragment,
    ExecutableShader.@Nullable Task task,
    ExecutableShader.@Nullable Mesh mesh) {

  /** Assigns each of {@code shaders} to its stage. */
  public static PipelineShaders of(List<ExecutableShader> shaders) {
    var stages =
        new PipelineShaders(
            findStage(shaders, ExecutableShader.Vertex.class),
            findStage(shaders, ExecutableShader.TessControl.class),
            findStage(shaders, ExecutableShader.TessEvaluation.class),
            findStage(shaders, ExecutableShader.Geometry.class),
            findStage(shaders, ExecutableShader.Fragment.class),
            findStage(shaders, ExecutableShader.Task.class),
            findStage(shaders, ExecutableShader.Mesh.class));
    if (stages.vertex == null && stages.mesh == null) {
      throw new ShaderExecutionException(
          "a graphics pipeline needs a vertex shader or a mesh shader");
    }
    if ((stages.task != null || stages.mesh != null)
        && (stages.vertex != null
            || stages.control != null
            || stages.evaluation != null
            || stages.geometry != null)) {
      throw new ShaderExecutionException(
          "task and mesh shaders cannot be combined with vertex, tessellation or geometry shaders");
    }
    return stages;
  }

  private static <T> @Nullable T findStage(List<ExecutableShader> shaders, Class<T> stage) {
    return shaders.stream().filter(stage::isInstance).map(stage::cast).findFirst().orElse(null);
  }
}
