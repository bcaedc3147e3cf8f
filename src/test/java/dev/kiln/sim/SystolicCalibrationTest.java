package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.image.TexelConversions;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.intel.matrix.ComponentType;
import dev.kiln.intel.matrix.MatrixProductCase;
import dev.kiln.intel.validate.IsaValidator;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs Intel's and Mesa's code for matrix products, and compares it with products in Java. */
final class SystolicCalibrationTest {
  private static final int ROW_COUNT = 8;
  private static final int STRIDE = 16;
  private static final int ROW_BYTES = 32;
  private static final int MATRIX_BYTES = 512;
  private static final Pattern BUFFER_INDEX = Pattern.compile("store.*\\.ugm.*bti[(\\[](\\d+)");

  /** Computes C + 2 A B in a buffer that has A, B and C at multiples of {@link #MATRIX_BYTES}. */
  private record Product(
      ComponentType left, ComponentType right, ComponentType sum, int columnCount) {
    ByteBuffer createOperands() {
      ByteBuffer data = OpenClKernels.createBuffer(3 * MATRIX_BYTES);
      var random = new SplittableRandom(3);
      for (int i = 0; i < 3; i++) {
        ComponentType type = List.of(left, right, sum).get(i);
        for (int index = 0; index < MATRIX_BYTES / type.bytes; index++) {
          type.put(
              getMatrix(data, i), index, type.isFloat() ? random.nextInt(-2, 3) : random.nextInt());
        }
      }
      return data;
    }

    void assertResult(ByteBuffer actual) {
      ByteBuffer expected = createOperands();
      int depth = ROW_BYTES / left.bytes;
      for (int i = 0; i < ROW_COUNT * columnCount; i++) {
        int index = i / columnCount * STRIDE + i % columnCount;
        double total = sum.get(getMatrix(expected, 2), index);
        for (int k = 0; k < depth; k++) {
          total +=
              2
                  * left.get(getMatrix(expected, 0), i / columnCount * depth + k)
                  * right.get(getMatrix(expected, 1), k * STRIDE + i % columnCount);
        }
        sum.put(getMatrix(expected, 2), index, (long) total);
      }
      assertEquals(-1, expected.mismatch(actual), "the first wrong byte of " + this);
    }

    String createGlsl() {
      return MatrixProductCase.EXTENSIONS
          + """
          layout(local_size_x = 32) in;
          layout(binding = 0) buffer Data { %1$s a[%4$d]; %2$s b[%4$d]; %3$s c[]; };
          void main() {
            coopmat<%1$s, gl_ScopeSubgroup, 8, %5$d, gl_MatrixUseA> left;
            coopmat<%2$s, gl_ScopeSubgroup, %5$d, %6$d, gl_MatrixUseB> right;
            coopmat<%3$s, gl_ScopeSubgroup, 8, %6$d, gl_MatrixUseAccumulator> sum;
            coopMatLoad(left, a, 0, %5$d, 0);
            coopMatLoad(right, b, 0, 16, 0);
            coopMatLoad(sum, c, 0, 16, 0);
            coopMatStore(coopMatMulAdd(left, right, coopMatMulAdd(left, right, sum)), c, 0, 16, 0);
          }
          """
              .formatted(
                  left.glsl,
                  right.glsl,
                  sum.glsl,
                  MATRIX_BYTES / left.bytes,
                  ROW_BYTES / left.bytes,
                  columnCount);
    }
  }

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource(names = {"XE_HPG", "XE2"})
  void runsIntelKernels(Architecture architecture) {
    var kernels = new OpenClKernels("matrices.cl", directory);
    for (Product product : listProducts(architecture, "S8 U8 S32", "U8 S8 S32")) {
      ZebinKernel kernel =
          kernels.loadKernel(architecture, product.left + "_" + product.right + "_" + product.sum);
      ByteBuffer data = product.createOperands();
      for (int i = 0; i < 3; i++) {
        kernel.setBuffer(i, getMatrix(data, i));
      }
      kernel.run(new WorkgroupSize(product.columnCount, 1, 1), 1, 1, 1);
      product.assertResult(data);
    }
    // The first three are halfway between two bfloats.
    float[] values = {257, 259, -1028, 0.3f, 1e30f, 513.5f, 0, Float.MAX_VALUE};
    ByteBuffer data = OpenClKernels.createBuffer(TexelConversions.toBits(values));
    ZebinKernel kernel = kernels.loadKernel(architecture, "round_to_bfloat");
    kernel.setBuffer(0, data);
    kernel.run(new WorkgroupSize(values.length, 1, 1), 1, 1, 1);
    data.asFloatBuffer().get(values);
    assertArrayEquals(
        new float[] {257, 261, -1023, 0x1.4dp0f, 0x1.94p99f, 513, 1, Float.POSITIVE_INFINITY},
        values);
  }

  @ParameterizedTest
  @EnumSource(names = {"XE_HPG", "XE2"})
  void runsAndValidatesMesaKernels(Architecture architecture) throws IOException {
    Map<Path, Product> products = new LinkedHashMap<>();
    for (Product product : listProducts(architecture, "S8 S8 S32", "U8 U8 U32")) {
      Path file = directory.resolve("product" + products.size() + ".comp.spv");
      products.put(Files.write(file, new ComputeShader(product.createGlsl()).spirv()), product);
    }
    List<ExternalTools.MesaKernel> kernels =
        ExternalTools.dumpMesaKernels(
            ReferenceKernels.getTargetName(architecture), List.copyOf(products.keySet()));
    assertEquals(products.size(), kernels.size());
    for (ExternalTools.MesaKernel kernel : kernels) {
      Product product = Objects.requireNonNull(products.get(kernel.shader()));
      byte[] code = Files.readAllBytes(kernel.binary());
      assertEquals(List.of(), IsaValidator.check(DeviceTable.findDevice(architecture), code));
      String listing = Files.readString(kernel.listing());
      Matcher index = BUFFER_INDEX.matcher(listing);
      assertTrue(index.find() && listing.contains("dpas"), listing);
      ByteBuffer data = product.createOperands();
      var device = new Device(architecture);
      device.bind(Integer.parseInt(index.group(1)), Surface.of(data));
      var group = new EuThreadGroup(device, Program.decode(architecture, code), 1, 0, 0);
      group.thread(0).enableChannels(Integer.SIZE);
      group.run();
      product.assertResult(data);
    }
  }

  private static List<Product> listProducts(Architecture architecture, String... integerTypes) {
    DeviceInfo device = DeviceTable.findDevice(architecture);
    return Stream.of(
            "F16 F16 F32",
            "BF16 BF16 F32",
            "F16 F16 F16",
            "BF16 BF16 BF16",
            integerTypes[0],
            integerTypes[1])
        .map(names -> Stream.of(names.split(" ")).map(ComponentType::valueOf).toList())
        .map(types -> new Product(types.get(0), types.get(1), types.get(2), device.minSimdWidth()))
        .filter(product ->
            product.sum.bytes == Integer.BYTES || device.has(DeviceFeature.NARROW_ACCUMULATORS))
        .toList();
  }

  private static ByteBuffer getMatrix(ByteBuffer data, int index) {
    return data.slice(index * MATRIX_BYTES, MATRIX_BYTES).order(data.order());
  }
}
