package dev.kiln.intel.stage.fragment;

import dev.kiln.elf.FragmentState.Barycentric;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import java.util.Arrays;

/**
 * The fixed registers of a fragment thread's payload, and the operations that read them. The
 * payload has blocks of up to 16 lanes, so a wider value is assembled by copies.
 */
final class FragmentPayload {
  // Dwords of the first block's header, indexed from r0.0.
  static final int SAMPLE_ID_DWORD = 8;
  static final int POLYGON_DWORD = 9;
  private static final int SUBSPAN_DWORD = 10;
  private static final int PIXEL_MASK_DWORD = 15;

  private static final Barycentric[] MODES = Barycentric.values();

  // The fields of a block: two weights per barycentric mode, followed by these.
  static final int DEPTH = 2 * MODES.length;
  static final int W = DEPTH + 1;
  static final int POSITION_OFFSETS = W + 1;
  static final int COVERAGE = POSITION_OFFSETS + 1;
  private static final int FIELD_COUNT = COVERAGE + 1;

  // The immediate of INTERPOLATE_PLANE has the plane index above the barycentric mode.
  static final int PLANE_SHIFT = 3;
  static final int MODE_MASK = (1 << PLANE_SHIFT) - 1;

  private static final int BLOCK_LANES = 16;

  /** The offsets in x and y of a subspan's four pixels, as eight nibbles. */
  private static final int PIXEL_OFFSETS = 0x11100100;

  /** The same offsets, with all four in x first. */
  private static final int QUAD_OFFSETS = 0x11001010;

  /** The float whose fraction bits count units. */
  private static final float INTEGER_BIAS = 0x1p23f;

  /**
   * Before Xe2 the weights are interleaved in groups of eight lanes. With more uses than this, a
   * contiguous copy is cheaper.
   */
  private static final int MAX_SPLIT_INTERPOLATIONS = 1;

  private final StageContext context;
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final MetadataBuilder metadata;
  private final int[] interpolationCounts = new int[MODES.length];
  // Indexed by field: its first register in block 0, and its full-width copy if one exists.
  private final int[] startRegisters = new int[FIELD_COUNT];
  private final long[] copies = new long[FIELD_COUNT];
  private int registersPerBlock;
  private int depthPlaneRegister;

  FragmentPayload(StageContext context) {
    this.context = context;
    selection = context.selection;
    machine = selection.machine;
    metadata = context.metadata;
  }

  void beginLowering() {
    Arrays.fill(interpolationCounts, 0);
  }

  /** Emits a read of weight 0 or 1 of a mode. */
  @SuppressWarnings("EnumOrdinal")
  int emitWeight(Barycentric mode, int index) {
    metadata.addToSet(Field.BARYCENTRICS, mode);
    return TargetOp.FRAGMENT_FIELD.emit(context.builder, 2 * mode.ordinal() + index);
  }

  /** Emits a read of an optional payload field. */
  int emitField(Payload field) {
    metadata.addToSet(Field.FRAGMENT_PAYLOAD, field);
    return switch (field) {
      case SOURCE_DEPTH -> TargetOp.FRAGMENT_FIELD.emit(context.builder, DEPTH);
      case SOURCE_W -> TargetOp.FRAGMENT_FIELD.emit(context.builder, W);
      case POSITION_OFFSETS ->
          TargetOp.FRAGMENT_FIELD.emitZeroExtended(context.builder, POSITION_OFFSETS);
      case COVERAGE_MASK -> TargetOp.FRAGMENT_FIELD.emit(context.builder, COVERAGE);
      case DEPTH_PLANE -> throw new IllegalArgumentException(field + " is not a per-lane field");
    };
  }

  /** Emits the value of a plane, which is one component of an attribute. */
  @SuppressWarnings("EnumOrdinal")
  int emitInterpolation(Barycentric mode, int plane) {
    metadata.addToSet(Field.BARYCENTRICS, mode);
    interpolationCounts[mode.ordinal()]++;
    return TargetOp.INTERPOLATE_PLANE.emit(context.builder, plane << PLANE_SHIFT | mode.ordinal());
  }

  /** Lays out the fields for the current SIMD width, and returns the register count. */
  int layOutFields() {
    boolean hasHeaderPerHalf = selection.device.has(DeviceFeature.PER_HALF_FRAGMENT_HEADER);
    int vectorLength = selection.device.countRegisters(getLanesPerBlock() * Integer.BYTES);
    int first = getBlockCount() + (hasHeaderPerHalf ? 0 : 1);
    int next = first;
    for (int mode = 0; mode < MODES.length; mode++) {
      startRegisters[2 * mode] = next;
      startRegisters[2 * mode + 1] = next + 1;
      next += metadata.hasMember(Field.BARYCENTRICS, MODES[mode]) ? 2 * vectorLength : 0;
    }
    next = allocateField(DEPTH, Payload.SOURCE_DEPTH, next, vectorLength);
    next = allocateField(W, Payload.SOURCE_W, next, vectorLength);
    next =
        hasHeaderPerHalf
            ? next
            : allocateField(POSITION_OFFSETS, Payload.POSITION_OFFSETS, next, 1);
    next = allocateField(COVERAGE, Payload.COVERAGE_MASK, next, vectorLength);
    // A shader that reads position offsets runs per sample, and so has only one block.
    next =
        hasHeaderPerHalf
            ? allocateField(POSITION_OFFSETS, Payload.POSITION_OFFSETS, next, 1)
            : next;
    registersPerBlock = next - first;
    depthPlaneRegister = first + getBlockCount() * registersPerBlock;
    return depthPlaneRegister
        + (metadata.hasMember(Field.FRAGMENT_PAYLOAD, Payload.DEPTH_PLANE) ? 1 : 0);
  }

  private int allocateField(int field, Payload enable, int register, int length) {
    startRegisters[field] = register;
    return metadata.hasMember(Field.FRAGMENT_PAYLOAD, enable) ? register + length : register;
  }

  private int getLanesPerBlock() {
    return Math.min(machine.width(), BLOCK_LANES);
  }

  int getBlockCount() {
    return machine.width() / getLanesPerBlock();
  }

  /** Copies the frequently used weights at the shader's entry, where all lanes are active. */
  void beginSelection() {
    Arrays.fill(copies, Operand.NULL);
    for (int field = 0; field < DEPTH; field++) {
      if (interpolationCounts[field / 2] > MAX_SPLIT_INTERPOLATIONS) {
        copies[field] = emitFullWidthField(field);
      }
    }
  }

  /** Returns the operand at {@code dword} of the header of {@code block}. */
  private long getHeaderDword(int dword, int block) {
    return context.payload.getVectorAt(
        block * selection.device.registerBytes() + dword * Integer.BYTES);
  }

  /** Returns the mask of the lanes of {@code block} that are not helpers. */
  long getPixelMask(int block) {
    return Operand.toScalar(Operand.withType(getHeaderDword(PIXEL_MASK_DWORD, block), DataType.UW));
  }

  /** Returns the number of lanes of {@code field} that are contiguous in the payload. */
  private int getContiguousLaneCount(int field) {
    return field < DEPTH ? selection.device.minSimdWidth() : getLanesPerBlock();
  }

  /**
   * Returns the operand of {@code field} from {@code lane}, which must start a contiguous range.
   */
  private long getFieldOperand(int field, int lane) {
    int upperHalfOffset = lane % BLOCK_LANES == 0 ? 0 : 2;
    return context.payload.getRegister(
        startRegisters[field] + lane / BLOCK_LANES * registersPerBlock + upperHalfOffset);
  }

  private long emitFullWidthField(int field) {
    int laneCount = getContiguousLaneCount(field);
    if (laneCount == machine.width()) {
      return getFieldOperand(field, 0);
    }
    long copy = machine.allocateVector(DataType.UD);
    for (int lane = 0; lane < machine.width(); lane += laneCount) {
      machine
          .withLaneGroup(laneCount, lane)
          .emitMov(Operand.advanceToChannel(copy, lane), getFieldOperand(field, lane));
    }
    return copy;
  }

  void selectField(int inst, int field) {
    selection.values.bindLocation(
        inst, Operand.isNull(copies[field]) ? emitFullWidthField(field) : copies[field]);
  }

  void selectDepthPlaneDword(int inst, int byteOffset) {
    selection.values.bindLocation(
        inst,
        context.payload.getDwordAt(
            depthPlaneRegister * selection.device.registerBytes() + byteOffset));
  }

  void selectPixel(int inst) {
    long pixels = selection.values.allocateResult(inst);
    int laneCount = getLanesPerBlock();
    for (int block = 0; block < getBlockCount(); block++) {
      long subspanOrigins =
          machine.allocateBlock(selection.device.countRegisters(laneCount * Integer.BYTES));
      machine
          .withNoMask(laneCount)
          .emitMov(
              subspanOrigins, Operand.withRegion(getHeaderDword(SUBSPAN_DWORD, block), 1, 4, 0));
      machine.appendInstruction(
          machine.withNoMask(2 * laneCount).takeControl(Opcode.ADD),
          Operand.withType(Operand.advanceToChannel(pixels, block * laneCount), DataType.UW),
          Operand.withType(subspanOrigins, DataType.UW),
          Operand.ofImmediate(DataType.V, PIXEL_OFFSETS),
          Operand.NULL);
    }
  }

  void selectQuadCoords(int inst) {
    long coords = selection.values.allocateResult(inst);
    int laneCount = getLanesPerBlock();
    for (int block = 0; block < getBlockCount(); block++) {
      long origins = Operand.withType(getHeaderDword(SUBSPAN_DWORD, block), DataType.UW);
      machine.appendInstruction(
          machine.withNoMask(2 * laneCount).takeControl(Opcode.ADD),
          Operand.withType(Operand.advanceToChannel(coords, block * laneCount), DataType.UW),
          Operand.withRegion(origins, 1, 4, 0),
          Operand.ofImmediate(DataType.V, QUAD_OFFSETS),
          Operand.NULL);
    }
  }

  /**
   * Selects {@code (2^23 | n) + (0.5 - 2^23)}. It is exact, and unlike a conversion it can read the
   * coordinates n in place on every device.
   */
  void selectPixelCenter(int inst, int axis) {
    long coords = selection.values.getSource(selection.ir().operand(inst, 0), DataType.UW);
    long biased = machine.allocateVector(DataType.UD);
    machine.emit(
        Opcode.OR,
        biased,
        Operand.withRegion(Operand.advanceToChannel(coords, 4 * axis), 8, 4, 1),
        Operand.ofUd(Float.floatToRawIntBits(INTEGER_BIAS)));
    machine.emit(
        Opcode.ADD,
        selection.values.allocateResult(inst, DataType.F),
        Operand.withType(biased, DataType.F),
        Operand.ofF(0.5f - INTEGER_BIAS));
  }

  void selectInterpolation(int inst, int immediate) {
    int first = 2 * (immediate & MODE_MASK);
    int plane = immediate >> PLANE_SHIFT;
    long partial = machine.allocateVector(DataType.F);
    emitWeightedAdd(
        partial,
        getCoefficient(plane, AttributeSetupLayout.CONSTANT_TERM),
        getCoefficient(plane, 1),
        first + 1);
    emitWeightedAdd(
        selection.values.allocateResult(inst, DataType.F),
        partial,
        getCoefficient(plane, 0),
        first);
  }

  private long getCoefficient(int plane, int coefficient) {
    return Operand.withType(
        context.payload.getInputDword(
            AttributeSetupLayout.computeByteOffset(selection.device, plane, coefficient)),
        DataType.F);
  }

  private void emitWeightedAdd(long sum, long addend, long factor, int field) {
    if (!Operand.isNull(copies[field])) {
      machine.emit(Opcode.MAD, sum, addend, factor, Operand.withType(copies[field], DataType.F));
      return;
    }
    int laneCount = getContiguousLaneCount(field);
    for (int lane = 0; lane < machine.width(); lane += laneCount) {
      machine
          .withLaneGroup(laneCount, lane)
          .emit(
              Opcode.MAD,
              Operand.advanceToChannel(sum, lane),
              Operand.advanceToChannel(addend, lane),
              factor,
              Operand.withType(getFieldOperand(field, lane), DataType.F));
    }
  }
}
