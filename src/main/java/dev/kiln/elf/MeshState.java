package dev.kiln.elf;

import java.util.List;

/**
 * The state of a mesh shader. Its URB entry contains the primitive count, the indices from {@link
 * #INDEX_OFFSET}, the primitives from {@link #primitiveOffset} and the vertices from {@link
 * #vertexOffset}.
 *
 * @param workgroup the workgroup
 * @param verticesPerPrimitive 1, 2 or 3 for points, lines or triangles
 * @param maxVertices the number of vertices that the shader declares
 * @param maxPrimitives the number of primitives in the entry, at least 1
 * @param packsIndices whether the indices of a primitive are the bytes of one dword (U888X) instead
 *     of one dword each (U32)
 * @param hasPrimitiveHeader whether each primitive starts with a header of {@link
 *     #PRIMITIVE_HEADER_BYTES}: the shading rate, layer, viewport and cull flag, and padding
 * @param primitiveBytes the size of a primitive with its header, a multiple of 32, or 0
 * @param vertexBytes the size of a vertex, a multiple of 32
 * @param copiesPrimitivesToVertices whether the code gives each primitive its own provoking vertex,
 *     after the declared vertices, which also contains the per-primitive outputs
 * @param primitiveOutputs the slot map of a primitive
 * @param outputs the entry's size, and the slot map of a vertex
 */
public record MeshState(
    MeshWorkgroup workgroup,
    int verticesPerPrimitive,
    int maxVertices,
    int maxPrimitives,
    boolean packsIndices,
    boolean hasPrimitiveHeader,
    int primitiveBytes,
    int vertexBytes,
    boolean copiesPrimitivesToVertices,
    List<Varying> primitiveOutputs,
    Outputs outputs)
    implements StageState {
  /** The byte offset of the first primitive's indices in the URB entry. */
  public static final int INDEX_OFFSET = 4;

  /** The size of a primitive header. */
  public static final int PRIMITIVE_HEADER_BYTES = 32;

  /** The alignment of each primitive and vertex in bytes. */
  public static final int ALIGNMENT = 32;

  /** The dword of a vertex that has the primitive ID with {@link #copiesPrimitivesToVertices}. */
  public static final int COPIED_PRIMITIVE_ID_DWORD = 1;

  /** Copies the list. */
  public MeshState {
    primitiveOutputs = List.copyOf(primitiveOutputs);
  }

  @Override
  public Kind kind() {
    return Kind.MESH;
  }

  /** The size of one primitive's indices. */
  public int indexBytes() {
    return (packsIndices ? 1 : verticesPerPrimitive) * Integer.BYTES;
  }

  /** The byte offset of the first primitive in the URB entry. */
  public int primitiveOffset() {
    return Math.ceilDiv(INDEX_OFFSET + maxPrimitives * indexBytes(), ALIGNMENT) * ALIGNMENT;
  }

  /** The byte offset of the first vertex in the URB entry. */
  public int vertexOffset() {
    return primitiveOffset() + maxPrimitives * primitiveBytes;
  }
}
