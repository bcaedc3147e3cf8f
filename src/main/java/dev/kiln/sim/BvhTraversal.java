package dev.kiln.sim;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Traverses Intel's six-wide BVH for one ray, until a primitive needs the shader's decision.
 *
 * <p>Children are visited in memory order; the hardware's order is unspecified. A suspended
 * traversal stores a <em>trail</em> for each level, which has the index of the current child at
 * each depth, and resumes by following it from the root.
 */
final class BvhTraversal {
  // The node types.
  private static final int INTERNAL_NODE = 0;
  private static final int INSTANCE_LEAF = 1;
  static final int PROCEDURAL_LEAF = 3;
  private static final int QUAD_LEAF = 4;

  private static final int BLOCK_BYTES = 64;
  private static final int CHILD_COUNT = 6;
  private static final int VECTOR_BYTES = 12;

  // The ray flags.
  private static final int FORCE_OPAQUE = 1;
  private static final int FORCE_NON_OPAQUE = 1 << 1;
  private static final int TERMINATE_ON_FIRST_HIT = 1 << 2;
  private static final int CULL_BACK_FACES = 1 << 4;
  private static final int CULL_FRONT_FACES = 1 << 5;
  private static final int CULL_OPAQUE = 1 << 6;
  private static final int CULL_NON_OPAQUE = 1 << 7;
  private static final int SKIP_TRIANGLES = 1 << 8;
  private static final int SKIP_PROCEDURAL = 1 << 9;

  // The instance flags.
  private static final int DISABLE_FACE_CULLING = 1;
  private static final int FLIP_FACING = 1 << 1;
  private static final int OPAQUE_INSTANCE = 1 << 2;
  private static final int NON_OPAQUE_INSTANCE = 1 << 3;

  // The last two bytes of a trail: the position in a list of primitives, and a marker.
  private static final int TRAIL_PRIMITIVE = RayStackView.TRAIL_BYTES - 2;
  private static final int TRAIL_MARKER = RayStackView.TRAIL_BYTES - 1;
  private static final byte SUSPENDED = 0x5a;

  private final RayStackView stack;
  private final AddressSpace memory;
  private final byte[][] trails = new byte[RayStacks.LEVEL_COUNT][RayStackView.TRAIL_BYTES];

  private int level;
  private Ray ray;
  private int instanceFlags;

  /** Whether the traversal is still following the trails to the previous candidate. */
  private boolean isResuming;

  private RayHit committedHit;
  private @Nullable RayHit candidate;

  BvhTraversal(RayStackView stack) {
    this.stack = stack;
    memory = stack.memory;
    ray = stack.readRay(0);
    committedHit = RayHit.ofMiss(ray.maxDistance);
  }

  RayHit committedHit() {
    return committedHit;
  }

  /** The hit at which the traversal is suspended, or null if it has ended. */
  @Nullable RayHit candidate() {
    return candidate;
  }

  void start() {
    if (ray.root != 0) {
      visitInternalNode(ray.root, 0);
    }
    for (int i = 0; i < trails.length; i++) {
      trails[i][TRAIL_MARKER] = candidate != null && i == level ? SUSPENDED : 0;
      stack.writeTrail(i, trails[i]);
    }
  }

  /** Continues after a candidate at {@code candidateLevel}, with {@code hit} as the closest. */
  void resume(int candidateLevel, RayHit hit) {
    Arrays.setAll(trails, stack::readTrail);
    if (trails[candidateLevel][TRAIL_MARKER] != SUSPENDED) {
      throw new SimulationException(
          "the ray stack has no suspended traversal at level " + candidateLevel);
    }
    committedHit = hit;
    isResuming = true;
    start();
  }

  // Each visit method returns true to stop the traversal.

  private boolean visitInternalNode(long node, int depth) {
    memory.requireAligned(node, BLOCK_BYTES);
    if (depth == TRAIL_PRIMITIVE) {
      throw new SimulationException("the BVH is more than " + depth + " nodes deep");
    }
    if ((readByte(node + 21) & ray.mask) == 0) {
      return false;
    }
    int nodeType = readByte(node + 16);
    long address = node + (long) readDword(node + 12) * BLOCK_BYTES;
    for (int child = 0; child < CHILD_COUNT; child++) {
      int data = readByte(node + 22 + child);
      if (isResuming ? child == trails[level][depth] : intersectsChild(node, child)) {
        trails[level][depth] = (byte) child;
        // A node whose children have one type stores a first primitive instead of each type.
        int field = BitExtraction.extractUnsigned(data, 5, 2);
        boolean isMixed = nodeType == INTERNAL_NODE;
        if (visitChild(address, isMixed ? field : nodeType, isMixed ? 0 : field, depth + 1)) {
          return true;
        }
      }
      address += (long) BitExtraction.extractUnsigned(data, 1, 0) * BLOCK_BYTES;
    }
    return false;
  }

  /** A child's bounds are bytes on a grid that starts at the node's lower corner. */
  private boolean intersectsChild(long node, int child) {
    double[] lower = new double[Ray.AXIS_COUNT];
    double[] upper = new double[Ray.AXIS_COUNT];
    for (int axis = 0; axis < Ray.AXIS_COUNT; axis++) {
      double start = stack.readFloat(node + (long) axis * Float.BYTES);
      int exponent = (byte) readByte(node + 18 + axis) - Byte.SIZE;
      long bounds = node + 28 + 2L * CHILD_COUNT * axis + child;
      int first = readByte(bounds);
      int last = readByte(bounds + CHILD_COUNT);
      if (first > last) {
        return false;
      }
      lower[axis] = start + Math.scalb((double) first, exponent);
      upper[axis] = start + Math.scalb((double) last, exponent);
    }
    return ray.intersectsBox(lower, upper, committedHit.t());
  }

  private boolean visitChild(long address, int type, int firstPrimitive, int depth) {
    return switch (type) {
      case INTERNAL_NODE -> visitInternalNode(address, depth);
      case INSTANCE_LEAF -> visitInstance(address);
      case PROCEDURAL_LEAF -> visitProceduralList(address, firstPrimitive);
      case QUAD_LEAF -> visitQuadList(address);
      default -> throw SimulationException.ofUnsupported("BVH node type " + type);
    };
  }

  private boolean visitInstance(long leaf) {
    if (level + 1 == RayStacks.LEVEL_COUNT) {
      throw new SimulationException("an instance contains another instance");
    }
    if (!matchesMask(leaf)) {
      return false;
    }
    Ray worldRay = ray;
    if (!isResuming) {
      stack.writeRay(level + 1, transformRay(leaf));
    }
    ray = stack.readRay(++level);
    instanceFlags = readByte(leaf + (stack.hasWidePointers ? 4 : 14));
    if (visitInternalNode(ray.root, 0)) {
      return true;
    }
    level--;
    ray = worldRay;
    instanceFlags = 0;
    return false;
  }

  /** The leaf has the columns of the inverse matrix, and the translation of the forward one. */
  private Ray transformRay(long leaf) {
    Ray transformed = stack.readRay(level);
    double[] translation = readVector(leaf + 52);
    Arrays.fill(transformed.origin, 0);
    Arrays.fill(transformed.direction, 0);
    for (int i = 0; i < Ray.AXIS_COUNT; i++) {
      double[] column = readVector(leaf + 16 + (long) i * VECTOR_BYTES);
      for (int axis = 0; axis < Ray.AXIS_COUNT; axis++) {
        transformed.origin[axis] += column[axis] * (ray.origin[i] - translation[i]);
        transformed.direction[axis] += column[axis] * ray.direction[i];
      }
    }
    transformed.root = stack.readPointer(leaf + 8);
    transformed.instance = leaf;
    return transformed;
  }

  /** Returns the number of primitives of the current list that were visited before. */
  private int beginList() {
    int visitedCount = isResuming ? Byte.toUnsignedInt(trails[level][TRAIL_PRIMITIVE]) + 1 : 0;
    isResuming = false;
    return visitedCount;
  }

  /** A list continues in the next block until a primitive is marked as the last. */
  private boolean visitProceduralList(long firstLeaf, int firstPrimitive) {
    int visitedCount = beginList();
    long leaf = firstLeaf;
    for (int position = 0, index = firstPrimitive; ; position++, index++) {
      if (index >= BitExtraction.extractUnsigned(readDword(leaf + 8), 3, 0)) {
        leaf += BLOCK_BYTES;
        index = 0;
      }
      if (position >= visitedCount && !hasFlag(SKIP_PROCEDURAL) && isVisible(leaf)) {
        // The record is not valid until the shader generates a hit, and it has no distance.
        int bits = encodeBits(PROCEDURAL_LEAF, index, isOpaque(leaf));
        return suspend(position, new RayHit(Float.NaN, 0, 0, bits, leaf, ray.instance));
      }
      if (BitExtraction.isBitSet(readDword(leaf + 8), 19 + index)) {
        return false;
      }
    }
  }

  /** A quad is one triangle, or two that share vertices. */
  private boolean visitQuadList(long firstLeaf) {
    int visitedCount = beginList();
    for (int position = 0; ; position++) {
      long leaf = firstLeaf + (long) (position / 2) * BLOCK_BYTES;
      boolean isSecond = position % 2 == 1;
      int fields = readDword(leaf + 12);
      int indices = isSecond ? BitExtraction.extractUnsigned(fields, 21, 16) : 0b10_01_00;
      if (position >= visitedCount && indices != 0 && !hasFlag(SKIP_TRIANGLES) && isVisible(leaf)) {
        RayHit hit = intersectTriangle(leaf, indices, isSecond);
        if (hit != null && !isOpaque(leaf)) {
          return suspend(position, hit);
        }
        if (hit != null) {
          committedHit = hit;
          if (hasFlag(TERMINATE_ON_FIRST_HIT)) {
            return true;
          }
        }
      }
      if (isSecond && BitExtraction.isBitSet(fields, 22)) {
        return false;
      }
    }
  }

  private @Nullable RayHit intersectTriangle(long leaf, int indices, boolean isSecond) {
    int indexDelta = isSecond ? BitExtraction.extractUnsigned(readDword(leaf + 12), 4, 0) : 0;
    if (isSecond && indexDelta == 0) {
      throw SimulationException.ofUnsupported("a quad that is a single primitive");
    }
    Ray.Intersection hit =
        ray.intersectTriangle(
            readVertex(leaf, indices),
            readVertex(leaf, indices >> 2),
            readVertex(leaf, indices >> 4));
    boolean isFrontFace = hit.isFrontFace() != ((instanceFlags & FLIP_FACING) != 0);
    boolean isCulled =
        (instanceFlags & DISABLE_FACE_CULLING) == 0
            && hasFlag(isFrontFace ? CULL_FRONT_FACES : CULL_BACK_FACES);
    if (isCulled || !(hit.t() >= ray.minDistance && hit.t() <= committedHit.t())) {
      return null;
    }
    int bits = encodeBits(QUAD_LEAF, isSecond ? 1 : 0, isFrontFace) | RayHit.VALID | indexDelta;
    return new RayHit(hit.t(), hit.u(), hit.v(), bits, leaf, ray.instance);
  }

  private boolean suspend(int position, RayHit hit) {
    if (position > 0xff) {
      throw SimulationException.ofUnsupported("a BVH leaf list of more than 256 primitives");
    }
    trails[level][TRAIL_PRIMITIVE] = (byte) position;
    candidate = hit;
    return true;
  }

  private int encodeBits(int type, int leafIndex, boolean isFrontFace) {
    return type << RayHit.TYPE_SHIFT
        | leafIndex << RayHit.LEAF_INDEX_SHIFT
        | level << RayHit.LEVEL_SHIFT
        | (isFrontFace ? RayHit.FRONT_FACE : 0);
  }

  private boolean isVisible(long leaf) {
    return matchesMask(leaf) && !hasFlag(isOpaque(leaf) ? CULL_OPAQUE : CULL_NON_OPAQUE);
  }

  private boolean matchesMask(long leaf) {
    return (readByte(leaf + 3) & ray.mask) != 0;
  }

  /** The ray overrides the instance, which overrides the geometry. */
  private boolean isOpaque(long leaf) {
    if (hasFlag(FORCE_OPAQUE | FORCE_NON_OPAQUE)) {
      return hasFlag(FORCE_OPAQUE);
    }
    return (instanceFlags & (OPAQUE_INSTANCE | NON_OPAQUE_INSTANCE)) != 0
        ? (instanceFlags & OPAQUE_INSTANCE) != 0
        : BitExtraction.isBitSet(readDword(leaf + 4), 30);
  }

  private boolean hasFlag(int flags) {
    return (ray.flags & flags) != 0;
  }

  private double[] readVertex(long leaf, int index) {
    return readVector(leaf + 16 + (long) (index & 3) * VECTOR_BYTES);
  }

  private double[] readVector(long address) {
    double[] vector = new double[Ray.AXIS_COUNT];
    Arrays.setAll(vector, axis -> stack.readFloat(address + (long) axis * Float.BYTES));
    return vector;
  }

  private int readByte(long address) {
    return (int) memory.read(address, Byte.BYTES);
  }

  private int readDword(long address) {
    return (int) memory.read(address, Integer.BYTES);
  }
}
