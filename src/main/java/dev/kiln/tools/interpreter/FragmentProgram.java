package dev.kiln.tools.interpreter;

import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.SystemValue;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** Executes a fragment shader with four lanes per quad. Uncovered pixels are helper invocations. */
record FragmentProgram(Interpreter interpreter) implements ExecutableShader.Fragment {
  /**
   * The error of a barycentric weight, and of an interpolated value relative to its vertex values.
   */
  private static final double PRECISION = 0x1p-21;

  /** An interpolation offset may be quantized to this step. */
  private static final double OFFSET_STEP = 0x1p-4;

  @Override
  public boolean runsPerSample() {
    return interpreter.info().runsPerSample;
  }

  @Override
  public boolean runsPerCoarsePixel() {
    return interpreter.snapshot().allowsCoarsePixels();
  }

  @Override
  public boolean usesEarlyFragmentTests() {
    return interpreter.info().usesEarlyFragmentTests;
  }

  @Override
  public List<FragmentResult> shade(ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
    List<FragmentResult> results = new ArrayList<>();
    for (List<Quad> batch :
        quads.stream()
            .gather(Gatherers.windowFixed(interpreter.width() / Quad.PIXEL_COUNT))
            .toList()) {
      int laneCount = batch.size() * Quad.PIXEL_COUNT;
      List<Varyings> outputs = Stream.generate(Varyings::new).limit(laneCount).toList();
      int helperMask = 0;
      for (int lane = 0; lane < laneCount; lane++) {
        helperMask |=
            batch.get(lane / Quad.PIXEL_COUNT).getSampleMask(lane % Quad.PIXEL_COUNT) == 0
                ? 1 << lane
                : 0;
      }
      Subgroup subgroup =
          interpreter.runSubgroup(
              bindings,
              laneCount,
              helperMask,
              new FragmentIo(interpreter, polygon, batch, outputs));
      for (int lane = 0; lane < laneCount; lane++) {
        results.add(
            new FragmentResult(!LaneVector.hasLane(subgroup.helperMask, lane), outputs.get(lane)));
        if (LaneVector.hasLane(subgroup.indeterminateMask, lane)) {
          interpreter.tracker().markIndeterminate(results.getLast());
        }
      }
    }
    return results;
  }

  private record FragmentIo(
      Interpreter interpreter, Polygon polygon, List<Quad> quads, List<Varyings> outputs)
      implements StageIo {
    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      Quad quad = quads.get(lane / Quad.PIXEL_COUNT);
      Point pixelOffset = quad.getShadingPosition(polygon.sampleCount());
      Point position = quad.toFramebufferPosition(lane % Quad.PIXEL_COUNT, pixelOffset);
      return switch (systemValue) {
        case FRAG_COORD ->
            component < 2
                ? LaneValue.ofFloat(component == 0 ? position.x() : position.y(), 0)
                : interpolateComponent(
                    VaryingComponent.of(BuiltInVariable.POSITION, component), position, false);
        case POINT_COORD ->
            interpolateComponent(
                VaryingComponent.of(BuiltInVariable.POINT_COORD, component), position, true);
        case FRONT_FACING -> LaneValue.of(polygon.frontFacing());
        case SAMPLE_ID -> LaneValue.of(Math.max(quad.sample(), 0));
        case SAMPLE_POSITION ->
            LaneValue.ofFloat(component == 0 ? pixelOffset.x() : pixelOffset.y(), 0);
        case SAMPLE_MASK -> LaneValue.of(quad.getSampleMask(lane % Quad.PIXEL_COUNT));
        case FULLY_COVERED ->
            LaneValue.of(
                polygon.raster().conservative()
                    && quad.isFullyCovered(lane % Quad.PIXEL_COUNT, polygon.sampleCount()));
        case SHADING_RATE -> LaneValue.of(quad.size().toShadingRate());
        default -> VaryingSlotMap.readBuiltIn(polygon.vertices().getFirst(), systemValue);
      };
    }

    @Override
    public LaneValue readInput(int lane, int vertex, int address) {
      if (vertex >= polygon.vertices().size()) {
        return LaneValue.UNKNOWN;
      }
      return VaryingSlotMap.readInput(
          interpreter.info(),
          vertex == NO_VERTEX ? polygon.vertices().getFirst() : getVertex(vertex),
          address);
    }

    private Varyings getVertex(int index) {
      return polygon.getVertex(index, interpreter.info().usesVertexOrder);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
      interpreter.setOutput(outputs.get(lane), address, value);
    }

    @Override
    public List<LaneValue> computeBarycentrics(
        int lane, int interpolation, LaneValue x, LaneValue y) {
      Quad quad = quads.get(lane / Quad.PIXEL_COUNT);
      int pixel = lane % Quad.PIXEL_COUNT;
      int samples = polygon.sampleCount();
      int location = InterpolationMode.location(interpolation);
      Point pixelOffset =
          switch (location) {
            case InterpolationMode.CENTROID -> quad.computeCentroid(pixel, samples);
            case InterpolationMode.AT_SAMPLE -> Point.ofSample(x.asInt(), samples);
            case InterpolationMode.AT_OFFSET -> quad.offsetFromCenter(x.asFloat(), y.asFloat());
            default -> quad.getShadingPosition(samples);
          };
      double positionError =
          switch (location) {
            case InterpolationMode.AT_SAMPLE -> x.isExact() && x.bits() < samples ? 0 : Double.NaN;
            case InterpolationMode.AT_OFFSET ->
                Math.max(computeOffsetError(x), computeOffsetError(y));
            case InterpolationMode.SAMPLE -> 0;
            // If the shader itself enables sample shading, its other inputs may be interpolated
            // anywhere in the pixel.
            default ->
                quad.sample() != Quad.WHOLE_PIXEL && interpreter.info().runsPerSample ? 1 : 0;
          };
      return computeWeights(
          quad.toFramebufferPosition(pixel, pixelOffset),
          positionError,
          !InterpolationMode.isLinear(interpolation));
    }

    private static double computeOffsetError(LaneValue offset) {
      if (!(offset.asFloat() - offset.getAbsoluteError() >= -0.5
          && offset.asFloat() + offset.getAbsoluteError() < 0.5)) {
        return Double.NaN;
      }
      return offset.getAbsoluteError() == 0 && offset.asFloat() % OFFSET_STEP == 0
          ? 0
          : offset.getAbsoluteError() + OFFSET_STEP;
    }

    private List<LaneValue> computeWeights(
        Point position, double positionError, boolean perspective) {
      boolean inApiOrder = interpreter.info().usesVertexOrder;
      double[] center = polygon.computeBarycentrics(position, perspective, inApiOrder);
      double[] right =
          polygon.computeBarycentrics(
              new Point(position.x() + positionError, position.y()), perspective, inApiOrder);
      double[] below =
          polygon.computeBarycentrics(
              new Point(position.x(), position.y() + positionError), perspective, inApiOrder);
      List<LaneValue> weights = new ArrayList<>();
      for (int corner = 1; corner < center.length; corner++) {
        double displacement =
            Math.abs(right[corner] - center[corner]) + Math.abs(below[corner] - center[corner]);
        weights.add(LaneValue.ofFloat(center[corner], 2 * displacement + PRECISION / 4));
      }
      return weights;
    }

    @Override
    public LaneValue interpolateInput(LaneValue second, LaneValue third, int address) {
      VaryingComponent varying = VaryingSlotMap.getInputComponent(interpreter.info(), address);
      double first = getVertex(0).getFloat(varying);
      double toSecond = getVertex(1).getFloat(varying) - first;
      double toThird = getVertex(2).getFloat(varying) - first;
      LaneValue value =
          LaneValue.ofFloat(
              first + second.asFloat() * toSecond + third.asFloat() * toThird,
              second.getAbsoluteError() * Math.abs(toSecond)
                  + third.getAbsoluteError() * Math.abs(toThird)
                  + computeRoundingError(varying));
      // Vulkan's weighted sum of negative zeros is -0, where a plane equation gives +0.
      return value.isExact() && Double.compare(first, -0.0) == 0
          ? new LaneValue(value.bits(), ErrorBound.SAME_NUMBER)
          : value;
    }

    private LaneValue interpolateComponent(
        VaryingComponent varying, Point position, boolean perspective) {
      return LaneValue.ofFloat(
          polygon.interpolate(varying, position, perspective), 4 * computeRoundingError(varying));
    }

    private double computeRoundingError(VaryingComponent varying) {
      double magnitude = 0;
      for (Varyings corner : polygon.vertices()) {
        magnitude = Math.max(magnitude, Math.abs(corner.getFloat(varying)));
      }
      return magnitude * PRECISION;
    }
  }
}
