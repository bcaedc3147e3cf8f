package dev.kiln.intel.matrix;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A shader that sums {@link #STEP_COUNT} products for each of {@link #TILE_COUNT} results, and the
 * same computation in Java. Each matrix has its own square of {@link #STRIDE} elements in a buffer.
 *
 * @param layouts for A, B, C and the result, {@code r} if it is row-major or else {@code c}
 */
public record MatrixProductCase(
    ComponentType left,
    ComponentType right,
    ComponentType sum,
    int rowCount,
    int columnCount,
    int depth,
    String layouts,
    boolean saturates) {
  public static final String EXTENSIONS =
      """
      #extension GL_KHR_cooperative_matrix : require
      #extension GL_KHR_memory_scope_semantics : require
      #extension GL_KHR_shader_subgroup_basic : require
      #extension GL_EXT_bfloat16 : require
      """;

  private static final int TILE_COUNT = 2;
  private static final int STEP_COUNT = 2;
  private static final int STRIDE = 48;
  private static final int SQUARE = STRIDE * STRIDE;

  String createSource() {
    return EXTENSIONS
        + """
        layout(local_size_x = 32) in;
        layout(binding = 0) readonly buffer Left { $A a[]; };
        layout(binding = 1) readonly buffer Right { $B b[]; };
        layout(binding = 2) readonly buffer Addend { $C c[]; };
        layout(binding = 3) writeonly buffer Result { $C d[]; };
        layout(push_constant) uniform Sizes { uint stride, stepCount, tileCount; };
        void main() {
          uint square = stride * stride;
          for (uint tile = gl_SubgroupID; tile < tileCount; tile += gl_NumSubgroups) {
            coopmat<$C, gl_ScopeSubgroup, %1$d, %2$d, gl_MatrixUseAccumulator> sum;
            coopMatLoad(sum, c, tile * square, stride, %6$d);
            for (uint step = 0; step < stepCount; step++) {
              coopmat<$A, gl_ScopeSubgroup, %1$d, %3$d, gl_MatrixUseA> left;
              coopmat<$B, gl_ScopeSubgroup, %3$d, %2$d, gl_MatrixUseB> right;
              coopMatLoad(left, a, (tile * stepCount + step) * square, stride, %4$d);
              coopMatLoad(right, b, step * square, %9$d, %5$d);
              sum = coopMatMulAdd(left, right, sum, %8$s);
            }
            coopMatStore(sum, d, tile * square, stride, %7$d);
          }
        }
        """
            .replace("$A", left.glsl)
            .replace("$B", right.glsl)
            .replace("$C", sum.glsl)
            .formatted(
                rowCount,
                columnCount,
                depth,
                getLayout(0),
                getLayout(1),
                getLayout(2),
                getLayout(3),
                saturates ? "gl_MatrixOperandsSaturatingAccumulation" : "0",
                STRIDE);
  }

  void check(ComputeShader.Build build) {
    var random = new SplittableRandom(1);
    List<ByteBuffer> buffers =
        List.of(
            fill(left, TILE_COUNT * STEP_COUNT, random),
            fill(right, STEP_COUNT, random),
            fill(sum, TILE_COUNT, random),
            fill(sum, TILE_COUNT, random));
    ByteBuffer expected = computeExpected(buffers);
    var bindings = new ResourceBindings();
    for (int i = 0; i < buffers.size(); i++) {
      bindings.bind(0, i, Descriptor.of(buffers.get(i)));
    }
    bindings.pushConstants().putInt(0, STRIDE).putInt(4, STEP_COUNT).putInt(8, TILE_COUNT);
    build.run(bindings);
    for (int i = 0; i < TILE_COUNT * SQUARE; i++) {
      if (sum.get(expected, i) != sum.get(buffers.get(3), i)) {
        assertEquals(sum.get(expected, i), sum.get(buffers.get(3), i), "element " + i);
      }
    }
  }

  private ByteBuffer computeExpected(List<ByteBuffer> buffers) {
    ByteBuffer expected =
        ResourceBindings.allocateMemory(buffers.get(3).capacity()).put(0, buffers.get(3).array());
    for (int i = 0; i < TILE_COUNT * rowCount * columnCount; i++) {
      int tile = i / (rowCount * columnCount);
      int row = i / columnCount % rowCount;
      int column = i % columnCount;
      long total = (long) sum.get(buffers.get(2), getIndex(2, tile, row, column));
      for (int step = 0; step < STEP_COUNT; step++) {
        for (int k = 0; k < depth; k++) {
          double factor = left.get(buffers.get(0), getIndex(0, tile * STEP_COUNT + step, row, k));
          total += (long) (factor * right.get(buffers.get(1), getIndex(1, step, k, column)));
        }
        if (saturates) {
          total =
              sum == ComponentType.U32
                  ? Math.min(total, 0xffff_ffffL)
                  : Math.clamp(total, Integer.MIN_VALUE, Integer.MAX_VALUE);
        }
      }
      sum.put(expected, getIndex(3, tile, row, column), total);
    }
    return expected;
  }

  /**
   * Floats are small integers, whose sums even bfloat16 represents. Saturating sums start near a
   * limit.
   */
  private ByteBuffer fill(ComponentType type, int squareCount, SplittableRandom random) {
    ByteBuffer buffer = ResourceBindings.allocateMemory(squareCount * SQUARE * type.bytes);
    for (int i = 0; i < squareCount * SQUARE; i++) {
      long nearLimit =
          (type == ComponentType.S32 ? 1L << 31 : 0)
              + random.nextInt(-1 << 20, 1 << 20) / random.nextInt(1, 16);
      type.put(
          buffer,
          i,
          type.isFloat() ? random.nextInt(-2, 3) : saturates ? nearLimit : random.nextInt());
    }
    return buffer;
  }

  private int getLayout(int matrix) {
    return layouts.charAt(matrix) == 'r' ? 0 : 1;
  }

  private int getIndex(int matrix, int square, int row, int column) {
    return square * SQUARE
        + (getLayout(matrix) == 0 ? row * STRIDE + column : column * STRIDE + row);
  }
}
