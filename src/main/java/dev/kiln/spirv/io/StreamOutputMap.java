package dev.kiln.spirv.io;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TransformFeedback;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/** Maps each output component to its vertex stream and its transform-feedback buffer and offset. */
public final class StreamOutputMap {
  public static final int STREAM_COUNT = 4;

  private static final int NOT_CAPTURED = -1;

  private final ShaderInfo info;
  private final IntColumn ioComponents;
  private final IntColumn streams;
  private final IntColumn buffers;
  private final IntColumn offsets;
  private final IntColumn strides;

  public StreamOutputMap(ColumnArena arena, ShaderInfo info) {
    this.info = info;
    ioComponents = arena.newIntColumn();
    streams = arena.newIntColumn();
    buffers = arena.newIntColumn();
    offsets = arena.newIntColumn();
    strides = arena.newIntColumn();
  }

  void reset() {
    ioComponents.clear();
    streams.clear();
    buffers.clear();
    offsets.clear();
    strides.clear();
  }

  void add(int ioComponent, int stream) {
    if (stream >= STREAM_COUNT) {
      throw ShaderException.ofLimit(
          "Stream " + stream + " is out of range [0, " + STREAM_COUNT + ")");
    }
    ioComponents.add(ioComponent);
    streams.add(stream);
    buffers.add(NOT_CAPTURED);
    offsets.add(0);
    strides.add(0);
  }

  /**
   * Sets the transform-feedback {@code buffer}, {@code offset} and {@code stride} of the last added
   * output.
   */
  void setCapture(int buffer, int offset, int stride) {
    if (Integer.compareUnsigned(buffer, TransformFeedback.BUFFER_COUNT) >= 0) {
      throw ShaderException.ofLimit(
          "XfbBuffer "
              + Integer.toUnsignedString(buffer)
              + " is out of range [0, "
              + TransformFeedback.BUFFER_COUNT
              + ")");
    }
    int last = ioComponents.size() - 1;
    buffers.set(last, buffer);
    offsets.set(last, offset);
    strides.set(last, stride);
  }

  /** Returns the number of output scalars. */
  int size() {
    return ioComponents.size();
  }

  int ioComponent(int output) {
    return ioComponents.get(output);
  }

  int stream(int output) {
    return streams.get(output);
  }

  /**
   * Records {@code output} in {@link ShaderInfo}. Its {@code address} is final only after all
   * outputs are declared.
   */
  void recordInShaderInfo(int output, int address, int dwordCount, boolean withFeedback) {
    int buffer = buffers.get(output);
    for (int dwordIndex = 0; dwordIndex < dwordCount; dwordIndex++) {
      info.geometry.outputStreams[address + dwordIndex] = (byte) stream(output);
      if (withFeedback && buffer != NOT_CAPTURED) {
        info.transformFeedback.add(
            address + dwordIndex, buffer, offsets.get(output) + dwordIndex * Integer.BYTES);
        info.transformFeedback.strides[buffer] =
            Math.max(info.transformFeedback.strides[buffer], strides.get(output));
      }
    }
  }
}
