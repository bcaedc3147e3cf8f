package dev.kiln.tools.exec.scene;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Encodes a {@link Scene} as Intel's BVH, with the root node first. It does not sort: a traversal
 * in memory order visits the instances, geometries and primitives in the scene's order.
 */
public final class BvhWriter {
  private static final int INTERNAL_NODE = 0;
  private static final int INSTANCE_LEAF = 1;
  private static final int PROCEDURAL_LEAF = 3;
  private static final int QUAD_LEAF = 4;

  private static final int BLOCK_BYTES = 64;
  private static final int CHILD_COUNT = 6;
  private static final int MAX_GRID_COORDINATE = 255;
  private static final int VECTOR_BYTES = Vector3.AXIS_COUNT * Float.BYTES;
  private static final int ALL_RAYS = 0xff;

  /**
   * A node or a leaf whose position is not known yet.
   *
   * @param points points whose bounding box contains it
   * @param blockCount the distance to its next sibling
   * @param writer writes it, given its byte offset
   */
  private record Subtree(
      int type, List<Vector3> points, int blockCount, int firstPrimitive, IntConsumer writer) {}

  /** A bottom-level structure, which all its instances share. */
  private record WrittenTree(int root, List<Vector3> corners) {}

  private final long address;
  private final boolean hasWidePointers;
  private final Map<List<Geometry>, WrittenTree> writtenTrees = new HashMap<>();
  private ByteBuffer bytes = ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private int size = BLOCK_BYTES;

  private BvhWriter(long address, boolean hasWidePointers) {
    this.address = address;
    this.hasWidePointers = hasWidePointers;
  }

  /**
   * Returns the BVH of {@code scene} for mapping at {@code address}, a multiple of 64. {@code
   * hasWidePointers} selects the instance leaf of Xe3.
   */
  public static ByteBuffer write(Scene scene, long address, boolean hasWidePointers) {
    var writer = new BvhWriter(address, hasWidePointers);
    List<Subtree> leaves = new ArrayList<>();
    for (Scene.Instance instance : scene.instances()) {
      leaves.add(writer.createInstanceLeaf(instance, leaves.size()));
    }
    writer.createTree(leaves).writer().accept(0);
    return writer.bytes.limit(writer.size);
  }

  private Subtree createInstanceLeaf(Scene.Instance instance, int index) {
    WrittenTree tree = writtenTrees.computeIfAbsent(instance.geometries(), this::writeBottomLevel);
    AffineTransform forward = instance.transform();
    AffineTransform inverse = forward.invert();
    List<Vector3> corners = tree.corners().stream().map(forward::transformPoint).toList();
    return new Subtree(
        INSTANCE_LEAF,
        corners,
        2,
        0,
        leaf -> {
          bytes.putInt(leaf + (hasWidePointers ? 0 : 4), instance.recordOffset());
          bytes.put(leaf + 3, (byte) instance.mask());
          bytes.putLong(leaf + 8, address + tree.root());
          if (hasWidePointers) {
            bytes.put(leaf + 4, (byte) instance.flags());
          } else {
            bytes.putShort(leaf + 14, (short) instance.flags());
          }
          putVectors(
              leaf + 16, List.of(inverse.x(), inverse.y(), inverse.z(), forward.translation()));
          bytes.putInt(leaf + 72, instance.customIndex()).putInt(leaf + 76, index);
          putVectors(
              leaf + 80, List.of(forward.x(), forward.y(), forward.z(), inverse.translation()));
        });
  }

  private WrittenTree writeBottomLevel(List<Geometry> geometries) {
    List<Subtree> children = new ArrayList<>();
    for (Geometry geometry : geometries) {
      int index = children.size();
      children.add(
          createTree(
              geometry.isProcedural()
                  ? createProceduralLeaves(geometry, index)
                  : createQuadLeaves(geometry, index)));
    }
    Subtree tree = createTree(children);
    int root = allocateBlocks(1);
    tree.writer().accept(root);
    List<Vector3> corners =
        IntStream.range(0, 1 << Vector3.AXIS_COUNT)
            .mapToObj(corner -> Vector3.of(axis -> tree.points().get(corner >> axis & 1).get(axis)))
            .toList();
    return new WrittenTree(root, corners);
  }

  /** The boxes of one node share a block, in which each is a list of its own. */
  private List<Subtree> createProceduralLeaves(Geometry geometry, int geometryIndex) {
    int count = geometry.primitiveCount();
    return IntStream.range(0, count)
        .mapToObj(primitive -> {
          int slot = primitive % CHILD_COUNT;
          int blockCount = slot == CHILD_COUNT - 1 || primitive == count - 1 ? 1 : 0;
          return new Subtree(
              PROCEDURAL_LEAF,
              geometry.getPrimitive(primitive),
              blockCount,
              slot,
              leaf -> {
                putLeafHeader(leaf, geometry, geometryIndex);
                bytes.putInt(leaf + 8, -1 << 19 | (slot + 1));
                bytes.putInt(leaf + 12 + slot * Integer.BYTES, primitive);
              });
        })
        .toList();
  }

  /** Two consecutive triangles share a leaf if they have at most four distinct vertices. */
  private List<Subtree> createQuadLeaves(Geometry geometry, int geometryIndex) {
    List<Subtree> leaves = new ArrayList<>();
    for (int next = 0; next < geometry.primitiveCount(); ) {
      int first = next++;
      List<Vector3> vertices = new ArrayList<>(geometry.getPrimitive(first));
      List<Vector3> second =
          next < geometry.primitiveCount() ? geometry.getPrimitive(next) : List.of();
      List<Vector3> unshared = second.stream().filter(v -> !vertices.contains(v)).toList();
      boolean isPair = !second.isEmpty() && unshared.size() <= 1;
      if (isPair) {
        vertices.addAll(unshared);
        next++;
      }
      int pairFields =
          isPair
              ? 1
                  + IntStream.range(0, 3)
                      .map(i -> vertices.indexOf(second.get(i)) << (16 + 2 * i))
                      .sum()
              : 0;
      leaves.add(
          new Subtree(
              QUAD_LEAF,
              vertices,
              1,
              0,
              leaf -> {
                putLeafHeader(leaf, geometry, geometryIndex);
                bytes.putInt(leaf + 8, first).putInt(leaf + 12, pairFields | 1 << 22);
                putVectors(leaf + 16, vertices);
              }));
    }
    return leaves;
  }

  private void putLeafHeader(int leaf, Geometry geometry, int geometryIndex) {
    bytes.putInt(leaf, ALL_RAYS << 24 | geometryIndex);
    bytes.putInt(leaf + 4, geometryIndex | (geometry.isOpaque() ? 1 << 30 : 0));
  }

  private Subtree createTree(List<Subtree> leaves) {
    return leaves.size() <= CHILD_COUNT
        ? createNode(leaves)
        : createTree(
            leaves.stream()
                .gather(Gatherers.windowFixed(CHILD_COUNT))
                .map(this::createNode)
                .toList());
  }

  /** All {@code children} have the same type. */
  private Subtree createNode(List<Subtree> children) {
    List<Vector3> bounds = computeBounds(children.stream().flatMap(c -> c.points().stream()));
    return new Subtree(
        INTERNAL_NODE,
        bounds,
        1,
        0,
        node -> {
          int offset = allocateBlocks(children.stream().mapToInt(Subtree::blockCount).sum());
          bytes.putInt(node + 12, (offset - node) / BLOCK_BYTES);
          bytes.put(
              node + 16, (byte) (children.isEmpty() ? INTERNAL_NODE : children.getFirst().type()));
          bytes.put(node + 21, (byte) ALL_RAYS);
          for (int axis = 0; axis < Vector3.AXIS_COUNT; axis++) {
            putChildBounds(node, axis, bounds, children);
          }
          for (int i = 0; i < children.size(); i++) {
            Subtree child = children.get(i);
            bytes.put(node + 22 + i, (byte) (child.blockCount() | child.firstPrimitive() << 2));
            child.writer().accept(offset);
            offset += child.blockCount() * BLOCK_BYTES;
          }
        });
  }

  /** Rounds each child's bounds outward to the finest grid of 256 lines that covers the node. */
  private void putChildBounds(int node, int axis, List<Vector3> bounds, List<Subtree> children) {
    double lower = bounds.getFirst().get(axis);
    float start = (float) lower <= lower ? (float) lower : Math.nextDown((float) lower);
    double extent = bounds.getLast().get(axis) - start;
    int exponent =
        Math.max(Math.getExponent(extent / MAX_GRID_COORDINATE) + 1 + Byte.SIZE, Byte.MIN_VALUE);
    bytes.putFloat(node + axis * Float.BYTES, start).put(node + 18 + axis, (byte) exponent);
    for (int i = 0; i < CHILD_COUNT; i++) {
      // An absent child has an empty range.
      double first = 0x80;
      double last = 0;
      if (i < children.size()) {
        List<Vector3> box = computeBounds(children.get(i).points().stream());
        first = Math.floor(Math.scalb(box.getFirst().get(axis) - start, Byte.SIZE - exponent));
        last = Math.ceil(Math.scalb(box.getLast().get(axis) - start, Byte.SIZE - exponent));
      }
      int position = node + 28 + 2 * CHILD_COUNT * axis + i;
      bytes.put(position, (byte) (int) first).put(position + CHILD_COUNT, (byte) (int) last);
    }
  }

  /** Returns the lower and upper corner of the bounding box, or the origin if there is no point. */
  private static List<Vector3> computeBounds(Stream<Vector3> stream) {
    List<Vector3> points = stream.toList();
    return List.of(
        Vector3.of(axis -> points.stream().mapToDouble(p -> p.get(axis)).min().orElse(0)),
        Vector3.of(axis -> points.stream().mapToDouble(p -> p.get(axis)).max().orElse(0)));
  }

  private void putVectors(int offset, List<Vector3> vectors) {
    for (int i = 0; i < vectors.size(); i++) {
      for (int axis = 0; axis < Vector3.AXIS_COUNT; axis++) {
        bytes.putFloat(
            offset + i * VECTOR_BYTES + axis * Float.BYTES, (float) vectors.get(i).get(axis));
      }
    }
  }

  private int allocateBlocks(int count) {
    int offset = size;
    size += count * BLOCK_BYTES;
    if (size > bytes.capacity()) {
      bytes = ByteBuffer.allocate(2 * size).order(ByteOrder.LITTLE_ENDIAN).put(0, bytes, 0, offset);
    }
    return offset;
  }
}
