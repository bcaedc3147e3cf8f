package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Clips a primitive against the view volume and its clip distances. Only the outline is clipped:
 * attributes are always interpolated from the original vertices.
 */
final class Clipper {
  private static final int POSITION_COMPONENT_COUNT = 4;
  private static final double MIN_W = 1e-20;

  /**
   * The guard band size in viewports. Edges inside it are not clipped, so they keep their snapped
   * endpoints.
   */
  private static final double GUARD_BAND = 64;

  private Clipper() {}

  /**
   * Returns the clip coordinates of the convex clipped outline, or an empty list if the primitive
   * is entirely clipped.
   */
  static List<double[]> clipPrimitive(List<Varyings> vertices, FixedFunctionState state) {
    for (int i = 0; i < BuiltInVariable.CULL_DISTANCE.componentCount(); i++) {
      VaryingComponent distance = VaryingComponent.of(BuiltInVariable.CULL_DISTANCE, i);
      if (vertices.stream().allMatch(vertex -> vertex.getFloat(distance) < 0)) {
        return List.of();
      }
    }
    List<double[]> outline = vertices.stream().map(v -> computePlaneDistances(v, state)).toList();
    if (!outline.stream().flatMapToDouble(Arrays::stream).allMatch(Double::isFinite)) {
      return List.of();
    }
    int planeEnd = outline.getFirst().length;
    for (int plane = POSITION_COMPONENT_COUNT; plane < planeEnd; plane++) {
      outline = clipAgainstPlane(outline, plane);
    }
    return outline;
  }

  /**
   * Returns the position of {@code vertex}, followed by its distance from each plane. All vary
   * linearly along an edge.
   */
  private static double[] computePlaneDistances(Varyings vertex, FixedFunctionState state) {
    double x = vertex.getFloat(BuiltInVariable.POSITION, 0);
    double y = vertex.getFloat(BuiltInVariable.POSITION, 1);
    double z = vertex.getFloat(BuiltInVariable.POSITION, 2);
    double w = vertex.getFloat(BuiltInVariable.POSITION, 3);
    double band = GUARD_BAND * w;
    double near = state.clampsDepth ? 0 : state.hasNegativeDepthRange ? w + z : z;
    double far = state.clampsDepth ? 0 : w - z;
    double[] fixedDistances = {
      x, y, z, w, near, far, band - x, band + x, band - y, band + y, w - MIN_W
    };
    double[] distances =
        Arrays.copyOf(
            fixedDistances, fixedDistances.length + BuiltInVariable.CLIP_DISTANCE.componentCount());
    for (int i = 0; fixedDistances.length + i < distances.length; i++) {
      if (((state.clipDistanceMask >> i) & 1) != 0) {
        distances[fixedDistances.length + i] = vertex.getFloat(BuiltInVariable.CLIP_DISTANCE, i);
      }
    }
    return distances;
  }

  private static List<double[]> clipAgainstPlane(List<double[]> outline, int plane) {
    List<double[]> clipped = new ArrayList<>();
    for (int i = 0; i < outline.size(); i++) {
      double[] from = outline.get(i);
      double[] to = outline.get((i + 1) % outline.size());
      boolean inside = from[plane] >= 0;
      if (inside) {
        clipped.add(from);
      }
      if (inside != (to[plane] >= 0)) {
        clipped.add(inside ? intersectPlane(from, to, plane) : intersectPlane(to, from, plane));
      }
    }
    return clipped;
  }

  private static double[] intersectPlane(double[] inside, double[] outside, int plane) {
    double fraction = inside[plane] / (inside[plane] - outside[plane]);
    double[] point = new double[inside.length];
    Arrays.setAll(point, i -> inside[i] + fraction * (outside[i] - inside[i]));
    return point;
  }
}
