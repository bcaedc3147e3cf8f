package dev.kiln.tools.exec.graphics;

import java.util.List;
import java.util.stream.IntStream;

/**
 * One draw call.
 *
 * @param indexRanges the vertex indices, split at each primitive restart
 * @param baseVertex the value of the BaseVertex built-in; the indices already include it
 */
public record Draw(
    Topology topology,
    List<VertexAttribute> attributes,
    List<List<Integer>> indexRanges,
    int baseVertex,
    int firstInstance,
    int instanceCount) {

  /** Creates a draw of one instance of {@code count} consecutive vertices. */
  public static Draw of(Topology topology, List<VertexAttribute> attributes, int first, int count) {
    List<Integer> indices = IntStream.range(first, first + count).boxed().toList();
    return new Draw(topology, attributes, List.of(indices), first, 0, 1);
  }

  public Draw withInstances(int first, int count) {
    return new Draw(topology, attributes, indexRanges, baseVertex, first, count);
  }
}
