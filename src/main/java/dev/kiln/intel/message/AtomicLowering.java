package dev.kiln.intel.message;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.message.memory.MemoryAddress;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.message.sampler.ImageLowering;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.intel.subgroup.SplitDwordPhi;
import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Lowers atomics on memory and images. An operation that the hardware does not support becomes a
 * compare-exchange loop or, without a compare-exchange of that size, a load and a store under a
 * lock.
 */
final class AtomicLowering {
  private static final int NO_LOCK = -1;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final MetadataBuilder metadata;
  private final MemoryLowering memory;
  private final ImageLowering images;
  private final SplitDwordPhi dwords;
  private final MemoryAddress lock = new MemoryAddress();
  private final int[] lockedValue = new int[1];
  private int lockOffset;

  private int expectedLow;
  private int expectedHigh;

  AtomicLowering(
      SelectionContext selection,
      MetadataBuilder metadata,
      MemoryLowering memory,
      ImageLowering images) {
    this.selection = selection;
    builder = selection.shader.builder();
    this.metadata = metadata;
    this.memory = memory;
    this.images = images;
    dwords = new SplitDwordPhi(builder);
  }

  /**
   * Returns whether an atomic of {@code type} needs a 64-bit address. Xe-LP has only 32-bit atomics
   * on surfaces and shared memory.
   */
  boolean needsAddress(int type) {
    return type != Type.B32 && !selection.device.has(DeviceFeature.LSC);
  }

  /** Reserves a dword of shared memory as the lock, if the shader needs one, and initializes it. */
  void beginLowering(Ir sourceIr) {
    lockOffset = NO_LOCK;
    int inst = sourceIr.findOpcode(Op.ATOMIC, Ir.FIRST);
    while (inst < sourceIr.size()
        && !(MemoryAccessFlags.space(sourceIr.immediate(inst, 0)) == MemoryAccessFlags.SHARED
            && needsAddress(sourceIr.type(inst)))) {
      inst = sourceIr.findOpcode(Op.ATOMIC, inst + 1);
    }
    if (inst == sourceIr.size()) {
      return;
    }
    lockOffset = metadata.get(Field.SHARED_BYTES);
    if (lockOffset + Integer.BYTES > selection.device.maxSharedBytes()) {
      throw ShaderException.ofLimit(
          "16- and 64-bit atomics need a 4-byte lock in workgroup memory on this target, but the shader uses %d of %d bytes"
              .formatted(lockOffset, selection.device.maxSharedBytes()));
    }
    metadata.set(Field.SHARED_BYTES, lockOffset + Integer.BYTES);
    lock.access = MemoryAccessFlags.of(MemoryAccessFlags.SHARED, Integer.BYTES);
    lock.setOffset(builder, builder.getInt32(lockOffset));
    emitUnlock();
    builder.emitTyped(
        Op.BARRIER,
        Type.VOID,
        BarrierFlags.WAIT
            | BarrierFlags.ACQUIRE
            | BarrierFlags.RELEASE
            | BarrierFlags.SHARED
            | BarrierFlags.WORKGROUP_SCOPE,
        0,
        0);
  }

  /** Returns whether a load or store is atomic and can race with an update under the lock. */
  boolean needsLock(MemoryAddress address, int type) {
    return lockOffset != NO_LOCK
        && address.space() == MemoryAccessFlags.SHARED
        && MemoryAccessFlags.hasQualifier(address.access, MemoryAccessFlags.VOLATILE)
        && (type == Type.B16 || type == Type.B64);
  }

  int lowerMemoryAtomic(
      MemoryAddress address, AtomicOp atomic, int type, int data, int comparator) {
    boolean shared = address.space() == MemoryAccessFlags.SHARED;
    if (shared && needsAddress(type)) {
      return emitLockedAtomic(address, atomic, type, data, comparator);
    }
    if (isNative(atomic, type, shared)) {
      return memory.emitAtomic(
          address, HardwareAtomicOp.of(atomic, builder.ir(), data), type, data, comparator);
    }
    int expected = beginCompareExchangeLoop(type);
    int updated = emitUpdatedValue(atomic, expected, data, NONE);
    return endCompareExchangeLoop(
        expected,
        memory.emitAtomic(address, HardwareAtomicOp.COMPARE_EXCHANGE, type, updated, expected));
  }

  /**
   * Lowers an atomic that executes only if {@code inBounds} is true, because the hardware does not
   * bounds-check 64-bit addresses. The out-of-bounds result is zero.
   */
  int lowerBoundsCheckedAtomic(
      int inBounds, MemoryAddress address, AtomicOp atomic, int type, int data, int comparator) {
    builder.beginIf(inBounds);
    return dwords.endIfElseZero(lowerMemoryAtomic(address, atomic, type, data, comparator));
  }

  /** Emits one atomic add of the total for all lanes, because atomics on one address serialize. */
  int emitAggregatedAdd(MemoryAddress address, int amount) {
    int isParticipating = builder.emit(Op.NOT, emitIsHelperLane());
    int laneMask = builder.emit(Op.BALLOT, isParticipating);
    int lane = LaneOpEmitter.emitLaneIndex(builder);
    int firstLane = builder.emit(Op.FIND_LSB, laneMask);
    int total = builder.emit(Op.IMUL, amount, builder.emit(Op.BIT_COUNT, laneMask));
    builder.beginIf(builder.emit(Op.IEQ, lane, firstLane));
    int oldValue = memory.emitAtomic(address, HardwareAtomicOp.ADD, Type.B32, total, NONE);
    builder.endIf();
    int baseValue =
        builder.emit(
            Op.READ_LANE, builder.emitIfPhi(oldValue, builder.getUndef(Type.B32)), firstLane);
    int lowerLanes =
        builder.emit(
            Op.AND,
            laneMask,
            builder.emit(Op.NOT, builder.emit(Op.SHL, builder.getInt32(-1), lane)));
    return builder.emit(
        Op.IADD, baseValue, builder.emit(Op.IMUL, amount, builder.emit(Op.BIT_COUNT, lowerLanes)));
  }

  /** Emits a test for helper lanes, whose atomics are never sent. */
  private int emitIsHelperLane() {
    if (selection.shader.info().stage != StageState.Kind.FRAGMENT) {
      return builder.getBool(false);
    }
    return TargetOp.emitIsHelperLane(builder);
  }

  private boolean isNative(AtomicOp atomic, int type, boolean shared) {
    DeviceInfo device = selection.device;
    if (shared && type == Type.B64) {
      return atomic == AtomicOp.COMPARE_EXCHANGE;
    }
    return switch (atomic) {
      case FADD ->
          !shared
              && device.has(DeviceFeature.ATOMIC_FLOAT_ADD)
              && (type == Type.B32 || (type == Type.B64 && device.has(DeviceFeature.FLOAT64)));
      case FMIN, FMAX ->
          type == Type.B32 || (type == Type.B16 && device.has(DeviceFeature.ATOMIC_HALF_MIN_MAX));
      default -> true;
    };
  }

  int lowerImageAtomic(
      ResourceHandle image, int[] operands, AtomicOp atomic, int type, int data, int comparator) {

    HardwareAtomicOp operation = HardwareAtomicOp.of(atomic, builder.ir(), data);
    if (!operation.isFloat()
        || (operation == HardwareAtomicOp.FADD && selection.device.has(DeviceFeature.TYPED_LSC))) {
      return images.emitAtomic(image, operands, operation, data, comparator);
    }
    int expected = beginCompareExchangeLoop(type);
    int updated = emitUpdatedValue(atomic, expected, data, NONE);
    return endCompareExchangeLoop(
        expected,
        images.emitAtomic(image, operands, HardwareAtomicOp.COMPARE_EXCHANGE, updated, expected));
  }

  /**
   * Opens the loop and returns the expected old value. Each failed iteration updates that value.
   */
  private int beginCompareExchangeLoop(int type) {
    int zero = builder.getInt32(0);
    builder.beginLoop(LoopHint.DONT_UNROLL);
    expectedLow = builder.emitLoopPhi(zero);
    expectedHigh = builder.emitLoopPhi(zero);
    return dwords.joinDwords(type, expectedLow, expectedHigh);
  }

  private int endCompareExchangeLoop(int expected, int actual) {
    int low = dwords.emitLowDword(actual);
    int high = dwords.emitHighDword(actual);
    int done = builder.emit(Op.OR, builder.emit(Op.IEQ, actual, expected), emitIsHelperLane());
    builder.setBackEdgeValue(expectedLow, low);
    builder.setBackEdgeValue(expectedHigh, high);
    return emitLoopExit(done, builder.ir().type(actual), low, high);
  }

  /**
   * Emits the atomic under the lock. One lane acquires and releases it in each iteration, so the
   * loop cannot deadlock.
   */
  private int emitLockedAtomic(
      MemoryAddress address, AtomicOp atomic, int type, int data, int comparator) {
    builder.beginLoop(LoopHint.DONT_UNROLL);
    int previousLock =
        memory.emitAtomic(lock, HardwareAtomicOp.EXCHANGE, Type.B32, builder.getInt32(1), NONE);
    int acquired = builder.emitWithConstant(Op.IEQ, previousLock, 0);
    builder.beginIf(acquired);
    address.access |= MemoryAccessFlags.VOLATILE;
    memory.emitLoad(address, type, false, false, lockedValue);
    int low = dwords.emitLowDword(lockedValue[0]);
    int high = dwords.emitHighDword(lockedValue[0]);
    lockedValue[0] = emitUpdatedValue(atomic, lockedValue[0], data, comparator);
    memory.emitStore(address, lockedValue, 0, 1);
    emitUnlock();
    builder.endIf();
    int undefined = builder.getUndef(Type.B32);
    return emitLoopExit(
        acquired, type, builder.emitIfPhi(low, undefined), builder.emitIfPhi(high, undefined));
  }

  private void emitUnlock() {
    memory.emitAtomic(lock, HardwareAtomicOp.EXCHANGE, Type.B32, builder.getInt32(0), NONE);
  }

  private int emitLoopExit(int done, int type, int low, int high) {
    builder.emitBreakIf(done);
    builder.endLoop();
    return dwords.emitExitPhi(type, low, high);
  }

  private int emitUpdatedValue(AtomicOp atomic, int oldValue, int data, int comparator) {
    return switch (atomic) {
      case EXCHANGE -> data;
      case COMPARE_EXCHANGE ->
          builder.emit(Op.SELECT, builder.emit(Op.IEQ, oldValue, comparator), data, oldValue);
      case IADD -> builder.emit(Op.IADD, oldValue, data);
      case IMIN -> builder.emit(Op.IMIN, oldValue, data);
      case IMAX -> builder.emit(Op.IMAX, oldValue, data);
      case UMIN -> builder.emit(Op.UMIN, oldValue, data);
      case UMAX -> builder.emit(Op.UMAX, oldValue, data);
      case AND -> builder.emit(Op.AND, oldValue, data);
      case OR -> builder.emit(Op.OR, oldValue, data);
      case XOR -> builder.emit(Op.XOR, oldValue, data);
      case FADD -> builder.emit(Op.FADD, oldValue, data);
      case FMIN -> builder.emit(Op.FMIN, oldValue, data);
      case FMAX -> builder.emit(Op.FMAX, oldValue, data);
    };
  }
}
