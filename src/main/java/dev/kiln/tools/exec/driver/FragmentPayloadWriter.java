package dev.kiln.tools.exec.driver;

import dev.kiln.elf.FragmentState;
import dev.kiln.elf.FragmentState.Barycentric;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.image.TexelConversions;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.EuThread;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Writes the fragment thread payload that precedes the push data: one quad block per 16 lanes,
 * followed by the enabled vectors for each 16 lanes.
 */
final class FragmentPayloadWriter {
  private static final int HALF_LANE_COUNT = 16;

  // Dword indices in a quad block, which is r1 or r2, or on Xe2 the upper half of r0 or r1.
  private static final int SAMPLE_IDS = 0;
  private static final int COARSE_PIXEL_SIZE = 0;
  private static final int POLYGON = 1;
  private static final int QUAD_POSITIONS = 2;
  private static final int PIXEL_MASK = 7;
  private static final int BLOCK_DWORDS = 8;

  private final LoadedShader shader;
  private final FragmentState state;
  private final FragmentThreadPixels pixels;
  private final EuThread thread;
  private final boolean hasHeaderPerHalf;
  private final boolean tracksPosition;
  private final int halfWidth;
  private int register;

  /** If {@code tracksPosition}, the dwords that depend on the position of a quad are marked. */
  FragmentPayloadWriter(
      LoadedShader shader,
      FragmentState state,
      FragmentThreadPixels pixels,
      EuThread thread,
      boolean tracksPosition) {
    this.tracksPosition = tracksPosition;
    this.shader = shader;
    this.state = state;
    this.pixels = pixels;
    this.thread = thread;
    hasHeaderPerHalf = shader.deviceInfo.has(DeviceFeature.PER_HALF_FRAGMENT_HEADER);
    halfWidth = Math.min(shader.simdWidth(), HALF_LANE_COUNT);
  }

  void writePayload() {
    register = hasHeaderPerHalf ? 0 : 1;
    for (int firstLane = 0; firstLane < shader.simdWidth(); firstLane += HALF_LANE_COUNT) {
      writeQuadBlock(firstLane);
    }
    for (int firstLane = 0; firstLane < shader.simdWidth(); firstLane += HALF_LANE_COUNT) {
      writeVectors(firstLane);
    }
    if (state.payload().contains(Payload.DEPTH_PLANE)) {
      writeDepthPlane();
    }
    shader.requirePayloadFits(register);
  }

  /** Writes an origin near the first vertex, the depth there, and its slopes in x and y. */
  private void writeDepthPlane() {
    Polygon polygon = pixels.polygon();
    Point origin =
        new Point(Math.floor(polygon.getPosition(0).x()), Math.floor(polygon.getPosition(0).y()));
    double depth = interpolateDepth(origin);
    double[] values = {
      origin.x(),
      origin.y(),
      depth,
      interpolateDepth(new Point(origin.x() + 1, origin.y())) - depth,
      interpolateDepth(new Point(origin.x(), origin.y() + 1)) - depth
    };
    int[] dwords = hasHeaderPerHalf ? new int[] {6, 7, 10, 9, 8} : new int[] {2, 6, 3, 1, 0};
    for (int i = 0; i < values.length; i++) {
      thread.setDword(register, dwords[i], Float.floatToRawIntBits((float) values[i]));
    }
    register++;
  }

  /** Unlike {@link Polygon#interpolateDepth}, has enough precision for a slope. */
  private double interpolateDepth(Point point) {
    double[] weights = pixels.polygon().computeBarycentrics(point, false);
    return IntStream.range(0, weights.length)
        .mapToDouble(i ->
            weights[i] * pixels.polygon().vertices().get(i).getFloat(BuiltInVariable.POSITION, 2))
        .sum();
  }

  private void writeQuadBlock(int firstLane) {
    int base = hasHeaderPerHalf ? BLOCK_DWORDS : 0;
    int sampleIds = 0;
    for (int i = 0;
        i < halfWidth / Quad.PIXEL_COUNT && firstLane + i * Quad.PIXEL_COUNT < pixels.laneCount();
        i++) {
      Quad quad = pixels.getQuad(firstLane + i * Quad.PIXEL_COUNT);
      setPositionDword(register, base + QUAD_POSITIONS + i, (quad.y() << 16) | quad.x());
      sampleIds |= Math.max(quad.sample(), 0) << (4 * i);
    }
    // A draw with one sample is dispatched per pixel, which leaves the sample IDs undefined.
    if (state.features().contains(FragmentState.Feature.PER_SAMPLE)
        && pixels.polygon().sampleCount() > 1) {
      thread.setDword(register, base + SAMPLE_IDS, sampleIds);
    }
    FragmentSize size = pixels.getQuad(0).size();
    if (state.features().contains(FragmentState.Feature.PER_COARSE_PIXEL)) {
      if (state.payload().contains(Payload.SOURCE_DEPTH)) {
        throw new ShaderExecutionException("SOURCE_DEPTH is not available with PER_COARSE_PIXEL");
      }
      thread.setDword(register, base + COARSE_PIXEL_SIZE, size.height() << 8 | size.width());
    } else if (size.pixelCount() > 1) {
      throw new ShaderExecutionException("a shader without PER_COARSE_PIXEL cannot shade " + size);
    }
    if (hasHeaderPerHalf || firstLane == 0) {
      thread.setDword(register, base + POLYGON, encodePolygonInfo());
    }
    thread.setDword(
        register, base + PIXEL_MASK, replicateWord(pixels.computeCoveredLanes() >>> firstLane));
    register++;
  }

  /**
   * Encodes the facing, layer and viewport. Xe2 has 16 bits per pair of quads, because pairs can
   * belong to different polygons.
   */
  private int encodePolygonInfo() {
    Polygon polygon = pixels.polygon();
    int back = polygon.frontFacing() ? 0 : 1;
    int layer = polygon.getFlatValue(VaryingComponent.of(BuiltInVariable.LAYER)) & 0x7ff;
    int viewport = polygon.getFlatValue(VaryingComponent.of(BuiltInVariable.VIEWPORT_INDEX)) & 0xf;
    return hasHeaderPerHalf
        ? replicateWord((viewport << 12) | (back << 11) | layer)
        : (viewport << 27) | (layer << 16) | (back << 15);
  }

  private void writeVectors(int firstLane) {
    Polygon polygon = pixels.polygon();
    for (Barycentric mode : state.barycentrics()) {
      writeBarycentrics(firstLane, mode);
    }
    writeVector(
        Payload.SOURCE_DEPTH,
        firstLane,
        lane -> Float.floatToRawIntBits(polygon.interpolateDepth(getFramebufferPosition(lane))));
    writeVector(
        Payload.SOURCE_W,
        firstLane,
        lane ->
            Float.floatToRawIntBits(1 / polygon.interpolateInverseW(getFramebufferPosition(lane))));
    if (!hasHeaderPerHalf) {
      writePositionOffsets(firstLane);
    }
    writeVector(Payload.COVERAGE_MASK, firstLane, this::getCoverageMask);
    if (hasHeaderPerHalf && firstLane == 0) {
      writePositionOffsets(firstLane);
    }
  }

  /** The inner conservative mask is empty unless the pixel is fully covered. */
  private int getCoverageMask(int lane) {
    Polygon polygon = pixels.polygon();
    boolean inner =
        polygon.raster().conservative()
            && state.features().contains(FragmentState.Feature.INNER_COVERAGE);
    return inner
            && !pixels.getQuad(lane).isFullyCovered(lane % Quad.PIXEL_COUNT, polygon.sampleCount())
        ? 0
        : pixels.getCoverage(lane);
  }

  /** The two coordinates are interleaved in units of one register. */
  private void writeBarycentrics(int firstLane, Barycentric mode) {
    int registerDwords = shader.registerDwords();
    boolean perspective = mode.compareTo(Barycentric.LINEAR_PIXEL) < 0;
    for (int i = 0; i < halfWidth && firstLane + i < pixels.laneCount(); i++) {
      Point offsetInPixel =
          switch (mode) {
            case PERSPECTIVE_PIXEL, LINEAR_PIXEL -> Point.CENTER;
            case PERSPECTIVE_CENTROID, LINEAR_CENTROID -> pixels.computeCentroid(firstLane + i);
            case PERSPECTIVE_SAMPLE, LINEAR_SAMPLE -> pixels.getShadingPosition(firstLane + i);
          };
      int[] weights =
          TexelConversions.toBits(
              pixels.computeBarycentrics(firstLane + i, offsetInPixel, perspective));
      setPositionDword(register + i / registerDwords * 2, i % registerDwords, weights[0]);
      setPositionDword(register + i / registerDwords * 2 + 1, i % registerDwords, weights[1]);
    }
    register += 2 * halfWidth / registerDwords;
  }

  private void writeVector(Payload field, int firstLane, IntUnaryOperator value) {
    if (state.payload().contains(field)) {
      for (int i = 0; i < halfWidth && firstLane + i < pixels.laneCount(); i++) {
        if (field == Payload.COVERAGE_MASK) {
          thread.setDword(register, i, value.applyAsInt(firstLane + i));
        } else {
          setPositionDword(register, i, value.applyAsInt(firstLane + i));
        }
      }
      register += halfWidth / shader.registerDwords();
    }
  }

  /** Writes one register with an x and a y byte per lane, in units of 1/16 pixel. */
  private void writePositionOffsets(int firstLane) {
    if (state.payload().contains(Payload.POSITION_OFFSETS)) {
      int registerBytes = shader.architecture.registerBytes();
      for (int i = 0; i < registerBytes / 2 && firstLane + i < pixels.laneCount(); i++) {
        Point position = pixels.getShadingPosition(firstLane + i);
        thread.write(
            register * registerBytes + 2 * i,
            new byte[] {(byte) (position.x() * 16), (byte) (position.y() * 16)});
      }
      register++;
    }
  }

  private void setPositionDword(int firstRegister, int dword, int value) {
    thread.setDword(firstRegister, dword, value);
    if (tracksPosition) {
      thread.markDword(firstRegister, dword);
    }
  }

  private Point getFramebufferPosition(int lane) {
    return pixels.toFramebufferPosition(lane, pixels.getShadingPosition(lane));
  }

  private static int replicateWord(int word) {
    return (word << 16) | (word & 0xffff);
  }
}
