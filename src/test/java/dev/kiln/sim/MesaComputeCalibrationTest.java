package dev.kiln.sim;

import static dev.kiln.testing.ExternalTools.MESA_TARGETS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Lookup;
import dev.kiln.image.SampledImage;
import dev.kiln.image.Sampler;
import dev.kiln.image.TexelConversions;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs Mesa's code for features that OpenCL C cannot express: most sampler messages, structured
 * control flow and Mesa's scratch accesses. Each shader is one subgroup that indexes its data by
 * lane, so it needs no payload.
 */
final class MesaComputeCalibrationTest {
  private static final int LANE_COUNT = 8;
  private static final Pattern BUFFER_INDEX =
      Pattern.compile("(?:untyped_write|store\\.ugm).*bti[(\\[](\\d+)");
  private static final Sampler SAMPLER =
      Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.REPEAT);

  private record Case(
      String type, SampledImage texture, String body, IntFunction<int[]> expectedResult) {}

  private final float[][] inputs = new float[LANE_COUNT][4];
  private final List<Case> cases = new ArrayList<>();
  private final SampledImage line = createTexture(ImageViewType.LINE_ARRAY, 1, 4, 3, 1);
  private final SampledImage array = createTexture(ImageViewType.PLANE_ARRAY, 16, 4, 4, 1);
  private final SampledImage plane = createTexture(ImageViewType.PLANE, 16, 1, 4, 1);
  private final SampledImage volume = createTexture(ImageViewType.VOLUME, 16, 16, 4, 1);
  private final SampledImage cubes = createTexture(ImageViewType.CUBE_ARRAY, 16, 12, 4, 1);
  private final SampledImage multisampled = createTexture(ImageViewType.PLANE_ARRAY, 16, 4, 1, 4);

  @TestFactory
  List<DynamicTest> matchesReferenceForEachShader(@TempDir Path directory) throws IOException {
    var random = new SplittableRandom(11);
    for (float[] lane : inputs) {
      IntStream.range(0, 4).forEach(component -> lane[component] = random.nextInt(1, 128) / 128f);
    }
    addExplicitLookups();
    addImplicitLookups();
    addFetchesAndQueries();
    addNonSamplerCases();
    Map<Path, Case> shaders = compileShaders(directory);
    List<DynamicTest> tests = new ArrayList<>();
    MESA_TARGETS.forEach((target, architecture) -> {
      for (ExternalTools.MesaKernel kernel :
          ExternalTools.dumpMesaKernels(target, List.copyOf(shaders.keySet()))) {
        Case shader = Objects.requireNonNull(shaders.get(kernel.shader()));
        tests.add(
            DynamicTest.dynamicTest(
                target + " " + shader.body(), () -> checkKernel(architecture, kernel, shader)));
      }
    });
    assertTrue(tests.size() >= MESA_TARGETS.size() * cases.size(), "Mesa rejected a shader");
    return tests;
  }

  private void addExplicitLookups() {
    addCase(
        "sampler2DArray",
        array,
        "r = textureLodOffset(t, p.xyz, 3 * p.w, ivec2(1, -2));",
        i -> array.sample(createLookup(i).withOffset(1, -2), 3 * getInputW(i)));
    addCase(
        "sampler1DArray",
        line,
        "r = textureLod(t, p.xy, 0);",
        i -> line.sample(createLookup(i), 0));
    addCase(
        "sampler3D",
        volume,
        "r.xy = textureLodOffset(t, p.xyz, 0, ivec3(1, 2, -3)).xy;",
        i -> keepLeadingComponents(2, volume.sample(createLookup(i).withOffset(1, 2, -3), 0)));
    addCase(
        "samplerCubeArray",
        cubes,
        "r = textureLod(t, p - vec4(0.5, 0.25, 0.75, 0), 2 * p.x);",
        i ->
            cubes.sample(
                Lookup.of(
                    inputs[i][0] - 0.5f, inputs[i][1] - 0.25f, inputs[i][2] - 0.75f, getInputW(i)),
                2 * inputs[i][0]));
    addCase(
        "sampler2DShadow",
        plane,
        "r.x = textureLod(t, p.xyw, p.z);",
        i ->
            keepLeadingComponents(
                1, plane.sample(createLookup(i).withReference(getInputW(i)), inputs[i][2])));
    addCase(
        "sampler2DShadow",
        plane,
        "r.x = textureLod(t, p.xyw, 0);",
        i ->
            keepLeadingComponents(1, plane.sample(createLookup(i).withReference(getInputW(i)), 0)));
    addCase(
        "sampler2D",
        plane,
        "r = textureGrad(t, p.xy, p.zw / 4, p.yx / 8);",
        i -> plane.sample(createLookup(i), computeGradientLod(i)));
    addCase(
        "sampler2DShadow",
        plane,
        "r.x = textureGrad(t, p.xyw, p.zw / 4, p.yx / 8);",
        i ->
            keepLeadingComponents(
                1,
                plane.sample(createLookup(i).withReference(getInputW(i)), computeGradientLod(i))));
    addCase(
        "sampler2DArray",
        array,
        "r = textureGatherOffset(t, p.xyz, ivec2(-3, 5), 2);",
        i -> array.gather(createLookup(i).withOffset(-3, 5), 2));
    addCase(
        "sampler2DArrayShadow",
        array,
        "r = textureGather(t, p.xyz, p.w);",
        i -> array.gather(createLookup(i).withReference(getInputW(i)), 0));
    addCase(
        "sampler2D",
        plane,
        "if (!sparseTexelsResidentARB(sparseTextureLodARB(t, p.xy, p.w, r))) r = vec4(9);",
        i -> plane.sample(createLookup(i), getInputW(i)));
  }

  private void addImplicitLookups() {
    addCase(
        "sampler2DArray",
        array,
        "r = texture(t, p.xyz);",
        i -> array.sample(createLookup(i), computeQuadLod(array, i)));
    addCase(
        "sampler2DArray",
        array,
        "r = texture(t, p.xyz, -2 * p.w);",
        i -> array.sample(createLookup(i), computeQuadLod(array, i) - 2 * getInputW(i)));
    addCase(
        "sampler2DArrayShadow",
        array,
        "r.x = texture(t, p);",
        i ->
            keepLeadingComponents(
                1,
                array.sample(
                    createLookup(i).withReference(getInputW(i)), computeQuadLod(array, i))));
    addCase(
        "sampler2DShadow",
        plane,
        "r.x = texture(t, p.xyw, -2 * p.z);",
        i ->
            keepLeadingComponents(
                1,
                plane.sample(
                    createLookup(i).withReference(getInputW(i)),
                    computeQuadLod(plane, i) - 2 * inputs[i][2])));
    addCase(
        "sampler2D",
        plane,
        "r = textureClampARB(t, p.xy, 2 + p.w);",
        i -> plane.sample(createLookup(i).withMinLod(2 + getInputW(i)), computeQuadLod(plane, i)));
    addCase(
        "sampler2D",
        plane,
        "r.xy = textureQueryLod(t, p.xy);",
        i ->
            keepLeadingComponents(
                2, TexelConversions.toBits(plane.queryLod(computeQuadLod(plane, i)))));
  }

  private void addFetchesAndQueries() {
    addCase(
        "sampler2DArray",
        array,
        "r = texelFetch(t, n.xyz, n.w / 2);",
        i -> array.image().read(getIntegerInputs(i), getIntegerInputs(i)[3] / 2, 0));
    addCase(
        "sampler3D",
        volume,
        "r = texelFetch(t, n.xyz, 0);",
        i -> volume.image().read(getIntegerInputs(i), 0, 0));
    addCase(
        "sampler2DMSArray",
        multisampled,
        "r = texelFetch(t, n.xyz, n.w);",
        i -> multisampled.image().read(getIntegerInputs(i), 0, getIntegerInputs(i)[3]));
    addCase(
        "sampler2DMSArray",
        multisampled,
        "r = vec4(textureSize(t), textureSamples(t));",
        _ -> TexelConversions.toBits(16, 16, 4, 4));
    addCase(
        "samplerCubeArray",
        cubes,
        "r = vec4(textureSize(t, n.w), textureQueryLevels(t));",
        i ->
            TexelConversions.toBits(
                16 >> getIntegerInputs(i)[3], 16 >> getIntegerInputs(i)[3], 2, 4));
    addCase(
        "sampler1DArray",
        line,
        "r.xy = textureSize(t, 1);",
        _ -> TexelConversions.toBits(8, 4, 0, 0));
  }

  private void addNonSamplerCases() {
    addCase(
        "float a[400]; for (int k = 0; k < 400; k++) a[k] = k * p.x; a[n.y * 90] = 7; r.x = a[n.z *"
            + " 90];",
        i ->
            getIntegerInputs(i)[1] == getIntegerInputs(i)[2]
                ? 7
                : getIntegerInputs(i)[2] * 90 * inputs[i][0]);
    addCase(
        "for (int k = 0; k < 9 * p.x; k++) { if (k == n.y) continue; if (k > 5 + n.z) break; r.x +="
            + " k; }",
        i ->
            IntStream.range(0, 9)
                .filter(k ->
                    k < 9 * inputs[i][0]
                        && k != getIntegerInputs(i)[1]
                        && k <= 5 + getIntegerInputs(i)[2])
                .sum());
    addCase(
        "if (p.x > 0.5) r.x = subgroupInclusiveAdd(n.y) + subgroupBallot(true).x;",
        i ->
            inputs[i][0] > 0.5
                ? IntStream.range(0, LANE_COUNT)
                    .filter(k -> inputs[k][0] > 0.5)
                    .map(k -> (k <= i ? getIntegerInputs(k)[1] : 0) + (1 << k))
                    .sum()
                : 0);
    addCase(
        "r.x = subgroupShuffle(p.y, n.x + n.z);",
        i -> inputs[getIntegerInputs(i)[0] + getIntegerInputs(i)[2]][1]);
    addCase(
        "r.x = bitfieldExtract(bitfieldInsert(-9999, n.x, n.y + 2, n.z + 1), n.w, 6) + 100 *"
            + " findMSB(-7 * n.y);",
        this::evaluateBitFields);
    addCase(
        "r.x = fract(-7 * p.x) + unpackHalf2x16(packHalf2x16(p.yz / 65536)).y * 65536;",
        i -> (float) (-7 * inputs[i][0] - Math.floor(-7 * inputs[i][0])) + inputs[i][2]);
  }

  private float evaluateBitFields(int lane) {
    int[] n = getIntegerInputs(lane);
    int mask = ((2 << n[2]) - 1) << (n[1] + 2);
    int inserted = (-9999 & ~mask) | ((n[0] << (n[1] + 2)) & mask);
    int highest = n[1] == 0 ? -1 : 31 - Integer.numberOfLeadingZeros(7 * n[1] - 1);
    return (inserted << (26 - n[3]) >> 26) + 100 * highest;
  }

  private interface ScalarReference {
    float apply(int lane);
  }

  private void addCase(String body, ScalarReference expectedResult) {
    addCase(
        "sampler2D", plane, body, i -> TexelConversions.toBits(expectedResult.apply(i), 0, 0, 0));
  }

  private void addCase(
      String type, SampledImage texture, String body, IntFunction<int[]> expectedResult) {
    cases.add(new Case(type, texture, body, expectedResult));
  }

  private Map<Path, Case> compileShaders(Path directory) throws IOException {
    Map<Path, Case> shaders = new LinkedHashMap<>();
    SourceOptions options = SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE);
    try (var compiler = new SourceCompiler()) {
      for (Case shader : cases) {
        byte[] spirv =
            compiler.compile(
                """
                #version 460
                #extension GL_KHR_shader_subgroup_arithmetic : enable
                #extension GL_KHR_shader_subgroup_ballot : enable
                #extension GL_KHR_shader_subgroup_shuffle : enable
                #extension GL_NV_compute_shader_derivatives : enable
                #extension GL_ARB_sparse_texture2 : enable
                #extension GL_ARB_sparse_texture_clamp : enable
                layout(local_size_x = 8, derivative_group_linearNV) in;
                layout(binding = 0) buffer Data { vec4 data[]; };
                layout(binding = 1) uniform %s t;
                void main() {
                  uint i = gl_SubgroupInvocationID;
                  vec4 p = data[i], r = vec4(0);
                  ivec4 n = ivec4(4 * p);
                  %s
                  data[i] = r;
                }
                """
                    .formatted(shader.type(), shader.body()),
                "case",
                options);
        shaders.put(Files.write(directory.resolve(shaders.size() + ".comp.spv"), spirv), shader);
      }
    }
    return shaders;
  }

  private void checkKernel(Architecture architecture, ExternalTools.MesaKernel kernel, Case shader)
      throws IOException {
    ByteBuffer data =
        OpenClKernels.createBuffer(
            Arrays.stream(inputs)
                .flatMapToInt(p -> IntStream.of(TexelConversions.toBits(p)))
                .toArray());
    var device = new Device(architecture);
    IntStream.range(0, 8)
        .forEach(index -> device.bind(index, Surface.of(shader.texture().image())));
    Matcher index = BUFFER_INDEX.matcher(Files.readString(kernel.listing()));
    assertTrue(index.find());
    device.bind(Integer.parseInt(index.group(1)), Surface.of(data));
    device.bindSampler(0, SAMPLER);
    Program program =
        Program.decode(
            architecture, kernel.readRegisterCount(), Files.readAllBytes(kernel.binary()));
    var group = new EuThreadGroup(device, program, 1, 0, 1 << 16);
    group.thread(0).enableChannels(LANE_COUNT);
    group.run();
    for (int lane = 0; lane < LANE_COUNT; lane++) {
      float[] actual = new float[4];
      data.asFloatBuffer().get(4 * lane, actual);
      assertArrayEquals(
          TexelConversions.toFloats(shader.expectedResult().apply(lane)),
          actual,
          1e-3f,
          "lane " + lane);
    }
  }

  private static SampledImage createTexture(
      ImageViewType viewType, int height, int slices, int levels, int samples) {
    Image image =
        Image.allocate(viewType, Format.R32G32B32A32_SFLOAT, 16, height, slices, levels, samples);
    var random = new SplittableRandom(5);
    for (int byteOffset = 0; byteOffset < image.data().limit(); byteOffset += Float.BYTES) {
      image.data().putFloat(byteOffset, random.nextFloat());
    }
    return new SampledImage(image, SAMPLER);
  }

  private float computeGradientLod(int lane) {
    float[] p = inputs[lane];
    return plane.computeLod(p, new float[] {p[2] / 4, p[3] / 4}, new float[] {p[1] / 8, p[0] / 8});
  }

  private float computeQuadLod(SampledImage texture, int lane) {
    float[] origin = inputs[lane & ~3];
    float[] right = inputs[(lane & ~3) + 1];
    float[] below = inputs[(lane & ~3) + 2];
    return texture.computeLod(
        origin,
        new float[] {right[0] - origin[0], right[1] - origin[1]},
        new float[] {below[0] - origin[0], below[1] - origin[1]});
  }

  private Lookup createLookup(int lane) {
    return Lookup.of(inputs[lane]);
  }

  private float getInputW(int lane) {
    return inputs[lane][3];
  }

  private int[] getIntegerInputs(int lane) {
    return IntStream.range(0, 4).map(component -> (int) (4 * inputs[lane][component])).toArray();
  }

  private static int[] keepLeadingComponents(int componentCount, int[] texel) {
    return Arrays.copyOf(Arrays.copyOf(texel, componentCount), 4);
  }
}
