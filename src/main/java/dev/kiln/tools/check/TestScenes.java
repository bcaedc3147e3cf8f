package dev.kiln.tools.check;

import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.scene.AffineTransform;
import dev.kiln.tools.exec.scene.Geometry;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.exec.scene.Vector3;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The scenes of test cases. Their primitives surround the origin at several scales, so that a
 * random ray meets a few of them. The corners of boxes are on a grid that the BVH represents
 * exactly, so a box has the same candidates in the interpreter and in the simulator.
 */
final class TestScenes {
  /** The two dwords are equal, so a shader gets this address however it loads and combines them. */
  static final long FIRST_ADDRESS = 0x4000_0000_4000L;

  /**
   * The other scenes cross a multiple of 4 GiB, and one is in the upper half of the address space.
   */
  private static final List<Long> ADDRESSES =
      List.of(FIRST_ADDRESS, 0x1234_ffff_fc00L, 0xffff_9876_ffff_f400L);

  private static final int SCENE_COUNT = ADDRESSES.size();
  private static final int INSTANCE_COUNT = 7;
  private static final List<Integer> INSTANCE_FLAGS =
      List.of(
          0,
          Scene.Instance.FLIP_FACING,
          0,
          Scene.Instance.FORCE_OPAQUE,
          Scene.Instance.DISABLE_FACE_CULLING,
          Scene.Instance.FORCE_NON_OPAQUE,
          0);

  private static final List<Scene> SCENES =
      IntStream.range(0, SCENE_COUNT).mapToObj(seed -> new TestScenes(seed).createScene()).toList();

  private final SplittableRandom random;

  private TestScenes(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Returns the address of one of the scenes, which repeat for a larger {@code variant}. */
  static long getAddress(int variant) {
    return ADDRESSES.get(variant % SCENE_COUNT);
  }

  static void mapAll(ResourceBindings bindings) {
    for (int i = 0; i < SCENE_COUNT; i++) {
      bindings.mapScene(getAddress(i), SCENES.get(i));
    }
  }

  private Scene createScene() {
    List<Geometry> triangles = List.of(createTriangles(true), createTriangles(false));
    List<Geometry> boxes = List.of(createBoxes(false), createBoxes(true));
    List<Scene.Instance> instances = new ArrayList<>();
    for (int i = 0; i < INSTANCE_COUNT; i++) {
      instances.add(
          new Scene.Instance(
              i % 4 == 2 ? boxes : triangles,
              createTransform(i % 3 == 1 ? 8 : i % 3 == 0 ? 1.5 : 0.75),
              random.nextInt(8),
              random.nextInt(1 << Byte.SIZE) | i % 2,
              random.nextInt(8),
              INSTANCE_FLAGS.get(i)));
    }
    return new Scene(instances);
  }

  /** Each third triangle shares an edge with the previous one, so they share a leaf. */
  private Geometry createTriangles(boolean isOpaque) {
    List<Vector3> points = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Vector3 center = createPoint(1.5);
      List<Vector3> corners =
          IntStream.range(0, 7).mapToObj(_ -> center.plus(createPoint(1.5))).toList();
      IntStream.of(0, 1, 2, 3, 4, 5, 5, 4, 6).mapToObj(corners::get).forEach(points::add);
    }
    return new Geometry(false, isOpaque, points);
  }

  private Geometry createBoxes(boolean isOpaque) {
    List<Vector3> points = new ArrayList<>();
    for (int i = 0; i < 7; i++) {
      Vector3 lower = Vector3.of(_ -> random.nextInt(-10, 7) / 4.0);
      points.add(lower);
      points.add(lower.plus(Vector3.of(_ -> random.nextInt(2, 8) / 4.0)));
    }
    return new Geometry(true, isOpaque, points);
  }

  /** The diagonal dominates, so the matrix is far from singular. */
  private AffineTransform createTransform(double scale) {
    List<Vector3> axes =
        IntStream.range(0, Vector3.AXIS_COUNT)
            .mapToObj(axis ->
                AffineTransform.IDENTITY.columns().get(axis).plus(createPoint(0.25)).times(scale))
            .toList();
    return new AffineTransform(axes.get(0), axes.get(1), axes.get(2), createPoint(scale));
  }

  private Vector3 createPoint(double extent) {
    return Vector3.of(_ -> random.nextInt(-1024, 1025) * extent / 1024);
  }
}
