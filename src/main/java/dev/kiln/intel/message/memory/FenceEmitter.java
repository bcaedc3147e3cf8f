package dev.kiln.intel.message.memory;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.BarrierFlags;

/** Emits the fences of barriers, of fragment interlock, and of the end of a thread. */
public final class FenceEmitter {
  private static final int MAX_PENDING_FENCES = 4;
  private static final int URB_FENCE = 9 | DataPortDescriptor.HEADER_PRESENT;
  private static final int EVICTING_FENCE =
      LscDescriptor.encodeFence(LscDescriptor.TILE_SCOPE, LscDescriptor.EVICT);
  private static final int WORKGROUP_FENCE =
      LscDescriptor.encodeFence(LscDescriptor.WORKGROUP_SCOPE, LscDescriptor.KEEP);

  private static final int GPU_FENCE =
      LscDescriptor.encodeFence(LscDescriptor.GPU_SCOPE, LscDescriptor.KEEP);

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final long[] responses = new long[MAX_PENDING_FENCES];
  private final PendingWriteAnalysis sharedWrites = new PendingWriteAnalysis();
  private final PendingWriteAnalysis dataPortWrites = new PendingWriteAnalysis();
  private int pendingFenceCount;
  private boolean hasUnacknowledgedWrite;

  public FenceEmitter(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
  }

  public void beginSelection() {
    sharedWrites.clear();
    dataPortWrites.clear();
    pendingFenceCount = 0;
    hasUnacknowledgedWrite = false;
  }

  /** Records a write that requires the end-of-thread fence of {@link Erratum#FENCE_AT_END}. */
  public void recordUnacknowledgedWrite() {
    hasUnacknowledgedWrite = true;
  }

  public void recordWrite(int inst, boolean shared) {
    (shared ? sharedWrites : dataPortWrites).recordWrite(inst);
  }

  /** Fences the memory classes whose {@link BarrierFlags} bits are set in {@code memory}. */
  void emitBarrierFences(int inst, int memory, boolean acquires, boolean evicts) {
    if ((memory & BarrierFlags.SHARED) != 0) {
      sharedWrites.recordFence(selection.ir(), inst);
    }
    if ((memory & ~BarrierFlags.SHARED) != 0
        && selection.device.hasErratum(Erratum.PORT_WRITE_AT_END)) {
      dataPortWrites.recordFence(selection.ir(), inst);
    }
    emitFences(Opcode.SEND, memory, acquires, evicts ? EVICTING_FENCE : WORKGROUP_FENCE);
  }

  /**
   * Emits an interlock fence. With {@code sendc} it waits for earlier fragments of the same pixels;
   * any fence ends the critical section.
   */
  public void emitInterlockFence(Opcode opcode) {
    emitFences(opcode, BarrierFlags.BUFFERS | BarrierFlags.IMAGES, true, EVICTING_FENCE);
  }

  /** Waits until the subslice's ray tracing unit can read the thread's earlier stores. */
  public void emitRayStackFence() {
    emitFences(
        Opcode.SEND,
        BarrierFlags.BUFFERS,
        false,
        LscDescriptor.encodeFence(LscDescriptor.LOCAL_SCOPE, LscDescriptor.KEEP));
  }

  /** Fences the writes that must not be in flight when the thread ends. */
  public void emitEndOfThreadFences() {
    if (sharedWrites.hasPendingWrite()
        && selection.device.hasErratum(Erratum.SHARED_WRITE_AT_END)) {
      emitFences(Opcode.SEND, BarrierFlags.SHARED, false, WORKGROUP_FENCE);
    }
    if (dataPortWrites.hasPendingWrite()) {
      emitEndOfThreadDataPortFence();
    }
    if (hasUnacknowledgedWrite && selection.device.hasErratum(Erratum.FENCE_AT_END)) {
      emitFenceSend(
          Opcode.SEND,
          SharedFunction.UGM,
          LscDescriptor.encodeFence(LscDescriptor.TILE_SCOPE, LscDescriptor.KEEP_IN_FULL_SCOPE));
      awaitFences();
    }
    // The next stage can start on any slice as soon as the workgroup ends.
    if (selection.shader.info().stage.isMeshShading()) {
      emitFences(Opcode.SEND, BarrierFlags.OUTPUTS, false, GPU_FENCE);
    }
  }

  /**
   * Waits for the thread's data-port writes, on devices where they must complete before it ends.
   */
  void emitEndOfThreadDataPortFence() {
    if (selection.device.hasErratum(Erratum.PORT_WRITE_AT_END) && !isEndedByUrbWrite()) {
      emitFenceSend(Opcode.SEND, SharedFunction.DATA_PORT_0, DataPortDescriptor.encodeFence());
      awaitFences();
    }
  }

  private boolean isEndedByUrbWrite() {
    return selection.shader.info().stage.hasNextStage();
  }

  /** Emits a {@code sync} that is also a scheduling barrier. */
  void emitSync(SyncFunction function) {
    machine.emitScheduleBarrier(NULL);
    machine.appendInstruction(
        InstructionControl.ofSync(function) | InstructionControl.SIDE_EFFECTS,
        NULL,
        NULL,
        NULL,
        NULL);
    machine.emitScheduleBarrier(NULL);
  }

  private void emitFences(Opcode opcode, int memory, boolean acquires, int lscFence) {
    DeviceInfo device = selection.device;
    machine.emitScheduleBarrier(NULL);
    // An acquire must wait for earlier atomics to complete.
    if ((memory != 0 && acquires)
        || ((memory & BarrierFlags.SHARED) != 0
            && device.hasErratum(Erratum.SHARED_FENCE_WITH_LOADS))) {
      emitSync(SyncFunction.ALLWR);
    }
    if (device.has(DeviceFeature.LSC)) {
      emitFenceIfNeeded(memory & BarrierFlags.SHARED, opcode, SharedFunction.SLM, lscFence);
      emitFenceIfNeeded(memory & BarrierFlags.BUFFERS, opcode, SharedFunction.UGM, lscFence);
      emitFenceIfNeeded(memory & BarrierFlags.IMAGES, opcode, SharedFunction.TGM, lscFence);
      emitFenceIfNeeded(
          memory & BarrierFlags.OUTPUTS,
          opcode,
          SharedFunction.URB,
          device.has(DeviceFeature.LSC_URB) ? lscFence : URB_FENCE);
    } else {
      emitFenceIfNeeded(
          memory & BarrierFlags.SHARED,
          opcode,
          SharedFunction.DATA_PORT_0,
          DataPortDescriptor.encodeFence() | DataPort.SHARED);
      emitFenceIfNeeded(
          memory & ~BarrierFlags.SHARED,
          opcode,
          SharedFunction.DATA_PORT_0,
          DataPortDescriptor.encodeFence());
    }
    awaitFences();
  }

  private void emitFenceIfNeeded(
      int memory, Opcode opcode, SharedFunction sharedFunction, int descriptor) {
    if (memory != 0) {
      emitFenceSend(opcode, sharedFunction, descriptor);
    }
  }

  private void emitFenceSend(Opcode opcode, SharedFunction sharedFunction, int descriptor) {
    long response = machine.allocateBlock(1);
    responses[pendingFenceCount++] = response;
    int send =
        machine
            .withScalar()
            .withOptions(InstructionControl.SIDE_EFFECTS)
            .emitSend(sharedFunction, response, 1, machine.threadHeader(), 1, NULL, 0);
    MachineInstructionList operation = machine.code();
    operation.setDescriptors(send, descriptor, 0);
    operation.setControl(send, InstructionControl.withOpcode(operation.control(send), opcode));
  }

  private void awaitFences() {
    while (pendingFenceCount > 0) {
      machine.emitWait(responses[--pendingFenceCount]);
    }
  }
}
