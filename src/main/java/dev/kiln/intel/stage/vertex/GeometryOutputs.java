package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.GeometryState;
import dev.kiln.elf.GeometryState.ControlData;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.pass.lower.VertexCounterRewriter;

/**
 * Lowers a geometry shader's vertices, cuts and streams to writes of its URB entry.
 *
 * <p>Requires the vertex counter lowering. Control bits accumulate in a dword that is written when
 * the first vertex of the next dword is emitted, and at the end. Costs one copy of the shader.
 */
final class GeometryOutputs extends VertexCounterRewriter {
  /** The vertex count and the control data are each padded to a multiple of two slots. */
  private static final int UNIT_SLOTS = 2;

  private static final int UNIT_BYTES = UrbOffsets.DWORDS_PER_MESSAGE * Integer.BYTES;
  private static final int MAX_VERTICES = 1024;

  private final StageContext context;
  private final ShaderInfo.Geometry geometry;
  private final VueMap outputs;
  private final UrbWriter writer;

  private int bitsPerVertex;
  private int controlDwordCount;
  private int controlSlot;
  private int firstVertexSlot;
  private int vertexSlotCount;
  private int handle;
  private int lastEffect;
  private boolean threadEnded;

  GeometryOutputs(StageContext context) {
    super(context.selection.arena, context.selection.shader);
    this.context = context;
    geometry = context.info.geometry;
    outputs = new VueMap(context);
    writer = new UrbWriter(context.selection);
  }

  @Override
  protected void emitPrologue() {
    if (Integer.compareUnsigned(geometry.verticesOut, MAX_VERTICES) > 0) {
      throw ShaderException.ofLimit(
          "max_vertices is %s, but the limit is %d"
              .formatted(Integer.toUnsignedString(geometry.verticesOut), MAX_VERTICES));
    }
    context.usage.analyze(source);
    outputs.addOutputsToMetadata();
    layOutEntry();
    writer.clear();
    super.emitPrologue();
    threadEnded = false;
    lastEffect = source.size() - 1;
    while (lastEffect > NONE
        && (source.op(lastEffect).isPure() || source.op(lastEffect) == Op.SET_VERTEX_COUNT)) {
      lastEffect--;
    }
    int handleBits = context.selection.device.has(DeviceFeature.LSC_URB) ? 24 : 16;
    handle =
        builder.emitWithConstant(
            Op.AND,
            TargetOp.PAYLOAD_REGISTER.emit(builder, GeometryStage.HANDLE_REGISTER),
            (1 << handleBits) - 1);
  }

  private void layOutEntry() {
    ControlData control =
        (geometry.activeStreams & ~1) != 0
            ? ControlData.STREAM_IDS
            : source.findOpcode(Op.END_PRIMITIVE, Ir.FIRST) < source.size()
                ? ControlData.CUT_BITS
                : ControlData.NONE;
    if (control == ControlData.STREAM_IDS && geometry.output != GeometryState.Output.POINTS) {
      throw ShaderException.ofUnsupported("lines or triangles in a vertex stream other than 0");
    }
    bitsPerVertex =
        switch (control) {
          case NONE -> 0;
          case CUT_BITS -> 1;
          case STREAM_IDS -> 2;
        };
    controlDwordCount = Math.ceilDiv(geometry.verticesOut * bitsPerVertex, Integer.SIZE);
    int controlUnits = Math.ceilDiv(controlDwordCount, UrbOffsets.DWORDS_PER_MESSAGE);
    int vertexUnits = Math.ceilDiv(outputs.vertexSlotCount(), UNIT_SLOTS);
    controlSlot = hasStaticVertexCount() ? 0 : UNIT_SLOTS;
    firstVertexSlot = controlSlot + controlUnits * UNIT_SLOTS;
    vertexSlotCount = vertexUnits * UNIT_SLOTS;
    requireVerticesFit();
    outputs.setEntrySlotCount(
        Math.max(1, firstVertexSlot + geometry.verticesOut * vertexSlotCount));

    MetadataBuilder metadata = context.metadata;
    metadata.set(
        Field.STATIC_VERTEX_COUNT,
        hasStaticVertexCount() ? geometry.staticVertexCount : GeometryState.DYNAMIC);
    metadata.set(Field.CONTROL_DATA, control);
    metadata.set(Field.CONTROL_DATA_BYTES, controlUnits * UNIT_BYTES);
    metadata.set(Field.VERTEX_BYTES, vertexUnits * UNIT_BYTES);
  }

  private void requireVerticesFit() {
    int vertexBytes = vertexSlotCount * UrbOffsets.SLOT_BYTES;
    int headerBytes = firstVertexSlot * UrbOffsets.SLOT_BYTES;
    int maxVertexCount = (VueMap.MAX_ENTRY_BYTES - headerBytes) / vertexBytes;
    if (geometry.verticesOut > maxVertexCount) {
      throw ShaderException.ofLimit(
          ("max_vertices is %d, but a %d-byte URB entry holds %d vertices of %d bytes; a vertex has"
                  + " a slot for each location up to the highest, so lower the output locations or"
                  + " max_vertices")
              .formatted(
                  geometry.verticesOut, VueMap.MAX_ENTRY_BYTES, maxVertexCount, vertexBytes));
    }
  }

  private boolean hasStaticVertexCount() {
    return geometry.staticVertexCount != ShaderInfo.Geometry.DYNAMIC;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    switch (source.op(inst)) {
      case STORE_OUTPUT ->
          writer.setVertexOutput(
              outputs.getDwordOffset(source.immediate(inst, 0)), getMappedOperand(inst, 2));
      case EMIT_VERTEX -> emitVertex(inst, getMappedOperand(inst, 0));
      case END_PRIMITIVE -> emitCut(getMappedOperand(inst, 0));
      case SET_VERTEX_COUNT -> emitEpilogue(getMappedOperand(inst, 0));
      default -> {
        return copyInstruction(inst);
      }
    }
    return NONE;
  }

  private void emitVertex(int inst, int vertexCount) {
    boolean endsThread = inst == lastEffect && hasStaticVertexCount() && controlDwordCount == 0;
    writer.setDestination(
        handle,
        firstVertexSlot,
        builder.emitWithConstant(Op.UMUL_32X16, vertexCount, vertexSlotCount));
    writer.completeHeader();
    writer.flush(false, endsThread);
    threadEnded = endsThread;
    if (controlDwordCount > 1) {
      flushControlDwordIfFull(vertexCount);
    }
    int stream = source.immediate(inst, 0);
    if (stream != 0) {
      setControlBits(stream, vertexCount);
    }
  }

  /**
   * Starts a new control dword if the vertex is its first. Vertex 0 also does, which discards any
   * earlier cut.
   */
  private void flushControlDwordIfFull(int vertexCount) {
    int zero = builder.getInt32(0);
    int indexInDword =
        builder.emitWithConstant(Op.AND, vertexCount, Integer.SIZE / bitsPerVertex - 1);
    int startsDword = builder.emit(Op.IEQ, indexInDword, zero);
    Ir ir = builder.ir();
    if (!ir.isConstant(vertexCount)) {
      builder.beginIf(startsDword);
      writeControlBits(vertexCount, false);
      builder.endIf();
    } else if (ir.constantBits(indexInDword) == 0 && ir.constantBits(vertexCount) != 0) {
      writeControlBits(vertexCount, false);
    }
    writeCounter(builder.emit(Op.SELECT, startsDword, zero, readCounter()));
  }

  /**
   * Sets the cut bit of the last emitted vertex. A cut before any vertex sets bit 31; vertex 31 is
   * then the last one, or the bit is cleared before it is written.
   */
  private void emitCut(int vertexCount) {
    setControlBits(1, builder.emitWithConstant(Op.IADD, vertexCount, -1));
  }

  private void setControlBits(int value, int vertex) {
    int position = builder.emitWithConstant(Op.SHL, vertex, bitsPerVertex - 1);
    writeCounter(
        builder.emit(
            Op.OR, readCounter(), builder.emit(Op.SHL, builder.getInt32(value), position)));
  }

  /** Writes the control dword of the last emitted vertex, or dword 0 if no vertex was emitted. */
  private void writeControlBits(int vertexCount, boolean endsThread) {
    int index = builder.getInt32(0);
    if (controlDwordCount > 1) {
      int vertex = builder.emit(Op.IMAX, builder.emitWithConstant(Op.IADD, vertexCount, -1), index);
      index =
          builder.emitWithConstant(
              Op.USHR, vertex, Integer.numberOfTrailingZeros(Integer.SIZE / bitsPerVertex));
    }
    writer.emitDwordWrite(handle, controlSlot, index, controlDwordCount, readCounter(), endsThread);
  }

  private void emitEpilogue(int vertexCount) {
    if (controlDwordCount > 0) {
      writeControlBits(vertexCount, hasStaticVertexCount());
    } else if (hasStaticVertexCount() && !threadEnded) {
      // This dword of the first vertex is constant, so overwriting it is safe.
      writer.emitEndOfThread(handle, UrbOffsets.SHADING_RATE, writer.emitDefaultShadingRate());
    }
    if (!hasStaticVertexCount()) {
      writer.emitDwordWrite(handle, 0, builder.getInt32(0), 1, vertexCount, true);
    }
  }
}
