package dev.kiln.tools.interpreter;

import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.RayQueryOperands;
import dev.kiln.tools.exec.scene.AffineTransform;
import dev.kiln.tools.exec.scene.Geometry;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.exec.scene.Vector3;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One lane's ray query, which tests every primitive in the scene's order. Vulkan leaves the order
 * unspecified, but the simulator follows the same one in a BVH from {@code BvhWriter}. The query
 * becomes undefined when a decision depends on rounding.
 */
final class RayQuery {
  private static final int OPAQUE = 1;
  private static final int NON_OPAQUE = 1 << 1;
  private static final int CULL_BACK_FACES = 1 << 4;
  private static final int CULL_FRONT_FACES = 1 << 5;
  private static final int CULL_OPAQUE = 1 << 6;
  private static final int CULL_NON_OPAQUE = 1 << 7;
  private static final int SKIP_TRIANGLES = 1 << 8;
  private static final int SKIP_BOXES = 1 << 9;

  /** A candidate or committed hit. A field that its primitive does not have is undefined. */
  private record Hit(
      int instanceIndex,
      int geometryIndex,
      int primitiveIndex,
      InexactRay objectRay,
      boolean isOpaque,
      LaneValue isFrontFace,
      LaneValue distance,
      List<LaneValue> barycentrics) {
    Hit withDistance(LaneValue t) {
      return new Hit(
          instanceIndex,
          geometryIndex,
          primitiveIndex,
          objectRay,
          isOpaque,
          isFrontFace,
          t,
          barycentrics);
    }
  }

  private final Scene scene;
  private final int flags;
  private final int cullMask;
  private final InexactRay worldRay;
  private final LaneValue minDistance;
  private LaneValue maxDistance;

  // The position of the next primitive, and the ray in the space of its instance.
  private int instanceIndex;
  private int geometryIndex;
  private int primitiveIndex;
  private InexactRay objectRay;

  private boolean isDefined;
  private boolean isTerminated;
  private @Nullable Hit candidate;
  private @Nullable Hit committed;

  RayQuery(
      Scene scene,
      int flags,
      int cullMask,
      InexactRay ray,
      LaneValue minDistance,
      LaneValue maxDistance) {
    this.scene = scene;
    this.flags = flags;
    this.cullMask = cullMask;
    this.minDistance = minDistance;
    this.maxDistance = maxDistance;
    worldRay = ray;
    objectRay = ray;
    isDefined =
        areFlagsValid(flags)
            && ray.isFinite()
            && minDistance.asFloat() >= 0
            && minDistance.asFloat() <= maxDistance.asFloat();
  }

  private static boolean areFlagsValid(int flags) {
    return Integer.compareUnsigned(flags, 2 * SKIP_BOXES) < 0
        && Integer.bitCount(flags & (OPAQUE | NON_OPAQUE | CULL_OPAQUE | CULL_NON_OPAQUE)) <= 1
        && Integer.bitCount(flags & (SKIP_TRIANGLES | CULL_BACK_FACES | CULL_FRONT_FACES)) <= 1
        && Integer.bitCount(flags & (SKIP_TRIANGLES | SKIP_BOXES)) <= 1;
  }

  boolean isDefined() {
    return isDefined;
  }

  void terminate() {
    isTerminated = true;
  }

  /** Advances to the next candidate, and commits the opaque triangles before it. */
  void proceed() {
    candidate = null;
    while (candidate == null
        && isDefined
        && !isTerminated
        && instanceIndex < scene.instances().size()) {
      Scene.Instance instance = scene.instances().get(instanceIndex);
      if ((instance.mask() & cullMask) == 0 || geometryIndex == instance.geometries().size()) {
        instanceIndex++;
        geometryIndex = 0;
      } else if (primitiveIndex == instance.geometries().get(geometryIndex).primitiveCount()) {
        geometryIndex++;
        primitiveIndex = 0;
      } else {
        if (primitiveIndex == 0) {
          objectRay = worldRay.transform(instance.transform().invert());
        }
        testPrimitive(instance, instance.geometries().get(geometryIndex));
        primitiveIndex++;
      }
    }
  }

  private void testPrimitive(Scene.Instance instance, Geometry geometry) {
    boolean isOpaque =
        hasFlag(OPAQUE | NON_OPAQUE)
            ? hasFlag(OPAQUE)
            : instance.hasFlag(Scene.Instance.FORCE_OPAQUE)
                || (geometry.isOpaque() && !instance.hasFlag(Scene.Instance.FORCE_NON_OPAQUE));
    if (hasFlag(isOpaque ? CULL_OPAQUE : CULL_NON_OPAQUE)
        || hasFlag(geometry.isProcedural() ? SKIP_BOXES : SKIP_TRIANGLES)) {
      return;
    }
    List<Vector3> points = geometry.getPrimitive(primitiveIndex);
    InexactRay.Intersection found =
        geometry.isProcedural()
            ? objectRay.intersectBox(points, minDistance, maxDistance)
            : objectRay.intersectTriangle(points, minDistance, maxDistance);
    if (found == null) {
      return;
    }
    isDefined &= found.isCertain();
    boolean isFrontFace = found.isFrontFace() != instance.hasFlag(Scene.Instance.FLIP_FACING);
    if (!geometry.isProcedural()
        && !instance.hasFlag(Scene.Instance.DISABLE_FACE_CULLING)
        && hasFlag(isFrontFace ? CULL_FRONT_FACES : CULL_BACK_FACES)) {
      return;
    }
    candidate =
        new Hit(
            instanceIndex,
            geometryIndex,
            primitiveIndex,
            objectRay,
            isOpaque,
            LaneValue.of(isFrontFace).withDefinedness(!geometry.isProcedural()),
            found.distance(),
            found.barycentrics());
    if (isOpaque && !geometry.isProcedural()) {
      commit(null);
      candidate = null;
    }
  }

  /** Commits a triangle if {@code distance} is null, and otherwise a box at that distance. */
  void commit(@Nullable LaneValue distance) {
    if (candidate == null || getGeometry(candidate).isProcedural() != (distance != null)) {
      isDefined = false;
      return;
    }
    if (distance != null) {
      isDefined &=
          Double.isFinite(distance.getAbsoluteError())
              && distance.asFloat() >= minDistance.asFloat()
              && distance.asFloat() <= maxDistance.asFloat();
    }
    committed = distance == null ? candidate : candidate.withDistance(distance);
    maxDistance = committed.distance();
    isTerminated |= hasFlag(RayQueryOperands.TERMINATE_ON_FIRST_HIT);
  }

  LaneValue readField(RayQueryField field, boolean isCommitted, int component) {
    Hit hit = isCommitted ? committed : candidate;
    if (hit == null) {
      return field == RayQueryField.HAS_HIT ? LaneValue.of(false) : LaneValue.UNKNOWN;
    }
    Scene.Instance instance = scene.instances().get(hit.instanceIndex());
    boolean isProcedural = getGeometry(hit).isProcedural();
    return switch (field) {
      case HAS_HIT -> LaneValue.of(true);
      case IS_PROCEDURAL -> LaneValue.of(isProcedural);
      case IS_FRONT_FACE -> hit.isFrontFace();
      case IS_OPAQUE -> LaneValue.of(hit.isOpaque()).withDefinedness(isProcedural);
      case DISTANCE -> hit.distance();
      case BARYCENTRICS -> hit.barycentrics().get(component);
      case PRIMITIVE_INDEX -> LaneValue.of(hit.primitiveIndex());
      case GEOMETRY_INDEX -> LaneValue.of(hit.geometryIndex());
      case INSTANCE_INDEX -> LaneValue.of(hit.instanceIndex());
      case CUSTOM_INDEX -> LaneValue.of(instance.customIndex());
      case RECORD_OFFSET -> LaneValue.of(instance.recordOffset());
      case OBJECT_RAY -> hit.objectRay().getCoordinate(component).withDefinedness(!isCommitted);
      case OBJECT_TO_WORLD -> getCoordinate(instance.transform().columns(), component, 0);
      case WORLD_TO_OBJECT -> getInverseElement(instance.transform(), component);
      case VERTEX_POSITIONS ->
          isProcedural
              ? LaneValue.UNKNOWN
              : getCoordinate(getGeometry(hit).getPrimitive(hit.primitiveIndex()), component, 0);
    };
  }

  private static LaneValue getInverseElement(AffineTransform transform, int component) {
    return getCoordinate(transform.invert().columns(), component, InexactRay.PRECISION);
  }

  private static LaneValue getCoordinate(List<Vector3> vectors, int index, double relativeError) {
    Vector3 vector = vectors.get(index / Vector3.AXIS_COUNT);
    return LaneValue.ofFloat(
        vector.get(index % Vector3.AXIS_COUNT), vector.length() * relativeError);
  }

  private Geometry getGeometry(Hit hit) {
    return scene.instances().get(hit.instanceIndex()).geometries().get(hit.geometryIndex());
  }

  private boolean hasFlag(int flag) {
    return (flags & flag) != 0;
  }
}
