package dev.kiln.tools.exec.driver;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Attribute;
import dev.kiln.elf.Binding;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.FragmentState.Barycentric;
import dev.kiln.elf.FragmentState.ComputedDepth;
import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.MeshState;
import dev.kiln.elf.MeshWorkgroup;
import dev.kiln.elf.Outputs;
import dev.kiln.elf.PushLayout;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.TaskState;
import dev.kiln.elf.TessControlState;
import dev.kiln.elf.TessEvaluationState;
import dev.kiln.elf.Tessellation;
import dev.kiln.elf.UrbRead;
import dev.kiln.elf.Varying;
import dev.kiln.elf.Varying.Kind;
import dev.kiln.elf.VertexElement;
import dev.kiln.elf.VertexState;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Lookup;
import dev.kiln.image.SampledImage;
import dev.kiln.image.Sampler;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.driver.MesaShaders.MesaBinary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * Mesa's code runs on real GPUs, so correct outputs here show that the payloads, URB entries and
 * render-target writes match the hardware.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MesaCalibrationTest {
  private static final float TOLERANCE = 1e-4f;
  private static final int LANE_COUNT = 19;
  private static final Varying POSITION = new Varying(Kind.POSITION, 0, 1, 0xf);
  private static final Set<Barycentric> SMOOTH = Set.of(Barycentric.PERSPECTIVE_PIXEL);
  private static final Set<Payload> DEPTH_AND_W = Set.of(Payload.SOURCE_DEPTH, Payload.SOURCE_W);
  private static final List<Attribute> ONE_INPUT = List.of(createAttribute(0, false));

  /** Eleven quads do not fill any SIMD width evenly. The second quad has two helper invocations. */
  private static final List<Quad> QUADS =
      IntStream.range(0, 11)
          .mapToObj(i ->
              new Quad(
                  2 * i + 4,
                  30 - 2 * i,
                  List.of(1, i == 1 ? 0 : 1, 1, i == 1 ? 0 : 1),
                  Quad.WHOLE_PIXEL))
          .toList();

  private static final Polygon POLYGON =
      new Polygon(
          List.of(
              createVertex(1, 2, 0.25f, 1, 0.1f)
                  .set(BuiltInVariable.LAYER, 1029)
                  .set(BuiltInVariable.VIEWPORT_INDEX, 11),
              createVertex(60, 5, 0.5f, 0.5f, 0.9f),
              createVertex(3, 70, 0.75f, 0.25f, 0.4f)),
          false,
          1);

  private MesaShaders mesa;

  @BeforeAll
  void compileShaders(@TempDir Path directory) throws IOException {
    mesa = new MesaShaders(directory);
  }

  @TestFactory
  Stream<DynamicTest> runsTaskShader() {
    var state =
        new TaskState(
            new MeshWorkgroup(
                new WorkgroupSize(40, 1, 1), 160, ComputeState.DerivativeGroup.NONE, true, 192),
            256);
    return mesa.createTests(
        "payload.task",
        code -> {
          var task = (ExecutableShader.Task) code.load(createEmptyPushLayout(2), List.of(), state);
          List<Varyings> tasks =
              task.shade(
                  new ResourceBindings(),
                  new Varyings()
                      .set(BuiltInVariable.WORKGROUP_COUNT, 3, 2, 5)
                      .set(BuiltInVariable.DRAW_INDEX, 9));
          assertEquals(30, tasks.size());
          for (int i = 0; i < tasks.size(); i++) {
            int[] payload =
                IntStream.concat(
                        IntStream.of(i % 3, i / 3 % 2, i / 6, 9, 3, 2, 5, 0),
                        IntStream.range(0, 40).map(lane -> 3 * (39 - lane)))
                    .toArray();
            Varyings expected =
                new Varyings()
                    .set(BuiltInVariable.WORKGROUP_COUNT, 2 + i % 3, 3, 4)
                    .set(BuiltInVariable.TASK_PAYLOAD, payload);
            assertEquals(expected.toString(), tasks.get(i).toString());
          }
        });
  }

  /** The strides and slots are those that Mesa prints in its map of the URB entry. */
  @TestFactory
  Stream<DynamicTest> runsMeshShader() {
    var state =
        new MeshState(
            new MeshWorkgroup(
                new WorkgroupSize(40, 1, 1), 0, ComputeState.DerivativeGroup.NONE, false, 160),
            3,
            40,
            40,
            true,
            true,
            64,
            96,
            false,
            List.of(new Varying(Kind.PRIMITIVE_ID, 0, 2, 1), new Varying(Kind.GENERIC, 1, 3, 3)),
            new Outputs(
                6592, List.of(POSITION, new Varying(Kind.GENERIC, 0, 4, 0xf)), 0, 0, List.of()));
    Varyings launch =
        new Varyings()
            .set(BuiltInVariable.WORKGROUP_COUNT, 2, 3, 1)
            .set(BuiltInVariable.TASK_PAYLOAD, IntStream.range(0, 40).map(i -> i * i).toArray());
    return mesa.createTests(
        "primitives.mesh",
        code -> {
          var mesh = (ExecutableShader.Mesh) code.load(createEmptyPushLayout(2), List.of(), state);
          List<Primitive> primitives =
              mesh.shade(new ResourceBindings(), launch).getLast().primitives();
          assertEquals(32, primitives.size());
          for (int i = 0; i < primitives.size(); i++) {
            int[] indices = {i, 39 - i, 5};
            for (int corner = 0; corner < indices.length; corner++) {
              Varyings vertex = primitives.get(i).vertices().get(corner);
              assertEquals(indices[corner], vertex.getFloat(BuiltInVariable.POSITION, 3));
              assertArrayEquals(
                  new int[] {indices[corner] * indices[corner], 1, 2, 0}, vertex.getLocation(0));
            }
            Varyings shared = primitives.get(i).shared();
            assertArrayEquals(new int[] {i, 3, 0, 0}, shared.getLocation(1));
            assertEquals(
                List.of(i + 100, i & 7, i & 3, i % 3 == 0 ? 1 : 0),
                Stream.of(
                        BuiltInVariable.PRIMITIVE_ID,
                        BuiltInVariable.LAYER,
                        BuiltInVariable.VIEWPORT_INDEX,
                        BuiltInVariable.CULL_PRIMITIVE)
                    .map(shared::get)
                    .toList());
          }
        });
  }

  /** On Xe-HPG, Mesa's code depends on its own driver's table for Wa_18019110168. */
  @TestFactory
  Stream<DynamicTest> readsPerPrimitiveInputs() {
    var state =
        new FragmentState(
            Set.of(),
            Set.of(),
            Set.of(Feature.MESH_PIPELINE),
            FragmentState.ComputedDepth.OFF,
            1,
            List.of(createAttribute(0, true)),
            List.of(new Varying(Kind.GENERIC, 3, 0, 3), new Varying(Kind.GENERIC, 6, 3, 3)));
    List<Varyings> corners = new ArrayList<>(POLYGON.vertices());
    corners.set(0, corners.getFirst().copy().set(0, 1, 2, 3, 4).set(3, 5, 6).set(6, 7, 8));
    return mesa.createTests(
        "primitive.frag",
        code -> code.architecture() != Architecture.XE_HPG,
        code -> {
          var fragment =
              (ExecutableShader.Fragment)
                  code.load(new PushLayout(1, 32, List.of()), List.of(), state);
          List<FragmentResult> results =
              fragment.shade(new ResourceBindings(), new Polygon(corners, true, 1), QUADS);
          assertArrayEquals(new int[] {5, 6, 8, 2}, results.getFirst().outputs().getLocation(0));
        });
  }

  @TestFactory
  Stream<DynamicTest> packsVertexAttributes() {
    var state =
        createVertexState(
            List.of(
                new VertexElement(0, 0xf), new VertexElement(1, 0x3), new VertexElement(3, 0x7)),
            createOutputs(0, POSITION, createGenericVarying(0, 0x3), createGenericVarying(2, 0x1)));
    return mesa.createTests(
        "attributes.vert",
        code -> {
          List<Varyings> out =
              shadeVertices(
                  code,
                  state,
                  createEmptyPushLayout(2),
                  new ResourceBindings(),
                  i ->
                      new Varyings()
                          .set(0, TexelConversions.toBits(i, 1, 2, 3))
                          .set(1, TexelConversions.toBits(5, i))
                          .set(3, 100, 7, i));
          for (int i = 0; i < LANE_COUNT; i++) {
            assertArrayEquals(new float[] {i, 1, 2, 3}, getPosition(out.get(i)));
            assertArrayEquals(TexelConversions.toBits(15, 3 * i, 0, 0), out.get(i).getLocation(0));
            assertEquals(100 - i, out.get(i).get(VaryingComponent.ofLocation(2, 0)));
          }
        });
  }

  /** Mesa fetches the base vertex and base instance from a separate vertex buffer. */
  @TestFactory
  Stream<DynamicTest> excludesBasesFromGeneratedIndices() {
    var state =
        createVertexState(
            List.of(new VertexElement(31, 0x3), new VertexElement(VertexElement.GENERATED, 0xc)),
            createOutputs(0, createGenericVarying(0, 0x3)));
    return mesa.createTests(
        "indices.vert",
        code -> {
          List<Varyings> out =
              shadeVertices(
                  code,
                  state,
                  createEmptyPushLayout(2),
                  new ResourceBindings(),
                  i ->
                      new Varyings()
                          .set(31, 40, 5)
                          .set(BuiltInVariable.BASE_VERTEX, 40)
                          .set(BuiltInVariable.BASE_INSTANCE, 5)
                          .set(BuiltInVariable.VERTEX_INDEX, 40 + i)
                          .set(BuiltInVariable.INSTANCE_INDEX, 8));
          for (int i = 0; i < LANE_COUNT; i++) {
            assertArrayEquals(new int[] {40 + i, 8, 0, 0}, out.get(i).getLocation(0));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> readsBuiltInsFromVertexHeader() {
    var state =
        createVertexState(
            List.of(new VertexElement(0, 0xf)),
            createOutputs(
                0x3,
                new Varying(Kind.LAYER, 0, 0, 0x2),
                new Varying(Kind.VIEWPORT, 0, 0, 0x4),
                new Varying(Kind.POINT_SIZE, 0, 0, 0x8),
                new Varying(Kind.DISTANCES, 0, 2, 0x3)));
    return mesa.createTests(
        "header.vert",
        code -> {
          Varyings out =
              shadeVertices(
                      code,
                      state,
                      createEmptyPushLayout(2),
                      new ResourceBindings(),
                      i -> new Varyings().set(0, TexelConversions.toBits(i, 6, 7, 1)))
                  .getLast();
          assertEquals(LANE_COUNT - 1, out.getFloat(BuiltInVariable.POINT_SIZE, 0));
          assertEquals(6, out.get(BuiltInVariable.LAYER));
          assertEquals(7, out.get(BuiltInVariable.VIEWPORT_INDEX));
          assertEquals(-6, out.getFloat(BuiltInVariable.CLIP_DISTANCE, 1));
        });
  }

  @TestFactory
  Stream<DynamicTest> writesPushConstantsBeforeAttributes() {
    var state = createVertexState(List.of(new VertexElement(0, 0xf)), createOutputs(0, POSITION));
    var bindings = new ResourceBindings();
    bindings.pushConstants().asFloatBuffer().put(new float[] {1, 2, 3, 4, 10, 20, 30, 40});
    return mesa.createTests(
        "pushed.vert",
        code -> {
          Varyings out =
              shadeVertices(
                      code,
                      state,
                      createPushConstantLayout(2),
                      bindings,
                      i -> new Varyings().set(0, TexelConversions.toBits(i, 1, 1, 1)))
                  .get(9);
          assertArrayEquals(new float[] {19, 22, 33, 44}, getPosition(out));
        });
  }

  @TestFactory
  Stream<DynamicTest> cutsStripsOfGeometryInvocations() {
    var state =
        new GeometryState(
            GeometryState.Input.TRIANGLES,
            GeometryState.Output.LINE_STRIP,
            2,
            6,
            GeometryState.DYNAMIC,
            GeometryState.ControlData.CUT_BITS,
            32,
            96,
            true,
            true,
            new UrbRead(0, 0),
            createOutputs(0, POSITION, createGenericVarying(0, 0x3)));
    return mesa.createTests(
        "strips.geom",
        code -> {
          var shader =
              (ExecutableShader.Geometry) code.load(createEmptyPushLayout(6), List.of(), state);
          List<Strip> strips =
              shader
                  .shade(
                      new ResourceBindings(),
                      createTriangles(v -> v.set(0, TexelConversions.toBits(getPosition(v)))))
                  .get(5);
          assertEquals(
              List.of(2, 3, 2, 3), strips.stream().map(strip -> strip.vertices().size()).toList());
          Varyings last = strips.getLast().vertices().getLast();
          assertArrayEquals(new float[] {5, 1, 0, 0}, getPosition(last));
          assertArrayEquals(new int[] {5, 1, 0, 0}, last.getLocation(0));
        });
  }

  /**
   * Mesa's vertices start at slot 2 with a stride of three slots, so they are read as patch
   * locations.
   */
  @TestFactory
  Stream<DynamicTest> writesOnePatchFromAllControlInstances() {
    var state =
        new TessControlState(
            createTessellation(),
            32,
            true,
            createOutputs(
                0,
                new Varying(Kind.TESS_LEVEL_OUTER, 0, 0, 0xf),
                new Varying(Kind.TESS_LEVEL_INNER, 0, 1, 0x3),
                new Varying(Kind.PATCH, 0, 2, 0xf),
                new Varying(Kind.PATCH, 2, 8, 0xf)));
    return mesa.createTests(
        "reverse.tesc",
        code -> {
          for (Tessellation.Domain domain :
              EnumSet.range(Tessellation.Domain.TRIANGLES, Tessellation.Domain.ISOLINES)) {
            // Mesa pushes the index of the last input vertex, with the isoline flag in the top bit.
            var bindings = new ResourceBindings();
            bindings
                .pushConstants()
                .putInt(12, domain == Tessellation.Domain.ISOLINES ? 0x80000002 : 2);
            var shader =
                (ExecutableShader.TessControl)
                    code.load(createPushConstantLayout(35), List.of(), state);
            Varyings out =
                shader
                    .shade(
                        bindings,
                        new Tessellation(
                            domain,
                            Tessellation.Spacing.EQUAL,
                            Tessellation.Winding.CLOCKWISE,
                            false,
                            0),
                        createTriangles(v -> v))
                    .get(17)
                    .shared();
            assertArrayEquals(TexelConversions.toBits(34, 19, 17, 17), out.getLocation(0));
            assertArrayEquals(TexelConversions.toBits(34, 17, 17, 17), out.getLocation(2));
            assertEquals(1, out.getFloat(BuiltInVariable.TESS_LEVEL_OUTER, 0));
            assertEquals(4, out.getFloat(BuiltInVariable.TESS_LEVEL_OUTER, 3));
            assertEquals(6, out.getFloat(BuiltInVariable.TESS_LEVEL_INNER, 1));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> passesPatchToEvaluationShader() {
    var state =
        new TessEvaluationState(
            createTessellation(),
            new UrbRead(0, 1),
            createOutputs(0, POSITION, createGenericVarying(0, 0xf)));
    Varyings shared =
        new Varyings()
            .set(BuiltInVariable.PRIMITIVE_ID, 9)
            .set(BuiltInVariable.TESS_LEVEL_OUTER, TexelConversions.toBits(1, 2, 3))
            .set(BuiltInVariable.TESS_LEVEL_INNER, TexelConversions.toBits(4));
    List<float[]> points =
        IntStream.range(0, LANE_COUNT)
            .mapToObj(i -> new float[] {i / 32f, 0.25f, 0.75f - i / 32f})
            .toList();
    return mesa.createTests(
        "levels.tese",
        code -> {
          var shader =
              (ExecutableShader.TessEvaluation)
                  code.load(createPushConstantLayout(5), List.of(), state);
          Varyings out =
              shader
                  .shade(
                      new ResourceBindings(),
                      shader.tessellation(),
                      new Primitive(List.of(), shared),
                      points)
                  .get(16);
          assertArrayEquals(new float[] {0.5f, 0.25f, 0.25f, 9}, getPosition(out));
          assertArrayEquals(TexelConversions.toBits(1, 2, 3, 4), out.getLocation(0));
        });
  }

  @TestFactory
  Stream<DynamicTest> interpolatesInEachMode() {
    var state =
        createFragmentState(
            Set.of(Barycentric.PERSPECTIVE_PIXEL, Barycentric.LINEAR_PIXEL),
            Set.of(),
            Set.of(),
            List.of(
                createAttribute(0, false), createAttribute(1, false), createAttribute(2, true)));
    return createFragmentTests(
        "interpolation.frag",
        state,
        (position, out) ->
            assertColor(
                out,
                0,
                interpolateSmooth(0, position),
                interpolateSmooth(1, position),
                POLYGON.interpolate(VaryingComponent.ofLocation(1, 0), position, false),
                0.1f));
  }

  @TestFactory
  Stream<DynamicTest> providesFragmentCoordinates() {
    return createFragmentTests(
        "coordinates.frag",
        createFragmentState(Set.of(), DEPTH_AND_W, Set.of(), List.of()),
        (position, out) ->
            assertColor(
                out,
                0,
                (float) position.x(),
                (float) position.y(),
                POLYGON.interpolateDepth(position),
                POLYGON.interpolateInverseW(position)));
  }

  @TestFactory
  Stream<DynamicTest> bypassesVertexAttributes() {
    return createFragmentTests(
        "barycentric.frag",
        createFragmentState(
            SMOOTH,
            Set.of(),
            Set.of(Feature.VERTEX_ATTRIBUTES_BYPASS),
            List.of(createAttribute(0, false), createAttribute(1, false))),
        (position, out) -> {
          double[] weights = POLYGON.computeBarycentrics(position, true);
          assertColor(
              out,
              0,
              (float) weights[0],
              (float) weights[1],
              0.1f + 2 * 0.5f + 4 * 0.25f,
              3 * interpolateSmooth(0, position));
        });
  }

  /**
   * Mesa's FragCoord is the center of the pixel below and to the right of a coarse pixel's center.
   */
  @TestFactory
  Stream<DynamicTest> providesSizeAndDepthPlaneOfCoarsePixels() {
    var state =
        createFragmentState(
            Set.of(),
            Set.of(Payload.SOURCE_W, Payload.DEPTH_PLANE),
            Set.of(Feature.PER_COARSE_PIXEL),
            List.of());
    var quad =
        new Quad(8, 12, List.of(0xff, 0xff, 0xff, 0xff), Quad.WHOLE_PIXEL, new FragmentSize(4, 2));
    return mesa.createTests(
        "rate.frag",
        code -> {
          var shader =
              (ExecutableShader.Fragment) code.load(createEmptyPushLayout(8), List.of(), state);
          List<FragmentResult> results =
              shader.shade(new ResourceBindings(), POLYGON, List.of(quad));
          for (int pixel = 0; pixel < Quad.PIXEL_COUNT; pixel++) {
            var position = new Point(10.5 + pixel % 2 * 4, 13.5 + (pixel >> 1) * 2);
            assertColor(
                results.get(pixel),
                0,
                (float) position.x(),
                (float) position.y(),
                POLYGON.interpolateDepth(position),
                9);
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> encodesPrimitiveShadingRate() {
    var state =
        createVertexState(
            List.of(new VertexElement(0, 0xf)),
            createOutputs(0, POSITION, new Varying(Kind.SHADING_RATE, 0, 0, 1)));
    return mesa.createTests(
        "rate.vert",
        code -> code.architecture() != Architecture.XE_LP,
        code -> {
          List<Varyings> vertices =
              shadeVertices(
                  code,
                  state,
                  createEmptyPushLayout(2),
                  new ResourceBindings(),
                  i -> new Varyings().set(0, i % 16, 0, 0, 0));
          for (int i = 0; i < LANE_COUNT; i++) {
            assertEquals(i % 16, vertices.get(i).get(BuiltInVariable.PRIMITIVE_SHADING_RATE));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> providesFacingLayerAndViewport() {
    return createFragmentTests(
        "facing.frag",
        createFragmentState(Set.of(), Set.of(), Set.of(), List.of()),
        (_, out) -> assertArrayEquals(new int[] {0, 1029, 1, 11}, out.outputs().getLocation(0)));
  }

  @TestFactory
  Stream<DynamicTest> omitsDiscardedPixels() {
    return createFragmentTests(
        "discard.frag",
        createFragmentState(SMOOTH, DEPTH_AND_W, Set.of(Feature.KILLS_PIXELS), ONE_INPUT),
        (position, out) -> {
          if ((int) position.x() % 3 == 0) {
            assertFalse(out.alive());
          } else {
            assertColor(out, 0, interpolateSmooth(0, position));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> includesHelperInvocationsInDerivatives() {
    return createFragmentTests(
        "derivatives.frag",
        createFragmentState(SMOOTH, Set.of(), Set.of(), ONE_INPUT),
        (position, out) -> {
          double left = ((int) position.x() & ~1) + 0.5;
          double top = ((int) position.y() & ~1) + 0.5;
          assertColor(
              out,
              0,
              interpolateSmooth(0, new Point(left + 1, position.y()))
                  - interpolateSmooth(0, new Point(left, position.y())),
              interpolateSmooth(0, new Point(position.x(), top + 1))
                  - interpolateSmooth(0, new Point(position.x(), top)),
              (int) left == QUADS.get(1).x() ? 1 : 0);
        });
  }

  @TestFactory
  Stream<DynamicTest> writesMultipleRenderTargets() {
    return createFragmentTests(
        "targets.frag",
        new FragmentState(SMOOTH, Set.of(), Set.of(), ComputedDepth.OFF, 0x7, ONE_INPUT, List.of()),
        (position, out) -> {
          assertColor(out, 0, interpolateSmooth(0, position), interpolateSmooth(1, position));
          assertColor(out, 1, interpolateSmooth(3, position), interpolateSmooth(2, position));
          assertColor(out, 2, -interpolateSmooth(0, position), -interpolateSmooth(1, position));
        });
  }

  @TestFactory
  Stream<DynamicTest> writesDepthAndStencil() {
    return createFragmentTests(
        "depth.frag",
        new FragmentState(
            SMOOTH,
            DEPTH_AND_W,
            Set.of(Feature.WRITES_STENCIL),
            ComputedDepth.ANY,
            1,
            ONE_INPUT,
            List.of()),
        (position, out) -> {
          assertEquals(
              interpolateSmooth(0, position) / 2,
              out.outputs().getFloat(BuiltInVariable.FRAG_DEPTH, 0),
              TOLERANCE);
          assertEquals((int) position.x(), out.outputs().get(BuiltInVariable.FRAG_STENCIL));
        });
  }

  @TestFactory
  Stream<DynamicTest> writesDualSourceColors() {
    return createFragmentTests(
        "dual.frag",
        createFragmentState(SMOOTH, Set.of(), Set.of(Feature.DUAL_SOURCE), ONE_INPUT),
        (position, out) -> {
          assertColor(out, 0, interpolateSmooth(0, position));
          assertEquals(
              interpolateSmooth(3, position),
              out.outputs().getFloat(new VaryingComponent.SecondSource(0)),
              TOLERANCE);
        });
  }

  /** On Xe2, Mesa uses plane coefficients, which Kiln's metadata cannot request. */
  @TestFactory
  Stream<DynamicTest> interpolatesAtOffsetWithPixelInterpolator() {
    var state =
        createFragmentState(SMOOTH, DEPTH_AND_W, Set.of(Feature.PULLS_BARYCENTRICS), ONE_INPUT);
    return mesa.createTests(
        "offset.frag",
        code -> code.architecture().compareTo(Architecture.XE2) < 0,
        code ->
            checkPixels(
                code,
                state,
                List.of(),
                new ResourceBindings(),
                (position, out) -> {
                  var fixed = new Point(position.x() + 0.25, position.y() - 0.125);
                  var varying =
                      new Point(position.x() + (int) position.x() % 4 / 16.0, position.y() - 0.125);
                  assertColor(
                      out,
                      0,
                      interpolateSmooth(0, fixed),
                      interpolateSmooth(1, fixed),
                      interpolateSmooth(0, varying),
                      interpolateSmooth(1, varying));
                }));
  }

  @TestFactory
  Stream<DynamicTest> derivesTextureLodFromQuad() {
    Image image = Image.allocate(ImageViewType.PLANE, Format.R32_SFLOAT, 256, 256, 1, 4, 1);
    var random = new Random(1);
    IntStream.range(0, image.data().limit() / 4)
        .forEach(i -> image.data().putFloat(4 * i, random.nextFloat()));
    var sampledImage =
        new SampledImage(image, Sampler.of(Sampler.Filter.LINEAR, Sampler.AddressMode.REPEAT));
    ResourceBindings bindings =
        new ResourceBindings().bind(0, 0, Descriptor.of(image, sampledImage.sampler()));
    return mesa.createTests(
        "texture.frag",
        code -> {
          int entry = code.architecture() == Architecture.XE_LP ? 2 : 1;
          List<Binding> table =
              List.of(
                  new Binding(0, 0, Binding.Kind.SAMPLED_IMAGE, 1, false, false, entry),
                  new Binding(0, 0, Binding.Kind.SAMPLER, 1, false, false, 0));
          checkPixels(
              code,
              createFragmentState(SMOOTH, Set.of(), Set.of(), ONE_INPUT),
              table,
              bindings,
              (position, out) -> {
                var origin =
                    new Point(((int) position.x() & ~1) + 0.5, ((int) position.y() & ~1) + 0.5);
                float[] uv = {interpolateSmooth(0, position), interpolateSmooth(1, position)};
                float lod =
                    sampledImage.computeLod(
                        uv, computeGradient(origin, 1, 0), computeGradient(origin, 0, 1));
                float expected = Float.intBitsToFloat(sampledImage.sample(Lookup.of(uv), lod)[0]);
                assertEquals(
                    expected,
                    out.outputs().getFloat(VaryingComponent.ofLocation(0, 0)),
                    10 * TOLERANCE);
              });
        });
  }

  private interface PixelCheck {
    void check(Point center, FragmentResult result);
  }

  private Stream<DynamicTest> createFragmentTests(
      String name, FragmentState state, PixelCheck check) {
    return mesa.createTests(
        name, code -> checkPixels(code, state, List.of(), new ResourceBindings(), check));
  }

  /** Mesa always pushes one register, immediately after the payload. */
  private static void checkPixels(
      MesaBinary code,
      FragmentState state,
      List<Binding> table,
      ResourceBindings bindings,
      PixelCheck check) {
    int vectors = 2 * state.barycentrics().size() + state.payload().size();
    int headers =
        Math.ceilDiv(code.width(), 16)
            + (code.architecture().compareTo(Architecture.XE2) >= 0 ? 0 : 1);
    int start =
        headers + vectors * code.width() * Float.BYTES / code.architecture().registerBytes();
    List<FragmentResult> results =
        ((ExecutableShader.Fragment) code.load(createPushConstantLayout(start), table, state))
            .shade(bindings, POLYGON, QUADS);
    assertEquals(QUADS.size() * Quad.PIXEL_COUNT, results.size());
    for (int i = 0; i < results.size(); i++) {
      Quad quad = QUADS.get(i / Quad.PIXEL_COUNT);
      if (quad.getSampleMask(i % Quad.PIXEL_COUNT) == 0) {
        assertFalse(results.get(i).alive());
      } else {
        check.check(quad.toFramebufferPosition(i % Quad.PIXEL_COUNT, Point.CENTER), results.get(i));
      }
    }
  }

  private static void assertColor(FragmentResult result, int location, float... expected) {
    assertTrue(result.alive());
    assertArrayEquals(
        expected,
        Arrays.copyOf(
            TexelConversions.toFloats(result.outputs().getLocation(location)), expected.length),
        TOLERANCE);
  }

  private static float interpolateSmooth(int component, Point position) {
    return POLYGON.interpolate(VaryingComponent.ofLocation(0, component), position, true);
  }

  private static float[] computeGradient(Point from, int x, int y) {
    var to = new Point(from.x() + x, from.y() + y);
    return new float[] {
      interpolateSmooth(0, to) - interpolateSmooth(0, from),
      interpolateSmooth(1, to) - interpolateSmooth(1, from)
    };
  }

  private static Varyings createVertex(float x, float y, float depth, float inverseW, float value) {
    return new Varyings()
        .set(BuiltInVariable.POSITION, TexelConversions.toBits(x, y, depth, inverseW))
        .set(0, TexelConversions.toBits(value, depth, -value, inverseW))
        .set(1, TexelConversions.toBits(3 * value))
        .set(2, TexelConversions.toBits(value));
  }

  /** Creates triangles in which vertex v of triangle i has the position (i, v, 0, 0). */
  private static List<Primitive> createTriangles(UnaryOperator<Varyings> decorator) {
    List<Primitive> triangles = new ArrayList<>();
    for (int i = 0; i < LANE_COUNT; i++) {
      List<Varyings> vertices = new ArrayList<>();
      for (int v = 0; v < 3; v++) {
        vertices.add(
            decorator.apply(
                new Varyings().set(BuiltInVariable.POSITION, TexelConversions.toBits(i, v, 0, 0))));
      }
      triangles.add(new Primitive(vertices, new Varyings().set(BuiltInVariable.PRIMITIVE_ID, i)));
    }
    return triangles;
  }

  private static List<Varyings> shadeVertices(
      MesaBinary code,
      VertexState state,
      PushLayout push,
      ResourceBindings bindings,
      IntFunction<Varyings> vertex) {
    return ((ExecutableShader.Vertex) code.load(push, List.of(), state))
        .shade(bindings, IntStream.range(0, LANE_COUNT).mapToObj(vertex).toList());
  }

  private static float[] getPosition(Varyings vertex) {
    return TexelConversions.toFloats(
        IntStream.range(0, 4)
            .map(i -> vertex.get(VaryingComponent.of(BuiltInVariable.POSITION, i)))
            .toArray());
  }

  private static VertexState createVertexState(List<VertexElement> elements, Outputs outputs) {
    return new VertexState(elements, new UrbRead(0, 2), outputs);
  }

  private static FragmentState createFragmentState(
      Set<Barycentric> modes, Set<Payload> payload, Set<Feature> features, List<Attribute> inputs) {
    return new FragmentState(modes, payload, features, ComputedDepth.OFF, 1, inputs, List.of());
  }

  private static Tessellation createTessellation() {
    return new Tessellation(
        Tessellation.Domain.TRIANGLES,
        Tessellation.Spacing.EQUAL,
        Tessellation.Winding.CLOCKWISE,
        false,
        3);
  }

  private static Outputs createOutputs(int clipDistances, Varying... varyings) {
    return new Outputs(640, List.of(varyings), clipDistances, 0, List.of());
  }

  private static Varying createGenericVarying(int location, int components) {
    return new Varying(Kind.GENERIC, location, Varying.GENERIC_SLOT + location, components);
  }

  private static Attribute createAttribute(int location, boolean flat) {
    return new Attribute(location, Kind.GENERIC, location, 0xf, flat);
  }

  private static PushLayout createEmptyPushLayout(int start) {
    return new PushLayout(start, 0, List.of());
  }

  private static PushLayout createPushConstantLayout(int start) {
    return new PushLayout(
        start, 32, List.of(new PushedValue(PushedValue.Source.PUSH_CONSTANTS, 0, 32, 0, 0, 0, 0)));
  }
}
