package dev.kiln.intel.stage.fragment;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.FragmentState.ComputedDepth;
import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.FlagRegisterAllocator;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.state.PipelineState;
import java.util.Arrays;

/**
 * Collects a fragment shader's outputs into one message per render target. The last message ends
 * the thread.
 */
final class RenderTargetWrites {
  // Operands, each optional, in the order of the message.
  private static final int SOURCE0_ALPHA = TargetOp.RENDER_TARGET_WRITE.findOperand("src0_alpha");
  private static final int SAMPLE_MASK = TargetOp.RENDER_TARGET_WRITE.findOperand("sample_mask");
  private static final int COLOR = TargetOp.RENDER_TARGET_WRITE.findOperand("r");
  private static final int SECOND_COLOR = TargetOp.RENDER_TARGET_WRITE.findOperand("src1_r");
  private static final int DEPTH = TargetOp.RENDER_TARGET_WRITE.findOperand("depth");
  private static final int STENCIL = TargetOp.RENDER_TARGET_WRITE.findOperand("stencil");

  // The immediate contains the render target index and these flags.
  static final int TARGET_MASK = PipelineState.MAX_COLOR_TARGETS - 1;
  static final int LAST = 1 << 3;
  static final int NO_TARGET = 1 << 4;

  // Fields of the message descriptor.
  private static final int WRITE = 12 << 14;
  private static final int COARSE_WRITE = 1 << 18;
  private static final int LAST_TARGET = 1 << 12;
  private static final int UPPER_SLOT_GROUP = 1 << 11;
  private static final int SIMD16 = 0;
  private static final int SIMD32 = 1 << 8;
  private static final int DUAL_SOURCE = 2 << 8;
  private static final int SIMD8 = 4 << 8;

  // Fields of the extended descriptor. Before Xe2, pipeline state specifies whether the sample
  // mask, depth and stencil are present.
  private static final int NULL_TARGET = 1 << 20;
  private static final int HAS_SOURCE0_ALPHA = 1 << 15;
  private static final int XE2_HAS_STENCIL = 1 << 14;
  private static final int XE2_HAS_DEPTH = 1 << 13;
  private static final int XE2_HAS_MASK = 1 << 12;
  private static final int TARGET_SHIFT = 12;
  private static final int XE2_TARGET_SHIFT = 21;

  private static final int ALPHA = 3;
  private static final int MAX_GROUPS = 2;

  private final StageContext context;
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final IrBuilder builder;
  private final MetadataBuilder metadata;
  private final int[] outputValues = new int[VaryingSlot.COUNT * VaryingSlot.COMPONENT_COUNT];
  private int targetMask;

  // The last write selected, and its payload for each group of lanes.
  private int previousWrite;
  private final long[] payloads = new long[MAX_GROUPS];

  RenderTargetWrites(StageContext context) {
    this.context = context;
    selection = context.selection;
    machine = selection.machine;
    builder = context.builder;
    metadata = context.metadata;
  }

  void beginLowering() {
    IoUsageAnalysis usage = context.usage;
    Arrays.fill(outputValues, NONE);
    targetMask = 0;
    for (int target = 0; target < PipelineState.MAX_COLOR_TARGETS; target++) {
      targetMask |= usage.getOutputMask(target) != 0 ? 1 << target : 0;
    }
    if (usage.getOutputMask(VaryingSlot.SECOND_COLOR) != 0) {
      metadata.addToSet(Field.FRAGMENT_FEATURES, Feature.DUAL_SOURCE);
      targetMask = 1;
    }
    targetMask &= context.state.colorLocationMask();
    metadata.set(Field.RENDER_TARGET_MASK, targetMask);
    metadata.set(Field.BINDING_TABLE_ENTRIES, computeBitLength(targetMask | 1));
  }

  void recordOutput(int address, int value) {
    int slot = VaryingSlot.slot(address);
    if (slot >= PipelineState.MAX_COLOR_TARGETS && slot < VaryingSlot.LOCATION_COUNT) {
      throw ShaderException.ofLimit(
          "a color output has location %d, but the maximum is %d"
              .formatted(slot, PipelineState.MAX_COLOR_TARGETS - 1));
    }
    outputValues[address] = builder.ir().op(value) == Op.UNDEF ? NONE : value;
  }

  void endLowering() {
    addOptionalOutputsToMetadata();
    boolean alphaToCoverage =
        context.state.alphaToCoverage() || context.state.dynamicAlphaToCoverage();
    int alpha = alphaToCoverage ? outputValues[VaryingSlot.toAddress(0, ALPHA)] : NONE;
    int mask = getScalarOutput(VaryingSlot.SAMPLE_MASK);
    if (mask != NONE && alpha != NONE) {
      // The hardware ignores alpha once the shader writes a mask.
      mask =
          SampleState.selectAlphaToCoverage(
              context, builder.emit(Op.AND, mask, emitAlphaCoverage(alpha)), mask);
      alpha = NONE;
    }
    if (targetMask == 0) {
      // A null target skips the blend state, which enables alpha to coverage, and also ignores
      // depth.
      boolean needsRealTarget =
          alphaToCoverage
              || mask != NONE
              || getScalarOutput(VaryingSlot.DEPTH) != NONE
              || getScalarOutput(VaryingSlot.STENCIL) != NONE;
      emitWrite(0, LAST | (needsRealTarget ? 0 : NO_TARGET), NONE, mask);
    }
    for (int remaining = targetMask; remaining != 0; remaining &= remaining - 1) {
      int target = Integer.numberOfTrailingZeros(remaining);
      emitWrite(
          target, Integer.bitCount(remaining) == 1 ? LAST : 0, target == 0 ? NONE : alpha, mask);
    }
  }

  private void addOptionalOutputsToMetadata() {
    if (getScalarOutput(VaryingSlot.SAMPLE_MASK) != NONE) {
      metadata.addToSet(Field.FRAGMENT_FEATURES, Feature.WRITES_SAMPLE_MASK);
    }
    if (getScalarOutput(VaryingSlot.STENCIL) != NONE) {
      metadata.addToSet(Field.FRAGMENT_FEATURES, Feature.WRITES_STENCIL);
    }
    if (getScalarOutput(VaryingSlot.DEPTH) != NONE) {
      metadata.set(
          Field.COMPUTED_DEPTH,
          switch (context.info.fragment.depthLayout) {
            case ANY -> ComputedDepth.ANY;
            case GREATER -> ComputedDepth.GREATER_OR_EQUAL;
            case LESS, UNCHANGED -> ComputedDepth.LESS_OR_EQUAL;
          });
    }
  }

  private int getScalarOutput(int slot) {
    return outputValues[VaryingSlot.toAddress(slot, 0)];
  }

  /** Emits a mask of the first round({@code alpha} * sample count) samples. */
  private int emitAlphaCoverage(int alpha) {
    int samples = builder.emitConversion(Op.U2F, Type.B32, SampleState.emitCount(context));
    int coveredSampleCount =
        builder.emit(
            Op.FFMA, builder.emit(Op.FSAT, alpha), samples, builder.getFloat(Type.B32, 0.5));
    return builder.emit(
        Op.NOT,
        builder.emit(
            Op.SHL,
            builder.getInt32(-1),
            builder.emitConversion(Op.F2U, Type.B32, coveredSampleCount)));
  }

  private void emitWrite(int target, int options, int source0Alpha, int mask) {
    int mark = builder.markOperands();
    builder.pushOperand(source0Alpha);
    builder.pushOperand(mask);
    for (int i = 0; i < VaryingSlot.COMPONENT_COUNT; i++) {
      builder.pushOperand(
          (options & NO_TARGET) != 0 ? NONE : outputValues[VaryingSlot.toAddress(target, i)]);
    }
    for (int i = 0; i < VaryingSlot.COMPONENT_COUNT; i++) {
      builder.pushOperand(outputValues[VaryingSlot.toAddress(VaryingSlot.SECOND_COLOR, i)]);
    }
    builder.pushOperand(getScalarOutput(VaryingSlot.DEPTH));
    builder.pushOperand(getScalarOutput(VaryingSlot.STENCIL));
    TargetOp.RENDER_TARGET_WRITE.emitWithOperands(builder, Type.VOID, mark, target | options);
  }

  /**
   * Returns whether the shader writes two colors or a stencil value. These fit only the
   * minimum-width message, of which a thread sends one.
   */
  boolean needsMinWidth() {
    return isDualSource() || metadata.hasMember(Field.FRAGMENT_FEATURES, Feature.WRITES_STENCIL);
  }

  private boolean isDualSource() {
    return metadata.hasMember(Field.FRAGMENT_FEATURES, Feature.DUAL_SOURCE);
  }

  /**
   * Selects a write that is predicated on {@code livePredicate}, unless that is {@link
   * FlagRegisterAllocator#MISSING}.
   */
  void selectWrite(int inst, int livePredicate) {
    int immediate = TargetOp.getImmediate(selection.ir(), inst);
    int laneCount = Math.min(machine.width(), 2 * selection.device.minSimdWidth());
    int length = computePayloadLength(inst, laneCount);
    boolean reusesPayload = !isFirstTarget(immediate) && hasSameOperands(inst, previousWrite);
    previousWrite = inst;
    for (int lane = 0; lane < machine.width(); lane += laneCount) {
      if (!reusesPayload) {
        payloads[lane / laneCount] = machine.allocateBlock(length);
        emitPayload(payloads[lane / laneCount], inst, laneCount, lane);
      }
      long message = payloads[lane / laneCount];
      boolean endsThread = (immediate & LAST) != 0 && lane + laneCount == machine.width();
      if (livePredicate != FlagRegisterAllocator.MISSING) {
        machine.withPredicate(livePredicate);
      }
      int send =
          machine
              .withLaneGroup(laneCount, lane)
              .withOptions(
                  InstructionControl.SIDE_EFFECTS
                      | (endsThread ? InstructionControl.END_OF_THREAD : 0))
              .emitSend(
                  SharedFunction.RENDER_CACHE, Operand.NULL, 0, message, length, Operand.NULL, 0);
      MachineInstructionList code = machine.code();
      // The conditional send waits for earlier fragments of the same pixels.
      code.setControl(send, InstructionControl.withOpcode(code.control(send), Opcode.SENDC));
      code.setDescriptors(
          send,
          encodeDescriptor(immediate, laneCount, lane),
          encodeExtendedDescriptor(inst, immediate));
    }
  }

  private boolean isFirstTarget(int immediate) {
    return (targetMask & (1 << (immediate & TARGET_MASK)) - 1) == 0;
  }

  private boolean hasSameOperands(int inst, int other) {
    for (int operand = SOURCE0_ALPHA; operand <= STENCIL; operand++) {
      if (selection.ir().operand(inst, operand) != selection.ir().operand(other, operand)) {
        return false;
      }
    }
    return true;
  }

  private int computePayloadLength(int inst, int laneCount) {
    int length = 0;
    for (int operand = SOURCE0_ALPHA; operand <= STENCIL; operand++) {
      length += countOperandRegisters(inst, operand, laneCount);
    }
    return length;
  }

  /**
   * Returns the register count of {@code operand}. Color channels occupy registers even if they are
   * unwritten.
   */
  private int countOperandRegisters(int inst, int operand, int laneCount) {
    boolean color = operand >= COLOR && operand < (isDualSource() ? DEPTH : SECOND_COLOR);
    return color || hasOperand(inst, operand)
        ? selection.device.countRegisters(laneCount * getOperandType(operand).bytes())
        : 0;
  }

  private static DataType getOperandType(int operand) {
    return operand == SAMPLE_MASK ? DataType.UW : operand == STENCIL ? DataType.UB : DataType.UD;
  }

  private boolean hasOperand(int inst, int operand) {
    return selection.ir().operand(inst, operand) != NONE;
  }

  private void emitPayload(long message, int inst, int laneCount, int lane) {
    long next = message;
    for (int operand = SOURCE0_ALPHA; operand <= STENCIL; operand++) {
      int value = selection.ir().operand(inst, operand);
      if (!selection.values.isUndefined(value)) {
        DataType type = getOperandType(operand);
        long source = Operand.advanceToChannel(selection.values.getSource(value), lane);
        source =
            type == DataType.UD
                ? source
                : Operand.isImmediate(source)
                    ? Operand.ofUw(Operand.immediateBits(source))
                    : Operand.selectSubelement(source, type, 0);
        machine.withLaneGroup(laneCount, lane).emitMov(Operand.withType(next, type), source);
      }
      next =
          Operand.addByteOffset(
              next,
              countOperandRegisters(inst, operand, laneCount) << selection.device.registerShift());
    }
  }

  private int encodeDescriptor(int immediate, int laneCount, int lane) {
    int subtype =
        isDualSource() ? DUAL_SOURCE : laneCount == 8 ? SIMD8 : laneCount == 16 ? SIMD16 : SIMD32;
    return WRITE
        | subtype
        | (CoarsePixels.isEnabled(context) ? COARSE_WRITE : 0)
        | (immediate & TARGET_MASK)
        | (lane > 0 ? UPPER_SLOT_GROUP : 0)
        | ((immediate & LAST) != 0 ? LAST_TARGET : 0);
  }

  private int encodeExtendedDescriptor(int inst, int immediate) {
    int target = immediate & TARGET_MASK;
    int common =
        ((immediate & NO_TARGET) != 0 ? NULL_TARGET : 0)
            | (hasOperand(inst, SOURCE0_ALPHA) ? HAS_SOURCE0_ALPHA : 0);
    if (!selection.device.has(DeviceFeature.WIDE_RENDER_TARGET_WRITES)) {
      return common | target << TARGET_SHIFT;
    }
    return common
        | target << XE2_TARGET_SHIFT
        | (hasOperand(inst, SAMPLE_MASK) ? XE2_HAS_MASK : 0)
        | (hasOperand(inst, DEPTH) ? XE2_HAS_DEPTH : 0)
        | (hasOperand(inst, STENCIL) ? XE2_HAS_STENCIL : 0);
  }
}
