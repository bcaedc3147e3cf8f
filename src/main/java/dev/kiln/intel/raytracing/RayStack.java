package dev.kiln.intel.raytracing;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.Execution;
import dev.kiln.elf.PushedValue;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Addresses the <em>ray stack</em> of the current query: the 256 bytes per lane through which the
 * shader and the ray tracing unit exchange rays and hits. The unit derives its address from the
 * lane's position in the GPU, so the shader must compute the same one.
 */
final class RayStack {
  // The byte offsets of the records in a stack.
  static final int COMMITTED_HIT = 0;
  static final int CANDIDATE_HIT = 32;
  static final int WORLD_RAY = 64;
  static final int OBJECT_RAY = 128;

  // A hit record's fourth dword, and the bits of it that the shader writes.
  static final int HIT_BITS = 12;
  static final int VALID = 1 << 16;
  static final int DONE = 1 << 28;

  /** The most lanes that one trace message, and so one set of stacks, can serve. */
  static final int LANE_COUNT = 16;

  private static final int BYTES = 256;

  /** The stacks of one thread are contiguous and aligned to their total size. */
  private static final int THREAD_BYTES = LANE_COUNT * BYTES;

  // The bit fields of sr0.0 that form the index of a thread in the GPU, from its lowest bits, as
  // pairs of a position and a width. A subslice has 128 indices.
  private static final int[] FUSED_FIELDS = {0, 3, 4, 2, 8, 1, 7, 1, 9, 5};
  private static final int[] NARROW_SUBSLICE_FIELDS = {0, 7, 8, 2, 11, 5};
  private static final int[] WIDE_SUBSLICE_FIELDS = {0, 7, 8, 2, 14, 4};

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final RayMemory memory;
  private final int[] baseDwords = new int[2];

  private int setsPerQuery;
  private int slot;
  private int globals;
  private int low;
  private int high;

  RayStack(SelectionContext selection, RayMemory memory) {
    this.selection = selection;
    this.memory = memory;
    builder = selection.shader.builder();
  }

  /** Begins a shader in which each query has {@code setsPerQuery} sets of stacks, 1 or 2. */
  void beginLowering(int setsPerQuery) {
    this.setsPerQuery = setsPerQuery;
    slot = NONE;
  }

  /** Makes the query in the slot {@code newSlot}, an IR value, the current one. */
  void selectSlot(int newSlot) {
    if (newSlot == slot && builder.isVisible(low)) {
      return;
    }
    slot = newSlot;
    int first = PushDataReader.emitAddressLoad(builder, PushedValue.Source.RAY_GLOBALS, 0);
    globals = addOffset(first, emitProduct(slot, setsPerQuery * Execution.RAY_GLOBALS_BYTES));
    int lane = TargetOp.LANE_INDEX.emitZeroExtended(builder, 0);
    int laneGlobals = globals;
    if (setsPerQuery > 1) {
      int upperHalf = builder.emitWithConstant(Op.AND, lane, LANE_COUNT);
      laneGlobals =
          addOffset(globals, emitProduct(upperHalf, Execution.RAY_GLOBALS_BYTES / LANE_COUNT));
      lane = builder.emitWithConstant(Op.AND, lane, LANE_COUNT - 1);
    }
    memory.loadInvariant(laneGlobals, baseDwords.length, baseDwords);
    int base = builder.emit(Op.PACK, baseDwords[0], baseDwords[1]);
    // Stacks are numbered downward from the base.
    int distance = builder.emitWithConstant(Op.OR, emitThreadOffset(), BYTES);
    int firstStack =
        builder.emit(Op.ISUB, base, builder.emitConversion(Op.U2U, Type.B64, distance));
    high = builder.emit(Op.UNPACK_HIGH, firstStack);
    low = builder.emit(Op.IADD, builder.emit(Op.UNPACK_LOW, firstStack), emitProduct(lane, -BYTES));
  }

  /** The 64-bit address of the dispatch globals of the query's first set of stacks. */
  int globals() {
    return globals;
  }

  /** The low dword of the stack's address. */
  int low() {
    return low;
  }

  int high() {
    return high;
  }

  /**
   * Loads {@code count} dwords at {@code offset} plus {@code variableOffset}, which is optional.
   */
  void load(int variableOffset, int offset, int count, int[] results) {
    int start = variableOffset == NONE ? low : builder.emit(Op.IADD, low, variableOffset);
    memory.setAddress(start, high, BYTES, offset);
    memory.load(count, false, results);
  }

  void store(int offset, int[] dwords, int count) {
    memory.setAddress(low, high, BYTES, offset);
    memory.store(dwords, count);
  }

  private int emitThreadOffset() {
    int[] fields =
        selection.device.has(DeviceFeature.FUSED_EUS)
            ? FUSED_FIELDS
            : selection.device.has(DeviceFeature.WIDE_SUBSLICE_ID)
                ? WIDE_SUBSLICE_FIELDS
                : NARROW_SUBSLICE_FIELDS;
    int location = TargetOp.THREAD_LOCATION.emit(builder, 0);
    int position = Integer.numberOfTrailingZeros(THREAD_BYTES);
    int offset = builder.getInt32(0);
    for (int i = 0; i < fields.length; i += 2) {
      int shifted = builder.emitWithConstant(Op.SHL, location, position - fields[i]);
      int mask = builder.getInt32(((1 << fields[i + 1]) - 1) << position);
      offset = builder.emit(Op.OR, offset, builder.emit(Op.AND, shifted, mask));
      position += fields[i + 1];
    }
    return offset;
  }

  private int emitProduct(int value, int factor) {
    return builder.emitWithConstant(Op.IMUL, value, factor);
  }

  private int addOffset(int address, int offset) {
    return builder.emit(Op.IADD, address, builder.emitConversion(Op.U2U, Type.B64, offset));
  }
}
