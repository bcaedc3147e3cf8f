package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks that exactly the results that Vulkan leaves undefined are excluded from comparison. */
class UndefinedResultsTest {
  private final Compiler compiler = new Compiler();

  @AfterEach
  void close() {
    compiler.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          24 # m[i] = n[i] + 1u;
          23 # m[i] = 100u / i;
           0 # uint never; m[i] = never;
          24 # uint never; m[i] = never & 0u;
           5 # uint some; if (i < 5u) some = 3u; m[i] = some;
           0 # m[i] = board[i];
          24 # board[i] = i; barrier(); m[i] = board[23u - i];
           0 # board[i] = i; m[i] = board[23u - i];
           0 # board[i] = i; barrier(); m[i] = board[23u - i]; board[i] = 0u;
           0 # m[0] = i;
           1 # m[0] = 7u;
           1 # m[i + 1u] = atomicAdd(m[0], i + 1u);
           0 # atomicExchange(m[0], i);
          20 # uint a[20]; for (uint k = 0u; k < 20u; k++) a[k] = n[k]; m[i] = a[i];
          12 # if (i % 2u == 0u) m[i] = subgroupShuffleXor(i, 2u);
           0 # if (i % 2u == 0u) m[i] = subgroupShuffleXor(i, 1u);
           0 # y[i] = sqrt(-x[i]);
          24 # y[i] = floor(float(i) * 0.25);
          16 # y[i] = floor(float(i + 1u) / 3.0);
           5 # y[i] = mix(1e38, 1e38, float(i) - 1.0);
          24 # m[i] = floatBitsToUint(x[i] / 3.0) >> 31;
           0 # m[i] = floatBitsToUint(x[i] / 3.0) & 1u;
           0 # m[i] = 1u; if (x[i] / 3.0 * 3.0 == x[i]) m[i] = 2u;
          24 # uint k = 0u; while (x[i] / 3.0 * 3.0 < x[i] && k < 3u) k++; m[i] = k; y[i] = 1.0;
          """)
  void countsComparableDwords(int dwordCount, String statements) {
    assertEquals(dwordCount * Integer.BYTES, createTestCase(statements).countOutputBytes(true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          out-of-bounds store                 # board[i + 1u] = 0u;
          out-of-bounds store                 # uint a[2][20]; a[0][i] = 1u; m[i] = a[1][0];
          barrier in divergent control flow # if (i < 8u) barrier();
          infinite loop                        # while (n[0] < 99u) m[i] = 0u;
          execution exceeds the limit of 200000 steps                       # for (uint k = 0u; k < 1000000u; k++) m[i] = k;
          """)
  void reportsCauseOfUndefinedBehavior(String reason, String statements) {
    assertEquals(
        reason,
        assertThrows(UndefinedBehaviorException.class, () -> createTestCase(statements))
            .getMessage());
  }

  @ParameterizedTest
  @CsvSource({
    "nonuniformEXT(i & 1u), 4u, false, true",
    "nonuniformEXT(i & 1u), 4u, true, false",
    "nonuniformEXT(i & 1u), 0u, false, false",
    "1, 4u, false, false"
  })
  void allowsOutOfBoundsFaultOnlyForNonUniformBuffer(
      String index, String offset, boolean robust, boolean mayFault) {
    String source =
        """
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Many { uint words[]; } many[2];
        void main() {
          uint i = gl_LocalInvocationIndex;
          many[%s].words[%s << 26] = 1u;
        }
        """
            .formatted(index, offset);
    CompileOptions options = CompileOptions.of(Gpu.TGL).withRobustAccess(robust);
    TestCase testCase =
        new ShaderUnderTest(compiler, TestShaders.compileGlsl("comp", source), options)
            .createTestCase(8, InputDistribution.SMALL, 0, 200_000);
    assertEquals(mayFault, testCase.tracker().mayFault());
  }

  private TestCase createTestCase(String statements) {
    byte[] spirv = TestShaders.compileGlsl("comp", GlslSources.createComputeShader(statements));
    return new ShaderUnderTest(compiler, spirv, CompileOptions.of(Gpu.TGL))
        .createTestCase(8, InputDistribution.SMALL, 0, 200_000);
  }
}
