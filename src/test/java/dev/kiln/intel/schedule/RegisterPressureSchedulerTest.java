package dev.kiln.intel.schedule;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class RegisterPressureSchedulerTest {
  /** At SIMD16 on Xe-LP, this many live values need 144 registers. */
  private static final int LOOKUP_COUNT = 72;

  private static final int INVOCATION_COUNT = 128;

  /** Each load is as large as its address, so it frees nothing unless the address sinks too. */
  private static final ComputeShader REVERSED_LOOKUPS =
      new ComputeShader(
          """
          layout(local_size_x = 128) in;
          layout(binding = 0) buffer Data { uint data[]; };
          shared uint table[128];
          void main() {
            uint id = gl_LocalInvocationIndex, key = data[id], sum = 0;
            table[id] = id * id;
            barrier();
            %s
            %s
            data[id] = sum;
          }
          """
              .formatted(
                  IntStream.range(0, LOOKUP_COUNT)
                      .mapToObj(i -> "uint t%d = table[key ^ %du];".formatted(i, i))
                      .collect(joining()),
                  IntStream.range(0, LOOKUP_COUNT)
                      .mapToObj(i ->
                          "sum = (sum << 1) ^ t%d ^ (sum >> 31);".formatted(LOOKUP_COUNT - 1 - i))
                      .collect(joining())));

  @Test
  void sinksLoadsWithTheirAddressesInsteadOfSpilling() {
    try (var compiler = new Compiler()) {
      CompileOptions options = CompileOptions.of(Gpu.TGL).withSimd(16);
      assertEquals(0, compiler.compile(REVERSED_LOOKUPS.spirv(), options).statistics().spills());
    }
    REVERSED_LOOKUPS.runOnTargets(
        List.of(Gpu.TGL),
        build -> {
          ByteBuffer data = ResourceBindings.allocateMemory(Integer.BYTES * INVOCATION_COUNT);
          for (int id = 0; id < INVOCATION_COUNT; id++) {
            data.putInt(Integer.BYTES * id, id * 5 % INVOCATION_COUNT);
          }
          build.run(new ResourceBindings().bind(0, 0, Descriptor.of(data)));
          for (int id = 0; id < INVOCATION_COUNT; id++) {
            int expected = 0;
            for (int i = LOOKUP_COUNT - 1; i >= 0; i--) {
              int index = (id * 5 % INVOCATION_COUNT) ^ i;
              expected = Integer.rotateLeft(expected, 1) ^ (index * index);
            }
            assertEquals(expected, data.getInt(Integer.BYTES * id), "invocation " + id);
          }
        });
  }
}
