package dev.kiln.tools.exec.graphics;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The primitive topology, which defines how a vertex sequence forms primitives. */
public enum Topology {
  POINT_LIST(1, 1),
  LINE_LIST(2, 2),
  LINE_STRIP(2, 1),
  LINE_LIST_WITH_ADJACENCY(4, 4),
  LINE_STRIP_WITH_ADJACENCY(4, 1),
  TRIANGLE_LIST(3, 3),
  TRIANGLE_STRIP(3, 1),
  TRIANGLE_FAN(3, 1),
  TRIANGLE_LIST_WITH_ADJACENCY(6, 6),
  TRIANGLE_STRIP_WITH_ADJACENCY(6, 2),
  PATCH_LIST(0, 0);

  private final int vertexCount;
  private final int vertexStride;

  Topology(int vertexCount, int vertexStride) {
    this.vertexCount = vertexCount;
    this.vertexStride = vertexStride;
  }

  /** Returns the strip topology whose primitives have {@code vertexCount} vertices: 1, 2 or 3. */
  static Topology ofStrip(int vertexCount) {
    return List.of(POINT_LIST, LINE_STRIP, TRIANGLE_STRIP).get(vertexCount - 1);
  }

  /** Returns the vertices of each complete primitive, in the order of geometry shader inputs. */
  <T> List<List<T>> assemblePrimitives(List<T> vertexList, FixedFunctionState state) {
    int patchSize = state.patchSize;
    int size = this == PATCH_LIST ? patchSize : vertexCount;
    int stride = this == PATCH_LIST ? patchSize : vertexStride;
    List<List<T>> primitives = new ArrayList<>();
    for (int first = 0; first + size <= vertexList.size(); first += stride) {
      boolean last = first + stride + size > vertexList.size();
      List<T> vertices =
          getVertexIndices(first, size, last)
              .mapToObj(vertexList::get)
              .collect(Collectors.toCollection(ArrayList::new));
      Collections.rotate(vertices, state.lastVertexProvokes ? getLastVertexRotation(first) : 0);
      primitives.add(vertices);
    }
    return primitives;
  }

  /**
   * Returns the vertices of {@code primitive} without the adjacency vertices, which are not
   * rasterized.
   */
  <T> List<T> removeAdjacency(List<T> primitive) {
    return switch (vertexCount) {
      case 4 -> primitive.subList(1, 3);
      case 6 -> List.of(primitive.get(0), primitive.get(2), primitive.get(4));
      default -> primitive;
    };
  }

  /**
   * Returns the rotation that moves the newest vertex of the primitive that starts at index {@code
   * first} to the end.
   */
  private int getLastVertexRotation(int first) {
    return switch (this) {
      case TRIANGLE_STRIP -> first % 2;
      case TRIANGLE_FAN -> 1;
      case TRIANGLE_STRIP_WITH_ADJACENCY -> first % 4;
      default -> 0;
    };
  }

  private IntStream getVertexIndices(int first, int size, boolean last) {
    return switch (this) {
      case TRIANGLE_STRIP -> IntStream.of(first, first + 1 + first % 2, first + 2 - first % 2);
      case TRIANGLE_FAN -> IntStream.of(first + 1, first + 2, 0);
      case TRIANGLE_STRIP_WITH_ADJACENCY -> {
        int before = first == 0 ? 1 : first - 2;
        int after = last ? first + 5 : first + 6;
        yield first % 4 == 0
            ? IntStream.of(first, before, first + 2, after, first + 4, first + 3)
            : IntStream.of(first, first + 3, first + 4, after, first + 2, before);
      }
      default -> IntStream.range(first, first + size);
    };
  }
}
