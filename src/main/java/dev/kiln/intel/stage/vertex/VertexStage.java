package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;

/**
 * Lowers vertex shaders. The vertex fetcher packs the used attribute components into the URB entry.
 * The first components are pushed, one per register, and {@link PulledAttributes} loads the rest.
 */
public final class VertexStage extends SingleVertexStage {
  private static final int HANDLE_REGISTER = 1;

  /** The hardware can push 120 components, but that would leave no registers for the code. */
  private static final int MAX_PUSHED_COMPONENTS = 96;

  /** The maximum total register count of the inputs and the push data. */
  private static final int MAX_PAYLOAD_REGISTERS = 110;

  private final VertexElementLayout elements;
  private final PulledAttributes pulledAttributes;
  private int pushedComponentCount;

  public VertexStage(StageContext context) {
    super(context, HANDLE_REGISTER);
    elements = new VertexElementLayout(context);
    pulledAttributes = new PulledAttributes(selection, HANDLE_REGISTER);
  }

  @Override
  public void beginLowering() {
    super.beginLowering();
    if (usage.inputLocationMask() >>> VaryingSlot.LOCATION_COUNT != 0) {
      throw ShaderException.ofLimit(
          "a vertex attribute has location %d, but the maximum is %d"
              .formatted(
                  Long.SIZE - 1 - Long.numberOfLeadingZeros(usage.inputLocationMask()),
                  VaryingSlot.LOCATION_COUNT - 1));
    }
    elements.assignElements(sourceIr());
    int componentCount = elements.componentCount();
    int readLength =
        Math.min(
            Math.ceilDiv(componentCount, UrbOffsets.DWORDS_PER_MESSAGE), computeMaxReadLength());
    pushedComponentCount = readLength * UrbOffsets.DWORDS_PER_MESSAGE;
    pulledAttributes.reset(componentCount);
    metadata.set(Field.STAGE, StageState.Kind.VERTEX);
    metadata.set(Field.URB_READ_LENGTH, readLength);
    outputs.setEntrySlotCount(
        Math.max(
            outputs.vertexSlotCount(),
            Math.ceilDiv(componentCount, UrbOffsets.DWORDS_PER_MESSAGE) * 2));
  }

  private int computeMaxReadLength() {
    int pushedBytes = Math.min(PushDataReader.estimatePushedBytes(info), PushDataReader.MAX_BYTES);
    int freeRegisterCount = MAX_PAYLOAD_REGISTERS - selection.device.countRegisters(pushedBytes);
    return Math.min(freeRegisterCount, MAX_PUSHED_COMPONENTS) / UrbOffsets.DWORDS_PER_MESSAGE;
  }

  @Override
  int lowerInput(int inst, int address) {
    if (sourceIr().src1(inst) != NONE) {
      throw ShaderException.ofUnsupported("a vertex attribute with a dynamically indexed location");
    }
    return emitComponentRead(address);
  }

  private int emitComponentRead(int address) {
    int packedIndex = elements.getPackedIndex(address);
    return packedIndex < pushedComponentCount
        ? TargetOp.INPUT_REGISTER.emit(builder, packedIndex)
        : pulledAttributes.emitLoad(packedIndex);
  }

  @Override
  public int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case VERTEX_INDEX ->
          builder.emit(
              Op.IADD,
              emitComponentRead(VertexElementLayout.VERTEX_ID),
              PushDataReader.emitDwordLoad(builder, Source.BASE_VERTEX, 0));
      case INSTANCE_INDEX ->
          builder.emit(
              Op.IADD,
              emitComponentRead(VertexElementLayout.INSTANCE_ID),
              PushDataReader.emitDwordLoad(builder, Source.BASE_INSTANCE, 0));
      case BASE_VERTEX -> PushDataReader.emitDwordLoad(builder, Source.BASE_VERTEX, 0);
      case BASE_INSTANCE -> PushDataReader.emitDwordLoad(builder, Source.BASE_INSTANCE, 0);
      case DRAW_INDEX -> PushDataReader.emitDwordLoad(builder, Source.DRAW_INDEX, 0);
      default -> throw createUnavailableError(value);
    };
  }

  @Override
  public int countInputRegisters() {
    return elements.componentCount() <= pushedComponentCount
        ? Math.max(pushedComponentCount, elements.countPaddedRegisters())
        : pushedComponentCount;
  }
}
