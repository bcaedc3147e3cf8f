package dev.kiln.tools.exec.driver;

import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.RasterState;
import dev.kiln.tools.exec.Varyings;
import java.util.List;

/**
 * The parameters of a draw or dispatch from which a driver derives push data.
 *
 * @param builtIns the base vertex, base instance, draw index and view index
 */
record DrawParameters(
    Varyings builtIns,
    List<Integer> workgroupCount,
    List<Integer> workgroupSize,
    int patchVertexCount,
    boolean isolines,
    int sampleCount,
    RasterState raster) {

  static DrawParameters ofDispatch(DispatchSize dispatchSize) {
    return new DrawParameters(
        new Varyings(),
        List.of(dispatchSize.x(), dispatchSize.y(), dispatchSize.z()),
        dispatchSize.workgroupSize(),
        0,
        false,
        1,
        RasterState.DEFAULT);
  }

  static DrawParameters ofMeshDraw(Varyings launch) {
    var raster =
        new RasterState(false, false, 3, launch.get(BuiltInVariable.LAST_VERTEX_PROVOKES) != 0);
    return new DrawParameters(launch, List.of(), List.of(), 0, false, 1, raster);
  }

  static DrawParameters ofDraw(Varyings builtIns, int sampleCount) {
    return new DrawParameters(
        builtIns, List.of(), List.of(), 0, false, sampleCount, RasterState.DEFAULT);
  }

  static DrawParameters ofPolygon(Polygon polygon) {
    return new DrawParameters(
        polygon.vertices().getFirst(),
        List.of(),
        List.of(),
        0,
        false,
        polygon.sampleCount(),
        polygon.raster());
  }

  static DrawParameters ofPatch(Primitive patch, boolean isolines) {
    return new DrawParameters(
        patch.shared(),
        List.of(),
        List.of(),
        patch.vertices().size(),
        isolines,
        1,
        RasterState.DEFAULT);
  }
}
