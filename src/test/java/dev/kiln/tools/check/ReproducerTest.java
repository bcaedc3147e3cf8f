package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.glsl.SourceCompiler;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checks miscompiled code on a device. The failure's script must fail with that code and pass with
 * the correct code.
 */
@Tag("slow")
class ReproducerTest {
  private static final CompileOptions TARGET = CompileOptions.of(Gpu.DG2);
  private static final String PRELUDE =
      """
      #extension GL_KHR_shader_subgroup_basic : require
      layout(local_size_x = 8) in;
      layout(constant_id = 3) const float SCALE = 1.0;
      #define I gl_LocalInvocationIndex
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        layout(binding = 0) buffer Data { uint8_t bytes[16]; uint sizes[]; } data[2];
        layout(push_constant) uniform Parameters { uint increment; };
        void main() {
          data[0].sizes[I] = data[0].sizes.length() + gl_SubgroupSize + increment;
          data[1].bytes[2 * I] += uint8_t(FACTOR);
        }
        """,
        """
        layout(set = 1, binding = 2) buffer Data { double doubles[8]; uint pairs[8]; float16_t halves[8]; };
        layout(binding = 0) uniform Parameters { vec4 x[8]; };
        void main() {
          doubles[I] = double(x[I].x) / 3.0;
          halves[I] = float16_t(x[I].y) * 0.3hf;
          pairs[I] = packHalf2x16(x[I].zw * 0.3 * SCALE * FACTOR);
        }
        """,
        """
        layout(binding = 0) uniform sampler2D sources[2];
        layout(binding = 1) uniform textureBuffer weights;
        layout(binding = 2, rgba32f) uniform image2DArray layers;
        void main() {
          vec2 position = vec2(I) * 0.3;
          vec4 color = textureLod(sources[0], position, 0.0) + textureLod(sources[1], position, 0.0);
          imageStore(layers, ivec3(I, 1, 2), color * texelFetch(weights, int(I)) * FACTOR);
        }
        """,
        """
        layout(buffer_reference) buffer Values { uint at[]; };
        layout(binding = 0) buffer Data { Values values; Values copy; };
        void main() {
          values.at[I] += FACTOR;
          if (I == 0) copy = values;
        }
        """
      })
  void reproducesFailure(String source) {
    byte[] correct = new ComputeShader(PRELUDE + source.replace("FACTOR", "2")).spirv();
    byte[] mutant = new ComputeShader(PRELUDE + source.replace("FACTOR", "3")).spirv();
    CompileOptions options = TARGET.withConstant(3, 0.25).withSubgroupSize(16);
    CheckResult result;
    try (var compiler = new Compiler();
        var runner = new DeviceRunner(() -> ComputeDevice.openSimulator(Gpu.DG2))) {
      var shader = new ShaderUnderTest(compiler, correct, options);
      result =
          new DifferentialTester(shader, compiler.compile(mutant, options).elf(), runner).run(0);
    }
    String script =
        "#!amber\n" + Objects.requireNonNull(result.reproducer(), result.detail()).script();

    Outcome mutantOutcome =
        runScript(
            script,
            (compiler, _, settings) -> Amber.Loader.SIMULATOR.load(compiler, mutant, settings));
    assertEquals(Outcome.Status.FAILED, mutantOutcome.status());
    assertTrue(mutantOutcome.detail().contains(", expected "), mutantOutcome.detail());
    try (var runner = new DeviceRunner(() -> ComputeDevice.openSimulator(Gpu.DG2))) {
      assertEquals("", runScript(script, Amber.Loader.ofDevice(runner)).detail());
    }
  }

  private static Outcome runScript(String script, Amber.Loader loader) {
    try (var amber = new Amber(TARGET, loader, new SourceCompiler())) {
      return amber.run(script);
    }
  }
}
