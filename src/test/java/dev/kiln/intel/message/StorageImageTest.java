package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.sim.SimulationException;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the storage-image accesses that only some generations support. */
class StorageImageTest {
  private static final int SAMPLE_COUNT = 4;

  @ParameterizedTest
  @CsvSource({"PLANE, uimage2DMS, ivec2, 0", "PLANE_ARRAY, uimage2DMSArray, ivec3, 1"})
  void writesAndReadsSamplesOnXe2(ImageViewType viewType, String type, String vector, int layer) {
    String source =
        """
        #extension GL_ARB_sparse_texture2 : require
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Out { uint results[]; };
        layout(binding = 1, r32ui) uniform %s t;
        void main() {
          int i = int(gl_LocalInvocationIndex);
          %s at = %2$s(ivec3(i / 4 & 3, i / 16, 1));
          imageStore(t, at, i & 3, uvec4(100 + i));
          uvec4 texel;
          bool resident = sparseTexelsResidentARB(sparseImageLoadARB(t, at, i & 3, texel));
          results[i] = imageLoad(t, at, i & 3).x + (resident ? texel.x : 0);
        }
        """
            .formatted(type, vector);
    new ComputeShader(source)
        .runOnTargets(
            List.of(Gpu.LNL),
            build -> {
              Image image =
                  Image.allocate(viewType, Format.R32_UINT, 4, 2, layer + 1, 1, SAMPLE_COUNT);
              ByteBuffer results = ResourceBindings.allocateMemory(32 * Integer.BYTES);
              build.run(
                  new ResourceBindings()
                      .bind(0, 0, Descriptor.of(results))
                      .bind(0, 1, Descriptor.of(image)));
              for (int i = 0; i < 32; i++) {
                assertEquals(
                    100 + i, image.read(new int[] {i / 4 & 3, i / 16, layer}, 0, i & 3)[0]);
                assertEquals(2 * (100 + i), results.getInt(i * Integer.BYTES));
              }
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          TGL # a write   # imageStore(t, ivec2(0), 1, uvec4(1));
          DG2 # a write   # imageStore(t, ivec2(0), 1, uvec4(1));
          TGL # an atomic # imageAtomicAdd(t, ivec2(0), 1, 1);
          DG2 # an atomic # imageAtomicAdd(t, ivec2(0), 1, 1);
          LNL # an atomic # imageAtomicAdd(t, ivec2(0), 1, 1);
          """)
  void rejectsMultisampledAccessWithoutMessage(Gpu gpu, String access, String statement) {
    String source =
        "layout(binding = 0, r32ui) uniform uimage2DMS t; void main() {" + statement + "}";
    byte[] spirv = new ComputeShader(source).spirv();
    try (var compiler = new Compiler()) {
      var error =
          assertThrows(
              CompileException.class, () -> compiler.compile(spirv, CompileOptions.of(gpu)));
      String message = String.valueOf(error.getMessage());
      assertTrue(message.matches(".*" + access + " .. a multisampled storage image.*"), message);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "R8G8B8A8_UNORM, true, true",
    "B8G8R8A8_UNORM, false, true",
    "A2R10G10B10_UNORM_PACK32, false, true",
    "R5G6B5_UNORM_PACK16, false, false"
  })
  void readsOnlyFormatsSupportedByDevice(Format format, boolean onXeLp, boolean onLater) {
    String source =
        """
        #extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) buffer Out { vec4 result; };
        layout(binding = 1) uniform image2D t;
        void main() {
          imageStore(t, ivec2(0), vec4(1, 0, 0, 1));
          result = imageLoad(t, ivec2(0));
        }
        """;
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer result = ResourceBindings.allocateMemory(16);
          ResourceBindings bindings =
              new ResourceBindings()
                  .bind(0, 0, Descriptor.of(result))
                  .bind(0, 1, Descriptor.of(Image.plane(format, 1, 1)));
          if (build.gpu() == Gpu.TGL ? onXeLp : onLater) {
            build.run(bindings);
            assertEquals(1, result.getFloat(0));
            assertEquals(0, result.getFloat(2 * Float.BYTES));
          } else {
            var error = assertThrows(SimulationException.class, () -> build.run(bindings));
            String message = String.valueOf(error.getMessage());
            assertTrue(message.contains("no typed read of " + format), message);
          }
        });
  }
}
