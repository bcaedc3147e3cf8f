package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.intel.matrix.MatrixProductCase;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** The cases that both implementations must pass. Each public instance method is one case. */
final class DeviceCases {
  static final Duration TIMEOUT = Duration.ofMinutes(1);
  static final String INCREMENT =
      """
      layout(local_size_x = 8) in;
      layout(binding = 0) buffer Data { int data[]; };
      void main() { data[gl_GlobalInvocationID.x]++; }
      """;

  private static final String PRELUDE =
      """
      #version 460
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_buffer_reference : require
      #extension GL_EXT_nonuniform_qualifier : require
      """;

  /** Shared by all cases, so that glslang builds its symbol tables only once. */
  private static final SourceCompiler GLSL_COMPILER = new SourceCompiler();

  private final ComputeDevice device;
  private final CommandQueue queue;
  private final CompileOptions options;

  private DeviceCases(ComputeDevice device) {
    this.device = device;
    queue = device.createQueue();
    options = CompileOptions.of(device.description().gpu().orElseThrow());
  }

  static List<Method> listCases() {
    return Arrays.stream(DeviceCases.class.getMethods())
        .filter(method -> method.getDeclaringClass() == DeviceCases.class)
        .sorted(Comparator.comparing(Method::getName))
        .toList();
  }

  /** Runs {@code testCase} and closes {@code device}. */
  static void runCase(Method testCase, ComputeDevice device) throws ReflectiveOperationException {
    try (device) {
      testCase.invoke(new DeviceCases(device));
    }
  }

  static void assertFails(Kind expectedKind, String expectedText, Executable action) {
    DeviceException e = assertThrows(DeviceException.class, action);
    assertEquals(expectedKind, e.kind(), e::toString);
    assertTrue(e.toString().contains(expectedText), e::toString);
  }

  public void bindsBySetAndBindingAndCapturesStateAtDispatch() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(local_size_x = 2) in;
            layout(set = 1, binding = 0) buffer Result { int result[]; };
            layout(set = 0, binding = 1) buffer Unused { int unused[]; };
            layout(set = 0, binding = 7) uniform Offset { int offset; };
            layout(set = 0, binding = 2) buffer Source { int source[]; };
            layout(push_constant) uniform Push { int skipped[12]; int scale; };
            const int PRIMES[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71};
            void main() {
              uint i = gl_GlobalInvocationID.x;
              result[i] = offset + scale * PRIMES[source[i]] + int(gl_NumWorkGroups.x);
            }
            """);
    DeviceBuffer first = createBuffer(new int[4]);
    DeviceBuffer second = createBuffer(new int[4]);
    kernel
        .bindBuffer(0, 1, first)
        .bindBuffer(0, 2, createBuffer(0, 1, 2, 19))
        .bindBuffer(0, 7, createBuffer(1000));
    int[] constants = new int[13];
    for (DeviceBuffer result : List.of(first, second)) {
      constants[12] += 10;
      queue.dispatch(
          kernel.bindBuffer(1, 0, result).setPushConstants(MemorySegment.ofArray(constants)),
          2,
          1,
          1);
    }
    assertContent(first, 1022, 1032, 1052, 1712);
    assertContent(second, 1042, 1062, 1102, 2422);
  }

  /** Each subgroup computes 16 rows of a 32 x 32 block, from tiles in workgroup memory. */
  public void multipliesMatricesInTiles() {
    int size = 64;
    ComputeKernel kernel =
        compileKernel(
            MatrixProductCase.EXTENSIONS
                + """
                layout(local_size_x = 64) in;
                layout(binding = 0) readonly buffer Left { int a[]; };
                layout(binding = 1) readonly buffer Right { int b[]; };
                layout(binding = 2) writeonly buffer Result { int c[]; };
                layout(push_constant) uniform Push { uint size; };
                shared float16_t leftTile[32 * 16], rightTile[16 * 32];
                #define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, use>
                void main() {
                  uvec2 origin = 32 * gl_WorkGroupID.xy;
                  MATRIX(float, gl_MatrixUseAccumulator) sums[2];
                  for (int i = 0; i < 2; i++) sums[i] = MATRIX(float, gl_MatrixUseAccumulator)(0);
                  for (uint k = 0; k < size; k += 16) {
                    for (uint i = gl_LocalInvocationIndex; i < 32 * 16; i += 64) {
                      leftTile[i] = float16_t(a[(origin.y + i / 16) * size + k + i % 16]);
                      rightTile[i] = float16_t(b[(k + i / 32) * size + origin.x + i % 32]);
                    }
                    barrier();
                    MATRIX(float16_t, gl_MatrixUseA) left;
                    MATRIX(float16_t, gl_MatrixUseB) right;
                    coopMatLoad(left, leftTile, 256 * gl_SubgroupID, 16, gl_CooperativeMatrixLayoutRowMajor);
                    for (int i = 0; i < 2; i++) {
                      coopMatLoad(right, rightTile, 16 * i, 32, gl_CooperativeMatrixLayoutRowMajor);
                      sums[i] = coopMatMulAdd(left, right, sums[i]);
                    }
                    barrier();
                  }
                  for (int i = 0; i < 2; i++) {
                    uint start = (origin.y + 16 * gl_SubgroupID) * size + origin.x + 16 * i;
                    coopMatStore(MATRIX(int, gl_MatrixUseAccumulator)(sums[i]), c, start, size, gl_CooperativeMatrixLayoutRowMajor);
                  }
                }
                """);
    int[] left = new SplittableRandom(1).ints((long) size * size, -99, 100).toArray();
    int[] right = new SplittableRandom(2).ints((long) size * size, -99, 100).toArray();
    DeviceBuffer result = createBuffer(new int[size * size]);
    kernel
        .bindBuffer(0, 0, createBuffer(left))
        .bindBuffer(0, 1, createBuffer(right))
        .bindBuffer(0, 2, result);
    queue.dispatch(kernel.setPushConstants(MemorySegment.ofArray(new int[] {size})), 2, 2, 1);
    assertContent(
        result,
        IntStream.range(0, size * size)
            .map(i ->
                IntStream.range(0, size)
                    .map(k -> left[i - i % size + k] * right[k * size + i % size])
                    .sum())
            .toArray());
  }

  public void bindsAliasesAndSpecializedArrays() {
    ComputeKernel kernel =
        device.compileKernel(
            compileGlsl(
                """
                layout(constant_id = 0) const int COUNT = 2;
                layout(binding = 0) buffer Inputs { int value; } inputs[COUNT];
                layout(binding = 1) buffer Ints { int ints[]; };
                layout(binding = 1) buffer Vectors { ivec2 vectors[]; };
                void main() { ints[0] = inputs[0].value; vectors[1] = ivec2(inputs[COUNT - 1].value); }
                """),
            options.withConstant(0, 3));
    for (int element = 0; element < 3; element++) {
      kernel.bindBuffer(0, 0, element, createBuffer(5 + element), 0, 4);
    }
    DeviceBuffer result = createBuffer(new int[4]);
    queue.dispatch(kernel.bindBuffer(0, 1, result), 1, 1, 1);
    assertContent(result, 5, 0, 7, 7);
  }

  public void measuresBoundSizes() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(local_size_x = 2) in;
            layout(binding = 3) buffer Result { ivec4 result[]; };
            layout(binding = 2) buffer Words { int words[]; };
            layout(binding = 1) buffer Bytes { uint8_t bytes[]; };
            layout(binding = 0) buffer Arrays { int words[]; } arrays[2];
            void main() {
              uint i = gl_LocalInvocationIndex;
              result[i] = ivec4(words.length(), bytes.length(), arrays[1].words.length(), arrays[gl_WorkGroupID.x].words.length());
            }
            """);
    DeviceBuffer data = device.createBuffer(400);
    DeviceBuffer result = createBuffer(new int[8]);
    kernel.bindBuffer(0, 3, result).bindBuffer(0, 2, data).bindBuffer(0, 1, 0, data, 16, 7);
    queue.dispatch(
        kernel.bindBuffer(0, 0, 0, data, 32, 20).bindBuffer(0, 0, 1, data, 400, 0), 1, 1, 1);
    assertContent(result, 100, 7, 0, 5, 100, 7, 0, 5);
  }

  public void limitsRobustAccessToBoundRange() {
    ComputeKernel kernel =
        device.compileKernel(
            compileGlsl(
                """
                layout(local_size_x = 4) in;
                layout(binding = 0) buffer Result { ivec2 result[]; };
                layout(binding = 1) buffer Source { ivec2 source[]; };
                layout(binding = 2) buffer Counters { int counters[]; };
                void main() {
                  uint i = gl_LocalInvocationIndex;
                  result[i] = source[i] + 100;
                  atomicAdd(counters[0], 1);
                  atomicAdd(counters[1], 1);
                }
                """),
            options.withRobustAccess(true));
    DeviceBuffer result = createBuffer(new int[8]);
    DeviceBuffer counters = createBuffer(0, 0);
    kernel
        .bindBuffer(0, 0, 0, result, 0, 20)
        .bindBuffer(0, 1, 0, createBuffer(1, 2, 3, 4, 5, 6, 7, 8), 0, 12);
    queue.dispatch(kernel.bindBuffer(0, 2, 0, counters, 0, 4), 1, 1, 1);
    assertContent(result, 101, 102, 103, 100, 100, 0, 0, 0);
    assertContent(counters, 4, 0);
  }

  public void accessesBuffersByAddress() {
    ComputeKernel kernel =
        compileKernel(
            """
            #extension GL_EXT_shader_atomic_int64 : require
            layout(local_size_x = 2) in;
            layout(buffer_reference) buffer Reference { int values[]; };
            layout(push_constant) uniform Push { Reference reference; };
            layout(binding = 0) buffer Arrays { int value; } arrays[2];
            layout(binding = 1) buffer Sum { uint64_t sum; };
            void main() {
              uint i = gl_LocalInvocationIndex;
              reference.values[i] = arrays[nonuniformEXT(1 - i)].value;
              atomicAdd(sum, 0x100000003ul);
            }
            """);
    DeviceBuffer result = createBuffer(0, 0);
    DeviceBuffer sum = createBuffer(0, 0);
    kernel
        .bindBuffer(0, 0, 0, createBuffer(11), 0, 4)
        .bindBuffer(0, 0, 1, createBuffer(22), 0, 4)
        .bindBuffer(0, 1, sum);
    queue.dispatch(
        kernel.setPushConstants(MemorySegment.ofArray(new long[] {result.address()})), 1, 1, 1);
    assertContent(result, 22, 11);
    assertContent(sum, 6, 2);
  }

  public void filtersIntoStorageImage() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(local_size_x = 2) in;
            layout(binding = 1) uniform sampler2D source;
            layout(binding = 0, r32i) uniform writeonly iimage2D result;
            void main() {
              int x = int(gl_LocalInvocationIndex);
              imageStore(result, ivec2(x, 0), ivec4(255.0 * textureLod(source, vec2(0.5 + 0.5 * x, 0.5), 0).g + 0.5));
            }
            """);
    DeviceImage source = device.createImage(ImageViewType.PLANE, Format.R8G8B8A8_UNORM, 2, 2, 1);
    DeviceImage result = device.createImage(ImageViewType.PLANE, Format.R32_SINT, 2, 1, 1);
    DeviceSampler sampler =
        device.createSampler(Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.CLAMP_TO_EDGE));
    queue.copy(createBuffer(10 << 8, 20 << 8, 30 << 8, 60 << 8), source);
    queue.barrier();
    queue.dispatch(
        kernel.bindImage(0, 1, source).bindSampler(0, 1, sampler).bindImage(0, 0, result), 1, 1, 1);
    assertContent(readImage(result), 30, 40);
  }

  public void accessesTexelBuffers() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(local_size_x = 3) in;
            layout(binding = 0) uniform isamplerBuffer source;
            layout(binding = 1, r32i) uniform iimageBuffer result;
            void main() {
              int i = int(gl_LocalInvocationIndex);
              imageStore(result, i, texelFetch(source, 2 - i).yyyy + 100 * textureSize(source));
            }
            """);
    DeviceImage source = device.createImage(ImageViewType.BUFFER, Format.R16G16_SINT, 4, 1, 1);
    DeviceImage result = device.createImage(ImageViewType.BUFFER, Format.R32_SINT, 3, 1, 1);
    queue.copy(createBuffer(1 << 16, 2 << 16, 3 << 16, 4 << 16), source);
    queue.barrier();
    queue.dispatch(kernel.bindImage(0, 0, source).bindImage(0, 1, result), 1, 1, 1);
    assertContent(readImage(result), 403, 402, 401);
  }

  public void copiesImagesOfEveryType() {
    int[] texels = IntStream.range(1, 13).toArray();
    for (DeviceImage image :
        List.of(
            device.createImage(ImageViewType.LINE, Format.R32_UINT, 12, 1, 1),
            device.createImage(ImageViewType.LINE_ARRAY, Format.R32_UINT, 4, 1, 3),
            device.createImage(ImageViewType.PLANE_ARRAY, Format.R32_UINT, 2, 2, 3),
            device.createImage(ImageViewType.VOLUME, Format.R32_UINT, 2, 3, 2))) {
      queue.copy(createBuffer(texels), image);
      assertContent(readImage(image), texels);
    }
  }

  public void ordersCommandsAndWritesTimestamps() {
    DeviceBuffer data = createBuffer(0, 1, 2, 3, 4, 5, 6, 7);
    DeviceBuffer result = createBuffer(new int[4]);
    DeviceTimestamp start = device.createTimestamp();
    DeviceTimestamp end = device.createTimestamp();
    queue.writeTimestamp(start);
    queue.dispatch(compileKernel(INCREMENT).bindBuffer(0, 0, data), 1, 1, 1);
    queue.barrier();
    queue.copy(data, 20, result, 4, 8);
    queue.writeTimestamp(end);
    assertThrows(IllegalStateException.class, end::nanos);
    assertContent(result, 0, 6, 7, 0);
    assertTrue(end.nanosSince(start) > 0);
    assertTrue(Math.abs(end.nanos() - start.nanos() - end.nanosSince(start)) <= 1);
    assertThrows(IllegalArgumentException.class, () -> queue.copy(data, 0, result, 4, 16));
    assertThrows(IllegalArgumentException.class, () -> queue.copy(data, 0, data, 4, 8));
  }

  public void setsWorkgroupSizeAtDispatch() {
    ComputeKernel kernel =
        device.compileKernel(
            compileGlsl(
                """
                layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
                layout(binding = 0) buffer Result { uint sum; };
                void main() { atomicAdd(sum, gl_GlobalInvocationID.y + 1); }
                """),
            options.withDispatchTimeWorkgroupSize(true));
    DeviceBuffer result = createBuffer(0);
    kernel.bindBuffer(0, 0, result);
    assertFails(Kind.UNBOUND_RESOURCE, "setWorkgroupSize", () -> queue.dispatch(kernel, 1, 1, 1));
    int maxInvocations = device.description().maxWorkgroupInvocations();
    assertFails(
        Kind.WORKGROUP_TOO_LARGE,
        "at most " + maxInvocations,
        () -> kernel.setWorkgroupSize(maxInvocations + 1, 1, 1));
    queue.dispatch(kernel.setWorkgroupSize(5, 2, 1), 1, 2, 1);
    queue.dispatch(kernel, 0, 1, 1);
    assertContent(result, 5 * (1 + 2 + 3 + 4));
  }

  public void rejectsUnboundResourcesAndInvalidRanges() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(set = 2, binding = 5) buffer Result { int result; };
            layout(push_constant) uniform Push { int first; int second; };
            void main() { result = second; }
            """);
    DeviceBuffer result = createBuffer(0, 0);
    assertFails(
        Kind.UNBOUND_RESOURCE,
        "storage buffer at set 2, binding 5",
        () -> queue.dispatch(kernel, 1, 1, 1));
    assertThrows(IllegalArgumentException.class, () -> kernel.bindBuffer(2, 5, 0, result, 4, 4));
    assertThrows(IllegalArgumentException.class, () -> kernel.bindBuffer(2, 5, 0, result, 0, 12));
    try (ComputeDevice other = ComputeDevice.openSimulator(Gpu.TGL)) {
      assertThrows(
          IllegalArgumentException.class, () -> kernel.bindBuffer(2, 5, other.createBuffer(4)));
    }
    kernel.bindBuffer(2, 5, result).setPushConstants(MemorySegment.ofArray(new int[1]));
    assertFails(
        Kind.UNBOUND_RESOURCE, "8 bytes of push constants", () -> queue.dispatch(kernel, 1, 1, 1));
    assertFails(Kind.OUT_OF_MEMORY, "cannot allocate", () -> device.createBuffer(Long.MAX_VALUE));
  }

  public void rejectsUnsupportedFeaturesByName() {
    assertFails(
        Kind.UNSUPPORTED,
        "set 0, binding 4 is bindless",
        () ->
            compileKernel(
                """
                layout(binding = 4) buffer Buffers { int value; } buffers[];
                void main() { buffers[gl_WorkGroupID.x].value = 1; }
                """));
    assertFails(
        Kind.WRONG_GPU,
        "[bmg]",
        () -> device.compileKernel(compileGlsl(INCREMENT), CompileOptions.of(Gpu.BMG)));
    assertFails(
        Kind.UNSUPPORTED,
        "cube",
        () -> device.createImage(ImageViewType.CUBE, Format.R32_UINT, 1, 1, 6));
    assertFails(
        Kind.UNSUPPORTED,
        "D32_SFLOAT",
        () -> device.createImage(ImageViewType.PLANE, Format.D32_SFLOAT, 1, 1, 1));
    assertFails(
        Kind.UNSUPPORTED,
        "MIRROR_CLAMP_TO_EDGE",
        () ->
            device.createSampler(
                Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.MIRROR_CLAMP_TO_EDGE)));
  }

  public void loadsLargestWorkgroupOnlyWithinLimit() {
    String source =
        "layout(local_size_x = 1024) in; layout(binding = 0) buffer B { int sum; }; void main() {"
            + " atomicAdd(sum, 1); }";
    if (device.description().maxWorkgroupInvocations() < 1024) {
      assertFails(Kind.WORKGROUP_TOO_LARGE, "1024 x 1 x 1", () -> compileKernel(source));
    } else {
      DeviceBuffer sum = createBuffer(0);
      queue.dispatch(compileKernel(source).bindBuffer(0, 0, sum), 1, 1, 1);
      assertContent(sum, 1024);
    }
  }

  public void defersDestructionAndRejectsUseAfterClose() {
    DeviceBuffer data = createBuffer(new int[8]);
    DeviceBuffer result = createBuffer(0);
    MemorySegment dataSegment = data.segment();
    MemorySegment resultSegment = result.segment();
    ComputeKernel kernel = compileKernel(INCREMENT).bindBuffer(0, 0, data);
    queue.dispatch(kernel, 1, 1, 1);
    queue.barrier();
    queue.copy(data, 0, result, 0, 4);
    data.close();
    assertFails(Kind.CLOSED, "set 0, binding 0 is closed", () -> queue.dispatch(kernel, 1, 1, 1));
    kernel.close();
    assertContent(result, 1);
    assertThrows(IllegalStateException.class, () -> dataSegment.get(JAVA_INT, 0));
    assertFails(Kind.CLOSED, "buffer", data::segment);
    assertFails(Kind.CLOSED, "kernel", () -> queue.dispatch(kernel, 1, 1, 1));
    queue.close();
    assertFails(Kind.CLOSED, "queue", queue::barrier);
    device.close();
    result.close();
    assertThrows(IllegalStateException.class, () -> resultSegment.get(JAVA_INT, 0));
    assertFails(Kind.CLOSED, "device", () -> compileKernel(INCREMENT));
  }

  public void dispatchesWithoutHeapAllocation() {
    ComputeKernel kernel =
        compileKernel(
            """
            layout(binding = 0) buffer Arrays { int values[]; } arrays[2];
            layout(binding = 1) buffer Sum { int sum[]; };
            layout(push_constant) uniform Push { int index; };
            void main() { sum[0] += arrays[index].values.length() + sum.length(); }
            """);
    DeviceBuffer sum = createBuffer(0);
    MemorySegment constants = MemorySegment.ofArray(new int[] {1});
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long allocatedBytes = 0;
    for (int iteration = 0; iteration < 200; iteration++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      kernel
          .bindBuffer(0, 0, sum)
          .bindBuffer(0, 0, 1, sum, 0, 4)
          .bindBuffer(0, 1, sum)
          .setPushConstants(constants);
      queue.dispatch(kernel, 1, 1, 1);
      queue.await(TIMEOUT);
      // The JVM specializes a method handle after 127 calls.
      allocatedBytes += iteration < 150 ? 0 : threads.getCurrentThreadAllocatedBytes() - before;
    }
    assertEquals(0, allocatedBytes);
    assertContent(sum, 400);
  }

  public void loadsFileWithArgumentsInTableOrder() throws IOException {
    Path directory = Path.of("src/test/resources/runtime");
    // Format 1 predates Xe3.
    ComputeKernel kernel =
        options.gpu() == Gpu.PTL
            ? device.compileKernel(
                GLSL_COMPILER.compile(
                    directory.resolve("subtract.comp"),
                    SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE)))
            : device.loadKernel(
                CompiledShader.read(
                    Files.readAllBytes(
                        directory.resolve("subtract-v1." + options.gpu().shortName() + ".elf"))));
    DeviceBuffer result = createBuffer(0);
    kernel.bindBuffer(0, 0, result).bindBuffer(0, 1, createBuffer(50));
    queue.dispatch(kernel.setPushConstants(MemorySegment.ofArray(new int[] {8})), 1, 1, 1);
    assertContent(result, 42);
  }

  static byte[] compileGlsl(String source) {
    return GLSL_COMPILER.compile(
        PRELUDE + source,
        "test.comp",
        SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE));
  }

  private ComputeKernel compileKernel(String source) {
    return device.compileKernel(compileGlsl(source));
  }

  private DeviceBuffer createBuffer(int... values) {
    DeviceBuffer buffer = device.createBuffer((long) values.length * Integer.BYTES);
    buffer.segment().copyFrom(MemorySegment.ofArray(values));
    return buffer;
  }

  private DeviceBuffer readImage(DeviceImage image) {
    DeviceBuffer buffer = device.createBuffer(image.byteSize());
    queue.barrier();
    queue.copy(image, buffer);
    return buffer;
  }

  private void assertContent(DeviceBuffer buffer, int... expected) {
    queue.await(TIMEOUT);
    int[] actual = buffer.segment().toArray(JAVA_INT);
    assertArrayEquals(expected, actual, () -> Arrays.toString(actual));
  }
}
