package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.scene.AffineTransform;
import dev.kiln.tools.exec.scene.Geometry;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.exec.scene.Vector3;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A scene, random rays with every flag, a shader that reads every field of their hits, and the
 * results of intersecting each ray with each primitive.
 */
public final class RayWorkload {
  public static final int RAY_COUNT = 192;
  public static final long SCENE_ADDRESS = 0x12_ffff_f000L;
  public static final long RAY_ADDRESS = 0x20_0000_0000L;
  public static final long RESULT_ADDRESS = 0x30_0000_0000L;

  /** The offset of the root node in a BVH from Intel's builder. */
  public static final int INTEL_ROOT_OFFSET = 128;

  // The indices of some floats of a hit, and of a result.
  public static final int PRIMITIVE = 2;
  public static final int OBJECT_RAY = 10;
  public static final int OBJECT_TO_WORLD = 16;
  public static final int VERTICES = 40;
  public static final int HIT_SIZE = 49;
  private static final int CANDIDATE = HIT_SIZE;
  public static final int AFTER_COMMIT = 2 * HIT_SIZE;
  public static final int HAS_HIT = 3 * HIT_SIZE;
  private static final int COMMIT_COUNT = HAS_HIT + 1;
  private static final int RESULT_SIZE = HAS_HIT + 11;

  private static final int TERMINATE_ON_FIRST_HIT = 4;
  private static final double UNDEFINED = Double.NaN;
  private static final double SQUARED_RADIUS = 0.2;

  private record Ray(Vector3 origin, Vector3 direction, float min, float max, int flags, int mask) {
    boolean hasFlag(int flag) {
      return (flags & flag) != 0;
    }
  }

  private record Hit(double t, boolean isProcedural, boolean isOpaque, double[] fields) {}

  private final SplittableRandom random = new SplittableRandom(3);
  private final Scene scene;
  private final List<Ray> rays;
  private final List<double[]> expectedResults;

  /** The options are what Intel's builder lacks: instance flags, record offsets, opaque boxes. */
  public RayWorkload(boolean usesOptions) {
    List<Geometry> meshes = List.of(createMesh(true), createMesh(false), createMesh(false));
    List<Geometry> spheres =
        List.of(createSpheres(0, false), createSpheres(1, usesOptions), createSpheres(2, false));
    scene =
        new Scene(
            IntStream.range(0, 9)
                .mapToObj(i ->
                    new Scene.Instance(
                        i % 3 == 1 ? spheres : meshes,
                        new AffineTransform(
                            createPoint(0.3).plus(new Vector3(i % 2 == 0 ? 1 : -1, 0, 0)),
                            createPoint(0.3).plus(new Vector3(0, 1, 0)),
                            createPoint(0.3).plus(new Vector3(0, 0, 1)),
                            createPoint(3)),
                        0xabc000 + i,
                        1 << i % 4,
                        usesOptions ? 0xfed000 + i : 0,
                        usesOptions ? List.of(0, 1, 2, 4, 8).get(i % 5) : 0))
                .toList());
    rays = IntStream.range(0, RAY_COUNT).mapToObj(_ -> createRay()).toList();
    expectedResults = rays.stream().map(this::computeResult).toList();
  }

  public Scene scene() {
    return scene;
  }

  /**
   * Returns the declarations of the shader, whose acceleration structure is the expression {@code
   * scene}. With {@code readsMisses}, it also reads the fields of a hit that does not exist.
   */
  public static String formatShader(String scene, boolean readsMisses) {
    try (InputStream source =
        Objects.requireNonNull(RayWorkload.class.getResourceAsStream("rays.glsl"))) {
      return """
      #extension GL_EXT_ray_query : require
      #define RAY_COUNT %d
      #define RAY_ADDRESS %dUL
      #define RESULT_ADDRESS %dUL
      #define SCENE %s
      #define READS_MISSES %s
      layout(binding = 0) uniform accelerationStructureEXT scene;
      layout(binding = 1) uniform accelerationStructureEXT scenes[3];
      """
              .formatted(RAY_COUNT, RAY_ADDRESS, RESULT_ADDRESS, scene, readsMisses)
          + new String(source.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public ByteBuffer encodeRays() {
    ByteBuffer bytes = ResourceBindings.allocateMemory(RAY_COUNT * 10 * Float.BYTES);
    for (Ray ray : rays) {
      flatten(List.of(ray.origin())).forEach(x -> bytes.putFloat((float) x));
      bytes.putFloat(ray.min());
      flatten(List.of(ray.direction())).forEach(x -> bytes.putFloat((float) x));
      bytes.putFloat(ray.max()).putInt(ray.flags()).putInt(ray.mask());
    }
    return bytes.rewind();
  }

  public static ByteBuffer allocateResults() {
    return ResourceBindings.allocateMemory(RAY_COUNT * RESULT_SIZE * Float.BYTES);
  }

  /** Returns the scene as Intel's builder encodes it for {@link #SCENE_ADDRESS}. */
  public ByteBuffer buildWithIntel(boolean hasWidePointers, Path directory) throws IOException {
    ExternalTools.findTool("build-bvh");
    List<Object> numbers = new ArrayList<>(List.of(scene.instances().size()));
    for (Scene.Instance instance : scene.instances()) {
      numbers.addAll(List.of(instance.mask(), instance.customIndex()));
      flatten(instance.transform().columns()).forEach(numbers::add);
      numbers.add(instance.geometries().size());
      for (Geometry geometry : instance.geometries()) {
        numbers.add(geometry.isProcedural() ? 1 : 0);
        numbers.addAll(List.of(geometry.isOpaque() ? 1 : 0, geometry.points().size()));
        flatten(geometry.points()).forEach(numbers::add);
      }
    }
    Path input =
        Files.write(directory.resolve("scene.txt"), numbers.stream().map(String::valueOf).toList());
    Path output = directory.resolve("scene.bvh");
    ExternalTools.run("build-bvh", hasWidePointers ? 2 : 1, SCENE_ADDRESS, input, output)
        .assertSuccess();
    return ByteBuffer.wrap(Files.readAllBytes(output)).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Compares each defined float of each result whose index in the result {@code isChecked}. */
  public void assertResults(ByteBuffer results, IntPredicate isChecked) {
    for (int index : IntStream.range(0, RESULT_SIZE).filter(isChecked).toArray()) {
      int comparedCount = 0;
      for (int ray = 0; ray < RAY_COUNT; ray++) {
        double expected = expectedResults.get(ray)[index];
        float actual = results.getFloat((ray * RESULT_SIZE + index) * Float.BYTES);
        if (index == COMMIT_COUNT && rays.get(ray).hasFlag(TERMINATE_ON_FIRST_HIT)) {
          assertTrue(actual <= 1, "ray " + ray + " continued after its first hit");
          comparedCount++;
        } else if (!Double.isNaN(expected)) {
          assertEquals(expected, actual, 1e-4, "float " + index + " of ray " + ray);
          comparedCount++;
        }
      }
      assertTrue(comparedCount >= 10, "only " + comparedCount + " rays define float " + index);
    }
  }

  private double[] computeResult(Ray ray) {
    Hit closest = null;
    for (int i = 0; i < scene.instances().size(); i++) {
      List<Geometry> geometries = scene.instances().get(i).geometries();
      for (int geometry = 0; geometry < geometries.size(); geometry++) {
        for (int primitive = 0;
            primitive < geometries.get(geometry).primitiveCount();
            primitive++) {
          Hit hit = intersectPrimitive(ray, i, geometry, primitive);
          if (hit != null && (closest == null || hit.t() < closest.t())) {
            closest = hit;
          }
        }
      }
    }
    double[] result = new double[RESULT_SIZE];
    Arrays.fill(result, UNDEFINED);
    result[HAS_HIT] = closest == null ? 0 : 1;
    double[] arguments =
        DoubleStream.concat(
                DoubleStream.of(ray.min(), ray.flags()),
                flatten(List.of(ray.origin(), ray.direction())))
            .toArray();
    System.arraycopy(arguments, 0, result, HAS_HIT + 3, arguments.length);
    if (closest == null || ray.hasFlag(TERMINATE_ON_FIRST_HIT)) {
      return result;
    }
    System.arraycopy(closest.fields(), 0, result, 0, HIT_SIZE);
    // The last commit is that of the closest hit, in any traversal order.
    if (closest.isProcedural() || !closest.isOpaque()) {
      System.arraycopy(closest.fields(), 0, result, CANDIDATE, HIT_SIZE);
      System.arraycopy(closest.fields(), 0, result, AFTER_COMMIT, HIT_SIZE);
      result[CANDIDATE]--;
    }
    if (closest.isProcedural()) {
      result[CANDIDATE + 1] = UNDEFINED;
      result[HAS_HIT + 2] = closest.isOpaque() ? 1 : 0;
    }
    return result;
  }

  /** Returns null unless the shader commits the primitive. */
  private Hit intersectPrimitive(Ray ray, int instanceIndex, int geometryIndex, int primitive) {
    Scene.Instance instance = scene.instances().get(instanceIndex);
    Geometry geometry = instance.geometries().get(geometryIndex);
    boolean isOpaque =
        ray.hasFlag(3)
            ? ray.hasFlag(1)
            : instance.hasFlag(12) ? instance.hasFlag(4) : geometry.isOpaque();
    if ((instance.mask() & ray.mask()) == 0
        || ray.hasFlag(isOpaque ? 0x40 : 0x80)
        || ray.hasFlag(geometry.isProcedural() ? 0x200 : 0x100)) {
      return null;
    }
    AffineTransform inverse = instance.transform().invert();
    Vector3 origin = inverse.transformPoint(ray.origin());
    Vector3 direction = inverse.transformDirection(ray.direction());
    List<Vector3> points = geometry.getPrimitive(primitive);
    double t;
    double[] triangleFields = {UNDEFINED, UNDEFINED, UNDEFINED};
    if (geometry.isProcedural()) {
      Vector3 offset = origin.minus(points.get(0).plus(points.get(1)).times(0.5));
      double a = direction.dot(direction);
      double b = offset.dot(direction);
      t = (-b - Math.sqrt(b * b - a * (offset.dot(offset) - SQUARED_RADIUS))) / a;
    } else {
      // The ray is the third axis of a basis whose others are two edges.
      var basis =
          new AffineTransform(
              points.get(1).minus(points.get(0)),
              points.get(2).minus(points.get(0)),
              direction.times(-1),
              points.get(0));
      Vector3 solution = basis.invert().transformPoint(origin);
      boolean isFrontFace = (basis.computeDeterminant() > 0) != instance.hasFlag(2);
      if (Math.min(solution.x(), solution.y()) < 0
          || solution.x() + solution.y() > 1
          || (!instance.hasFlag(1) && ray.hasFlag(isFrontFace ? 0x20 : 0x10))
          || (!isOpaque && primitive % 3 == 0)) {
        return null;
      }
      t = solution.z();
      triangleFields = new double[] {solution.x(), solution.y(), isFrontFace ? 1 : 0};
    }
    if (!(t >= ray.min() && t <= ray.max())) {
      return null;
    }
    double[] fields =
        Stream.of(
                DoubleStream.of(geometry.isProcedural() ? 2 : 1, t, primitive, geometryIndex),
                DoubleStream.of(instanceIndex, instance.customIndex(), instance.recordOffset()),
                DoubleStream.of(triangleFields),
                flatten(List.of(origin, direction)),
                flatten(instance.transform().columns()),
                flatten(inverse.columns()),
                geometry.isProcedural()
                    ? DoubleStream.generate(() -> UNDEFINED).limit(9)
                    : flatten(points))
            .flatMapToDouble(stream -> stream)
            .toArray();
    return new Hit(t, geometry.isProcedural(), isOpaque, fields);
  }

  private Ray createRay() {
    Vector3 origin = createPoint(6);
    int flags =
        List.of(0, 0, 0, 0, 1, 2, 0x40, 0x80).get(random.nextInt(8))
            | List.of(0, 0, 0, 0, 0x10, 0x20, 0x100, 0x200).get(random.nextInt(8))
            | List.of(0, 0, 0, 0, 0, 4, 8, 12).get(random.nextInt(8));
    return new Ray(
        origin,
        createPoint(2).minus(origin),
        random.nextInt(4) / 8f,
        1 + random.nextInt(8) / 4f,
        flags,
        random.nextInt(3) == 0 ? random.nextInt() : 0xff);
  }

  /** Pairs of triangles share an edge, with the shared vertices in varying positions. */
  private Geometry createMesh(boolean isOpaque) {
    List<Vector3> points = new ArrayList<>();
    for (int i = 0; i < 9; i++) {
      Vector3 center = createPoint(2);
      List<Vector3> quad = Stream.generate(() -> center.plus(createPoint(1.25))).limit(4).toList();
      points.addAll(quad.subList(0, 3));
      for (int corner = 0; corner < 3 && i != 4; corner++) {
        points.add(quad.get(3 - (corner + i) % 3));
      }
    }
    return new Geometry(false, isOpaque, points);
  }

  /** The shader derives each sphere's center from its primitive and geometry index. */
  private static Geometry createSpheres(int geometryIndex, boolean isOpaque) {
    List<Vector3> corners = new ArrayList<>();
    for (int primitive = 0; primitive < 16; primitive++) {
      var lower = new Vector3(primitive % 4 - 2, (primitive >> 2) - 2, geometryIndex - 2);
      corners.addAll(List.of(lower, lower.plus(new Vector3(1, 1, 1))));
    }
    return new Geometry(true, isOpaque, corners);
  }

  /** The coordinates are multiples of 2^-10, so sums of a few of them are exact floats. */
  private Vector3 createPoint(double extent) {
    return Vector3.of(_ -> Math.rint(random.nextDouble(-extent, extent) * 1024) / 1024);
  }

  private static DoubleStream flatten(List<Vector3> vectors) {
    return vectors.stream().flatMapToDouble(v -> DoubleStream.of(v.x(), v.y(), v.z()));
  }
}
