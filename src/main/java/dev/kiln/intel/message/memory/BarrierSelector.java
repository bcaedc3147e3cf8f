package dev.kiln.intel.message.memory;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;

/**
 * Selects barriers: fences the required memory classes, and synchronizes the workgroup's threads.
 */
public final class BarrierSelector {
  private static final int MEMORY_MASK =
      BarrierFlags.BUFFERS | BarrierFlags.SHARED | BarrierFlags.IMAGES | BarrierFlags.OUTPUTS;
  private static final int SCOPE_MASK = BarrierFlags.WORKGROUP_SCOPE | BarrierFlags.DEVICE_SCOPE;
  private static final int GATEWAY_BARRIER = 4;

  // The gateway payload. Its dword 2 is derived from dword 2 of the thread header.
  private static final int BARRIER_DWORD = 2;
  private static final int BARRIER_ID = 0x7f000000;
  private static final int COUNT_SHIFT = 8;
  private static final int COUNT_ENABLE = 1 << 15;
  private static final int THREAD_COUNT_BYTE = 11;
  private static final int ACTIVE_THREADS_ONLY = 1 << 8;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ShaderInfo info;
  private final MetadataBuilder metadata;
  private final FenceEmitter fences;

  /** The memory classes that the shader accesses. Only these need fences. */
  private int accessedMemory;

  /** The flags of the immediately preceding barriers, which are merged into the next one. */
  private int deferredFlags;

  private boolean hasAddressedTexels;

  private long gatewayPayload = NULL;

  public BarrierSelector(
      SelectionContext selection, MetadataBuilder metadata, FenceEmitter fences) {
    this.fences = fences;
    this.selection = selection;
    machine = selection.machine;
    info = selection.shader.info();
    this.metadata = metadata;
  }

  public void beginLowering() {
    hasAddressedTexels = false;
    boolean writesUrb = info.stage.hasSharedOutputs() || info.mesh.payloadBytes > 0;
    accessedMemory = writesUrb ? BarrierFlags.OUTPUTS : 0;
  }

  public void recordAccess(int space) {
    if (space == MemoryAccessFlags.SHARED) {
      accessedMemory |= BarrierFlags.SHARED;
    } else if (space == MemoryAccessFlags.STORAGE || space == MemoryAccessFlags.GLOBAL) {
      accessedMemory |= BarrierFlags.BUFFERS;
    }
  }

  public void recordImageAccess() {
    accessedMemory |= BarrierFlags.IMAGES;
  }

  /** Records a texel access through a 64-bit address, which the buffer fence orders. */
  public void recordAddressedTexelAccess() {
    accessedMemory |= BarrierFlags.BUFFERS;
    hasAddressedTexels = true;
  }

  public void beginSelection() {

    deferredFlags = 0;

    boolean waits = selection.ir().contains(Op.BARRIER) && hasOtherThreads();
    gatewayPayload = waits ? emitGatewayPayload() : NULL;
    metadata.set(Field.USES_BARRIER, false);
  }

  private boolean hasOtherThreads() {
    if (info.stage == StageState.Kind.TESS_CONTROL) {
      return info.tessellation.outputVertices > 1;
    }
    int invocationCount = info.compute.countInvocations();
    return info.stage.hasWorkgroup() && (invocationCount == 0 || invocationCount > machine.width());
  }

  private long emitGatewayPayload() {
    long message = machine.allocateBlock(1);
    long dword = Operand.selectElement(message, BARRIER_DWORD);
    machine.withNoMask(selection.device.minSimdWidth()).emitMov(message, Operand.ofUd(0));
    if (selection.device.has(DeviceFeature.BARRIER_ID)) {
      machine
          .withScalar()
          .emit(
              Opcode.AND,
              dword,
              Operand.selectElement(machine.threadHeader(), BARRIER_DWORD),
              Operand.ofUd(BARRIER_ID));
      if (info.stage == StageState.Kind.TESS_CONTROL) {
        machine
            .withScalar()
            .emit(
                Opcode.OR,
                dword,
                dword,
                Operand.ofUd(info.tessellation.outputVertices << COUNT_SHIFT | COUNT_ENABLE));
      }
      return message;
    }
    // Every thread both signals and waits, so the thread count fills the producer and consumer
    // fields.
    long threadCount =
        Operand.selectElement(
            Operand.withType(machine.threadHeader(), DataType.UB), THREAD_COUNT_BYTE);
    machine
        .withNoMask(2)
        .emitMov(
            Operand.addByteOffset(Operand.withType(message, DataType.UB), THREAD_COUNT_BYTE - 1),
            threadCount);
    if (selection.device.has(DeviceFeature.BARRIER_ACTIVE_THREADS)) {
      machine.withScalar().emit(Opcode.OR, dword, dword, Operand.ofUd(ACTIVE_THREADS_ONLY));
    }
    return message;
  }

  public void selectBarrier(int inst) {
    Ir ir = selection.ir();
    int flags = deferredFlags | ir.immediate(inst, 0);
    deferredFlags = 0;
    // A fence must not move past a wait, because the code after the wait depends on it.
    if (inst + 1 < ir.size() && ir.op(inst + 1) == Op.BARRIER && (flags & BarrierFlags.WAIT) == 0) {
      deferredFlags = flags;
      return;
    }
    int memory = flags & accessedMemory & MEMORY_MASK;
    if (hasAddressedTexels && (memory & BarrierFlags.IMAGES) != 0) {
      memory |= BarrierFlags.BUFFERS;
    }
    // One thread's messages reach shared memory and the URB in order.
    if ((flags & SCOPE_MASK) == 0 || !hasOtherThreads()) {
      memory &= ~(BarrierFlags.SHARED | BarrierFlags.OUTPUTS);
    }
    boolean device = (flags & BarrierFlags.DEVICE_SCOPE) != 0;
    // Xe2 caches images in a cache that a workgroup-scope fence does not flush.
    boolean evicts =
        device
            || ((memory & BarrierFlags.IMAGES) != 0
                && selection.device.has(DeviceFeature.TYPED_LSC));
    fences.emitBarrierFences(inst, memory, (flags & BarrierFlags.ACQUIRE) != 0, evicts);
    if ((flags & BarrierFlags.WAIT) != 0 && !Operand.isNull(gatewayPayload)) {
      metadata.set(Field.USES_BARRIER, true);
      int send =
          machine
              .withScalar()
              .withOptions(InstructionControl.SIDE_EFFECTS)
              .emitSend(SharedFunction.GATEWAY, NULL, 0, gatewayPayload, 1, NULL, 0);
      machine.code().setDescriptors(send, GATEWAY_BARRIER, 0);
      fences.emitSync(SyncFunction.BAR);
    }
  }
}
