package dev.kiln.intel.message.memory;

import static dev.kiln.memory.PowersOfTwo.alignUp;
import static dev.kiln.memory.PowersOfTwo.roundUpToPowerOfTwo;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Lays out private arrays in {@link ScratchLayout} memory. An array is divided into <em>cells</em>
 * of 4, 8 or 16 bytes, and a <em>row</em> contains one cell of every lane, so that equal indices
 * share cache lines. A message transfers at most one cell per lane.
 *
 * <p>Arrays are allocated on a stack in the order of their first access. An array is popped when it
 * is on top and its live range has ended, so arrays with disjoint live ranges can share memory.
 */
public final class PrivateArrayLayout {
  private static final int UNASSIGNED = -1;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final IrBuilder builder;

  private final IntColumn sizes;
  private final IntColumn startOffsets;
  private final IntColumn cellSizes;
  private final PrivateArrayLiveRanges liveRanges;

  /** The arrays that occupy memory, by ascending offset. */
  private final IntColumn allocatedArrays;

  /** The maximum height of the stack. */
  private int laneBytes;

  private long surface = Operand.NULL;

  public PrivateArrayLayout(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    builder = selection.shader.builder();
    sizes = selection.shader.info().privateArrays;
    startOffsets = selection.arena.newIntColumn();
    cellSizes = selection.arena.newIntColumn();
    liveRanges = new PrivateArrayLiveRanges(selection.arena);
    allocatedArrays = selection.arena.newIntColumn();
  }

  public void beginLowering(Ir sourceIr) {
    laneBytes = 0;
    if (sizes.isEmpty()) {
      return;
    }
    startOffsets.reset(sizes.size(), UNASSIGNED);
    cellSizes.reset(sizes.size(), Integer.BYTES);
    allocatedArrays.clear();
    liveRanges.analyze(sourceIr, sizes.size());
    widenCells(sourceIr, Op.LOAD);
    widenCells(sourceIr, Op.STORE);
    for (int array = 0; array < sizes.size(); array++) {
      if (sizes.get(array) > 0) {
        // Emitted at the shader's entry, this offset dominates all accesses and is shared by them.
        emitLaneCellOffset(cellSizes.get(array));
      }
    }
  }

  /**
   * Sizes cells for the widest dynamically indexed access. A constant index works with any cell
   * size.
   */
  private void widenCells(Ir sourceIr, Op op) {
    for (int inst = sourceIr.findOpcode(op, Ir.FIRST);
        inst < sourceIr.size();
        inst = sourceIr.findOpcode(op, inst + 1)) {
      int access = sourceIr.immediate(inst, 0);
      if (MemoryAccessFlags.space(access) == MemoryAccessFlags.PRIVATE
          && !sourceIr.isConstant(sourceIr.operand(inst, 1))) {
        int array = LoadStoreOperands.getArrayIndex(sourceIr, inst);

        int maxUsefulBytes =
            Math.min(
                roundUpToPowerOfTwo(LoadStoreOperands.getByteSize(sourceIr, inst)),
                MemoryLowering.MAX_LANE_BYTES);
        cellSizes.set(
            array,
            Math.max(
                cellSizes.get(array),
                Math.min(maxUsefulBytes, MemoryAccessFlags.alignment(access))));
      }
    }
  }

  /**
   * Sets the per-lane byte offset and the cell size of {@code array} in {@code address}, allocating
   * the array on first use.
   */
  public void assignArrayOffset(MemoryAddress address, int array) {
    int cellBytes = cellSizes.get(array);
    if (startOffsets.get(array) == UNASSIGNED) {
      while (!allocatedArrays.isEmpty() && liveRanges.endsBefore(allocatedArrays.last(), array)) {
        allocatedArrays.pop();
      }
      int usedBytes =
          allocatedArrays.isEmpty() ? 0 : (int) computeEndOffset(allocatedArrays.last());
      startOffsets.set(array, alignUp(usedBytes, cellBytes));
      long end = computeEndOffset(array);
      ScratchLayout.checkSize(
          selection.device, end * countLanesPerRow(selection.device.minSimdWidth()));
      allocatedArrays.add(array);
      laneBytes = Math.max(laneBytes, (int) end);
    }
    address.base = startOffsets.get(array);
    address.cellBytes = cellBytes;
  }

  private long computeEndOffset(int array) {
    int cellBytes = cellSizes.get(array);
    return startOffsets.get(array) + alignUp(Integer.toUnsignedLong(sizes.get(array)), cellBytes);
  }

  /** Emits the offset of the lane's cell in the first row. On Xe-LP it is a stateless address. */
  int emitLaneCellOffset(int cellBytes) {
    int offsetInRow =
        builder.emitWithConstant(
            Op.SHL, LaneOpEmitter.emitLaneIndex(builder), Integer.numberOfTrailingZeros(cellBytes));
    return selection.device.has(DeviceFeature.SCRATCH_SURFACE)
        ? offsetInRow
        : builder.emit(Op.IADD, offsetInRow, TargetOp.SCRATCH_POINTER.emit(builder, 0));
  }

  /** Returns the maximum SIMD width at which the arrays fit in scratch memory. */
  public int computeMaxWidth() {
    int maxLaneCount =
        Integer.highestOneBit(ScratchLayout.getMaxBytes(selection.device) / Math.max(1, laneBytes));
    return countLanesPerRow(Integer.MAX_VALUE) <= maxLaneCount ? Integer.MAX_VALUE : maxLaneCount;
  }

  /**
   * Returns the arrays' size at the current SIMD width, rounded up to a multiple of the register
   * size.
   */
  public int computeSizeInBytes() {
    return selection.device.countRegisters(laneBytes * countLanesPerRow(machine.width()))
        << selection.device.registerShift();
  }

  /**
   * Returns the number of cells per row: {@code width}, or the workgroup size if that is smaller.
   */
  private int countLanesPerRow(int width) {
    ShaderInfo info = selection.shader.info();
    int invocationCount = info.stage.hasWorkgroup() ? info.compute.countInvocations() : 0;
    return invocationCount == 0 ? width : Math.min(width, invocationCount);
  }

  public void beginSelection() {
    surface =
        laneBytes > 0 && selection.device.has(DeviceFeature.SCRATCH_SURFACE)
            ? ScratchLayout.emitSurfaceDescriptor(machine)
            : Operand.NULL;
  }

  /** Sets the scratch surface as the target of the current message. */
  void bindScratchSurface(SendBuilder sends) {
    sends.setScratchSurface(surface);
  }

  /** Builds the current message's payloads for the current lane group. */
  void emitPayloads(SendBuilder sends) {
    int length = sends.countRegisters(Integer.BYTES);
    long addresses = machine.allocateBlock(length);
    int lanes = countLanesPerRow(machine.width());
    long offset = sends.getParameterSource(0);
    long offsetInRow = sends.getParameterSource(1);
    if (Operand.isImmediate(offset)) {
      sends
          .withGroupMask()
          .emit(
              Opcode.ADD,
              addresses,
              offsetInRow,
              Operand.ofUd(Operand.immediateBits(offset) * lanes));
    } else {
      sends.withGroupMask().emit(Opcode.MAD, addresses, offsetInRow, offset, Operand.ofUw(lanes));
    }
    sends.setFirstPayload(addresses, length);
    sends.packSecondPayload(2);
  }
}
