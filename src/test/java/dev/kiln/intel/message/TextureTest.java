package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Lookup;
import dev.kiln.image.SampledImage;
import dev.kiln.image.Sampler;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/**
 * Compares each texture operation with the reference sampler, in a compute shader with derivative
 * groups.
 */
class TextureTest {
  private static final int INVOCATION_COUNT = 32;
  private static final int LEVEL_COUNT = 3;
  private static final Sampler SAMPLER =
      Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.REPEAT);

  /**
   * The inputs of one invocation: the coordinates {@code c} and the index {@code index} in the
   * shader.
   */
  private record Invocation(SampledImage texture, Image image, int index) {
    static float[] generateCoordinates(int i) {
      var random = new Random(i / 4 * 7919L);
      float[] c = new float[4];
      for (int axis = 0; axis < c.length; axis++) {
        c[axis] =
            random.nextFloat(-1, 2)
                + (i & 1) * random.nextFloat(0.15f)
                + (i >> 1 & 1) * random.nextFloat(0.2f);
      }
      return c;
    }

    Lookup createLookup() {
      return Lookup.of(generateCoordinates(index));
    }

    /** Returns the value of the shader variable {@code l}. */
    float computeExplicitLod() {
      return index % 7 * 0.25f;
    }

    float computeImplicitLod() {
      return texture.computeLod(
          generateCoordinates(index & ~3), computeQuadDelta(1), computeQuadDelta(2));
    }

    float[] computeQuadDelta(int lane) {
      float[] result = generateCoordinates((index & ~3) | lane);
      for (int axis = 0; axis < result.length; axis++) {
        result[axis] -= generateCoordinates(index & ~3)[axis];
      }
      return result;
    }

    float computeGradientLod() {
      return texture.computeLod(
          generateCoordinates(index),
          new float[] {0.3f, 0.1f, computeExplicitLod() / 4},
          new float[] {computeExplicitLod() / 4, 0.2f, 0.1f});
    }

    int[] sampleTexture(Lookup lookup, float level) {
      return texture.sample(lookup, level);
    }

    int[] sampleWithComparison(Lookup lookup, float level) {
      int result = sampleTexture(lookup.withReference(0.5f), level)[0];
      return new int[] {result, result, result, result};
    }
  }

  /**
   * A GLSL expression and its expected value. In it, {@code t} is the texture and {@code s} its
   * shadow sampler.
   */
  private record TextureCase(String expression, Function<Invocation, int[]> expected) {}

  private record TextureKind(
      String suffix, ImageViewType viewType, int axisCount, int coordinateCount) {
    String formatCoordinates() {
      return "c." + "xyzw".substring(0, coordinateCount);
    }

    String formatVector(String prefix, String values) {
      return axisCount == 1
          ? "(" + prefix + "vec3(" + values + ").x)"
          : prefix + "vec" + axisCount + "(" + prefix + "vec3(" + values + "))";
    }
  }

  @TestFactory
  Stream<DynamicTest> samplesEveryViewType() {
    return Stream.of(
            new TextureKind("1D", ImageViewType.LINE, 1, 1),
            new TextureKind("1DArray", ImageViewType.LINE_ARRAY, 1, 2),
            new TextureKind("2D", ImageViewType.PLANE, 2, 2),
            new TextureKind("2DArray", ImageViewType.PLANE_ARRAY, 2, 3),
            new TextureKind("3D", ImageViewType.VOLUME, 3, 3),
            new TextureKind("Cube", ImageViewType.CUBE, 3, 3),
            new TextureKind("CubeArray", ImageViewType.CUBE_ARRAY, 3, 4))
        .map(kind ->
            DynamicTest.dynamicTest(
                kind.suffix, () -> assertTextureCases(kind, createCases(kind))));
  }

  private static List<TextureCase> createCases(TextureKind kind) {
    String gradients =
        kind.formatVector("", "0.3, 0.1, l / 4") + ", " + kind.formatVector("", "l / 4, 0.2, 0.1");
    String c = kind.formatCoordinates();
    String size =
        "textureSize(t, i % 3)" + ", 0".repeat(4 - kind.coordinateCount + (isCube(kind) ? 1 : 0));
    List<TextureCase> cases =
        new ArrayList<>(
            List.of(
                new TextureCase(
                    "textureLod(t, " + c + ", l)",
                    lane -> lane.sampleTexture(lane.createLookup(), lane.computeExplicitLod())),
                new TextureCase(
                    "textureLod(t, " + c + ", 0)",
                    lane -> lane.sampleTexture(lane.createLookup(), 0)),
                new TextureCase(
                    "textureGrad(t, " + c + ", " + gradients + ")",
                    lane -> lane.sampleTexture(lane.createLookup(), lane.computeGradientLod())),
                new TextureCase(
                    "textureGradClampARB(t, " + c + ", " + gradients + ", l)",
                    lane ->
                        lane.sampleTexture(
                            lane.createLookup().withMinLod(lane.computeExplicitLod()),
                            lane.computeGradientLod())),
                new TextureCase(
                    "vec4(" + size + ")", lane -> toFloatBits(lane.image.size(lane.index % 3))),
                new TextureCase(
                    "vec4(textureQueryLevels(t), 0, 0, 0)", _ -> toFloatBits(LEVEL_COUNT))));
    if (!isCube(kind)) {
      String offset = kind.formatVector("i", "-3, 2, 1");
      String texel =
          "ivec4(i % 2, i / 2 % 2, i / 4 % 2, 0)." + "xyzw".substring(0, kind.coordinateCount);
      cases.addAll(
          List.of(
              new TextureCase(
                  "texture(t, " + c + ")",
                  lane -> lane.sampleTexture(lane.createLookup(), lane.computeImplicitLod())),
              new TextureCase(
                  "textureOffset(t, " + c + ", " + offset + ", l)",
                  lane ->
                      lane.sampleTexture(
                          lane.createLookup().withOffset(-3, 2, 1),
                          lane.computeImplicitLod() + lane.computeExplicitLod())),
              new TextureCase(
                  "textureClampARB(t, " + c + ", l)",
                  lane ->
                      lane.sampleTexture(
                          lane.createLookup().withMinLod(lane.computeExplicitLod()),
                          lane.computeImplicitLod())),
              new TextureCase(
                  "textureClampARB(t, " + c + ", l, 0.5)",
                  lane ->
                      lane.sampleTexture(
                          lane.createLookup().withMinLod(lane.computeExplicitLod()),
                          lane.computeImplicitLod() + 0.5f)),
              new TextureCase(
                  "texelFetch(t, " + texel + ", i % 3)",
                  lane ->
                      lane.image.read(
                          new int[] {lane.index % 2, lane.index / 2 % 2, lane.index / 4 % 2},
                          lane.index % 3,
                          0))));
    }
    if (kind.axisCount == 2 || isCube(kind)) {
      cases.add(
          new TextureCase(
              "textureGather(t, " + c + ", 2)",
              lane -> lane.texture.gather(lane.createLookup(), 2)));
      cases.add(
          new TextureCase(
              "textureGather(s, " + c + ", 0.5)",
              lane -> lane.texture.gather(lane.createLookup().withReference(0.5f), 0)));
    }
    if (kind.axisCount == 2) {
      String compared = "vec" + (kind.coordinateCount + 1) + "(" + c + ", 0.5)";
      cases.addAll(
          List.of(
              new TextureCase(
                  "textureGatherOffset(t, " + c + ", ivec2(i - 20, 3), 1)",
                  lane ->
                      lane.texture.gather(lane.createLookup().withOffset(lane.index - 20, 3), 1)),
              new TextureCase(
                  "textureGatherOffset(s, " + c + ", 0.5, ivec2(1, -i))",
                  lane ->
                      lane.texture.gather(
                          lane.createLookup().withReference(0.5f).withOffset(1, -lane.index), 0)),
              new TextureCase(
                  "vec4(texture(s, " + compared + "))",
                  lane ->
                      lane.sampleWithComparison(lane.createLookup(), lane.computeImplicitLod())),
              new TextureCase(
                  "vec4(textureGrad(s, " + compared + ", " + gradients + "))",
                  lane ->
                      lane.sampleWithComparison(lane.createLookup(), lane.computeGradientLod())),
              new TextureCase(
                  "vec4(0, textureLodOffset(t, " + c + ", l, ivec2(1, 2)).w, 0, 0)",
                  lane ->
                      new int[] {
                        0,
                        lane.sampleTexture(
                                lane.createLookup().withOffset(1, 2), lane.computeExplicitLod())[3],
                        0,
                        0
                      }),
              new TextureCase(
                  "sparseTexelsResidentARB(sparseTextureLodARB(t, "
                      + c
                      + ", l, texel)) ? texel : vec4(9)",
                  lane -> lane.sampleTexture(lane.createLookup(), lane.computeExplicitLod()))));
    }
    return cases;
  }

  private static boolean isCube(TextureKind kind) {
    return kind.viewType == ImageViewType.CUBE || kind.viewType == ImageViewType.CUBE_ARRAY;
  }

  private static void assertTextureCases(TextureKind kind, List<TextureCase> cases) {
    var source =
        new StringBuilder(
            formatShaderHeader(
                "sampler" + kind.suffix + " t",
                "sampler"
                    + (kind.viewType == ImageViewType.VOLUME ? "2D" : kind.suffix)
                    + "Shadow s"));
    for (int n = 0; n < cases.size(); n++) {
      source.append(
          "results[%d + i] = %s;\n".formatted(n * INVOCATION_COUNT, cases.get(n).expression));
    }
    int slices =
        (isCube(kind) ? 6 : 1)
            * (kind.viewType == ImageViewType.VOLUME ? 8 : kind.suffix.endsWith("Array") ? 3 : 1);
    Image image =
        fillWithRandomBytes(
            Image.allocate(
                kind.viewType,
                Format.R8G8B8A8_UNORM,
                8,
                kind.axisCount == 1 ? 1 : isCube(kind) ? 8 : 16,
                slices,
                LEVEL_COUNT,
                1),
            1);
    var bindings =
        new ResourceBindings()
            .bind(0, 1, Descriptor.of(image, SAMPLER))
            .bind(0, 2, Descriptor.of(image, SAMPLER));
    assertResults(
        source + "}",
        bindings,
        cases,
        i -> new Invocation(new SampledImage(image, SAMPLER), image, i));
  }

  @TestFactory
  Stream<DynamicTest> indexesTableAndBindlessTextureArrays() {
    return Stream.of("3", "")
        .map(length ->
            DynamicTest.dynamicTest("[" + length + "]", () -> assertIndexesTextureArray(length)));
  }

  private static void assertIndexesTextureArray(String length) {
    List<Image> images =
        IntStream.range(0, 3)
            .mapToObj(n -> fillWithRandomBytes(Image.plane(Format.R8G8B8A8_UNORM, 4, 4 + n), n))
            .toList();
    List<Sampler> samplers =
        List.of(
            SAMPLER,
            Sampler.of(Sampler.Filter.NEAREST, Sampler.AddressMode.CLAMP_TO_EDGE),
            SAMPLER);
    var bindings =
        new ResourceBindings()
            .bind(
                0,
                1,
                IntStream.range(0, 3)
                    .mapToObj(n -> Descriptor.of(images.get(n), samplers.get(n)))
                    .toList());
    String source =
        formatShaderHeader("sampler2D t[" + length + "]", "sampler2D unused")
            + "results[i] = textureLod(t[nonuniformEXT(i % 3)], c.xy, 0); }";
    assertResults(
        source,
        bindings,
        List.of(
            new TextureCase(
                "a chosen texture", lane -> lane.sampleTexture(lane.createLookup(), 0))),
        i ->
            new Invocation(
                new SampledImage(images.get(i % 3), samplers.get(i % 3)), images.get(i % 3), i));
  }

  @Test
  void fetchesSamples() {
    assertReadsSamples(
        formatShaderHeader("sampler2DMSArray t", "sampler2D unused"),
        "texelFetch",
        "textureSize(t), textureSamples(t)");
  }

  @Test
  void loadsSamplesOfAStorageImage() {
    assertReadsSamples(
        formatShaderHeader("image2DMSArray t", "sampler2D unused")
            .replace("binding = 1", "binding = 1, rgba8"),
        "imageLoad",
        "imageSize(t), imageSamples(t)");
  }

  @Test
  void samplesThousandTextures() {
    int count = 1000;
    List<Image> images =
        IntStream.range(0, 7)
            .mapToObj(n -> fillWithRandomBytes(Image.plane(Format.R8G8B8A8_UNORM, 1, 1), n))
            .toList();
    var declarations = new StringBuilder("sampler2D unused");
    var body = new StringBuilder();
    var bindings = new ResourceBindings();
    for (int n = 3; n < count; n++) {
      declarations.append("; layout(binding = %1$d) uniform sampler2D t%1$d".formatted(n));
      body.append("if (%1$d == 30 * i + 3) texel = textureLod(t%1$d, c.xy, 0);".formatted(n));
      bindings.bind(0, n, Descriptor.of(images.get(n % 7), SAMPLER));
    }
    assertResults(
        formatShaderHeader("sampler2D idle", declarations.toString())
            + body
            + "results[i] = texel; }",
        bindings,
        List.of(new TextureCase("the texel", lane -> lane.image.read(new int[2], 0, 0))),
        i -> {
          Image image = images.get((30 * i + 3) % 7);
          return new Invocation(new SampledImage(image, SAMPLER), image, i);
        });
  }

  private static void assertReadsSamples(String header, String read, String sizes) {
    Image image =
        fillWithRandomBytes(
            Image.allocate(ImageViewType.PLANE_ARRAY, Format.R8G8B8A8_UNORM, 4, 2, 2, 1, 4), 1);
    String source =
        header
            + ("results[i] = " + read + "(t, ivec3(i % 4, i / 4 % 2, i / 8 % 2), i % 3);")
            + ("results[32 + i] = vec4(" + sizes + "); }");
    assertResults(
        source,
        new ResourceBindings().bind(0, 1, Descriptor.of(image, SAMPLER)),
        List.of(
            new TextureCase(
                "a sample",
                lane ->
                    image.read(
                        new int[] {lane.index % 4, lane.index / 4 % 2, lane.index / 8 % 2},
                        0,
                        lane.index % 3)),
            new TextureCase("the sizes", _ -> toFloatBits(4, 2, 2, 4))),
        i -> new Invocation(new SampledImage(image, SAMPLER), image, i));
  }

  @TestFactory
  Stream<DynamicTest> copiesStorageImages() {
    return Stream.of(
        createStorageImageTest("rgba8", Format.R8G8B8A8_UNORM),
        createStorageImageTest("rg16", Format.R16G16_UNORM),
        createStorageImageTest("r8", Format.R8_UNORM),
        createStorageImageTest("rgb10_a2", Format.A2B10G10R10_UNORM_PACK32),
        createStorageImageTest("r11f_g11f_b10f", Format.B10G11R11_UFLOAT_PACK32));
  }

  private static DynamicTest createStorageImageTest(String qualifier, Format format) {
    Image image = Image.allocate(ImageViewType.CUBE_ARRAY, format, 2, 2, 12, 1, 1);
    String source =
        formatShaderHeader("imageCubeArray t", "sampler2D unused")
                .replace("binding = 1", "binding = 1, " + qualifier)
            + """
            ivec3 at = ivec3(i % 2, i / 2 % 2, i / 4);
            imageStore(t, at, vec4(l / 2, 0.25, 1, 0));
            results[i] = imageLoad(t, at);
            results[32 + i] = vec4(imageSize(t), 0); }
            """;
    Function<Invocation, int[]> texel =
        lane -> {
          Image one = Image.plane(format, 1, 1);
          one.fill(
              new int[] {
                Float.floatToIntBits(lane.computeExplicitLod() / 2),
                Float.floatToIntBits(0.25f),
                Float.floatToIntBits(1),
                0
              });
          return one.read(new int[2], 0, 0);
        };
    List<TextureCase> cases =
        List.of(
            new TextureCase("the texel", texel),
            new TextureCase("the sizes", _ -> toFloatBits(2, 2, 2)));
    return DynamicTest.dynamicTest(
        qualifier,
        () ->
            assertResults(
                source,
                new ResourceBindings().bind(0, 1, Descriptor.of(image)),
                cases,
                i -> new Invocation(new SampledImage(image, SAMPLER), image, i)));
  }

  private static String formatShaderHeader(String first, String second) {
    return """
    #extension GL_NV_compute_shader_derivatives : require
    #extension GL_ARB_sparse_texture2 : require
    #extension GL_ARB_sparse_texture_clamp : require
    layout(local_size_x = 32, derivative_group_linearNV) in;
    layout(binding = 0) buffer Data { vec4 coordinates[32]; vec4 results[]; };
    layout(binding = 1) uniform %s;
    layout(binding = 2) uniform %s;
    void main() {
      int i = int(gl_LocalInvocationIndex);
      float l = i %% 7 * 0.25;
      vec4 c = coordinates[i], texel;
    """
        .formatted(first, second);
  }

  private static void assertResults(
      String source,
      ResourceBindings bindings,
      List<TextureCase> cases,
      Function<Integer, Invocation> lanes) {
    new ComputeShader(source)
        .runOnEveryTarget(build -> {
          ByteBuffer data =
              ResourceBindings.allocateMemory(16 * INVOCATION_COUNT * (1 + cases.size()));
          for (int i = 0; i < INVOCATION_COUNT; i++) {
            data.asFloatBuffer().put(4 * i, Invocation.generateCoordinates(i));
          }
          build.run(bindings.bind(0, 0, Descriptor.of(data)));
          for (int n = 0; n < cases.size(); n++) {
            for (int i = 0; i < INVOCATION_COUNT; i++) {
              int[] expected = cases.get(n).expected.apply(lanes.apply(i));
              for (int channel = 0; channel < 4; channel++) {
                float actual = data.getFloat(16 * ((n + 1) * INVOCATION_COUNT + i) + 4 * channel);
                assertEquals(
                    Float.intBitsToFloat(expected[channel]),
                    actual,
                    2e-3,
                    cases.get(n).expression + " in " + i);
              }
            }
          }
        });
  }

  private static int[] toFloatBits(int... values) {
    return Arrays.stream(Arrays.copyOf(values, 4)).map(Float::floatToIntBits).toArray();
  }

  private static Image fillWithRandomBytes(Image image, int seed) {
    new Random(seed).nextBytes(image.data().array());
    return image;
  }
}
