package dev.kiln.intel.message.sampler;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.memory.FenceEmitter;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;

/** Selects the typed messages of storage images. */
public final class ImageSendSelector {
  private final SelectionContext selection;
  private final SendBuilder sends;
  private final FenceEmitter fences;

  public ImageSendSelector(SelectionContext selection, SendBuilder sends, FenceEmitter fences) {
    this.fences = fences;
    this.selection = selection;
    this.sends = sends;
  }

  public void select(int inst, TargetOp targetOp, int sendInfo) {
    boolean lsc = selection.device.has(DeviceFeature.TYPED_LSC);
    sends.beginMessage(inst, lsc ? LscDescriptor.TYPED_LANES : DataPortDescriptor.NARROW_LANES);
    int coordinateCount = LogicalSend.coordinateCount(sendInfo);
    boolean write = targetOp == TargetOp.TYPED_WRITE;
    int responseMask = write ? 0 : selection.values.getUsedComponentMask(inst);
    if (targetOp == TargetOp.TYPED_READ) {
      responseMask = Math.max(1, responseMask);
    } else {
      fences.recordWrite(inst, false);
    }
    if (targetOp == TargetOp.TYPED_ATOMIC) {
      fences.recordUnacknowledgedWrite();
    }
    int channelMask = write ? (1 << (sends.parameterCount() - coordinateCount)) - 1 : responseMask;
    for (; sends.hasGroup(); sends.advanceGroup()) {
      sends.splitParameters(targetOp == TargetOp.TYPED_READ ? 1 : coordinateCount);
      if (lsc) {
        sends.emitSendWithResults(
            SharedFunction.TGM,
            encodeLscDescriptor(targetOp, sendInfo, channelMask),
            responseMask,
            0);
      } else {
        sends.emitSendWithResults(
            SharedFunction.DATA_PORT_1,
            encodeDataPortDescriptor(targetOp, sendInfo, channelMask),
            responseMask,
            0);
      }
    }
  }

  private int encodeLscDescriptor(TargetOp targetOp, int sendInfo, int channelMask) {
    int operation =
        targetOp == TargetOp.TYPED_ATOMIC
            ? HardwareAtomicOp.ofCode(LogicalSend.operation(sendInfo)).lscOpcode()
                | LscDescriptor.encodeElementSize(Integer.BYTES)
            : LscDescriptor.encodeTypedAccess(
                targetOp == TargetOp.TYPED_WRITE,
                LogicalSend.hasFlag(sendInfo, LogicalSend.MULTISAMPLED),
                channelMask);
    return operation
        | LscDescriptor.A32
        | (LogicalSend.hasFlag(sendInfo, LogicalSend.BINDLESS)
            ? LscDescriptor.BINDLESS
            : LscDescriptor.BINDING_TABLE)
        | LogicalSend.encodeCachePolicy(
            selection.device, targetOp == TargetOp.TYPED_ATOMIC, sendInfo);
  }

  private int encodeDataPortDescriptor(TargetOp targetOp, int sendInfo, int channelMask) {
    return targetOp == TargetOp.TYPED_ATOMIC
        ? DataPortDescriptor.encodeTypedAtomic(
            HardwareAtomicOp.ofCode(LogicalSend.operation(sendInfo)),
            sends.firstLane(),
            channelMask != 0)
        : DataPortDescriptor.encodeTypedAccess(
            targetOp == TargetOp.TYPED_WRITE, channelMask, sends.firstLane());
  }
}
