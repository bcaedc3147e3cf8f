package dev.kiln.tools.exec.driver;

import dev.kiln.elf.FragmentState;
import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.PixelPipeline;
import dev.kiln.sim.RenderTargetWrite;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Handles the messages of one fragment thread and validates them against its declared state. */
final class PixelBackEnd implements PixelPipeline {
  private final LoadedShader shader;
  private final FragmentState state;
  private final FragmentThreadPixels pixels;
  private final List<Varyings> outputs;
  private int finishedMask;

  PixelBackEnd(LoadedShader shader, FragmentState state, FragmentThreadPixels pixels) {
    this.shader = shader;
    this.state = state;
    this.pixels = pixels;
    outputs = Stream.generate(Varyings::new).limit(pixels.laneCount()).toList();
  }

  /**
   * Returns the result of each lane. A pixel is alive if the last render-target write includes it.
   */
  List<FragmentResult> collectResults() {
    int alive = finishedMask & pixels.computeCoveredLanes();
    requireCondition(
        alive == pixels.computeCoveredLanes() || hasFeature(Feature.KILLS_PIXELS),
        "discards pixels without KILLS_PIXELS");
    return IntStream.range(0, pixels.laneCount())
        .mapToObj(lane -> new FragmentResult(((alive >> lane) & 1) != 0, outputs.get(lane)))
        .toList();
  }

  @Override
  public void write(RenderTargetWrite write) {
    int target = write.surface();
    boolean declared = target < Integer.SIZE && ((state.renderTargetMask() >> target) & 1) != 0;
    requireCondition(declared || target == 0, "writes to an undeclared render target");
    requireCondition(
        write.blendState() == target,
        "writes a render target with the blend state of another target");
    requireCondition(
        !write.nullTarget() || !(takesDepth() || takesStencil() || takesSampleMask()),
        "sends depth, stencil or a sample mask to the null target");
    for (RenderTargetWrite.Pixel pixel : write.pixels()) {
      requireCondition(
          ((finishedMask >> pixel.channel()) & 1) == 0, "writes a pixel after its last write");
      requireCondition(
          pixel.channel() < pixels.laneCount(), "writes a channel that was not dispatched");
      finishedMask |= write.last() ? 1 << pixel.channel() : 0;
      Varyings values = outputs.get(pixel.channel());
      if (declared && !write.nullTarget()) {
        values.set(target, pixel.color());
      }
      recordOptionalOutputs(pixel, values);
    }
  }

  @Override
  public boolean takesSampleMask() {
    return hasFeature(Feature.WRITES_SAMPLE_MASK);
  }

  @Override
  public boolean dispatchesCoarsePixels() {
    return hasFeature(Feature.PER_COARSE_PIXEL);
  }

  @Override
  public boolean takesDepth() {
    return state.computedDepth() != FragmentState.ComputedDepth.OFF;
  }

  @Override
  public boolean takesStencil() {
    return hasFeature(Feature.WRITES_STENCIL);
  }

  @Override
  public float[] barycentricsAtOffset(int channel, boolean perspective, float x, float y) {
    return interpolateAt(channel, perspective, lane -> pixels.getQuad(lane).offsetFromCenter(x, y));
  }

  @Override
  public float[] barycentricsAtSample(int channel, boolean perspective, int sample) {
    return interpolateAt(
        channel, perspective, _ -> Point.ofSample(sample, pixels.polygon().sampleCount()));
  }

  @Override
  public float[] barycentricsAtCentroid(int channel, boolean perspective) {
    return interpolateAt(channel, perspective, pixels::computeCentroid);
  }

  private float[] interpolateAt(
      int channel, boolean perspective, IntFunction<Point> positionOfLane) {
    requireCondition(
        shader.deviceInfo.has(DeviceFeature.PIXEL_INTERPOLATOR),
        "uses the pixel interpolator, which the device does not have");
    requireCondition(
        hasFeature(Feature.PULLS_BARYCENTRICS),
        "uses the pixel interpolator without PULLS_BARYCENTRICS");
    return channel < pixels.laneCount()
        ? pixels.computeBarycentrics(channel, positionOfLane.apply(channel), perspective)
        : new float[2];
  }

  private void recordOptionalOutputs(RenderTargetWrite.Pixel pixel, Varyings values) {
    int[] second = pixel.secondColor();
    requireCondition(
        (second != null) == hasFeature(Feature.DUAL_SOURCE), "contradicts its DUAL_SOURCE state");
    for (int component = 0; second != null && component < second.length; component++) {
      values.set(new VaryingComponent.SecondSource(component), second[component]);
    }
    Integer mask = pixel.sampleMask();
    if (mask != null) {
      values.set(BuiltInVariable.SAMPLE_MASK, mask);
    }
    Float depth = pixel.depth();
    if (depth != null) {
      values.setFloat(VaryingComponent.of(BuiltInVariable.FRAG_DEPTH), depth);
    }
    Integer stencil = pixel.stencil();
    if (stencil != null) {
      values.set(BuiltInVariable.FRAG_STENCIL, stencil);
    }
  }

  private boolean hasFeature(Feature feature) {
    return state.features().contains(feature);
  }

  private static void requireCondition(boolean condition, String violation) {
    if (!condition) {
      throw new ShaderExecutionException("the fragment shader " + violation);
    }
  }
}
