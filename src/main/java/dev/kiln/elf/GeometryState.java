package dev.kiln.elf;

/**
 * The state of a geometry shader. Each lane is one invocation for one primitive, and writes one URB
 * entry: 32 bytes that start with the vertex count, unless that is static; the control data; and
 * the vertices.
 *
 * @param input the input primitive type
 * @param output the output primitive type
 * @param invocations the number of invocations per primitive
 * @param maxVertices the maximum number of vertices that an invocation emits
 * @param staticVertexCount the number of vertices that every invocation emits, or {@link #DYNAMIC}
 * @param controlData the format of the control data
 * @param controlDataBytes the size of the control data, a multiple of 32
 * @param vertexBytes the size of each output vertex, a multiple of 32
 * @param includesPrimitiveId whether the payload has a register of primitive IDs
 * @param includesVertexHandles whether the payload has a register of handles for each input vertex
 * @param read the range of each input vertex that is pushed, one dword per register
 * @param outputs the outputs
 */
public record GeometryState(
    Input input,
    Output output,
    int invocations,
    int maxVertices,
    int staticVertexCount,
    ControlData controlData,
    int controlDataBytes,
    int vertexBytes,
    boolean includesPrimitiveId,
    boolean includesVertexHandles,
    UrbRead read,
    Outputs outputs)
    implements StageState {
  /** The static vertex count of a shader that writes its count to the URB. */
  public static final int DYNAMIC = -1;

  @Override
  public Kind kind() {
    return Kind.GEOMETRY;
  }

  /** The input primitive types of a geometry shader. */
  public enum Input implements StoredEnum {
    /** One vertex. */
    POINTS(0, 1),
    /** Two vertices. */
    LINES(1, 2),
    /** A line and its two adjacent vertices. */
    LINES_ADJACENCY(2, 4),
    /** Three vertices. */
    TRIANGLES(3, 3),
    /** A triangle and its three adjacent vertices. */
    TRIANGLES_ADJACENCY(4, 6);

    private final int code;
    private final int vertices;

    Input(int code, int vertices) {
      this.code = code;
      this.vertices = vertices;
    }

    /** The number of vertices in one primitive. */
    public int vertices() {
      return vertices;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The output primitive types of a geometry shader. */
  public enum Output implements StoredEnum {
    /** Points. */
    POINTS(0, 1),
    /** Line strips. */
    LINE_STRIP(1, 2),
    /** Triangle strips. */
    TRIANGLE_STRIP(2, 3);

    private final int code;
    private final int vertices;

    Output(int code, int vertices) {
      this.code = code;
      this.vertices = vertices;
    }

    /** Returns the number of vertices in one point, line or triangle. */
    public int vertices() {
      return vertices;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /**
   * The format of the control bits that precede the vertices, starting at bit 0 of the first dword.
   */
  public enum ControlData implements StoredEnum {
    /** None: all vertices form one strip in stream 0. */
    NONE(0),
    /** One bit for each vertex, set if its strip ends there. */
    CUT_BITS(1),
    /** Two bits for each vertex: its stream. */
    STREAM_IDS(2);

    private final int code;

    ControlData(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
