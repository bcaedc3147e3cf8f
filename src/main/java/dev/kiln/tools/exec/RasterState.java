package dev.kiln.tools.exec;

/**
 * The state of a draw that the setup stage and a fragment shader compiled for dynamic state
 * receive.
 *
 * @param conservative whether rasterization is conservative; a pixel whose samples are all covered
 *     then counts as fully covered
 * @param vertexCount the number of vertices of a primitive: 1, 2 or 3
 * @param lastVertexProvokes whether the provoking vertex is the last of a primitive
 */
public record RasterState(
    boolean alphaToCoverage, boolean conservative, int vertexCount, boolean lastVertexProvokes) {
  public static final RasterState DEFAULT = new RasterState(false, false, 3, false);
}
