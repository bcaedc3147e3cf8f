package dev.kiln.tools.piglit;

import dev.kiln.opengl.InterfaceVariable;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.Topology;
import dev.kiln.tools.exec.graphics.VertexAttribute;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The {@code draw} and {@code compute} commands. */
final class DrawCommands {
  private static final int MAX_COUNT = 1 << 20;
  private static final int MAX_WORKGROUP_COUNT = 65_535;
  private static final int RECTANGLE_VERTEX_COUNT = 4;
  private static final int VEC4_BYTES = 4 * Float.BYTES;

  /** A primitive type: the topology that draws it, and the order of its vertices in that. */
  private record Mode(Topology topology, UnaryOperator<List<Integer>> reordering) {}

  private static final Map<String, Mode> MODES =
      Map.ofEntries(
          createMode("GL_POINTS", Topology.POINT_LIST),
          createMode("GL_LINES", Topology.LINE_LIST),
          createMode("GL_LINE_STRIP", Topology.LINE_STRIP),
          createMode("GL_LINES_ADJACENCY", Topology.LINE_LIST_WITH_ADJACENCY),
          createMode("GL_LINE_STRIP_ADJACENCY", Topology.LINE_STRIP_WITH_ADJACENCY),
          createMode("GL_TRIANGLES", Topology.TRIANGLE_LIST),
          createMode("GL_TRIANGLE_STRIP", Topology.TRIANGLE_STRIP),
          createMode("GL_TRIANGLE_FAN", Topology.TRIANGLE_FAN),
          createMode("GL_TRIANGLES_ADJACENCY", Topology.TRIANGLE_LIST_WITH_ADJACENCY),
          createMode("GL_TRIANGLE_STRIP_ADJACENCY", Topology.TRIANGLE_STRIP_WITH_ADJACENCY),
          createMode("GL_PATCHES", Topology.PATCH_LIST),
          Map.entry("GL_LINE_LOOP", new Mode(Topology.LINE_STRIP, DrawCommands::closeLoop)),
          Map.entry(
              "GL_QUADS",
              new Mode(
                  Topology.TRIANGLE_LIST, indices -> splitQuads(indices, 4, 0, 1, 3, 1, 2, 3))),
          Map.entry(
              "GL_QUAD_STRIP",
              new Mode(
                  Topology.TRIANGLE_LIST, indices -> splitQuads(indices, 2, 0, 1, 3, 2, 0, 3))));

  private final TestContext context;
  private final Framebuffers framebuffers;
  private final VertexData vertexData;

  DrawCommands(TestContext context, Framebuffers framebuffers, VertexData vertexData) {
    this.context = context;
    this.framebuffers = framebuffers;
    this.vertexData = vertexData;
  }

  void addCommands(CommandTable table) {
    table.add("draw rect", arguments -> parseRectangle(arguments, false));
    table.add("draw instanced rect", arguments -> parseRectangle(arguments, true));
    table.add("draw arrays", this::parseArrays);
    table.add(
        "draw elements",
        arguments -> {
          Mode mode = arguments.nextChoice("primitive type", MODES);
          int count = arguments.nextCount(MAX_COUNT);
          int baseVertex = arguments.nextCount(MAX_COUNT);
          List<Integer> indices =
              vertexData.getElements(count).stream().map(i -> i + baseVertex).toList();
          return () -> drawIndices(mode, indices, baseVertex, 0, 1);
        });
    table.add(
        "compute",
        arguments -> {
          boolean hasSize = arguments.acceptWord("group") && arguments.acceptWord("size");
          List<Integer> numbers =
              Stream.generate(() -> arguments.nextCount(MAX_WORKGROUP_COUNT))
                  .limit(hasSize ? 6 : 3)
                  .toList();
          var size =
              new DispatchSize(
                  numbers.get(0),
                  numbers.get(1),
                  numbers.get(2),
                  numbers.subList(3, numbers.size()));
          return () -> context.dispatch(size);
        });
  }

  private Runnable parseArrays(Arguments arguments) {
    boolean isInstanced = arguments.acceptWord("instanced");
    boolean hasBase = isInstanced && arguments.acceptWord("base");
    Mode mode = arguments.nextChoice("primitive type", MODES);
    int first = arguments.nextCount(MAX_COUNT);
    List<Integer> indices =
        IntStream.range(first, first + arguments.nextCount(MAX_COUNT)).boxed().toList();
    int instanceCount = isInstanced ? arguments.nextCount(MAX_COUNT) : 1;
    int baseInstance = hasBase ? arguments.nextCount(MAX_COUNT) : 0;
    // OpenGL's base vertex is 0 in a draw without indices.
    return () -> drawIndices(mode, indices, 0, baseInstance, instanceCount);
  }

  private void drawIndices(
      Mode mode, List<Integer> indices, int baseVertex, int baseInstance, int instanceCount) {
    if (indices.isEmpty()) {
      throw new ShaderTestException("the vertex count is 0, but must be at least 1");
    }
    context.draw(
        new Draw(
            mode.topology(),
            vertexData.createAttributes(context.getProgram(), Collections.max(indices)),
            List.of(mode.reordering().apply(indices)),
            baseVertex,
            baseInstance,
            instanceCount),
        0);
  }

  private Runnable parseRectangle(Arguments arguments, boolean isInstanced) {
    boolean isInPixels = arguments.acceptWord("ortho");
    Topology topology =
        arguments.acceptWord("patch") ? Topology.PATCH_LIST : Topology.TRIANGLE_STRIP;
    boolean isTextured = arguments.acceptWord("tex");
    int instanceCount = isInstanced ? arguments.nextCount(MAX_COUNT) : 1;
    float[] bounds = arguments.nextFloats(4);
    for (int i = 0; isInPixels && i < bounds.length; i++) {
      int windowSize = i % 2 == 0 ? framebuffers.windowWidth : framebuffers.windowHeight;
      bounds[i] = (float) (2.0 * (bounds[i] / windowSize) - (i < 2 ? 1 : 0));
    }
    float[] textureBounds = isTextured ? arguments.nextFloats(4) : null;
    return () -> {
      List<VertexAttribute> attributes = new ArrayList<>();
      addCorners("piglit_vertex", "gl_Vertex", 0, bounds, attributes);
      if (textureBounds != null) {
        addCorners("piglit_texcoord", "gl_MultiTexCoord0", 1, textureBounds, attributes);
      }
      context.draw(
          Draw.of(topology, attributes, 0, RECTANGLE_VERTEX_COUNT).withInstances(0, instanceCount),
          RECTANGLE_VERTEX_COUNT);
    };
  }

  /**
   * Adds the corners of {@code bounds} as the array of the attribute {@code name}, or else {@code
   * builtInName}, or else the one at {@code location}.
   */
  private void addCorners(
      String name, String builtInName, int location, float[] bounds, List<VertexAttribute> arrays) {
    float left = bounds[0];
    float bottom = bounds[1];
    float right = left + bounds[2];
    float top = bottom + bounds[3];
    float[] corners = {left, bottom, 0, 1, right, bottom, 0, 1, left, top, 0, 1, right, top, 0, 1};
    findAttribute(attribute -> attribute.name().equals(name))
        .or(() -> findAttribute(attribute -> attribute.name().equals(builtInName)))
        .or(() ->
            findAttribute(attribute ->
                attribute.location() == location && !attribute.name().startsWith("gl_")))
        .ifPresent(attribute ->
            arrays.add(VertexData.createFloatArray(attribute.slot(), VEC4_BYTES, corners)));
  }

  private Optional<InterfaceVariable> findAttribute(Predicate<InterfaceVariable> condition) {
    return context.getProgram().attributes().stream().filter(condition).findFirst();
  }

  private static Map.Entry<String, Mode> createMode(String name, Topology topology) {
    return Map.entry(name, new Mode(topology, UnaryOperator.identity()));
  }

  private static List<Integer> closeLoop(List<Integer> indices) {
    return Stream.concat(indices.stream(), Stream.of(indices.getFirst())).toList();
  }

  /** Returns the {@code corners} of two triangles for the quad at every {@code stride}th vertex. */
  private static List<Integer> splitQuads(List<Integer> indices, int stride, int... corners) {
    List<Integer> triangles = new ArrayList<>();
    for (int first = 0; first + RECTANGLE_VERTEX_COUNT <= indices.size(); first += stride) {
      for (int corner : corners) {
        triangles.add(indices.get(first + corner));
      }
    }
    return triangles;
  }
}
