package dev.kiln.tools.check;

import dev.kiln.elf.Tessellation;
import dev.kiln.image.TexelConversions;
import dev.kiln.ir.Op;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.RasterState;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import dev.kiln.tools.interpreter.VaryingSlotMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Generates seeded invocations of one stage: a full subgroup and a partial one, if the stage
 * allows.
 */
final class InvocationGenerator {
  private static final List<Tessellation.Domain> DOMAINS =
      List.of(
          Tessellation.Domain.TRIANGLES, Tessellation.Domain.QUADS, Tessellation.Domain.ISOLINES);
  private static final List<FragmentSize> FRAGMENT_SIZES =
      IntStream.of(0, 1, 4, 5, 6, 9, 10).mapToObj(FragmentSize::ofShadingRate).toList();
  private static final int DEFAULT_PATCH_SIZE = 4;

  /** Runs a shader on the same invocations each time. */
  private interface Workload {
    List<InvocationOutput> run(ExecutableShader program, ResourceBindings bindings);
  }

  private final ShaderInfoSnapshot shader;
  private final PipelineState state;
  private final InputGenerator generator;
  private final int width;
  private final boolean isSingleInvocation;

  /**
   * Whether quads contain helper invocations, which make subgroup results implementation-defined.
   */
  private final boolean hasPartialQuads;

  /** The built-in inputs that are constant within a draw. */
  private final Varyings drawParameters = new Varyings();

  private DispatchSize dispatchSize = new DispatchSize(1, 1, 1);

  private final Workload workload;

  InvocationGenerator(
      IrSnapshot snapshot, int width, PipelineState state, InputGenerator generator) {
    shader = snapshot.info();
    this.state = state;
    this.generator = generator;
    this.width = width;
    isSingleInvocation = generator.distribution() == InputDistribution.SINGLE_INVOCATION;
    hasPartialQuads =
        switch (generator.distribution()) {
          case TILED, PARTIAL_TILES -> true;
          case FULL_RANGE ->
              snapshot.instructions().stream()
                  .noneMatch(inst -> inst.op() == Op.BALLOT || inst.op() == Op.REDUCE);
          default -> false;
        };
    boolean usesZeroBase =
        isSingleInvocation
            || generator.distribution() == InputDistribution.SMALL
            || generator.distribution() == InputDistribution.UNIT;
    for (BuiltInVariable value :
        List.of(
            BuiltInVariable.BASE_VERTEX,
            BuiltInVariable.BASE_INSTANCE,
            BuiltInVariable.DRAW_INDEX,
            BuiltInVariable.VIEW_INDEX)) {
      drawParameters.set(value, usesZeroBase ? 0 : generator.nextInRange(0, 1));
    }
    workload =
        switch (shader.stage) {
          case COMPUTE -> createComputeWorkload();
          case VERTEX -> createVertexWorkload();
          case TESS_CONTROL -> createTessControlWorkload();
          case TESS_EVALUATION -> createTessEvaluationWorkload();
          case GEOMETRY -> createGeometryWorkload();
          case FRAGMENT -> createFragmentWorkload(snapshot);
          case TASK -> new MeshWorkloads(snapshot, generator, drawParameters)::runTaskShader;
          case MESH -> new MeshWorkloads(snapshot, generator, drawParameters)::runMeshShader;
        };
  }

  /** Returns the workgroup counts of a compute shader. */
  DispatchSize dispatchSize() {
    return dispatchSize;
  }

  List<InvocationOutput> run(ExecutableShader program, ResourceBindings bindings) {
    return workload.run(program, bindings);
  }

  private Workload createComputeWorkload() {
    int[] count = {1, 1, 1};
    if (generator.distribution() == InputDistribution.PARTIAL_TILES
        || generator.distribution() == InputDistribution.FULL_RANGE) {
      count[generator.nextInRange(0, 2)] = 2;
    }
    dispatchSize = new DispatchSize(count[0], count[1], count[2]);
    return (program, bindings) -> {
      ((ExecutableShader.Compute) program).dispatch(bindings, dispatchSize);
      return List.of();
    };
  }

  private Workload createVertexWorkload() {
    // A shader that indexes a table of quad or triangle vertices has no entry for a higher vertex
    // index.
    int period =
        generator.distribution() == InputDistribution.SMALL
            ? 6
            : generator.distribution() == InputDistribution.UNIT ? 3 : Integer.MAX_VALUE;
    int base = drawParameters.get(BuiltInVariable.BASE_VERTEX);
    int instance = drawParameters.get(BuiltInVariable.BASE_INSTANCE) + generator.nextInRange(0, 1);
    List<Varyings> inputs =
        generateList(
            chooseInvocationCount(),
            i ->
                generateInputs(drawParameters.copy(), _ -> true)
                    .set(BuiltInVariable.VERTEX_INDEX, base + i % period)
                    .set(BuiltInVariable.INSTANCE_INDEX, instance));
    return (program, bindings) ->
        toVertexOutputs(((ExecutableShader.Vertex) program).shade(bindings, inputs));
  }

  private Workload createTessControlWorkload() {
    int controlPointCount = state.patchControlPoints();
    int size =
        controlPointCount != 0
            ? controlPointCount
            : generator.distribution() == InputDistribution.PARTIAL_TILES
                ? 32
                : Math.max(shader.patchVertexCount, DEFAULT_PATCH_SIZE);
    List<Primitive> inputs = generateList(chooseInvocationCount(), i -> createPrimitive(i, size));
    Tessellation settings = chooseTessellationMode();
    return (program, bindings) -> {
      List<Primitive> patches =
          ((ExecutableShader.TessControl) program).shade(bindings, settings, inputs);
      return generateList(
          patches.size(),
          i -> {
            Primitive patch = patches.get(i);
            List<Varyings> values = new ArrayList<>(patch.vertices());
            values.add(patch.shared());
            return new InvocationOutput(
                "patch " + i, patch, patch.vertices().size() + " vertices", values);
          });
    };
  }

  private Workload createTessEvaluationWorkload() {
    Primitive patch =
        createPrimitive(
            generator.nextInRange(0, 3), generator.nextChance(2) ? 32 : DEFAULT_PATCH_SIZE);
    Tessellation settings = chooseTessellationMode();
    List<float[]> points =
        generateList(
            chooseInvocationCount(),
            _ -> {
              float u = generator.nextInRange(1, 2047) / 4096f;
              float v = generator.nextInRange(1, 2047) / 4096f;
              return new float[] {
                u, v, settings.domain() == Tessellation.Domain.TRIANGLES ? 1 - u - v : 0
              };
            });
    return (program, bindings) ->
        toVertexOutputs(
            ((ExecutableShader.TessEvaluation) program).shade(bindings, settings, patch, points));
  }

  private Workload createGeometryWorkload() {
    List<Primitive> inputs =
        generateList(chooseInvocationCount(), i -> createPrimitive(i, shader.primitiveVertexCount));
    return (program, bindings) -> {
      List<List<Strip>> emitted = ((ExecutableShader.Geometry) program).shade(bindings, inputs);
      return generateList(
          emitted.size(),
          i -> {
            List<Strip> strips = emitted.get(i);
            return new InvocationOutput(
                "primitive " + i,
                strips,
                "strips of "
                    + strips.stream()
                        .map(s -> s.vertices().size() + " in stream " + s.stream())
                        .toList(),
                strips.stream().flatMap(strip -> strip.vertices().stream()).toList());
          });
    };
  }

  private Workload createFragmentWorkload(IrSnapshot snapshot) {
    int[][] positions = {{1, 1}, {19, 2}, {3, 17}};
    List<Varyings> corners =
        generateList(positions.length, i -> createTriangleVertex(positions[i][0], positions[i][1]));
    if (state.meshPipeline() || shader.followsMeshShader) {
      corners.getFirst().set(BuiltInVariable.PRIMITIVES_IN_VERTICES, generator.nextInRange(0, 1));
    }
    var raster =
        new RasterState(
            false, false, corners.size(), shader.usesVertexOrder && generator.nextChance(2));
    var polygon = new Polygon(corners, generator.nextChance(2), state.samples(), raster);
    FragmentSize size = chooseFragmentSize(snapshot);
    List<Quad> quads =
        generateList(
            isSingleInvocation ? 1 : width / Quad.PIXEL_COUNT + 1,
            index -> createQuad(index, size));
    return (program, bindings) -> {
      List<FragmentResult> results =
          ((ExecutableShader.Fragment) program).shade(bindings, polygon, quads);
      return generateList(
          results.size(),
          i -> {
            FragmentResult result = results.get(i);
            return result.alive()
                ? new InvocationOutput(
                    "pixel " + i, result, "a live pixel", List.of(result.outputs()))
                : new InvocationOutput("pixel " + i, result, "a discarded pixel", List.of());
          });
    };
  }

  private Varyings createTriangleVertex(int x, int y) {
    Varyings corner = generateInputs(drawParameters.copy(), _ -> true);
    float[] position = {
      x, y, generator.nextInRange(1, 255) / 256f, generator.nextInRange(128, 255) / 256f
    };
    return corner
        .set(BuiltInVariable.POSITION, TexelConversions.toBits(position))
        .set(BuiltInVariable.POINT_COORD, TexelConversions.toBits(x / 20f, y / 20f))
        .set(BuiltInVariable.PRIMITIVE_ID, generator.nextInRange(0, 3))
        .set(BuiltInVariable.VIEWPORT_INDEX, generator.nextInRange(0, 3))
        .set(BuiltInVariable.LAYER, generator.nextInRange(0, 1));
  }

  private FragmentSize chooseFragmentSize(IrSnapshot snapshot) {
    if (!state.variableShadingRate() || state.sampleShading() || !snapshot.allowsCoarsePixels()) {
      return FragmentSize.ONE_PIXEL;
    }
    FragmentSize size = FRAGMENT_SIZES.get(generator.nextInRange(0, FRAGMENT_SIZES.size() - 1));
    return size.pixelCount() * state.samples() <= Short.SIZE ? size : FragmentSize.ONE_PIXEL;
  }

  private Quad createQuad(int index, FragmentSize size) {
    int fullMask = (1 << (state.samples() * size.pixelCount())) - 1;
    boolean perSample = state.samples() > 1 && (shader.runsPerSample || state.sampleShading());
    int sample = perSample ? generator.nextInRange(0, state.samples() - 1) : Quad.WHOLE_PIXEL;
    int covered = generator.nextInRange(0, Quad.PIXEL_COUNT - 1);

    List<Integer> coverage =
        generateList(
            Quad.PIXEL_COUNT,
            pixel ->
                pixel == covered
                    ? fullMask
                    : isSingleInvocation
                        ? 0
                        : hasPartialQuads ? generator.nextInRange(0, fullMask) : fullMask);
    return new Quad(
        (2 + index % 3 * 2) & -(2 * size.width()),
        (2 + index / 3 * 2) & -(2 * size.height()),
        coverage,
        sample,
        size);
  }

  private Primitive createPrimitive(int id, int vertices) {
    return new Primitive(
        generateList(
            vertices,
            _ -> generateInputs(new Varyings(), address -> !VaryingSlot.isPerPatch(address))),
        generateInputs(drawParameters.copy(), VaryingSlot::isPerPatch)
            .set(BuiltInVariable.PRIMITIVE_ID, id));
  }

  private Tessellation chooseTessellationMode() {
    Tessellation.Domain domain = DOMAINS.get(generator.nextInRange(0, DOMAINS.size() - 1));
    return shader.tessellation.mergeWith(
        new Tessellation(
            domain, Tessellation.Spacing.EQUAL, Tessellation.Winding.COUNTER_CLOCKWISE, false, 0));
  }

  private Varyings generateInputs(Varyings varyings, IntPredicate addressFilter) {
    for (int address = 0; address < VaryingSlot.toAddress(VaryingSlot.COUNT, 0); address++) {
      // The driver derives the clip distance count from the highest one that is set.
      int distance = address - VaryingSlot.toAddress(VaryingSlot.DISTANCES, 0);
      boolean isClipDistance = distance >= 0 && distance < shader.inputClipDistanceCount;
      if ((isClipDistance || shader.hasInput(address)) && addressFilter.test(address)) {
        varyings.set(
            VaryingSlotMap.getInputComponent(shader, address), generator.generateInput(address));
      }
    }
    return varyings;
  }

  private int chooseInvocationCount() {
    return isSingleInvocation ? 1 : width + generator.nextInRange(1, 3);
  }

  private static List<InvocationOutput> toVertexOutputs(List<Varyings> vertices) {
    return generateList(
        vertices.size(),
        i ->
            new InvocationOutput(
                "vertex " + i, vertices.get(i), "a vertex", List.of(vertices.get(i))));
  }

  private static <T> List<T> generateList(int count, IntFunction<T> factory) {
    return IntStream.range(0, count).mapToObj(factory).toList();
  }
}
