package dev.kiln.intel.subgroup;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Emits code that finds the active lanes and reads a value from another lane. Results are cached
 * until the execution mask may have changed.
 */
public final class LaneOpEmitter {
  private static final int CACHE_SIZE = 4;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final int[] cachedValues = new int[CACHE_SIZE];
  private final long[] cachedFirstLaneValues = new long[CACHE_SIZE];
  private int nextCacheEntry;
  private long maskChangeCount = -1;
  private long activeMask = NULL;
  private long firstLaneOffset = NULL;
  // The lane index of the last read from another lane, and its byte offsets.
  private int cachedLaneIndex = Ir.NONE;
  private long cachedLaneOffsets = NULL;

  public LaneOpEmitter(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
  }

  /** Emits IR for the lane index. */
  public static int emitLaneIndex(IrBuilder builder) {
    return builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.LANE.code(), 0, 0);
  }

  /**
   * Returns the 32- or 64-bit {@code value} of the lowest active lane, as a scalar or an immediate.
   */
  public long emitReadFirst(int value) {
    long source = values.getSource(value);
    if (Operand.isScalar(source)) {
      return source;
    }
    if (isEntireWorkgroupActive()) {
      return Operand.toScalar(source);
    }
    invalidateStaleCache();
    for (int i = 0; i < CACHE_SIZE; i++) {
      if (cachedValues[i] == value) {
        return cachedFirstLaneValues[i];
      }
    }
    if (Operand.isNull(firstLaneOffset)) {
      long mask = emitActiveMask();
      long lane = machine.allocateScalar(DataType.UD);
      machine.withScalar().emit(Opcode.FBL, lane, mask);
      firstLaneOffset = emitByteOffsets(lane);
    }
    long result = machine.allocateScalar(Operand.type(source));
    for (int dword = 0; dword < Operand.type(source).bytes() / Integer.BYTES; dword++) {
      emitGather(
          Operand.selectSubelement(result, DataType.UD, dword),
          Operand.selectSubelement(source, DataType.UD, dword),
          firstLaneOffset);
    }
    nextCacheEntry = (nextCacheEntry + 1) % CACHE_SIZE;
    cachedValues[nextCacheEntry] = value;
    cachedFirstLaneValues[nextCacheEntry] = result;
    return result;
  }

  /** Returns whether every lane of every thread is known to be active. */
  boolean areAllLanesActive() {
    int invocationCount = selection.shader.info().compute.countInvocations();
    return isEntireWorkgroupActive()
        && invocationCount != 0
        && invocationCount % machine.width() == 0;
  }

  /** Returns the mask of active lanes as a scalar or an immediate. */
  long emitActiveMask() {
    int invocationCount = selection.shader.info().compute.countInvocations();
    if (isEntireWorkgroupActive()
        && invocationCount != 0
        && (invocationCount < machine.width() || invocationCount % machine.width() == 0)) {
      return Operand.ofUd(-1 >>> (Integer.SIZE - Math.min(invocationCount, machine.width())));
    }
    invalidateStaleCache();
    if (Operand.isNull(activeMask)) {
      int flag = machine.flags().allocateFlagRegister();

      activeMask = machine.allocateScalar(DataType.UD);
      machine.emitEnabledLaneFlag(flag, DataType.UD);
      machine.withScalar().emitMov(activeMask, Operand.ofFlag(flag, DataType.UD));
    }
    return activeMask;
  }

  /**
   * Returns whether all invocations of a compute shader are active. They fill each thread from lane
   * 0.
   */
  private boolean isEntireWorkgroupActive() {
    return selection.shader.info().stage.hasWorkgroup() && !machine.isInControlFlow();
  }

  private void invalidateStaleCache() {
    if (maskChangeCount != machine.maskChangeCount()) {
      maskChangeCount = machine.maskChangeCount();
      activeMask = NULL;
      firstLaneOffset = NULL;
      cachedLaneIndex = Ir.NONE;
      Arrays.fill(cachedValues, Ir.NONE);
    }
  }

  /**
   * Reads the 32-bit {@code value} of lane {@code laneIndex}. A scalar {@code destination} takes
   * the index of the lowest active lane.
   */
  void emitReadLane(long destination, int value, int laneIndex) {
    long lane =
        Operand.isScalar(destination) ? emitReadFirst(laneIndex) : values.getSource(laneIndex);
    invalidateStaleCache();
    if (cachedLaneIndex != laneIndex
        || Operand.isScalar(cachedLaneOffsets) != Operand.isScalar(lane)) {
      cachedLaneIndex = laneIndex;
      cachedLaneOffsets = emitByteOffsets(lane);
    }
    emitGather(destination, values.getSource(value), cachedLaneOffsets);
  }

  private void emitGather(long destination, long source, long offsets) {
    long table = source;
    if (Operand.stride(source) != 1
        || !Operand.isLinear(source)
        || Operand.offset(machine.normalizeOperand(source)) != 0) {
      table = machine.allocateVector(DataType.UD);
      machine.withAllLanes().emitMov(table, source);
    }
    int registerCount = selection.device.countRegisters(machine.width() * Integer.BYTES);
    (Operand.isScalar(destination) ? machine.withScalar() : machine.withAllLanes())
        .emitGather(destination, table, registerCount, offsets);
  }

  /**
   * Emits the byte offsets of {@code lane}. Every address of an indirect read must be valid, even
   * in inactive lanes.
   */
  private long emitByteOffsets(long lane) {
    boolean isScalar = Operand.isScalar(lane);
    int execSize = isScalar ? 1 : machine.width();
    long scaled =
        isScalar ? machine.allocateScalar(DataType.UD) : machine.allocateVector(DataType.UD);
    long offsets =
        isScalar ? machine.allocateScalar(DataType.UW) : machine.allocateVector(DataType.UW);
    machine.withNoMask(execSize).emit(Opcode.SHL, scaled, lane, Operand.ofUd(2));
    machine
        .withNoMask(execSize)
        .emit(
            Opcode.AND,
            offsets,
            Operand.selectSubelement(scaled, DataType.UW, 0),
            Operand.ofUw((machine.width() - 1) * Integer.BYTES));
    return offsets;
  }
}
