package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceTable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Verifies that Intel's code for the kernels of groups.cl produces the results computed here. */
@ParameterizedClass
@EnumSource(Architecture.class)
final class GroupCalibrationTest {
  private static final int GROUP_SIZE = 48;
  private static final int LANE_COUNT = 2 * GROUP_SIZE;
  private static final int[] INPUTS = new SplittableRandom(7).ints(4 * LANE_COUNT).toArray();

  private static @Nullable OpenClKernels kernels;

  private final Architecture architecture;
  private final ByteBuffer out = OpenClKernels.createBuffer(4096);

  GroupCalibrationTest(Architecture architecture) {
    this.architecture = architecture;
  }

  @BeforeAll
  static void findKernels(@TempDir Path directory) {
    kernels = new OpenClKernels("groups.cl", directory);
  }

  @Test
  void computesInvocationIds() {
    ZebinKernel kernel = loadKernel("identifiers");
    kernel.setBuffer(0, out);
    kernel.setBuffer(1, out);
    kernel.run(new WorkgroupSize(5, 3, 3), 2, 3, 2);
    assertOutput(
        10 * 9 * 6,
        i -> {
          int x = i % 10;
          int y = i / 10 % 9;
          int z = i / 90;
          return x % 5
              | y % 3 << 4
              | z % 3 << 8
              | (x / 5) << 12
              | (y / 3) << 16
              | (z / 3) << 20
              | 0x33 << 24;
        });
  }

  @Test
  void passesScalarArguments() {
    ZebinKernel kernel = loadKernel("scalar_arguments");
    kernel.setValue(1, new byte[] {(byte) 200});
    kernel.setValue(2, OpenClKernels.createBuffer(8).putLong(0x12345678L << 20).array());
    kernel.setValue(3, OpenClKernels.createBuffer(new int[] {1, 2, 3, 4}).array());
    runKernel(kernel);
    assertOutput(LANE_COUNT, i -> i * 200 + 0x12345678 + 4);
  }

  @Test
  void loadsAndStoresVectors() {
    runKernel("vector_access");
    assertOutput(
        3 * LANE_COUNT,
        i -> INPUTS[i / 3 * 4 + new int[] {3, 2, 0}[i % 3]] + INPUTS[i / 3 * 2 + 1]);
  }

  @Test
  void loadsAndStoresBytesAndWords() {
    runKernel("narrow_access");
    ByteBuffer in = OpenClKernels.createBuffer(INPUTS);
    for (int i = 0; i < LANE_COUNT; i++) {
      assertEquals((byte) (in.getShort(2 * i + 2) >> 4), out.get(i));
      assertEquals(in.get(3 * i), out.getShort(LANE_COUNT + 2 * i));
    }
  }

  @Test
  void executesUniformLoads() {
    ZebinKernel kernel = loadKernel("uniform_loads");
    kernel.setBuffer(1, OpenClKernels.createBuffer(INPUTS));
    kernel.device().setFused(false);
    runKernel(kernel);
    assertOutput(LANE_COUNT, i -> i + computeUniformSum(i / GROUP_SIZE, (INPUTS[0] & 7) + 2));
  }

  /**
   * Intel's code assumes that the entire workgroup exits this NoMask loop in the same iteration.
   */
  @Test
  void runsExtraScalarLoopIterationWhenFused() {
    runKernel("uniform_loads");
    int extra = DeviceTable.findDevice(architecture).has(DeviceFeature.FUSED_EUS) ? 1 : 0;
    assertOutput(
        LANE_COUNT, i -> i + computeUniformSum(i / GROUP_SIZE, (INPUTS[0] & 7) + 2 + extra));
  }

  private static int computeUniformSum(int group, int iterationCount) {
    return IntStream.range(0, iterationCount)
        .map(k -> INPUTS[4 * k + group] * INPUTS[4 * k + 1 + group])
        .sum();
  }

  @Test
  void dereferencesLoadedPointer() {
    ZebinKernel kernel = loadKernel("loaded_pointer");
    ByteBuffer in = OpenClKernels.createBuffer(INPUTS);
    long address = kernel.device().memory().allocate(in);
    kernel.setBuffer(1, OpenClKernels.createBuffer(16).putLong(address).putLong(address + 40));
    runKernel(kernel);
    assertOutput(
        LANE_COUNT, i -> INPUTS[i + i % 2 * 10] + Byte.toUnsignedInt(in.get(i + i % 2 * 40)));
  }

  @Test
  void reversesValuesInSharedMemory() {
    runKernel("shared_reverse");
    assertOutput(
        LANE_COUNT,
        i ->
            INPUTS[getMirroredLane(i)]
                + (INPUTS[i - i % GROUP_SIZE + (i + 20) % GROUP_SIZE] >> 8 & 255));
  }

  @Test
  void computesScanInSharedMemory() {
    runKernel("shared_scan");
    assertOutput(LANE_COUNT, i -> Arrays.stream(INPUTS, i - i % GROUP_SIZE, i + 1).sum());
  }

  @Test
  void exchangesValuesThroughGlobalMemory() {
    runKernel("global_exchange");
    assertOutput(LANE_COUNT, i -> INPUTS[getMirroredLane(i)] + 1);
  }

  @Test
  void executesGlobalAtomics() {
    runKernel("global_atomics");
    int[] totals = {
      streamInputs().sum(),
      -streamInputs().sum(),
      streamInputs().reduce(0, (bits, x) -> bits | 1 << (x & 15)),
      streamInputs().reduce(0, (x, y) -> x ^ y),
      (int) streamInputs().mapToLong(Integer::toUnsignedLong).max().orElseThrow(),
      streamInputs().min().orElseThrow(),
      streamInputs().max().orElseThrow(),
      -LANE_COUNT,
      LANE_COUNT
    };
    assertOutput(
        17 + LANE_COUNT,
        i -> i < totals.length ? totals[i] : i >= 16 && i < 16 + LANE_COUNT ? 1 : 0);
  }

  @Test
  void executesExchangeAtomics() {
    runKernel("exchange_atomics");
    assertOutput(
        2 * LANE_COUNT,
        i -> {
          int x = INPUTS[i % LANE_COUNT];
          return i < LANE_COUNT ? 9 : 10 + x + (x & 0xffff00) + Math.min(x & 0xffff00, 0x800000);
        });
  }

  @Test
  void executesSharedAtomics() {
    runKernel("shared_atomics");
    assertOutput(
        LANE_COUNT,
        i ->
            streamGroupInputs(i, GROUP_SIZE)
                .filter(x -> (x & 7) == (i & 7))
                .map(x -> x >>> 8)
                .sum());
  }

  @Test
  void executes64BitAtomics() {
    runKernel("long_atomics");
    long[] in = new long[LANE_COUNT];
    OpenClKernels.createBuffer(INPUTS).asLongBuffer().get(in);
    assertEquals(LongStream.of(in).sum(), out.getLong(0));
    assertEquals(
        LongStream.of(in).boxed().max(Long::compareUnsigned).orElseThrow(), out.getLong(8));
    assertEquals(LongStream.of(in).min().orElseThrow(), out.getLong(16));
    for (int i = 0; i < LANE_COUNT; i++) {
      assertEquals(i % 2 == 0 ? in[i] : 0, out.getLong(24 + 8 * i));
    }
  }

  @Test
  void executesFloatAtomics() {
    runKernel("float_atomics");
    assertEquals((float) streamInputs().map(x -> x >> 20).sum(), out.getFloat(0));
    assertEquals((float) (streamInputs().max().orElseThrow() >> 20), out.getFloat(4));
    assertEquals((float) (streamInputs().min().orElseThrow() >> 20), out.getFloat(8));
  }

  @Test
  void computesSubgroupReductionAndScan() {
    runKernel("subgroup_sums");
    assertOutput(
        LANE_COUNT,
        i ->
            (int) streamGroupInputs(i, 16).mapToLong(Integer::toUnsignedLong).max().orElseThrow()
                ^ streamGroupInputs(i, 16).limit(i % 16 + 1).sum());
  }

  @Test
  void executesSubgroupShuffle() {
    runKernel("subgroup_shuffle");
    assertOutput(LANE_COUNT, i -> INPUTS[(i & ~15) + (INPUTS[i] & 15)] + INPUTS[(i & ~15) + 5]);
  }

  @Test
  void executesBallotInDivergentBranch() {
    runKernel("divergent_ballot");
    assertOutput(
        LANE_COUNT,
        i -> {
          int first = i - i % GROUP_SIZE % 32;
          int[] lanes =
              Arrays.copyOfRange(
                  INPUTS, first, Math.min(first + 32, i - i % GROUP_SIZE + GROUP_SIZE));
          int ballot =
              IntStream.range(0, lanes.length).map(l -> (lanes[l] & 3) == 3 ? 1 << l : 0).sum();
          return INPUTS[i] % 2 == 0
              ? 0
              : ballot + IntStream.of(lanes).filter(x -> x % 2 != 0).findFirst().orElseThrow();
        });
  }

  @Test
  void executesBlockLoadsAndStores() {
    runKernel("block_access");
    assertOutput(2 * LANE_COUNT, i -> INPUTS[i ^ 16]);
  }

  @Test
  void copiesImage() {
    Image from = Image.plane(Format.R8G8B8A8_UINT, 5, 8).over(OpenClKernels.createBuffer(INPUTS));
    ZebinKernel kernel = loadKernel("image_copy");
    kernel.setImage(0, Image.plane(Format.R32G32B32A32_UINT, 8, 5).over(out));
    kernel.setImage(1, from);
    kernel.run(new WorkgroupSize(8, 5, 1), 1, 1, 1);
    assertOutput(4 * 40, i -> 5 + (INPUTS[i / 4 % 8 * 5 + i / 32] >> (8 * (3 - i % 4)) & 255));
  }

  @Test
  void updatesImageInPlace() {
    IntStream.range(0, 4 * 60).forEach(i -> out.putFloat(4 * i, i));
    ZebinKernel kernel = loadKernel("image_update");
    kernel.setImage(
        0, new Image(ImageViewType.PLANE_ARRAY, Format.R32G32B32A32_SFLOAT, 5, 4, 3, 1, 1, out));
    kernel.run(new WorkgroupSize(5, 4, 3), 1, 1, 1);
    assertOutput(4 * 60, i -> Float.floatToIntBits(2f * (i - i % 4 + (i + 1) % 4)));
  }

  @Test
  void filtersImage() {
    Image from = Image.plane(Format.R32G32B32A32_SFLOAT, 8, 8);
    IntStream.range(0, 4 * 64).forEach(i -> from.data().putFloat(4 * i, i));
    ZebinKernel kernel = loadKernel("image_filter");
    kernel.setBuffer(0, out);
    kernel.setImage(1, from);
    kernel.setSampler(2, Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.REPEAT));
    kernel.run(new WorkgroupSize(8, 8, 1), 1, 1, 1);
    assertOutput(4 * 64, i -> Float.floatToIntBits((i + (i - i % 32 + (i + 4) % 32)) / 2f));
  }

  private static IntStream streamInputs() {
    return streamGroupInputs(0, LANE_COUNT);
  }

  private static IntStream streamGroupInputs(int lane, int count) {
    return Arrays.stream(INPUTS, lane - lane % count, lane - lane % count + count);
  }

  private static int getMirroredLane(int lane) {
    return lane + GROUP_SIZE - 1 - 2 * (lane % GROUP_SIZE);
  }

  /**
   * Loads a kernel in fused mode, which is stricter. {@link LaneCalibrationTest} runs both modes.
   */
  private ZebinKernel loadKernel(String name) {
    ZebinKernel kernel = Objects.requireNonNull(kernels).loadKernel(architecture, name);
    kernel.device().setFused(true);
    return kernel;
  }

  private void runKernel(String name) {
    ZebinKernel kernel = loadKernel(name);
    kernel.setBuffer(1, OpenClKernels.createBuffer(INPUTS));
    runKernel(kernel);
  }

  private void runKernel(ZebinKernel kernel) {
    kernel.setBuffer(0, out);
    kernel.run(new WorkgroupSize(GROUP_SIZE, 1, 1), LANE_COUNT / GROUP_SIZE, 1, 1);
  }

  private void assertOutput(int dwordCount, IntUnaryOperator expectedResult) {
    int[] actual = new int[dwordCount];
    out.asIntBuffer().get(actual);
    assertArrayEquals(IntStream.range(0, dwordCount).map(expectedResult).toArray(), actual);
  }
}
