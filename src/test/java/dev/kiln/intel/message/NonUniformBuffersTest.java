package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that accesses with a divergent buffer index use 64-bit addresses and no waterfall loop. */
class NonUniformBuffersTest {
  private static final int INVOCATION_COUNT = 40;
  private static final int BUFFER_COUNT = 5;
  private static final int ELEMENT_COUNT = INVOCATION_COUNT / BUFFER_COUNT;

  /** With robust access, the buffers end before, inside and after the accessed vectors. */
  @ParameterizedTest
  @CsvSource({
    "uvec4, 4, 4, 5, false",
    "uvec4, 4, 4, '', true",
    "uint, 4, 1, 5, true",
    "u64vec3, 8, 3, '', false",
    "u64vec3, 8, 3, 5, true",
    "u16vec3, 2, 3, 5, true",
    "u8vec4, 1, 4, '', true"
  })
  void transfersEachInBoundsComponent(
      String type, int size, int count, String length, boolean robust) {
    int stride = size * count;
    IntUnaryOperator bytes = n -> robust ? size * (3 * count + n) : stride * (ELEMENT_COUNT + n);
    new ComputeShader(
            """
            layout(local_size_x = 40) in;
            layout(binding = 0, scalar) buffer Many { %1$s values[]; } many[%2$s];
            layout(binding = 1, scalar) uniform Fixed { %1$s values[8]; } fixeds[%2$s];
            layout(binding = 2, scalar) buffer Out { %1$s loaded[40]; };
            layout(binding = 3) buffer Lengths { uint lengths[40]; };
            void main() {
              uint i = gl_LocalInvocationIndex, own = i %% 5, at = i / 5;
              loaded[i] = many[nonuniformEXT(own)].values[at];
              lengths[i] = many[nonuniformEXT(own)].values.length();
              many[nonuniformEXT(own)].values[at] = fixeds[nonuniformEXT(own)].values[7 - at];
            }
            """
                .formatted(type, length))
        .withRobustAccess(robust)
        .runOnEveryTarget(build -> {
          List<ByteBuffer> storageBuffers = createRandomBuffers(bytes, 1);
          List<ByteBuffer> initialBuffers = createRandomBuffers(bytes, 1);
          List<ByteBuffer> uniformBuffers =
              createRandomBuffers(n -> bytes.applyAsInt(n) + 2 * stride, 2);
          ByteBuffer loaded = ResourceBindings.allocateMemory(INVOCATION_COUNT * stride);
          ByteBuffer lengths = ResourceBindings.allocateMemory(INVOCATION_COUNT * Integer.BYTES);
          build.run(
              bindBuffers(storageBuffers)
                  .bind(0, 1, uniformBuffers.stream().map(Descriptor::of).toList())
                  .bind(0, 2, Descriptor.of(loaded))
                  .bind(0, 3, Descriptor.of(lengths)));
          assertEquals(0, build.metadata().statistics().loops());
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            int bufferIndex = i % BUFFER_COUNT;
            int start = i / BUFFER_COUNT * stride;
            assertEquals(bytes.applyAsInt(bufferIndex) / stride, lengths.getInt(i * Integer.BYTES));
            for (int b = 0; b < stride; b++) {
              assertEquals(
                  getByteOrZero(initialBuffers.get(bufferIndex), start + b),
                  loaded.get(i * stride + b));
              if (start + b < storageBuffers.get(bufferIndex).limit()) {
                assertEquals(
                    getByteOrZero(
                        uniformBuffers.get(bufferIndex), (ELEMENT_COUNT - 1) * stride - start + b),
                    storageBuffers.get(bufferIndex).get(start + b));
              }
            }
          }
        });
  }

  /** With robust access, some lanes are out of bounds, and for some the end offset overflows. */
  @ParameterizedTest
  @CsvSource({"uint, 4, false", "uint, 4, true", "uint64_t, 8, false", "uint64_t, 8, true"})
  void returnsZeroForOutOfBoundsAtomics(String type, int size, boolean robust) {
    IntUnaryOperator bytes = n -> size * (robust ? n + 1 : ELEMENT_COUNT);
    new ComputeShader(
            """
            #extension GL_EXT_shader_atomic_int64 : require
            layout(local_size_x = 40) in;
            layout(binding = 0) buffer Many { %1$s values[]; } many[];
            layout(binding = 1) buffer Out { %1$s old[40]; };
            void main() {
              uint i = gl_LocalInvocationIndex, at = %2$s && i >= 35 ? ~0u / %3$d : i / 5;
              old[i] = atomicXor(many[nonuniformEXT(i %% 5)].values[at], ~%1$s(0));
            }
            """
                .formatted(type, robust, size))
        .withRobustAccess(robust)
        .runOnEveryTarget(build -> {
          List<ByteBuffer> storageBuffers = createRandomBuffers(bytes, 1);
          List<ByteBuffer> initialBuffers = createRandomBuffers(bytes, 1);
          ByteBuffer old = ResourceBindings.allocateMemory(INVOCATION_COUNT * size);
          build.run(bindBuffers(storageBuffers).bind(0, 1, Descriptor.of(old)));
          assertEquals(0, build.metadata().statistics().loops());
          for (int b = 0; b < old.limit(); b++) {
            int bufferIndex = b / size % BUFFER_COUNT;
            int offset = b / size / BUFFER_COUNT * size + b % size;
            assertEquals(getByteOrZero(initialBuffers.get(bufferIndex), offset), old.get(b));
            if (offset < storageBuffers.get(bufferIndex).limit()) {
              assertEquals(~old.get(b), storageBuffers.get(bufferIndex).get(offset));
            }
          }
        });
  }

  @Test
  void sharesSurfaceRecordLoadForSameIndex() {
    new ComputeShader(
            """
            layout(local_size_x = 8) in;
            layout(binding = 0) buffer Many { uint words[]; } many[5];
            void main() {
              uint i = gl_LocalInvocationIndex;
              many[nonuniformEXT(i % 5)].words[i] =
                  many[nonuniformEXT(i % 5)].words[i + 100] + many[nonuniformEXT(i % 5)].words.length();
            }
            """)
        .runOnEveryTarget(build -> {
          // The sends are the record load, the load, the store, a fence on Xe-LP, and the end of
          // thread.
          if (build.width() <= 16) {
            assertEquals(build.gpu() == Gpu.TGL ? 5 : 4, build.metadata().statistics().sends());
          }
        });
  }

  private static ResourceBindings bindBuffers(List<ByteBuffer> storageBuffers) {
    return new ResourceBindings().bind(0, 0, storageBuffers.stream().map(Descriptor::of).toList());
  }

  private static List<ByteBuffer> createRandomBuffers(IntUnaryOperator bytes, long seed) {
    var random = new Random(seed);
    return IntStream.range(0, BUFFER_COUNT)
        .mapToObj(n -> {
          byte[] content = new byte[bytes.applyAsInt(n)];
          random.nextBytes(content);
          return ResourceBindings.allocateMemory(content.length).put(0, content);
        })
        .toList();
  }

  private static byte getByteOrZero(ByteBuffer buffer, int offset) {
    return offset < buffer.limit() ? buffer.get(offset) : 0;
  }
}
