package dev.kiln.intel.message;

import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.message.memory.BarrierSelector;
import dev.kiln.intel.message.memory.FenceEmitter;
import dev.kiln.intel.message.memory.MemorySendSelector;
import dev.kiln.intel.message.memory.PrivateArrayLayout;
import dev.kiln.intel.message.memory.ScratchLayout;
import dev.kiln.intel.message.memory.SpillFillEmitter;
import dev.kiln.intel.message.sampler.ImageSendSelector;
import dev.kiln.intel.message.sampler.SamplerSendSelector;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.SpillMessages;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.raytracing.RayQuerySelector;
import dev.kiln.intel.subgroup.LazyDivergenceAnalysis;
import dev.kiln.ir.Ir;
import org.jspecify.annotations.Nullable;

/** Lowers and selects memory, image, sampler and barrier instructions. */
public final class MessageSelector implements Selector {
  private final SelectionContext selection;
  private final MessageLowering lowering;
  private final PrivateArrayLayout arrays;
  private final SpillFillEmitter spills;
  private final FenceEmitter fences;
  private final BarrierSelector barriers;
  private final SendBuilder sends;
  private final SamplerSendSelector samples;
  private final MemorySendSelector memory;
  private final ImageSendSelector images;
  private final MetadataBuilder metadata;
  private final LazyDivergenceAnalysis uniformity;
  private @Nullable RayQuerySelector rayQueries;
  private int requestedWidth;

  public MessageSelector(
      SelectionContext selection, MetadataBuilder metadata, LazyDivergenceAnalysis uniformity) {
    this.selection = selection;
    this.metadata = metadata;
    this.uniformity = uniformity;
    arrays = new PrivateArrayLayout(selection);
    fences = new FenceEmitter(selection);
    spills = new SpillFillEmitter(selection, arrays, fences);
    barriers = new BarrierSelector(selection, metadata, fences);
    lowering = new MessageLowering(selection, metadata, arrays, barriers, uniformity);
    sends = new SendBuilder(selection);
    samples = new SamplerSendSelector(selection, sends);
    memory = new MemorySendSelector(selection, sends, arrays, fences);
    images = new ImageSendSelector(selection, sends, fences);
  }

  /** Sets the SIMD width that the options request, or 0, before lowering. */
  public void setRequestedWidth(int width) {
    requestedWidth = width;
  }

  /** Returns the widest SIMD width that the lowered code supports. */
  public int getWidthLimit() {
    return metadata.get(Field.RAY_STACK_SETS) == 0
        ? Integer.MAX_VALUE
        : getRayQueries().widthLimit();
  }

  /** Creates the selector on first use, so that a cold start does not load its classes. */
  private RayQuerySelector getRayQueries() {
    if (rayQueries == null) {
      rayQueries = new RayQuerySelector(selection, metadata, lowering.memory(), fences, uniformity);
    }
    return rayQueries;
  }

  public SpillMessages spillMessages() {
    return spills;
  }

  /**
   * Returns the per-thread scratch size for the private arrays and {@code spillBytes} of spills.
   */
  public int computeScratchBytes(int spillBytes) {
    return ScratchLayout.computeAllocationSize(
        selection.device, (long) arrays.computeSizeInBytes() + spillBytes);
  }

  /**
   * Returns the maximum SIMD width at which the private arrays fit in a thread's scratch memory.
   */
  public int computeMaxWidth() {
    return arrays.computeMaxWidth();
  }

  /** Emits the fences that must precede the end-of-thread send. */
  public void emitEndOfThreadFences() {
    fences.emitEndOfThreadFences();
  }

  @Override
  public void beginLowering() {
    lowering.beginLowering();
    if (!selection.shader.info().rayQueries.isEmpty()) {
      getRayQueries().beginLowering(requestedWidth);
    }
  }

  @Override
  public int lower(int inst) {
    return selection.rewriter.source().op(inst).isRayQuery()
        ? getRayQueries().lower(inst)
        : lowering.lower(inst);
  }

  @Override
  public void endLowering() {
    lowering.endLowering();
  }

  @Override
  public void beginSelection() {
    sends.beginSelection();
    arrays.beginSelection();
    fences.beginSelection();
    barriers.beginSelection();
  }

  @Override
  public boolean select(int inst) {
    Ir ir = selection.ir();
    switch (ir.op(inst)) {
      case BARRIER -> barriers.selectBarrier(inst);
      case BEGIN_INTERLOCK -> fences.emitInterlockFence(Opcode.SENDC);
      case END_INTERLOCK -> fences.emitInterlockFence(Opcode.SEND);
      case CLOCK -> selectClock(inst);
      default -> {
        TargetOp op = TargetOp.of(ir, inst);
        if (op == null || !op.isMessageOperation()) {
          return false;
        }
        selectTargetOp(inst, op, TargetOp.getImmediate(ir, inst));
      }
    }
    return true;
  }

  private void selectTargetOp(int inst, TargetOp targetOp, int sendInfo) {
    switch (targetOp) {
      case SAMPLE -> samples.select(inst, sendInfo);
      case TYPED_READ, TYPED_WRITE, TYPED_ATOMIC -> images.select(inst, targetOp, sendInfo);
      case THREAD_LOCATION -> getRayQueries().selectThreadLocation(inst);
      case TRACE_RAY -> getRayQueries().selectTrace(inst);
      case SCRATCH_POINTER ->
          ScratchLayout.emitPointerRead(selection.machine, selection.values.allocateResult(inst));
      default -> memory.select(inst, targetOp, sendInfo);
    }
  }

  private void selectClock(int inst) {
    MachineBuilder machine = selection.machine;
    long time = machine.allocateBlock(1);
    machine.emitScheduleBarrier(Operand.NULL);
    // One instruction reads both dwords, so that the timestamp is consistent.
    machine.withNoMask(4).emitMov(time, Operand.ofArf(Arf.TIMESTAMP, 0, DataType.UD));
    machine.emitScheduleBarrier(Operand.NULL);
    selection.values.bindComponent(inst, 0, Operand.selectElement(time, 0));
    selection.values.bindComponent(inst, 1, Operand.selectElement(time, 1));
  }
}
