package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Varying;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.StageLowering;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;

/**
 * Lowers tessellation control shaders in multi-patch mode: one lane per patch and one thread per
 * invocation.
 */
public final class TessControlStage extends StageLowering {
  private static final int HANDLE_REGISTER = 1;
  private static final int PRIMITIVE_ID_REGISTER = 2;
  private static final int INSTANCE_DWORD = 2;
  private static final int XE_LP_INSTANCE_SHIFT = 16;

  /** A dword of the patch header that must be zero. */
  private static final int RESERVED_DWORD = 6;

  private final TessControlIoOptimizer ioOptimizer;
  private final VueMap outputs;
  private final VertexHandles handles;
  private final UrbWriter writer;
  private final UrbReader inputs;
  private final UrbReader patchOutputs;
  private final UrbReader vertexOutputs;
  private boolean threadEnded;
  // The last LOAD_OUTPUT, and the slot and value of its message.
  private int lastLoad;
  private int lastSlot;
  private int lastMessage;

  public TessControlStage(StageContext context) {
    super(context);
    ioOptimizer = new TessControlIoOptimizer(selection);
    outputs = new VueMap(context);
    handles = new VertexHandles(context);
    writer = new UrbWriter(selection);
    inputs = new UrbReader(selection, false);
    patchOutputs = new UrbReader(selection, true);
    vertexOutputs = new UrbReader(selection, false);
  }

  @Override
  public void prepare() {
    ioOptimizer.run();
  }

  @Override
  public void beginLowering() {
    int outputVertices = info.tessellation.outputVertices;
    if (outputVertices < 1 || outputVertices > PipelineState.MAX_PATCH_VERTICES) {
      throw ShaderException.ofUnsupported(
          "a tessellation control shader with %d output vertices (it must declare 1 to %d)"
              .formatted(outputVertices, PipelineState.MAX_PATCH_VERTICES));
    }
    threadEnded = false;
    lastLoad = NONE;
    writer.clear();
    inputs.collectReadMasks(usage, false);
    patchOutputs.collectReadMasks(usage, true);
    vertexOutputs.collectReadMasks(usage, true);
    outputs.addOutputsToMetadata();
    outputs.setEntrySlotCount(
        Varying.PATCH_VERTEX_SLOT
            + (outputVertices - 1) * Varying.PATCH_VERTEX_STRIDE
            + outputs.vertexSlotCount());

    int controlPoints = context.state.patchControlPoints();
    int inputVertices = controlPoints != 0 ? controlPoints : PipelineState.MAX_PATCH_VERTICES;
    boolean primitiveId = usage.readsSystemValue(SystemValue.PRIMITIVE_ID);
    handles.setLayout(PRIMITIVE_ID_REGISTER + (primitiveId ? 1 : 0), inputVertices, false);
    metadata.set(Field.STAGE, StageState.Kind.TESS_CONTROL);
    metadata.set(Field.INPUT_VERTICES, inputVertices);
    metadata.set(Field.INCLUDES_PRIMITIVE_ID, primitiveId);
    PatchUrbLayout.addToMetadata(info.tessellation, metadata);
  }

  @Override
  public int lower(int inst) {
    return switch (sourceIr().op(inst)) {
      case LOAD_INPUT -> lowerLoadInput(inst);
      case LOAD_OUTPUT -> lowerLoadOutput(inst);
      case STORE_OUTPUT -> lowerStoreOutput(inst);
      default -> Selector.UNCHANGED;
    };
  }

  private int lowerLoadInput(int inst) {
    int handle = emitInputHandle(getLoweredOperand(inst, 0));
    int index = getLoweredOperand(inst, 1);
    return inputs.emitInputRead(
        handle, 0, index, UrbReader.getDwordOffset(sourceIr().immediate(inst, 0)), index != NONE);
  }

  /**
   * Emits the handle of {@code vertex}, clamped to the patch. Reading through an invalid handle can
   * hang the GPU.
   */
  private int emitInputHandle(int vertex) {
    if (builder.ir().isConstant(vertex)) {
      int inBounds = builder.emit(Op.ULT, vertex, emitPatchVertexCount());
      return builder.emit(
          Op.SELECT, inBounds, handles.emitHandle(vertex), handles.emitHandle(builder.getInt32(0)));
    }
    int lastVertex = builder.emitWithConstant(Op.IADD, emitPatchVertexCount(), -1);
    return handles.emitHandle(builder.emit(Op.UMIN, vertex, lastVertex));
  }

  private int lowerLoadOutput(int inst) {
    int address = sourceIr().immediate(inst, 0);
    UrbReader reader = VaryingSlot.isPerPatch(address) ? patchOutputs : vertexOutputs;
    boolean indexed = sourceIr().src1(inst) != NONE;
    int dword = UrbReader.getDwordOffset(address);
    int slot = reader.findMessageSlot(dword, indexed);
    if (lastLoad == NONE
        || slot != lastSlot
        || findNextImpureInst(lastLoad) != inst
        || !haveSameBase(lastLoad, inst)) {
      lastMessage =
          reader.emitReadMessage(
              TargetOp.URB_READ_OUTPUT,
              emitOutputHandle(),
              PatchUrbLayout.getFirstSlot(address),
              emitSlotOffset(inst),
              slot,
              indexed);
      lastSlot = slot;
    }
    lastLoad = inst;
    int value = builder.extractComponent(lastMessage, dword - slot * UrbOffsets.DWORDS_PER_SLOT);
    return PatchUrbLayout.isSwappedForIsolines(address)
        ? PatchUrbLayout.emitIsolineSelect(
            builder, info, value, builder.extractComponent(lastMessage, dword ^ 1))
        : value;
  }

  /**
   * Lowers a STORE_OUTPUT. Consecutive stores to one vertex are combined into the same messages.
   */
  private int lowerStoreOutput(int inst) {
    Ir sourceIr = sourceIr();
    int address = sourceIr.immediate(inst, 0);
    writer.setDword(outputs.getDwordOffset(address), getLoweredOperand(inst, 2));
    int next = findNextImpureInst(inst);
    if (next == sourceIr.size()
        || sourceIr.op(next) != Op.STORE_OUTPUT
        || !haveSameBase(inst, next)) {
      if (VaryingSlot.isPerPatch(address) && sourceIr.operand(inst, 1) == NONE) {
        swapIsolineLevels();
      }
      writer.setDestination(
          emitOutputHandle(), PatchUrbLayout.getFirstSlot(address), emitSlotOffset(inst));
      boolean last = next == sourceIr.size();
      threadEnded = writer.flush(true, last) && last;
    }
    return NONE;
  }

  /** Swaps the first two outer levels if the domain is isolines. */
  private void swapIsolineLevels() {
    int first = writer.removeDword(0);
    int second = writer.removeDword(1);
    if (first != NONE && second != NONE) {
      writer.setDword(0, PatchUrbLayout.emitIsolineSelect(builder, info, first, second));
      writer.setDword(1, PatchUrbLayout.emitIsolineSelect(builder, info, second, first));
    } else if (first != NONE || second != NONE) {
      int dword =
          builder.emitWithConstant(
              Op.XOR, PatchUrbLayout.emitIsIsolines(builder, info), first != NONE ? 0 : 1);
      writer.emitDwordWrite(emitOutputHandle(), 0, dword, 2, first != NONE ? first : second, false);
    }
  }

  private int findNextImpureInst(int inst) {
    Ir sourceIr = sourceIr();
    int next = inst + 1;
    while (next < sourceIr.size() && sourceIr.op(next).isPure()) {
      next++;
    }
    return next;
  }

  private boolean haveSameBase(int a, int b) {
    Ir sourceIr = sourceIr();
    return sourceIr.operand(a, 0) == sourceIr.operand(b, 0)
        && sourceIr.operand(a, 1) == sourceIr.operand(b, 1);
  }

  private int emitOutputHandle() {
    return TargetOp.PAYLOAD_REGISTER.emit(builder, HANDLE_REGISTER);
  }

  private int emitSlotOffset(int inst) {
    return PatchUrbLayout.emitSlotOffset(
        builder, getLoweredOperand(inst, 0), getLoweredOperand(inst, 1));
  }

  @Override
  public int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case INVOCATION_ID -> emitInvocationId();
      case PRIMITIVE_ID -> TargetOp.PAYLOAD_REGISTER.emit(builder, PRIMITIVE_ID_REGISTER);
      case PATCH_VERTICES -> emitPatchVertexCount();
      default -> throw createUnavailableError(value);
    };
  }

  /** Extracts only the bits that the ID can use, so that derived indices have a known range. */
  private int emitInvocationId() {
    return builder.emitBitExtract(
        emitHeaderDword(INSTANCE_DWORD),
        selection.device.has(DeviceFeature.LOW_TESS_CONTROL_INSTANCE) ? 0 : XE_LP_INSTANCE_SHIFT,
        computeBitLength(info.tessellation.outputVertices - 1));
  }

  private int emitPatchVertexCount() {
    int staticCount = context.state.patchControlPoints();
    return staticCount != 0
        ? builder.getInt32(staticCount)
        : PushDataReader.emitDwordLoad(builder, Source.PATCH_VERTICES, 0);
  }

  @Override
  public void endLowering() {
    if (!threadEnded) {
      writer.emitEndOfThread(emitOutputHandle(), RESERVED_DWORD, builder.getInt32(0));
    }
  }

  @Override
  public int countFixedRegisters() {
    return handles.getEndRegister();
  }

  @Override
  public int countInputRegisters() {
    return 0;
  }

  @Override
  public void select(TargetOp op, int inst) {
    handles.selectHandle(inst);
  }
}
