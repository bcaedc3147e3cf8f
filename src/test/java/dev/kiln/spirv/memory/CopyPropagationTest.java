package dev.kiln.spirv.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Metadata;
import dev.kiln.spirv.AssemblyDispatch;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests large aggregates that are copied or passed by value. Each dword of an input buffer contains
 * its own index, so a result identifies the dword that was read.
 */
final class CopyPropagationTest {
  private static final int INVOCATION_COUNT = 8;
  private static final int ITEM_DWORD_COUNT = 132;
  private static final int INPUT_DWORD_COUNT = 4096;
  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL);

  /** glslang copies member by member for the first, and with OpCopyLogical for the second. */
  private static final List<String> ENVIRONMENTS = List.of("vulkan1.1", "vulkan1.3");

  private static final String DECLARATIONS =
      """
      #version 460
      layout(local_size_x = 8) in;
      struct Item { uint count; uint words[131]; };
      struct Cell { uvec3 key; uint pair[2]; bool flag; };
      layout(binding = 0) buffer Results { uint results[]; };
      layout(binding = 1) buffer Items { Item items[]; };
      layout(binding = 2) buffer Alias { uint alias[]; };
      layout(binding = 3) uniform Padded { uint padded[70]; };
      layout(binding = 4) uniform Cells { Cell cells[40]; };
      layout(binding = 5, row_major) uniform Matrices { mat4 matrices[9]; };
      layout(binding = 6) restrict buffer Restricted { Item restricted[]; };
      layout(push_constant) uniform Push { uint pushed[60]; };
      shared Item sharedItem;
      uint pick(Item item, uint index) { return item.words[index]; }
      uint pickNested(Item item, uint index) { return pick(item, index) + item.count; }
      uint sumConst(const Item item, uint count) {
        uint sum = 0;
        for (uint j = 0; j < count; j++) { sum += item.words[j]; alias[132 * gl_LocalInvocationIndex + j + 2] = 0; }
        return sum;
      }
      """;

  /** {@code body} sets {@code r} for invocation {@code i}; {@code x} is {@code 7 * i}. */
  record Case(String name, boolean needsCopy, String body, IntUnaryOperator expected) {
    @Override
    public String toString() {
      return name;
    }
  }

  /** The initial value of {@code items[i].words[index]}. */
  private static int computeDword(int i, int index) {
    return ITEM_DWORD_COUNT * i + 1 + index;
  }

  static Stream<Case> createUnchangedSourceCases() {
    return Stream.of(
        new Case("argument", false, "r = pick(items[i], x);", i -> computeDword(i, 7 * i)),
        new Case(
            "copy of a copy",
            false,
            "r = pickNested(items[i], x);",
            i -> computeDword(i, 7 * i) + ITEM_DWORD_COUNT * i),
        new Case("std140 array", false, "uint a[70] = padded; r = a[x + 1];", i -> 28 * i + 4),
        new Case("push constants", false, "uint a[60] = pushed; r = a[x];", i -> 7 * i),
        new Case(
            "array of structures",
            false,
            """
            Cell a[40] = cells; uvec3 key = a[x / 2].key;
            r = key.x + key.z + 1000 * a[i].pair[x & 1] + a[3].key[i % 3] + uint(a[i].flag);
            """,
            i -> 32 * (7 * i / 2) + 2 + 1000 * (16 * i + 4 + 4 * (i & 1)) + 48 + i % 3 + 1),
        new Case(
            "row-major matrices",
            false,
            "mat4 a[9] = matrices; uvec4 c = floatBitsToUint(a[i][x & 3]); r = c.x + 1000 * c.w;",
            i -> 1001 * (16 * i + (7 * i & 3)) + 12_000),
        new Case(
            "other member written",
            false,
            "Item t = items[i]; t.count += 5; r = t.words[x] + t.count;",
            i -> computeDword(i, 7 * i) + ITEM_DWORD_COUNT * i + 5),
        new Case(
            "read in a loop",
            false,
            "Item t = items[i]; for (uint j = 0; j < i; j++) r += t.words[j];",
            i -> i * computeDword(i, 0) + i * (i - 1) / 2),
        new Case(
            "copied in each iteration",
            false,
            "for (uint j = 0; j <= i; j++) { r = pick(items[i], x); items[i].words[x] += 2; }",
            i -> computeDword(i, 7 * i) + 2 * i),
        new Case(
            "restrict source",
            false,
            "Item t = restricted[i]; alias[i] = 0; r = t.words[x];",
            i -> computeDword(i, 7 * i)),
        new Case(
            "shared source",
            false,
            "sharedItem.words[x] = i + 3; barrier(); r = pick(sharedItem, 49 - x);",
            i -> 10 - i));
  }

  static Stream<Case> createModifiedSourceOrCopyCases() {
    IntUnaryOperator original = i -> computeDword(i, 7 * i);
    return Stream.of(
        new Case(
            "source written",
            true,
            "Item t = items[i]; items[i].words[x] = 0; r = t.words[x];",
            original),
        new Case(
            "alias written",
            true,
            "Item t = items[i]; alias[132 * i + 1 + x] = 0; r = t.words[x];",
            original),
        new Case(
            "atomic on the source",
            true,
            "Item t = items[i]; atomicAdd(items[i].words[x], 9); r = t.words[x];",
            original),
        new Case(
            "restrict source written",
            true,
            "Item t = restricted[i]; restricted[i].words[x] = 0; r = t.words[x];",
            original),
        new Case(
            "copy written in one branch",
            true,
            "Item t = items[i]; if (i == 2) t.words[14] = 5; r = t.words[x];",
            i -> i == 2 ? 5 : computeDword(i, 7 * i)),
        new Case(
            "copied again in one branch",
            true,
            "Item t = items[i]; if (i < 3) t = items[8]; r = t.words[x];",
            i -> computeDword(i < 3 ? 8 : i, 7 * i)),
        new Case(
            "source written later in a loop",
            true,
            """
            Item t = items[i];
            for (uint j = 0; j <= i; j++) { if (j > 0) r += t.words[x]; items[i].words[x] = 0; }
            """,
            i -> i * computeDword(i, 7 * i)),
        new Case(
            "copy written later in an outer loop",
            true,
            """
            Item t = items[i];
            for (uint j = 0; j <= i; j++) { for (uint k = 0; k <= i; k++) r = t.words[x]; t.words[x] += 3; }
            """,
            i -> computeDword(i, 7 * i) + 3 * i),
        new Case(
            "value loaded before a loop that writes its source",
            true,
            "r = sumConst(items[i], i);",
            i -> i * computeDword(i, 0) + i * (i - 1) / 2),
        new Case(
            "source of a second copy written",
            true,
            "Item t = items[i]; Item u = t; for (uint j = 0; j <= i; j++) { r = u.words[x];"
                + " items[i].words[x] = j; }",
            original),
        new Case(
            "first copy written",
            true,
            "Item t = items[i]; Item u = t; t.words[x] = 1; r = u.words[x] + t.words[x];",
            i -> computeDword(i, 7 * i) + 1),
        new Case(
            "swap",
            true,
            "Item t = items[i]; items[i] = restricted[i + 1]; restricted[i + 1] = t; r ="
                + " items[i].words[x] + 10000 * restricted[i + 1].words[x];",
            i -> computeDword(i + 1, 7 * i) + 10_000 * computeDword(i, 7 * i)),
        new Case(
            "shared source across barriers",
            true,
            """
            sharedItem.words[x] = i + 3; barrier();
            Item t = sharedItem; barrier();
            sharedItem.words[x] = 0; barrier();
            r = t.words[49 - x];
            """,
            i -> 10 - i),
        new Case(
            "barrier later in a loop",
            true,
            "Item t = items[i]; for (uint j = 0; j <= alias[1]; j++) { r = t.words[x]; barrier();"
                + " }",
            original));
  }

  @ParameterizedTest
  @MethodSource({"createUnchangedSourceCases", "createModifiedSourceOrCopyCases"})
  void readsTheValueAtTheTimeOfTheCopy(Case test) {
    String source =
        DECLARATIONS
            + "void main() { uint i = gl_LocalInvocationIndex, x = results[i], r = 0;\n"
            + test.body()
            + "\nresults[i] = r; }";
    try (var compiler = new Compiler()) {
      for (Gpu gpu : GPUS) {
        String environment = ENVIRONMENTS.get(gpu == Gpu.TGL ? 0 : 1);
        CompileOptions options = CompileOptions.of(gpu).withRobustAccess(gpu == Gpu.DG2);
        byte[] elf = compiler.compile(compileSource(source, environment), options).elf();
        String message = environment + " on " + gpu;
        ByteBuffer results = runShader(elf);
        for (int i = 0; i < INVOCATION_COUNT; i++) {
          assertEquals(test.expected().applyAsInt(i), results.getInt(4 * i), message);
        }
        Metadata metadata = readMetadata(elf);
        int sendCount = metadata.statistics().sends() + metadata.statistics().spills();
        assertEquals(test.needsCopy(), sendCount > 14, message + ": " + sendCount + " sends");
      }
    }
  }

  /** Copies 48 dwords with OpCopyMemory; {@code between} runs before dword {@code i} is read. */
  @ParameterizedTest
  @ValueSource(strings = {"", "OpStore %at %c5", "%old = OpAtomicIAdd %int %at %c1 %c0 %c9"})
  void readsThroughOpCopyMemory(String between) {
    new AssemblyDispatch()
        .setDeclarations(
            "%view %copy",
            """
            OpDecorate %fixed ArrayStride 4; OpDecorate %fixed_block Block
            OpMemberDecorate %fixed_block 0 Offset 0; OpDecorate %view Aliased; OpDecorate %words Aliased
            OpDecorate %view DescriptorSet 0; OpDecorate %view Binding 0
            """,
            """
            %fixed = OpTypeArray %int %c48; %fixed_block = OpTypeStruct %fixed
            %block_pointer = OpTypePointer StorageBuffer %fixed_block
            %fixed_pointer = OpTypePointer StorageBuffer %fixed
            %view = OpVariable %block_pointer StorageBuffer
            %local = OpTypePointer Private %fixed; %local_word = OpTypePointer Private %int
            %copy = OpVariable %local Private
            """)
        .assertResults(
            "%source = OpAccessChain %fixed_pointer %view %c0; OpCopyMemory %copy %source\n"
                + between
                + """

                %element = OpAccessChain %local_word %copy %i; %value = OpLoad %int %element
                %sum = OpIAdd %int %value %c7; OpStore %at %sum; OpReturn
                """,
            i -> 107 + i);
  }

  @Test
  void readsThroughCopyOfPhysicalBuffer() {
    new ComputeShader(
            """
            layout(local_size_x = 8) in;
            layout(buffer_reference, std140) buffer Source { uint words[40]; };
            layout(binding = 0) buffer Data { Source source; uint results[]; };
            void main() {
              uint copy[40] = source.words;
              results[gl_LocalInvocationIndex] = copy[39 - gl_LocalInvocationIndex];
            }
            """)
        .runOnEveryTarget(build -> {
          long address = 1L << 32;
          ByteBuffer data =
              ResourceBindings.allocateMemory(8 + 4 * INVOCATION_COUNT).putLong(0, address);
          build.run(
              new ResourceBindings()
                  .bind(0, 0, Descriptor.of(data))
                  .mapMemory(address, createDwords(160, index -> index)));
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            assertEquals(4 * (39 - i), data.getInt(8 + 4 * i));
          }
          assertTrue(build.metadata().statistics().sends() < 8);
        });
  }

  @Test
  void compilesLargeArgumentWithoutScratch() {
    for (Metadata metadata : compileLargeStructure("f[i] = pick(s[i], u[i]);")) {
      assertEquals(0, metadata.execution().scratchBytes());
      assertTrue(metadata.statistics().instructions() < 30, metadata.statistics().toString());
    }
  }

  /** The array occupies 150 KiB of Xe2's 256 KiB of scratch, so the copy must not also spill. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "S t = s[i]; t.m[u[i]].x = 1.0; f[i] = pick(t, u[i + 1]);",
        "S t = s[i]; f[i] = 1.0; t.m[u[i]].y = f[0]; s[i] = t;"
      })
  void copiesLargeStructureWithoutSpills(String body) {
    for (Metadata metadata : compileLargeStructure(body)) {
      assertTrue(metadata.statistics().spills() <= 4 * 600 + 4, metadata.statistics().toString());
    }
  }

  private static List<Metadata> compileLargeStructure(String body) {
    String source =
        """
        #version 460
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer U { uint u[]; };
        layout(binding = 1) buffer F { float f[]; };
        struct S { vec4 m[600]; };
        layout(binding = 2) buffer Items { S s[]; };
        float pick(S item, uint index) { return item.m[index].x; }
        void main() { uint i = gl_GlobalInvocationID.x; %s }
        """
            .formatted(body);
    try (var compiler = new Compiler()) {
      return ENVIRONMENTS.stream()
          .map(environment -> compileSource(source, environment))
          .map(spirv -> readMetadata(compiler.compile(spirv, CompileOptions.of(Gpu.LNL)).elf()))
          .toList();
    }
  }

  private static byte[] compileSource(String source, String environment) {
    try (var compiler = new SourceCompiler()) {
      return compiler.compile(
          source,
          "test.comp",
          SourceOptions.of(Language.GLSL)
              .withStage(SourceStage.COMPUTE)
              .withEnvironment(TargetEnvironment.parse(environment)));
    }
  }

  private static Metadata readMetadata(byte[] elf) {
    return ElfReader.read(elf).kernels().getFirst().metadata();
  }

  private static ByteBuffer runShader(byte[] elf) {
    ByteBuffer results = createDwords(INVOCATION_COUNT, index -> 7 * index);
    Descriptor items = Descriptor.of(createDwords(INPUT_DWORD_COUNT, index -> index));
    Descriptor constants = Descriptor.of(createDwords(INPUT_DWORD_COUNT, index -> index));
    ResourceBindings bindings =
        new ResourceBindings()
            .bind(0, 0, Descriptor.of(results))
            .bind(0, 1, items)
            .bind(0, 2, items)
            .bind(0, 3, constants)
            .bind(0, 4, constants)
            .bind(0, 5, constants)
            .bind(0, 6, Descriptor.of(createDwords(INPUT_DWORD_COUNT, index -> index)));
    bindings.pushConstants().put(0, createDwords(60, index -> index), 0, 240);
    ((ExecutableShader.Compute) Driver.load(elf)).dispatch(bindings, new DispatchSize(1, 1, 1));
    return results;
  }

  private static ByteBuffer createDwords(int dwordCount, IntUnaryOperator valueAt) {
    ByteBuffer buffer = ResourceBindings.allocateMemory(Integer.BYTES * dwordCount);
    for (int index = 0; index < dwordCount; index++) {
      buffer.putInt(Integer.BYTES * index, valueAt.applyAsInt(index));
    }
    return buffer;
  }
}
