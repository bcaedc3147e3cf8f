package dev.kiln.tools.exec.graphics;

import dev.kiln.elf.Tessellation;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Meshlet;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.graphics.FixedFunctionState.Viewport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** Executes a draw through all pipeline stages, in the order of the Vulkan specification. */
public final class Renderer {
  private final PipelineShaders stages;
  private final ResourceBindings bindings;
  private final FixedFunctionState state;
  private final Rasterizer rasterizer;

  public Renderer(
      PipelineShaders stages,
      ResourceBindings bindings,
      FixedFunctionState state,
      Framebuffer framebuffer) {
    this.stages = stages;
    this.bindings = bindings;
    this.state = state;
    Viewport viewport =
        Objects.requireNonNullElse(
            state.viewport, new Viewport(0, 0, framebuffer.width(), framebuffer.height(), 0, 1));
    var fragments =
        new FragmentProcessor(stages.fragment(), bindings, state, framebuffer, viewport);
    rasterizer = new Rasterizer(state, framebuffer, viewport, fragments);
  }

  public void draw(Draw draw) {
    for (int instance = 0; instance < draw.instanceCount(); instance++) {
      List<Primitive> primitives = assemblePrimitives(draw, draw.firstInstance() + instance);
      ExecutableShader.TessControl control = stages.control();
      ExecutableShader.TessEvaluation evaluation = stages.evaluation();
      boolean patches = draw.topology() == Topology.PATCH_LIST;
      if (patches && control != null && evaluation != null) {
        primitives = tessellatePatches(control, evaluation, primitives);
      } else if (patches || control != null || evaluation != null) {
        throw new ShaderExecutionException(
            "tessellation needs both of its shaders and the PATCH_LIST topology");
      }
      ExecutableShader.Geometry geometry = stages.geometry();
      List<List<Varyings>> outputPrimitives =
          geometry != null
              ? runGeometryShader(geometry, primitives)
              : primitives.stream().map(primitive -> attachPrimitiveId(draw, primitive)).toList();
      if (!state.discardsPrimitives) {
        outputPrimitives.forEach(rasterizer::rasterizePrimitive);
      }
    }
  }

  /** Draws {@code count} workgroups of the task shader, or of the mesh shader if there is none. */
  public void drawMeshTasks(DispatchSize count) {
    ExecutableShader.Mesh mesh = stages.mesh();
    if (mesh == null) {
      throw new ShaderExecutionException("a mesh draw needs a mesh shader");
    }
    Varyings draw =
        new Varyings().set(BuiltInVariable.WORKGROUP_COUNT, count.x(), count.y(), count.z());
    ExecutableShader.Task task = stages.task();
    for (Varyings launch : task == null ? List.of(draw) : task.shade(bindings, draw)) {
      launch.set(BuiltInVariable.LAST_VERTEX_PROVOKES, state.lastVertexProvokes ? 1 : 0);
      for (Meshlet meshlet : mesh.shade(bindings, launch)) {
        meshlet.primitives().forEach(this::rasterizeMeshPrimitive);
      }
    }
  }

  /** The per-primitive outputs are passed in the provoking vertex. */
  private void rasterizeMeshPrimitive(Primitive primitive) {
    Varyings shared = primitive.shared();
    if (!state.discardsPrimitives && shared.get(BuiltInVariable.CULL_PRIMITIVE) == 0) {
      List<Varyings> vertices = moveProvokingVertexFirst(primitive.vertices());
      Varyings provoking = vertices.getFirst().copy();
      shared.values().forEach(component -> provoking.set(component, shared.get(component)));
      vertices.set(0, provoking);
      rasterizer.rasterizePrimitive(vertices);
    }
  }

  private List<Primitive> assemblePrimitives(Draw draw, int instance) {
    ExecutableShader.Vertex vertex = stages.vertex();
    if (vertex == null) {
      throw new ShaderExecutionException("a draw of vertices needs a vertex shader");
    }
    List<Primitive> primitives = new ArrayList<>();
    for (List<Integer> indexRange : draw.indexRanges()) {
      List<Varyings> inputs =
          indexRange.stream().map(index -> fetchVertex(draw, index, instance)).toList();
      List<Varyings> shaded = vertex.shade(bindings, inputs);
      for (List<Varyings> vertices : draw.topology().assemblePrimitives(shaded, state)) {
        primitives.add(
            new Primitive(
                vertices, new Varyings().set(BuiltInVariable.PRIMITIVE_ID, primitives.size())));
      }
    }
    return primitives;
  }

  private static Varyings fetchVertex(Draw draw, int vertex, int instance) {
    Varyings inputs =
        new Varyings()
            .set(BuiltInVariable.VERTEX_INDEX, vertex)
            .set(BuiltInVariable.INSTANCE_INDEX, instance)
            .set(BuiltInVariable.BASE_VERTEX, draw.baseVertex())
            .set(BuiltInVariable.BASE_INSTANCE, draw.firstInstance());
    draw.attributes().forEach(attribute -> attribute.fetchAttribute(vertex, instance, inputs));
    return inputs;
  }

  private List<Primitive> tessellatePatches(
      ExecutableShader.TessControl control,
      ExecutableShader.TessEvaluation evaluation,
      List<Primitive> patches) {
    Tessellation settings = evaluation.tessellation().mergeWith(control.tessellation());
    List<Primitive> outputPatches = control.shade(bindings, settings, patches);
    List<Primitive> primitives = new ArrayList<>();
    for (int id = 0; id < outputPatches.size(); id++) {
      Primitive patch = outputPatches.get(id);
      patch.shared().set(BuiltInVariable.PRIMITIVE_ID, id);
      var tessellator = new Tessellator(settings, patch.shared());
      List<Varyings> vertices =
          evaluation.shade(bindings, settings, patch, tessellator.getCoordinates());
      for (List<Integer> vertexIndices : tessellator.getPrimitives()) {
        List<Varyings> corners = vertexIndices.stream().map(vertices::get).toList();
        boolean reverses = state.hasLowerLeftDomainOrigin && corners.size() == 3;
        primitives.add(
            new Primitive(reverses ? corners.reversed() : corners, patches.get(id).shared()));
      }
    }
    return primitives;
  }

  /**
   * Runs {@code geometry} and returns the primitives of stream 0, the only stream that is
   * rasterized.
   */
  private List<List<Varyings>> runGeometryShader(
      ExecutableShader.Geometry geometry, List<Primitive> primitives) {
    Topology output = Topology.ofStrip(geometry.verticesPerOutputPrimitive());
    return geometry.shade(bindings, primitives).stream()
        .flatMap(List::stream)
        .filter(strip -> strip.stream() == 0)
        .flatMap(strip -> output.assemblePrimitives(strip.vertices(), state).stream())
        .map(this::moveProvokingVertexFirst)
        .toList();
  }

  /** Without a geometry shader, the primitive ID is passed in the provoking vertex. */
  private List<Varyings> attachPrimitiveId(Draw draw, Primitive primitive) {
    List<Varyings> vertices =
        moveProvokingVertexFirst(draw.topology().removeAdjacency(primitive.vertices()));
    int id = primitive.shared().get(BuiltInVariable.PRIMITIVE_ID);
    vertices.set(0, vertices.getFirst().copy().set(BuiltInVariable.PRIMITIVE_ID, id));
    return vertices;
  }

  /** Returns a mutable copy of {@code vertices} that has the same winding. */
  private List<Varyings> moveProvokingVertexFirst(List<Varyings> vertices) {
    List<Varyings> rotated = new ArrayList<>(vertices);
    Collections.rotate(rotated, state.lastVertexProvokes ? 1 : 0);
    return rotated;
  }
}
