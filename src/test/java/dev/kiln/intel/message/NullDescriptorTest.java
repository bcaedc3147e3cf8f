package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Queries and reads of null descriptors return 0. */
class NullDescriptorTest {
  private static final int RESULT_COUNT = 16;

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          LINE_ARRAY  # sampler1DArray   # textureSize(t, i), textureSize(t, 0)
          PLANE       # sampler2D        # textureSize(t, 1), textureQueryLevels(t), textureLod(t, vec2(i), 0).x
          PLANE_ARRAY # sampler2DArray   # textureSize(t, i), textureQueryLevels(t)
          VOLUME      # sampler3D        # textureSize(t, i), texelFetch(t, ivec3(i), 0).x
          CUBE_ARRAY  # samplerCubeArray # textureSize(t, i), textureQueryLevels(t)
          PLANE_ARRAY # sampler2DMSArray # textureSize(t), textureSamples(t)
          BUFFER      # samplerBuffer    # textureSize(t), texelFetch(t, i).xyz
          BUFFER      # imageBuffer      # imageSize(t), imageLoad(t, i).xyz
          PLANE_ARRAY # image2DArray     # imageSize(t), imageLoad(t, ivec3(i)).x
          CUBE_ARRAY  # imageCubeArray   # imageSize(t), 0
          PLANE_ARRAY # image2DMSArray   # imageSize(t), imageSamples(t)
          """)
  void returnsZeroForNullImage(ImageViewType shape, String type, String expression) {
    String format = type.startsWith("image") ? ", rgba8" : "";
    Sampler sampler = Sampler.of(Sampler.Filter.NEAREST, Sampler.AddressMode.REPEAT);
    assertReturnsZero(
        createShader("layout(binding = 1%s) uniform %s t;".formatted(format, type), "", expression),
        Descriptor.of(Image.ofNull(shape), sampler));
  }

  @Test
  void returnsZeroForNullBuffer() {
    assertReturnsZero(
        createShader(
            "layout(binding = 1) buffer B { int head; int tail[]; } b[2];",
            "b[0].head = 5;",
            "b[0].tail.length(), b[nonuniformEXT(i & 1)].tail.length(), b[1].head,"
                + " atomicAdd(b[0].tail[i], 1)"),
        Descriptor.of(ResourceBindings.allocateMemory(0)));
  }

  @Test
  void returnsZeroForNullBufferAccessedByAddress() {
    assertReturnsZero(
        createShader(
                """
                #extension GL_EXT_shader_atomic_int64 : require
                layout(binding = 1) buffer B { int64_t wide; ivec2 tail[]; } b[2];
                """,
                "b[nonuniformEXT(i & 1)].tail[i] = ivec2(5);",
                "b[nonuniformEXT(i & 1)].tail[i], atomicAdd(b[1].wide, 1l), b[0].wide")
            .withRobustAccess(true),
        Descriptor.of(ResourceBindings.allocateMemory(0)));
  }

  private static ComputeShader createShader(
      String declarations, String statements, String expression) {
    return new ComputeShader(
        """
        %s
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Out { ivec4 results[]; };
        void main() { int i = int(gl_LocalInvocationIndex); %s results[i] = ivec4(%s); }
        """
            .formatted(declarations, statements, expression));
  }

  private static void assertReturnsZero(ComputeShader shader, Descriptor descriptor) {
    shader.runOnEveryTarget(build -> {
      byte[] results = new byte[RESULT_COUNT * Integer.BYTES];
      Arrays.fill(results, (byte) -1);
      build.run(
          new ResourceBindings()
              .bind(0, 0, Descriptor.of(ByteBuffer.wrap(results).order(ByteOrder.LITTLE_ENDIAN)))
              .bind(0, 1, List.of(descriptor, descriptor)));
      assertArrayEquals(new byte[results.length], results);
    });
  }
}
