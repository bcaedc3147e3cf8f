package dev.kiln.tools.check;

import dev.kiln.elf.Tessellation;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ForwardingShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The outputs of one stage, which replace the generated inputs of the next. They belong to one
 * instance, patch or strip, so any of the vertices may share a primitive.
 *
 * @param shared the per-patch outputs
 * @param tessellation the mode that the pipeline's tessellation stages declare, or null
 */
record VaryingFeed(List<Varyings> vertices, Varyings shared, @Nullable Tessellation tessellation) {
  static final VaryingFeed EMPTY = new VaryingFeed(List.of(), new Varyings(), null);

  /** Returns the first vertices in {@code outputs} that can share a primitive. */
  static VaryingFeed ofOutputs(
      List<InvocationOutput> outputs, @Nullable Tessellation tessellation) {
    return switch (outputs.getFirst().result()) {
      case Primitive patch -> new VaryingFeed(patch.vertices(), patch.shared(), tessellation);
      case List<?> strips ->
          new VaryingFeed(
              strips.isEmpty() ? List.of() : ((Strip) strips.getFirst()).vertices(),
              new Varyings(),
              tessellation);
      default ->
          new VaryingFeed(
              outputs.stream().flatMap(output -> output.values().stream()).toList(),
              new Varyings(),
              tessellation);
    };
  }

  /** Returns {@code shader} with its inputs replaced by this feed. */
  ExecutableShader feedShader(ExecutableShader shader) {
    if (vertices.isEmpty() && tessellation == null) {
      return shader;
    }
    return switch (shader) {
      case ExecutableShader.TessControl control -> new FedTessControl(control, this);
      case ExecutableShader.TessEvaluation evaluation -> new FedTessEvaluation(evaluation, this);
      case ExecutableShader.Geometry geometry -> new FedGeometry(geometry, this);
      case ExecutableShader.Fragment fragment -> new FedFragment(fragment, this);
      default -> shader;
    };
  }

  private List<Primitive> feedPrimitives(List<Primitive> generated) {
    return IntStream.range(0, generated.size())
        .mapToObj(index -> {
          Primitive primitive = generated.get(index);
          return new Primitive(feedVertices(primitive.vertices(), index, true), primitive.shared());
        })
        .toList();
  }

  private Primitive feedPatch(Primitive generated) {
    return vertices.isEmpty()
        ? generated
        : new Primitive(
            feedVertices(
                Collections.nCopies(vertices.size(), generated.vertices().getFirst()), 0, true),
            overlayVaryings(generated.shared(), shared, true));
  }

  private List<Varyings> feedVertices(
      List<Varyings> generated, int firstVertex, boolean includesBuiltIns) {
    return vertices.isEmpty()
        ? generated
        : IntStream.range(0, generated.size())
            .mapToObj(index ->
                overlayVaryings(
                    generated.get(index),
                    vertices.get((firstVertex + index) % vertices.size()),
                    includesBuiltIns))
            .toList();
  }

  private static Varyings overlayVaryings(
      Varyings generated, Varyings produced, boolean includesBuiltIns) {
    Varyings result = generated.copy();
    for (VaryingComponent component : produced.values()) {
      if (includesBuiltIns || component instanceof VaryingComponent.Generic) {
        result.set(component, produced.get(component));
      }
    }
    return result;
  }

  private Tessellation mergeSettings(Tessellation generated) {
    return tessellation == null ? generated : tessellation.mergeWith(generated);
  }

  private record FedTessControl(ExecutableShader.TessControl shader, VaryingFeed feed)
      implements ForwardingShader.TessControl {
    @Override
    public List<Primitive> shade(
        ResourceBindings bindings, Tessellation settings, List<Primitive> patches) {
      return shader.shade(bindings, feed.mergeSettings(settings), feed.feedPrimitives(patches));
    }
  }

  private record FedTessEvaluation(ExecutableShader.TessEvaluation shader, VaryingFeed feed)
      implements ForwardingShader.TessEvaluation {
    @Override
    public List<Varyings> shade(
        ResourceBindings bindings, Tessellation settings, Primitive patch, List<float[]> points) {
      Tessellation merged = feed.mergeSettings(settings);
      boolean hasW = merged.domain() == Tessellation.Domain.TRIANGLES;
      return shader.shade(
          bindings,
          merged,
          feed.feedPatch(patch),
          points.stream().map(p -> new float[] {p[0], p[1], hasW ? 1 - p[0] - p[1] : 0}).toList());
    }
  }

  private record FedGeometry(ExecutableShader.Geometry shader, VaryingFeed feed)
      implements ForwardingShader.Geometry {
    @Override
    public List<List<Strip>> shade(ResourceBindings bindings, List<Primitive> primitives) {
      return shader.shade(bindings, feed.feedPrimitives(primitives));
    }
  }

  /** The generated triangle keeps its built-ins, so that it covers the generated pixels. */
  private record FedFragment(ExecutableShader.Fragment shader, VaryingFeed feed)
      implements ForwardingShader.Fragment {
    @Override
    public List<FragmentResult> shade(
        ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
      return shader.shade(
          bindings, polygon.withVertices(feed.feedVertices(polygon.vertices(), 0, false)), quads);
    }
  }
}
