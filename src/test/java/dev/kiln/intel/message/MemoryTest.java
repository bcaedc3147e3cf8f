package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Statistics;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class MemoryTest {
  private static final int INVOCATION_COUNT = 40;
  private static final long ADDRESS = 0x7_ffff_ff00L;

  /** The members of a struct without padding, and its size. */
  private record StructLayout(String members, int bytes) {}

  private static final List<StructLayout> LAYOUTS =
      List.of(
          new StructLayout("uint8_t a; u8vec2 b; u8vec4 c;", 7),
          new StructLayout("uint16_t a; u16vec4 b; u8vec2 c; uint16_t d;", 14),
          new StructLayout("uint a; u8vec3 b; uint8_t c; u16vec3 d; uint16_t e; uvec3 f;", 28),
          new StructLayout("uint64_t a; u64vec3 b; uvec4 c; uvec2 d;", 56),
          new StructLayout("uvec4 a[9];", 144));

  /**
   * GLSL statements that load struct {@code k} into {@code r}, each through a different address
   * space.
   */
  private static final List<String> LOAD_STATEMENTS =
      List.of(
          "r = stored[k];",
          "r = readOnly[k];",
          "r = constants[k];",
          "r = pointer.records[k];",
          "common_[i] = stored[i]; barrier(); r = common_[k];",
          "for (uint n = 0; n < count; n++) own[(n + i) % 48] = stored[n]; r = own[(k +"
              + " i) % 48];");

  @TestFactory
  Stream<DynamicTest> copiesStructsOfEverySizeThroughEveryAddressSpace() {
    return LAYOUTS.stream()
        .flatMap(layout ->
            LOAD_STATEMENTS.stream()
                .map(loadStatement ->
                    DynamicTest.dynamicTest(
                        layout.members + " " + loadStatement,
                        () -> assertCopiesStructs(layout, loadStatement))));
  }

  /** Checks copies of a struct at a divergent index, a uniform index and a constant index. */
  private static void assertCopiesStructs(StructLayout layout, String loadStatement) {
    String source =
        """
        layout(local_size_x = 40) in;
        struct R { %s };
        layout(binding = 0, scalar) buffer Stored { R stored[]; };
        layout(binding = 1, scalar) readonly buffer ReadOnly { R readOnly[]; };
        layout(binding = 2, scalar) uniform Constants { R constants[40]; };
        layout(binding = 3, scalar) buffer Out { R copies[]; };
        layout(buffer_reference, scalar) buffer Pointer { R records[]; };
        layout(push_constant) uniform Push { Pointer pointer; Pointer result; uint chosen; uint count; };
        shared R common_[40];
        R own[48];
        R get(uint i, uint k) { R r; %s barrier(); return r; }
        void main() {
          uint i = gl_LocalInvocationIndex;
          copies[i] = get(i, i * 7 %% 40);
          copies[i + 40] = get(i, chosen);
          result.records[i] = get(i, 3);
        }
        """
            .formatted(layout.members, loadStatement);
    int size = layout.bytes;
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer records = createRandomBuffer(INVOCATION_COUNT * size + 15 & -16);
          ByteBuffer copies = ResourceBindings.allocateMemory(2 * INVOCATION_COUNT * size);
          ByteBuffer pointee = ResourceBindings.allocateMemory(INVOCATION_COUNT * size);
          var bindings =
              new ResourceBindings()
                  .bind(0, 3, Descriptor.of(copies))
                  .mapMemory(ADDRESS, records)
                  .mapMemory(2 * ADDRESS, pointee);
          IntStream.range(0, 3)
              .forEach(binding -> bindings.bind(0, binding, Descriptor.of(records)));
          bindings
              .pushConstants()
              .putLong(0, ADDRESS)
              .putLong(8, 2 * ADDRESS)
              .putInt(16, 39)
              .putInt(20, INVOCATION_COUNT);
          build.run(bindings);
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            assertArrayEquals(
                readStruct(records, i * 7 % INVOCATION_COUNT, size),
                readStruct(copies, i, size),
                "own " + i);
            assertArrayEquals(
                readStruct(records, 39, size),
                readStruct(copies, INVOCATION_COUNT + i, size),
                "uniform " + i);
            assertArrayEquals(
                readStruct(records, 3, size), readStruct(pointee, i, size), "constant " + i);
          }
        });
  }

  @Test
  void appliesEveryIntegerAtomicInEverySpace() {
    String source =
        """
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Cells { int cells[]; };
        layout(binding = 1) buffer Old { int old[]; };
        layout(binding = 2, r32i) uniform iimage2D image;
        layout(buffer_reference) buffer Pointer { int cells[]; };
        layout(push_constant) uniform Push { Pointer pointer; };
        shared int common_[40];
        #define ALL(F, AT, N) \\
          sum += F##Add(AT, x); F##Add(AT, 1); sum += F##Add(AT, -1); F##Xor(AT, 0x55); \\
          sum += F##Min(AT, 60); F##Max(AT, -x); F##Or(AT, 0x100); sum += F##And(AT, ~2); \\
          sum += F##CompSwap(AT, N, x); sum += F##Exchange(AT, sum);
        #define TEXEL image, ivec2(i % 8, i / 8)
        void main() {
          int i = int(gl_LocalInvocationIndex), x = i * 3 - 20, sum = 0;
          ALL(atomic, cells[i], 0x13c) old[i] = sum; sum = 0;
          ALL(atomic, pointer.cells[i], 0x13c) old[i + 40] = sum; sum = 0;
          common_[i] = 0;
          ALL(atomic, common_[i], 0x13c) old[i + 80] = sum; sum = 0;
          ALL(imageAtomic, TEXEL, 0x13c) old[i + 120] = sum;
        }
        """;
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer cells = ResourceBindings.allocateMemory(4 * INVOCATION_COUNT);
          ByteBuffer pointee = ResourceBindings.allocateMemory(4 * INVOCATION_COUNT);
          ByteBuffer old = ResourceBindings.allocateMemory(16 * INVOCATION_COUNT);
          Image image = Image.plane(Format.R32_SINT, 8, 5);
          var bindings =
              new ResourceBindings()
                  .bind(0, 0, Descriptor.of(cells))
                  .bind(0, 1, Descriptor.of(old))
                  .bind(0, 2, Descriptor.of(image))
                  .mapMemory(ADDRESS, pointee);
          bindings.pushConstants().putLong(0, ADDRESS);
          build.run(bindings);
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            int x = i * 3 - 20;
            int beforeAnd = Math.max(Math.min(x ^ 0x55, 60), -x) | 0x100;
            int beforeSwap = beforeAnd & ~2;
            int stored = x + 1 + (x ^ 0x55) + beforeAnd + beforeSwap;
            for (int space = 0; space < 4; space++) {
              assertEquals(
                  stored + (beforeSwap == 0x13c ? x : beforeSwap),
                  old.getInt(4 * (space * INVOCATION_COUNT + i)),
                  "space " + space);
            }
            for (ByteBuffer memory : List.of(cells, pointee, image.data())) {
              assertEquals(stored, memory.getInt(4 * i));
            }
          }
        });
  }

  @Test
  void aggregatesUniformAtomicAddPerThread() {
    String source =
        """
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Counted { uint count; uint tickets[]; };
        void main() {
          uint i = gl_LocalInvocationIndex;
          if (i % 4 != 0) tickets[i] = atomicAdd(count, 3) + 1;
        }
        """;
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer counterBuffer = ResourceBindings.allocateMemory(4 + 4 * INVOCATION_COUNT);
          build.run(new ResourceBindings().bind(0, 0, Descriptor.of(counterBuffer)));
          assertEquals(90, counterBuffer.getInt(0));
          assertArrayEquals(
              IntStream.range(0, 30).map(n -> 3 * n + 1).toArray(),
              IntStream.range(0, INVOCATION_COUNT)
                  .map(i -> counterBuffer.getInt(4 + 4 * i))
                  .filter(ticket -> ticket != 0)
                  .sorted()
                  .toArray());
        });
  }

  @TestFactory
  Stream<DynamicTest> appliesWideAndFloatAtomicsInEverySpace() {
    return Stream.of("pointer.cells", "bound", "common_")
        .map(cells -> DynamicTest.dynamicTest(cells, () -> assertContendedAtomics(cells)));
  }

  /** Checks atomics where all invocations update the same variables. */
  private static void assertContendedAtomics(String cells) {
    String source =
        """
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = 40) in;
        struct Cells { uint64_t sum; uint64_t olds; uint64_t once; float least; float total; float16_t most; };
        layout(binding = 0) buffer Bound { Cells bound; };
        layout(binding = 1) buffer Result { Cells result; };
        layout(binding = 2, r32f) uniform image2D image;
        layout(buffer_reference) buffer Pointer { Cells cells; };
        layout(push_constant) uniform Push { Pointer pointer; };
        shared Cells common_;
        void main() {
          uint i = gl_LocalInvocationIndex;
          common_ = Cells(0, 0, 0, 0, 0, 0.0hf);
          barrier();
          atomicAdd(CELLS.olds, atomicAdd(CELLS.sum, 3ul << 30));
          if (atomicCompSwap(CELLS.once, 0ul, 5ul << 40) == 0) atomicAdd(CELLS.total, 1000.0);
          atomicMin(CELLS.least, 3.0 - i);
          atomicAdd(CELLS.total, float(i));
          atomicMax(CELLS.most, float16_t(i));
          imageAtomicAdd(image, ivec2(0), float(i));
          memoryBarrier();
          barrier();
          result = CELLS;
        }
        """
            .replace("CELLS", cells);
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer result = ResourceBindings.allocateMemory(48);
          Image image = Image.plane(Format.R32_SFLOAT, 1, 1);
          var bindings =
              new ResourceBindings()
                  .mapMemory(ADDRESS, ResourceBindings.allocateMemory(48))
                  .bind(0, 0, Descriptor.of(ResourceBindings.allocateMemory(48)))
                  .bind(0, 1, Descriptor.of(result))
                  .bind(0, 2, Descriptor.of(image));
          bindings.pushConstants().putLong(0, ADDRESS);
          build.run(bindings);
          assertEquals(120L << 30, result.getLong(0));
          assertEquals((3 * 780L) << 30, result.getLong(8));
          assertEquals(5L << 40, result.getLong(16));
          assertEquals(-36, result.getFloat(24));
          assertEquals(1780, result.getFloat(28));
          assertEquals(39, Float.float16ToFloat(result.getShort(32)));
          assertEquals(780, image.data().getFloat(0));
        });
  }

  @TestFactory
  Stream<DynamicTest> indexesTableAndBindlessBufferArrays() {
    return Stream.of("5", "")
        .map(length ->
            DynamicTest.dynamicTest("[" + length + "]", () -> assertIndexesBufferArray(length)));
  }

  private static void assertIndexesBufferArray(String length) {
    String source =
        """
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Many { uint words[]; } many[%1$s];
        layout(binding = 1) uniform Constants { uvec4 words[8]; } constants[%1$s];
        layout(binding = 2) buffer Out { uvec4 results[]; };
        layout(push_constant) uniform Push { uint chosen; };
        void main() {
          uint i = gl_LocalInvocationIndex, own = i %% 5;
          results[i].x = many[nonuniformEXT(own)].words[i + 3] + constants[nonuniformEXT(own)].words[2].y;
          results[i].y = many[chosen].words[i + 1] + constants[chosen].words[5].z;
          if (own == 2) results[i].z = many[own].words[7];
          results[i].w = many[nonuniformEXT(own)].words.length();
          barrier();
          many[nonuniformEXT(own)].words[i + 2] = i;
        }
        """
            .formatted(length);
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          List<ByteBuffer> buffers =
              IntStream.range(0, 5).mapToObj(n -> createRandomBuffer(256 + 16 * n)).toList();
          List<ByteBuffer> initialBuffers =
              IntStream.range(0, 5).mapToObj(n -> createRandomBuffer(256 + 16 * n)).toList();
          ByteBuffer results = ResourceBindings.allocateMemory(16 * INVOCATION_COUNT);
          var bindings =
              new ResourceBindings()
                  .bind(0, 0, buffers.stream().map(Descriptor::of).toList())
                  .bind(0, 1, initialBuffers.stream().map(Descriptor::of).toList())
                  .bind(0, 2, Descriptor.of(results));
          bindings.pushConstants().putInt(0, 3);
          build.run(bindings);
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            ByteBuffer laneBuffer = initialBuffers.get(i % 5);
            assertEquals(
                laneBuffer.getInt(4 * i + 12) + laneBuffer.getInt(36), results.getInt(16 * i));
            assertEquals(
                initialBuffers.get(3).getInt(4 * i + 4) + initialBuffers.get(3).getInt(88),
                results.getInt(16 * i + 4));
            assertEquals(i % 5 == 2 ? laneBuffer.getInt(28) : 0, results.getInt(16 * i + 8));
            assertEquals(laneBuffer.limit() / 4, results.getInt(16 * i + 12));
            assertEquals(i, buffers.get(i % 5).getInt(4 * i + 8));
          }
        });
  }

  @Test
  void supportsThousandBindings() {
    int count = 1000;
    var source =
        new StringBuilder(
            "layout(local_size_x = 1) in; layout(binding = 0) buffer Out { uint words[]; };");
    var body = new StringBuilder();
    for (int n = 1; n < count; n++) {
      source.append("layout(binding = %1$d) buffer B%1$d { uint word; } b%1$d[2];".formatted(n));
      body.append("words[%1$d] = b%1$d[%1$d %% 2].word;".formatted(n));
    }
    new ComputeShader(source + "void main() {" + body + "}")
        .runOnEveryTarget(build -> {
          ByteBuffer words = ResourceBindings.allocateMemory(4 * count);
          var bindings = new ResourceBindings().bind(0, 0, Descriptor.of(words));
          for (int n = 1; n < count; n++) {
            bindings.bind(
                0,
                n,
                List.of(
                    Descriptor.of(ResourceBindings.allocateMemory(4).putInt(0, 2 * n)),
                    Descriptor.of(ResourceBindings.allocateMemory(4).putInt(0, 2 * n + 1))));
          }
          build.run(bindings);
          for (int n = 1; n < count; n++) {
            assertEquals(2 * n + n % 2, words.getInt(4 * n));
          }
        });
  }

  @Test
  void accessesPrivateVectorsAndComponentsWithOneMessageEach() {
    String source =
        """
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Out { uint count; uvec4 results[]; };
        void main() {
          uint i = gl_LocalInvocationIndex;
          uint odd[301];
          uvec4 quads[300];
          for (uint n = 0; n < count; n++) {
            quads[(n + i) % 300] = uvec4(i, n, 7, 0);
            odd[n] = n * i;
          }
          quads[i + 2][i % 4] = 99;
          quads[i + 3].z = odd[i % 5];
          results[i] = quads[i + 2] + uvec4(0, 0, quads[i + 3].z, quads[i + 4].y);
        }
        """;
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer results =
              ResourceBindings.allocateMemory(16 + 16 * INVOCATION_COUNT).putInt(0, 5);
          build.run(new ResourceBindings().bind(0, 0, Descriptor.of(results)));
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            int[] expected = {i, 2, 7, 0};
            expected[i % 4] = 99;
            expected[2] += i % 5 * i;
            expected[3] += 4;
            int[] actual = new int[4];
            results.asIntBuffer().get(4 + 4 * i, actual);
            assertArrayEquals(expected, actual, "lane " + i);
          }
        });
    try (var compiler = new Compiler()) {
      Statistics counts =
          compiler
              .compile(new ComputeShader(source).spirv(), CompileOptions.of(Gpu.TGL).withSimd(16))
              .statistics();
      assertEquals(List.of(4, 3), List.of(counts.spills(), counts.fills()));
    }
  }

  /** Returns pseudorandom bytes, seeded with the size {@code bytes}. */
  private static ByteBuffer createRandomBuffer(int bytes) {
    byte[] randomBytes = new byte[bytes];
    new Random(bytes).nextBytes(randomBytes);
    return ResourceBindings.allocateMemory(bytes).put(0, randomBytes);
  }

  private static byte[] readStruct(ByteBuffer memory, int index, int size) {
    byte[] record = new byte[size];
    memory.get(index * size, record);
    return record;
  }
}
