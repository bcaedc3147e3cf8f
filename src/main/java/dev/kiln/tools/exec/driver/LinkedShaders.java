package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Tessellation;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ForwardingShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.Varyings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adapts linked shaders, so that their callers pass and receive varyings at declared locations. */
final class LinkedShaders {
  private LinkedShaders() {}

  static ExecutableShader adaptShader(ExecutableShader shader, VaryingLayout layout) {
    VaryingPacking inputs = VaryingPacking.ofInputs(layout);
    VaryingPacking outputs = VaryingPacking.ofOutputs(layout);
    return switch (shader) {
      case ExecutableShader.Vertex vertex -> new LinkedVertex(vertex, outputs);
      case ExecutableShader.TessControl control -> new LinkedTessControl(control, inputs, outputs);
      case ExecutableShader.TessEvaluation evaluation ->
          new LinkedTessEvaluation(evaluation, inputs, outputs);
      case ExecutableShader.Geometry geometry -> new LinkedGeometry(geometry, inputs, outputs);
      case ExecutableShader.Fragment fragment -> new LinkedFragment(fragment, inputs);
      default -> throw new ShaderExecutionException("a shader of this stage cannot be linked");
    };
  }

  private record LinkedVertex(ExecutableShader.Vertex shader, VaryingPacking outputs)
      implements ExecutableShader.Vertex {
    @Override
    public List<Varyings> shade(ResourceBindings bindings, List<Varyings> vertices) {
      return outputs.convertVertices(shader.shade(bindings, vertices));
    }
  }

  private record LinkedTessControl(
      ExecutableShader.TessControl shader, VaryingPacking inputs, VaryingPacking outputs)
      implements ForwardingShader.TessControl {
    @Override
    public List<Primitive> shade(
        ResourceBindings bindings, Tessellation settings, List<Primitive> patches) {
      return outputs.convertPrimitives(
          shader.shade(bindings, settings, inputs.convertPrimitives(patches)));
    }
  }

  private record LinkedTessEvaluation(
      ExecutableShader.TessEvaluation shader, VaryingPacking inputs, VaryingPacking outputs)
      implements ForwardingShader.TessEvaluation {
    @Override
    public List<Varyings> shade(
        ResourceBindings bindings,
        Tessellation settings,
        Primitive patch,
        List<float[]> coordinates) {
      return outputs.convertVertices(
          shader.shade(bindings, settings, inputs.convertPrimitive(patch), coordinates));
    }
  }

  private record LinkedGeometry(
      ExecutableShader.Geometry shader, VaryingPacking inputs, VaryingPacking outputs)
      implements ForwardingShader.Geometry {
    @Override
    public List<List<Strip>> shade(ResourceBindings bindings, List<Primitive> primitives) {
      return shader.shade(bindings, inputs.convertPrimitives(primitives)).stream()
          .map(outputs::convertStrips)
          .toList();
    }
  }

  private record LinkedFragment(ExecutableShader.Fragment shader, VaryingPacking inputs)
      implements ForwardingShader.Fragment {
    @Override
    public List<FragmentResult> shade(
        ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
      return shader.shade(bindings, convertPolygon(polygon), quads);
    }

    @Override
    public boolean hasSideEffects(ResourceBindings bindings) {
      return shader.hasSideEffects(bindings);
    }

    @Override
    public @Nullable FragmentResult findUniformResult(
        ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
      return shader.findUniformResult(bindings, convertPolygon(polygon), quads);
    }

    private Polygon convertPolygon(Polygon polygon) {
      return polygon.withVertices(inputs.convertVertices(polygon.vertices()));
    }
  }
}
