package dev.kiln.intel.raytracing;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/** Decodes the fields of a hit from its record in the ray stack and from the BVH leaves. */
final class HitReader {
  private static final int AXIS_COUNT = 3;
  private static final int VECTOR_BYTES = AXIS_COUNT * Float.BYTES;
  private static final int INDEX_MASK = 0xff_ffff;
  private static final int UNORM_MAX = 0xff_ffff;

  // The dwords of a hit record.
  private static final int DISTANCE = 0;
  private static final int BARYCENTRICS = 1;
  static final int BITS = 3;
  private static final int PRIMITIVE_LEAF = 4;
  private static final int INSTANCE_LEAF = 6;

  // The fields of BITS. Only the node type of a procedural leaf is odd.
  private static final int PROCEDURAL = 1 << 17;
  private static final int LEAF_INDEX_SHIFT = 20;
  private static final int LEAF_INDEX_BITS = 4;
  private static final int FRONT_FACE = 1 << 27;

  private static final int NODE_SHIFT = 6;
  private static final int NODE_BYTES = 1 << NODE_SHIFT;

  // The byte offsets in a primitive leaf.
  private static final int GEOMETRY_INDEX = 4;
  private static final int FIRST_TRIANGLE_INDEX = 8;
  private static final int PROCEDURAL_INDICES = 12;
  private static final int VERTEX_INDICES = 12;
  private static final int VERTICES = 16;

  /** The two-bit vertex indices of a leaf's first triangle, in the position of the second's. */
  private static final int FIRST_TRIANGLE_VERTICES = 0b10_01_00 << Short.SIZE;

  // The byte offsets in an instance leaf. The translation of each matrix follows the other matrix.
  private static final int WORLD_TO_OBJECT = 16;
  private static final int USER_INDICES = 72;
  private static final int OBJECT_TO_WORLD = 80;

  // A stack is loaded in chunks of one message each. The cache has an entry for each chunk.
  private static final int CHUNK_DWORDS = 4;
  private static final int CHUNK_BYTES = CHUNK_DWORDS * Integer.BYTES;
  private static final int CHUNK_COUNT = RayStack.OBJECT_RAY / CHUNK_BYTES + 2;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final RayMemory memory;
  private final RayStack stack;
  private final int[][] chunks = new int[CHUNK_COUNT][CHUNK_DWORDS];
  private final long[] chunkVersions = new long[CHUNK_COUNT];
  private final int[] leafDwords = new int[AXIS_COUNT];

  private long version;
  private int state;
  private boolean isCommitted;
  private boolean mayBePending;

  HitReader(SelectionContext selection, RayMemory memory, RayStack stack) {
    this.selection = selection;
    this.memory = memory;
    this.stack = stack;
    builder = selection.shader.builder();
  }

  void beginLowering() {
    Arrays.fill(chunkVersions, 0);
  }

  /**
   * Selects a hit of the current query, whose lowered state is {@code state}. Reads with the same
   * nonzero {@code version} share their loads.
   */
  void selectHit(long version, int state, boolean isCommitted, boolean mayBePending) {
    this.version = version;
    this.state = state;
    this.isCommitted = isCommitted;
    this.mayBePending = mayBePending;
  }

  int readField(RayQueryField field, int component) {
    return switch (field) {
      case HAS_HIT -> emitHasHit();
      case IS_PROCEDURAL -> emitIsProcedural();
      case IS_FRONT_FACE, IS_OPAQUE -> testBits(loadHitDword(BITS), FRONT_FACE);
      case DISTANCE -> loadHitDword(DISTANCE);
      case BARYCENTRICS -> decodeBarycentric(loadHitDword(BARYCENTRICS + component));
      case PRIMITIVE_INDEX -> emitPrimitiveIndex();
      case GEOMETRY_INDEX ->
          builder.emitWithConstant(
              Op.AND, loadLeaf(PRIMITIVE_LEAF, NONE, GEOMETRY_INDEX, 1, 0), INDEX_MASK);
      case CUSTOM_INDEX -> loadLeaf(INSTANCE_LEAF, NONE, USER_INDICES, 2, 0);
      case INSTANCE_INDEX -> loadLeaf(INSTANCE_LEAF, NONE, USER_INDICES, 2, 1);
      case RECORD_OFFSET ->
          builder.emitWithConstant(
              Op.AND,
              loadLeaf(INSTANCE_LEAF, NONE, hasWidePointers() ? 0 : Integer.BYTES, 1, 0),
              INDEX_MASK);
      case OBJECT_RAY -> loadStackDword(NONE, RayStack.OBJECT_RAY + component * Float.BYTES);
      case OBJECT_TO_WORLD -> loadMatrixElement(OBJECT_TO_WORLD, WORLD_TO_OBJECT, component);
      case WORLD_TO_OBJECT -> loadMatrixElement(WORLD_TO_OBJECT, OBJECT_TO_WORLD, component);
      case VERTEX_POSITIONS -> loadVertexCoordinate(component / AXIS_COUNT, component % AXIS_COUNT);
    };
  }

  /** Returns dword {@code index} of the hit's record. */
  int loadHitDword(int index) {
    int record = isCommitted ? RayStack.COMMITTED_HIT : RayStack.CANDIDATE_HIT;
    return loadStackDword(
        isCommitted && mayBePending
            ? builder.emitWithConstant(Op.AND, state, QueryState.PENDING_COMMIT)
            : NONE,
        record + index * Integer.BYTES);
  }

  private int loadStackDword(int variableOffset, int offset) {
    int chunk = offset / CHUNK_BYTES;
    if (chunkVersions[chunk] != version || !builder.isVisible(chunks[chunk][0])) {
      chunkVersions[chunk] = version;
      stack.load(variableOffset, chunk * CHUNK_BYTES, CHUNK_DWORDS, chunks[chunk]);
    }
    return chunks[chunk][offset % CHUNK_BYTES / Integer.BYTES];
  }

  private int emitHasHit() {
    if (!isCommitted) {
      return testBits(state, QueryState.HAS_CANDIDATE);
    }
    return hasStatus()
        ? testBits(state, QueryState.COMMITTED_TRIANGLE | QueryState.COMMITTED_PROCEDURAL)
        : testBits(loadHitDword(BITS), RayStack.VALID);
  }

  private int emitIsProcedural() {
    return hasStatus()
        ? testBits(
            state, isCommitted ? QueryState.COMMITTED_PROCEDURAL : QueryState.PROCEDURAL_CANDIDATE)
        : testBits(loadHitDword(BITS), PROCEDURAL);
  }

  private int decodeBarycentric(int dword) {
    if (!hasWidePointers()) {
      return dword;
    }
    int numerator =
        builder.emitConversion(
            Op.U2F, Type.B32, builder.emitWithConstant(Op.AND, dword, UNORM_MAX));
    return builder.emit(Op.FMUL, numerator, builder.getFloat(Type.B32, 1.0 / UNORM_MAX));
  }

  /** A procedural leaf lists its indices. A triangle's index is relative to the leaf's first. */
  private int emitPrimitiveIndex() {
    int isProcedural = emitIsProcedural();
    int bits = loadHitDword(BITS);
    int listOffset =
        builder.emitWithConstant(
            Op.IADD,
            builder.emitWithConstant(
                Op.IMUL,
                builder.emitBitExtract(bits, LEAF_INDEX_SHIFT, LEAF_INDEX_BITS),
                Integer.BYTES),
            PROCEDURAL_INDICES);
    int offset =
        builder.emit(Op.SELECT, isProcedural, listOffset, builder.getInt32(FIRST_TRIANGLE_INDEX));
    int delta = builder.emitBitExtract(bits, 0, hasWidePointers() ? 5 : Short.SIZE);
    return builder.emit(
        Op.IADD,
        loadLeaf(PRIMITIVE_LEAF, offset, 0, 1, 0),
        builder.emit(Op.SELECT, isProcedural, builder.getInt32(0), delta));
  }

  private int loadMatrixElement(int matrix, int otherMatrix, int component) {
    int column = component / AXIS_COUNT;
    int offset = (column < AXIS_COUNT ? matrix : otherMatrix) + column * VECTOR_BYTES;
    return loadLeaf(INSTANCE_LEAF, NONE, offset, AXIS_COUNT, component % AXIS_COUNT);
  }

  /** A leaf has four vertices, of which its second triangle may use any three. */
  private int loadVertexCoordinate(int vertex, int axis) {
    int indices =
        builder.emit(
            Op.SELECT,
            testBits(loadHitDword(BITS), ((1 << LEAF_INDEX_BITS) - 1) << LEAF_INDEX_SHIFT),
            loadLeaf(PRIMITIVE_LEAF, NONE, VERTEX_INDICES, 1, 0),
            builder.getInt32(FIRST_TRIANGLE_VERTICES));
    int offset =
        builder.emitWithConstant(
            Op.IMUL, builder.emitBitExtract(indices, Short.SIZE + 2 * vertex, 2), VECTOR_BYTES);
    return loadLeaf(PRIMITIVE_LEAF, offset, VERTICES, AXIS_COUNT, axis);
  }

  /**
   * Loads {@code count} dwords of the leaf whose pointer is at {@code pointerDword} of the record,
   * and returns the one at {@code component}. Without a hit the pointer is undefined, so the lane
   * reads its own stack instead of faulting.
   */
  private int loadLeaf(int pointerDword, int variableOffset, int offset, int count, int component) {
    int low = loadHitDword(pointerDword);
    int high = loadHitDword(pointerDword + 1);
    if (hasWidePointers()) {
      low = builder.emitWithConstant(Op.AND, low, -NODE_BYTES);
    } else {
      // The pointer is a signed count of nodes in 42 bits.
      int upperBits =
          builder.emit(
              Op.OR,
              builder.emitWithConstant(Op.SHL, high, NODE_SHIFT),
              builder.emitWithConstant(Op.USHR, low, Integer.SIZE - NODE_SHIFT));
      high = builder.emitWithConstant(Op.EXTRACT_I16, upperBits, 0);
      low = builder.emitWithConstant(Op.SHL, low, NODE_SHIFT);
    }
    int hasHit = emitHasHit();
    low = builder.emit(Op.SELECT, hasHit, low, stack.low());
    high = builder.emit(Op.SELECT, hasHit, high, stack.high());
    memory.setAddress(
        variableOffset == NONE ? low : builder.emit(Op.IADD, low, variableOffset),
        high,
        NODE_BYTES,
        offset);
    memory.load(count, true, leafDwords);
    return leafDwords[component];
  }

  boolean hasStatus() {
    return selection.device.has(DeviceFeature.RAY_QUERY_STATUS);
  }

  private boolean hasWidePointers() {
    return selection.device.has(DeviceFeature.WIDE_BVH_POINTERS);
  }

  private int testBits(int value, int bits) {
    return builder.emitWithConstant(Op.INE, builder.emitWithConstant(Op.AND, value, bits), 0);
  }
}
