package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.Topology;
import dev.kiln.tools.exec.graphics.VertexAttribute;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Creates the draws and dispatches of script commands. */
final class DrawCommands {
  /** A count that selects all vertices or indices after the start. */
  static final int ALL_REMAINING = -1;

  /** The vertex limit of a draw that has no vertex data. */
  private static final int MAX_VERTICES = 1 << 20;

  private static final Map<String, Topology> GL_TOPOLOGIES =
      Map.of(
          "GL_POINTS", Topology.POINT_LIST,
          "GL_LINES", Topology.LINE_LIST,
          "GL_LINES_ADJACENCY", Topology.LINE_LIST_WITH_ADJACENCY,
          "GL_LINE_STRIP_ADJACENCY", Topology.LINE_STRIP_WITH_ADJACENCY,
          "GL_TRIANGLES", Topology.TRIANGLE_LIST,
          "GL_TRIANGLES_ADJACENCY", Topology.TRIANGLE_LIST_WITH_ADJACENCY,
          "GL_TRIANGLE_STRIP_ADJACENCY", Topology.TRIANGLE_STRIP_WITH_ADJACENCY,
          "GL_PATCHES", Topology.PATCH_LIST);

  /** A rectangle in normalized device coordinates. */
  record Rectangle(float x, float y, float width, float height) {
    static Rectangle parseRectangle(Tokenizer tokens, Runnable separatorParser) {
      float x = tokens.parseFloat();
      float y = tokens.parseFloat();
      separatorParser.run();
      return new Rectangle(x, y, tokens.parseFloat(), tokens.parseFloat());
    }

    /**
     * Converts this rectangle from framebuffer pixels of {@code pipeline} to normalized device
     * coordinates.
     */
    Rectangle toNormalized(ScriptPipeline pipeline) {
      return new Rectangle(
          x / pipeline.width * 2 - 1,
          y / pipeline.height * 2 - 1,
          width / pipeline.width * 2,
          height / pipeline.height * 2);
    }
  }

  private DrawCommands() {}

  /** Parses the Vulkan or OpenGL name of a topology. */
  static Topology parseTopology(Tokenizer tokens) {
    Topology alias = GL_TOPOLOGIES.get(tokens.peek());
    return alias != null && tokens.accept(tokens.peek())
        ? alias
        : tokens.parseEnum(Topology.class, "GL_");
  }

  static DispatchSize parseDispatchSize(Tokenizer tokens) {
    return new DispatchSize(
        tokens.parseCount("a count in x"),
        tokens.parseCount("a count in y"),
        tokens.parseCount("a count in z"));
  }

  static Draw createRectangleDraw(Rectangle area, Topology topology) {
    float right = area.x() + area.width();
    float bottom = area.y() + area.height();
    ByteBuffer positions = ResourceBindings.allocateMemory(8 * Float.BYTES);
    positions
        .asFloatBuffer()
        .put(new float[] {area.x(), bottom, area.x(), area.y(), right, bottom, right, area.y()});
    return ofPositions(topology, positions);
  }

  static Draw createGridDraw(Rectangle area, int columnCount, int rowCount) {
    ByteBuffer positions =
        ResourceBindings.allocateMemory(columnCount * rowCount * 12 * Float.BYTES);
    var floats = positions.asFloatBuffer();
    for (int row = 0; row < rowCount; row++) {
      for (int column = 0; column < columnCount; column++) {
        float left = area.x() + area.width() / columnCount * column;
        float right = area.x() + area.width() / columnCount * (column + 1);
        float top = area.y() + area.height() / rowCount * row;
        float bottom = area.y() + area.height() / rowCount * (row + 1);
        floats.put(
            new float[] {
              right, bottom, left, bottom, left, top, right, bottom, left, top, right, top
            });
      }
    }
    return ofPositions(Topology.TRIANGLE_LIST, positions);
  }

  static Draw createArrayDraw(ScriptPipeline pipeline, Topology topology, int first, int count) {
    IntStream lengths =
        pipeline.inputs.values().stream()
            .filter(input -> !input.perInstance())
            .mapToInt(input ->
                Math.ceilDiv(input.buffer().getData().limit() - input.offset(), input.stride()));
    // An explicit count may exceed the length of an attribute that the shader does not read for
    // those vertices.
    int available =
        count == ALL_REMAINING ? lengths.min().orElse(0) : lengths.max().orElse(MAX_VERTICES);
    return Draw.of(
        topology,
        createAttributes(pipeline),
        first,
        resolveCount(first, count, available, "vertices"));
  }

  /**
   * As in Amber, {@code start} is added to each index, and indices are read from the beginning of
   * the buffer.
   */
  static Draw createIndexedDraw(ScriptPipeline pipeline, Topology topology, int start, int count) {
    Buffer indices = pipeline.indices;
    if (indices == null) {
      throw new ScriptException("an indexed draw needs index data");
    }
    long restart = -1L >>> (Long.SIZE - indices.type.getField(0).bits());
    List<List<Integer>> indexRanges = new ArrayList<>(List.of(new ArrayList<>()));
    int end =
        resolveCount(
            0,
            count == ALL_REMAINING ? Math.max(0, indices.valueCount() - start) : count,
            indices.valueCount(),
            "indices");
    for (int i = 0; i < end; i++) {
      if (pipeline.restartsPrimitives && indices.loadValue(i) == restart) {
        indexRanges.add(new ArrayList<>());
      } else {
        indexRanges.getLast().add(start + (int) indices.loadValue(i));
      }
    }
    return new Draw(topology, createAttributes(pipeline), indexRanges, start, 0, 1);
  }

  private static int resolveCount(int first, int count, int available, String description) {
    if (available <= 0 || (long) first + Math.max(count, 0) > available) {
      throw new ScriptException(
          "the draw reads %d %s, but the pipeline has %d"
              .formatted((long) first + Math.max(count, 1), description, available));
    }
    return count == ALL_REMAINING ? available - first : count;
  }

  private static List<VertexAttribute> createAttributes(ScriptPipeline pipeline) {
    List<VertexAttribute> attributes = new ArrayList<>();
    pipeline.inputs.forEach((location, input) ->
        attributes.add(
            new VertexAttribute(
                location,
                input.format(),
                input.buffer().getData(),
                input.offset(),
                input.stride(),
                input.perInstance())));
    return attributes;
  }

  private static Draw ofPositions(Topology topology, ByteBuffer positions) {
    Format format = Format.R32G32_SFLOAT;
    var attribute = new VertexAttribute(0, format, positions, 0, format.bytes(), false);
    return Draw.of(topology, List.of(attribute), 0, positions.limit() / format.bytes());
  }
}
