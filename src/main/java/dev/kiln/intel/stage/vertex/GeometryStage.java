package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.StageLowering;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.pass.lower.LowerGeometry;

/**
 * Lowers the payload and inputs of geometry shaders. {@link GeometryOutputs} writes the vertices.
 */
public final class GeometryStage extends StageLowering {
  static final int HANDLE_REGISTER = 1;

  private static final int PRIMITIVE_ID_REGISTER = 2;
  private static final int INVOCATION_SHIFT = 27;
  private static final int MAX_INVOCATIONS = 32;

  /** Limits the pushed inputs, because each pushed dword uses one register per vertex. */
  private static final int MAX_INPUT_REGISTERS = 24;

  private final LowerGeometry vertexCounterPass;
  private final GeometryOutputs outputPass;
  private final VertexHandles handles;
  private final UrbReader inputs;
  private int pushedDwordCount;

  public GeometryStage(StageContext context) {
    super(context);
    vertexCounterPass = new LowerGeometry(selection.arena, selection.shader);
    outputPass = new GeometryOutputs(context);
    handles = new VertexHandles(context);
    inputs = new UrbReader(selection, false);
  }

  @Override
  public void prepare() {
    if (info.geometry.invocations < 1 || info.geometry.invocations > MAX_INVOCATIONS) {
      throw ShaderException.ofLimit(
          "the geometry shader has %s invocations, but the valid range is 1 to %d"
              .formatted(Integer.toUnsignedString(info.geometry.invocations), MAX_INVOCATIONS));
    }
    vertexCounterPass.apply();
    outputPass.run();
  }

  @Override
  public void beginLowering() {
    ShaderInfo.Geometry geometry = info.geometry;
    int vertexCount = geometry.input.vertices();
    boolean instanced = geometry.invocations > 1;
    inputs.collectReadMasks(usage, false);
    int limit =
        instanced
            ? 0
            : MAX_INPUT_REGISTERS
                / vertexCount
                / UrbOffsets.DWORDS_PER_MESSAGE
                * UrbOffsets.DWORDS_PER_MESSAGE;
    int readLength = Math.ceilDiv(inputs.computeReadLength(limit), UrbOffsets.DWORDS_PER_MESSAGE);
    pushedDwordCount = readLength * UrbOffsets.DWORDS_PER_MESSAGE;
    boolean primitiveId = usage.readsSystemValue(SystemValue.PRIMITIVE_ID);
    handles.setLayout(PRIMITIVE_ID_REGISTER + (primitiveId ? 1 : 0), vertexCount, instanced);

    metadata.set(Field.STAGE, StageState.Kind.GEOMETRY);
    metadata.set(Field.INVOCATIONS, geometry.invocations);
    metadata.set(Field.OUTPUT_VERTICES, geometry.verticesOut);
    metadata.set(Field.URB_READ_LENGTH, readLength);
    metadata.set(Field.INCLUDES_PRIMITIVE_ID, primitiveId);
    metadata.set(Field.INCLUDES_VERTEX_HANDLES, true);
    metadata.set(Field.INPUT_PRIMITIVE, geometry.input);
    metadata.set(Field.OUTPUT_PRIMITIVE, geometry.output);
  }

  @Override
  public int lower(int inst) {
    if (sourceIr().op(inst) != Op.LOAD_INPUT) {
      return Selector.UNCHANGED;
    }
    int dword = UrbReader.getDwordOffset(sourceIr().immediate(inst, 0));
    int vertex = getLoweredOperand(inst, 0);
    int index = getLoweredOperand(inst, 1);
    Ir ir = builder.ir();
    if (index == NONE
        && dword < pushedDwordCount
        && ir.isConstant(vertex)
        && ir.constantBits(vertex) < info.geometry.input.vertices()) {
      return TargetOp.INPUT_REGISTER.emit(
          builder, (int) ir.constantBits(vertex) * pushedDwordCount + dword);
    }
    return inputs.emitInputRead(handles.emitHandle(vertex), 0, index, dword, index != NONE);
  }

  @Override
  public int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case INVOCATION_ID ->
          info.geometry.invocations == 1
              ? builder.getInt32(0)
              : builder.emitWithConstant(
                  Op.USHR,
                  TargetOp.PAYLOAD_REGISTER.emit(builder, HANDLE_REGISTER),
                  INVOCATION_SHIFT);
      case PRIMITIVE_ID -> TargetOp.PAYLOAD_REGISTER.emit(builder, PRIMITIVE_ID_REGISTER);
      default -> throw createUnavailableError(value);
    };
  }

  @Override
  public int countFixedRegisters() {
    return handles.getEndRegister();
  }

  @Override
  public int countInputRegisters() {
    return pushedDwordCount * info.geometry.input.vertices();
  }

  @Override
  public void select(TargetOp op, int inst) {
    handles.selectHandle(inst);
  }
}
