package dev.kiln.intel.message.memory;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;

/**
 * Selects the messages for buffers, shared memory and scratch. A load from a uniform address
 * executes once per thread: as a block load if possible, otherwise for a single lane.
 */
public final class MemorySendSelector {

  private final SelectionContext selection;

  private final ValueLocations values;
  private final SendBuilder sends;
  private final PrivateArrayLayout arrays;
  private final FenceEmitter fences;
  private final BlockLoadSelector blocks;

  public MemorySendSelector(
      SelectionContext selection,
      SendBuilder sends,
      PrivateArrayLayout arrays,
      FenceEmitter fences) {
    this.selection = selection;

    values = selection.values;
    this.sends = sends;
    this.arrays = arrays;
    this.fences = fences;
    blocks = new BlockLoadSelector(selection, sends);
  }

  public void select(int inst, TargetOp targetOp, int sendInfo) {
    if (targetOp == TargetOp.BLOCK_READ
        || (values.isUniform(inst) && blocks.canUseBlockLoad(inst, sendInfo))) {
      blocks.select(inst, sendInfo);
      return;
    }
    sends.beginMessage(inst, values.isUniform(inst) ? 1 : getMaxLaneCount(targetOp, sendInfo));
    if (targetOp != TargetOp.UNTYPED_READ) {
      fences.recordWrite(inst, LogicalSend.space(sendInfo) == LogicalSend.SHARED);
    }
    boolean inScratch = LogicalSend.space(sendInfo) == LogicalSend.SCRATCH;
    if (inScratch) {
      arrays.bindScratchSurface(sends);
    }
    int responseMask = computeResponseMask(inst, targetOp);
    int elementMask =
        targetOp == TargetOp.UNTYPED_WRITE
            ? (1 << (sends.parameterCount() - (inScratch ? 2 : 1))) - 1
            : responseMask;
    for (; sends.hasGroup(); sends.advanceGroup()) {
      if (inScratch) {
        arrays.emitPayloads(sends);
      } else {
        sends.splitParameters(1);
      }
      if (selection.device.has(DeviceFeature.LSC)) {
        emitLscSend(targetOp, sendInfo, elementMask, responseMask);
      } else {
        emitDataPortSend(targetOp, sendInfo, elementMask, responseMask);
      }
    }
  }

  private int getMaxLaneCount(TargetOp targetOp, int sendInfo) {
    if (selection.device.has(DeviceFeature.LSC)) {
      return 2 * selection.device.minSimdWidth();
    }
    return targetOp == TargetOp.UNTYPED_ATOMIC && LogicalSend.space(sendInfo) == LogicalSend.GLOBAL
        ? DataPortDescriptor.NARROW_LANES
        : DataPortDescriptor.WIDE_LANES;
  }

  /**
   * Returns the mask of components to request. The load/store cache can omit only trailing ones.
   */
  private int computeResponseMask(int inst, TargetOp targetOp) {
    int usedMask = targetOp == TargetOp.UNTYPED_WRITE ? 0 : values.getUsedComponentMask(inst);
    if (targetOp != TargetOp.UNTYPED_READ) {
      return usedMask;
    }
    usedMask = Math.max(1, usedMask);
    return selection.device.has(DeviceFeature.LSC)
        ? 2 * Integer.highestOneBit(usedMask) - 1
        : usedMask;
  }

  private void emitLscSend(TargetOp targetOp, int sendInfo, int elementMask, int responseMask) {
    boolean atomic = targetOp == TargetOp.UNTYPED_ATOMIC;
    int operation =
        atomic
            ? HardwareAtomicOp.ofCode(LogicalSend.operation(sendInfo)).lscOpcode()
            : (targetOp == TargetOp.UNTYPED_WRITE ? LscDescriptor.STORE : LscDescriptor.LOAD)
                | LscDescriptor.encodeVectorSize(Integer.bitCount(elementMask));
    int caching = LogicalSend.encodeCachePolicy(selection.device, atomic, sendInfo);
    SharedFunction sharedFunction = LogicalSend.getLscSharedFunction(sendInfo);
    if (sharedFunction == SharedFunction.UGM && caching != 0 && responseMask == 0) {
      fences.recordUnacknowledgedWrite();
    }
    sends.setImmediateOffset(0);
    sends.emitSendWithResults(
        sharedFunction,
        operation
            | LogicalSend.encodeLscAddressing(sendInfo)
            | LscDescriptor.encodeElementSize(LogicalSend.elementBytes(sendInfo))
            | caching,
        responseMask,
        0);
  }

  private void emitDataPortSend(
      TargetOp targetOp, int sendInfo, int elementMask, int responseMask) {
    boolean a64 = LogicalSend.space(sendInfo) == LogicalSend.GLOBAL;
    boolean write = targetOp == TargetOp.UNTYPED_WRITE;
    int size = LogicalSend.elementBytes(sendInfo);
    SharedFunction sharedFunction = SharedFunction.DATA_PORT_1;
    int descriptor;
    if (targetOp == TargetOp.UNTYPED_ATOMIC) {
      HardwareAtomicOp atomicOp = HardwareAtomicOp.ofCode(LogicalSend.operation(sendInfo));
      descriptor =
          a64
              ? DataPortDescriptor.encodeA64Atomic(atomicOp, size, responseMask != 0)
              : DataPortDescriptor.encodeAtomic(atomicOp, sends.laneCount(), responseMask != 0);
    } else if (LogicalSend.hasAlignedDwords(sendInfo)) {
      descriptor =
          DataPortDescriptor.encodeUntypedAccess(write, a64, elementMask, sends.laneCount());
    } else {
      descriptor = DataPortDescriptor.encodeByteAccess(write, a64, size, sends.laneCount());
      sharedFunction = a64 ? sharedFunction : SharedFunction.DATA_PORT_0;
    }
    sends.emitSendWithResults(
        sharedFunction, descriptor | getDataPortSurfaceIndex(sendInfo), responseMask, 0);
  }

  private static int getDataPortSurfaceIndex(int sendInfo) {
    return switch (LogicalSend.space(sendInfo)) {
      case LogicalSend.GLOBAL, LogicalSend.SCRATCH -> DataPort.STATELESS;
      case LogicalSend.SHARED -> DataPort.SHARED;

      default -> 0;
    };
  }
}
