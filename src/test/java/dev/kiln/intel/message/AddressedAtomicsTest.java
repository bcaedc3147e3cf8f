package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests 64-bit atomics that load their address from a surface record, with table and bindless
 * descriptors.
 */
class AddressedAtomicsTest {
  private static final int INVOCATION_COUNT = 40;
  private static final long STEP = 0x1_c000_0000L;

  @ParameterizedTest
  @ValueSource(strings = {"3", ""})
  void updatesPerLaneBuffer(String length) {
    new ComputeShader(
            """
            #extension GL_EXT_shader_atomic_int64 : require
            layout(local_size_x = 40) in;
            layout(binding = 0) buffer Counter { uint64_t sums[2]; } counters[%s];
            void main() {
              uint i = gl_LocalInvocationIndex;
              atomicAdd(counters[nonuniformEXT(i %% 3)].sums[i & 1], 0x1c0000000ul * i);
            }
            """
                .formatted(length))
        .runOnEveryTarget(build -> {
          List<ByteBuffer> counters =
              Stream.generate(() -> ResourceBindings.allocateMemory(2 * Long.BYTES))
                  .limit(3)
                  .toList();
          build.run(
              new ResourceBindings().bind(0, 0, counters.stream().map(Descriptor::of).toList()));
          long[][] expected = new long[3][2];
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            expected[i % 3][i & 1] += STEP * i;
          }
          assertArrayEquals(
              expected, counters.stream().map(AddressedAtomicsTest::readLongs).toArray());
        });
  }

  /** Each coordinate also takes a value that is out of bounds. */
  @ParameterizedTest
  @CsvSource({
    "BUFFER, Buffer, at.x, 1, 1, 2",
    "LINE_ARRAY, 1DArray, at.xy, 1, 2, 2",
    "PLANE, 2D, at.xy, 2, 1, ''",
    "VOLUME, 3D, at, 2, 4, 2",
    "PLANE_ARRAY, 2DArray, at, 2, 4, ''"
  })
  void accumulatesOnlyInBoundsTexels(
      ImageViewType viewType,
      String type,
      String coordinates,
      int height,
      int slices,
      String length) {
    new ComputeShader(
            """
            #extension GL_EXT_shader_image_int64 : require
            layout(local_size_x = 40) in;
            layout(binding = 0, r64ui) uniform u64image%s images[%s];
            layout(binding = 1) buffer Old { uint64_t old[40]; };
            void main() {
              int i = int(gl_LocalInvocationIndex);
              ivec3 at = ivec3(i %% 4 - 1, i %% 3, i %% 5);
              imageAtomicAdd(images[nonuniformEXT(i / 20)], %s, 0x1c0000000ul * i);
              memoryBarrierImage();
              barrier();
              old[i] = imageAtomicCompSwap(images[nonuniformEXT(i / 20)], %3$s, 1ul, 2ul);
            }
            """
                .formatted(type, length, coordinates))
        .runOnEveryTarget(build -> {
          List<Image> images =
              Stream.generate(
                      () -> Image.allocate(viewType, Format.R64_UINT, 2, height, slices, 1, 1))
                  .limit(2)
                  .toList();
          ByteBuffer old = ResourceBindings.allocateMemory(INVOCATION_COUNT * Long.BYTES);
          build.run(
              new ResourceBindings()
                  .bind(0, 0, images.stream().map(Descriptor::of).toList())
                  .bind(0, 1, Descriptor.of(old)));
          int[] offsets = new int[INVOCATION_COUNT];
          Arrays.setAll(
              offsets, i -> images.getFirst().offsetOf(new int[] {i % 4 - 1, i % 3, i % 5}, 0, 0));
          long[][] sums = new long[2][2 * height * slices];
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            if (offsets[i] >= 0) {
              sums[i / 20][offsets[i] / Long.BYTES] += STEP * i;
            }
          }
          long[] expectedOld = new long[INVOCATION_COUNT];
          Arrays.setAll(
              expectedOld, i -> offsets[i] < 0 ? 0 : sums[i / 20][offsets[i] / Long.BYTES]);
          assertArrayEquals(sums, images.stream().map(image -> readLongs(image.data())).toArray());
          assertArrayEquals(expectedOld, readLongs(old));
        });
  }

  private static long[] readLongs(ByteBuffer memory) {
    long[] longs = new long[memory.limit() / Long.BYTES];
    memory.asLongBuffer().get(0, longs);
    return longs;
  }
}
