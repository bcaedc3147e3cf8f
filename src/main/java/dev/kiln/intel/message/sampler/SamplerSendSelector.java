package dev.kiln.intel.message.sampler;

import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;

/** Selects the sampler's messages. */
public final class SamplerSendSelector {
  private static final int ALL_CHANNELS = 0xf;

  // Fields of header dword 2.
  private static final int CONTROL_DWORD = 2;
  private static final int SKIPPED_CHANNELS_SHIFT = 12;
  private static final int RETURN_RESIDENCY = 1 << 23;

  // Header dword 3 points to the sampler table or to one bindless sampler.
  private static final int SAMPLER_DWORD = 3;
  private static final int SAMPLER_POINTER_MASK = ~0x1f;

  private static final int MAX_REUSE_DISTANCE = 64;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final SendBuilder sends;

  // The last header, which nearby messages reuse or copy until the next branch.
  private long previousHeader;
  private long previousPointer;
  private long previousControlBits;
  private long previousMaskChangeCount;
  private int previousInst;

  public SamplerSendSelector(SelectionContext selection, SendBuilder sends) {
    this.selection = selection;
    machine = selection.machine;
    this.sends = sends;
  }

  public void select(int inst, int sendInfo) {
    Ir ir = selection.ir();
    SamplerOp op = SamplerOp.ofCode(LogicalSend.operation(sendInfo));
    boolean sparse =
        (selection.values.getUsedComponentMask(inst) & (1 << TextureLowering.RESIDENCY_COMPONENT))
            != 0;
    boolean has16BitParameters = LogicalSend.hasFlag(sendInfo, LogicalSend.PARAMETERS_16);
    boolean hasHeader =
        sparse
            || ((op == SamplerOp.FETCH || op == SamplerOp.FETCH_BASE)
                && selection.device.hasErratum(Erratum.HEADERLESS_FETCH))
            || ir.operand(inst, LogicalSend.CONTROL_OPERAND) != Ir.NONE
            || ir.operand(inst, LogicalSend.SAMPLER_OPERAND) != Ir.NONE;
    int channelMask = sparse || op.isGather() ? ALL_CHANNELS : computeChannelMask(inst, hasHeader);
    int nativeWidth = selection.device.minSimdWidth();
    int parameterCount = ir.operandCount(inst) - LogicalSend.FIRST_PARAMETER;
    boolean fitsDoubleWidth =
        !op.hasGradients()
            && (has16BitParameters ? parameterCount : 2 * parameterCount) < SamplerOp.MAX_REGISTERS;
    sends.beginMessage(
        inst, fitsDoubleWidth && !selection.values.isUniform(inst) ? 2 * nativeWidth : nativeWidth);
    if (has16BitParameters) {
      sends.pack16BitParameters();
    }
    if (op.hasImplicitDerivatives()) {
      sends.includeInactiveLanes();
    }
    long header = hasHeader ? emitHeader(inst, op, channelMask, sparse) : Operand.NULL;
    long residency = sparse ? machine.allocateVector(DataType.UD) : Operand.NULL;
    int descriptor =
        op.encodeDescriptor(sends.laneCount() > nativeWidth, has16BitParameters)
            | (hasHeader ? DataPortDescriptor.HEADER_PRESENT : 0);
    for (; sends.hasGroup(); sends.advanceGroup()) {
      if (hasHeader) {
        sends.setFirstPayload(header, 1);
        sends.packSecondPayload(0);
      } else {
        sends.splitParameters(chooseSplit(parameterCount));
      }
      long response =
          sends.emitSendWithResults(
              SharedFunction.SAMPLER, descriptor, channelMask, sparse ? 1 : 0);
      if (sparse) {
        collectResidency(inst, residency, response);
      }
    }
  }

  /**
   * Returns the number of parameters in the first payload. One that is alone in a payload needs no
   * copy. In a grid of lookups, such as a shadow filter, all but the last parameter repeat, and
   * their payload is reused.
   */
  private int chooseSplit(int parameterCount) {
    if (parameterCount != 3) {
      return 1;
    }
    int columnUseCount = selection.uses.useCount(sends.getParameter(1));
    int rowUseCount = selection.uses.useCount(sends.getParameter(2));
    boolean isGrid =
        columnUseCount > 1
            && rowUseCount > 1
            && selection.uses.useCount(sends.getParameter(0)) / rowUseCount >= columnUseCount;
    return isGrid ? 2 : 1;
  }

  /** Returns the channels to request. Without a header, only trailing channels can be omitted. */
  private int computeChannelMask(int inst, boolean hasHeader) {
    int usedMask = Math.max(1, selection.values.getUsedComponentMask(inst));
    return hasHeader ? usedMask : 2 * Integer.highestOneBit(usedMask) - 1;
  }

  private long emitHeader(int inst, SamplerOp op, int channelMask, boolean sparse) {
    boolean bindless = selection.ir().operand(inst, LogicalSend.SAMPLER_OPERAND) != Ir.NONE;
    long control = sends.getUniformOperand(LogicalSend.CONTROL_OPERAND);
    long sampler = sends.getUniformOperand(LogicalSend.SAMPLER_OPERAND);
    if (!Operand.isImmediate(control) || bindless) {
      sends.disableFusion();
    }
    int constantBits =
        (~channelMask & ALL_CHANNELS) << SKIPPED_CHANNELS_SHIFT | (sparse ? RETURN_RESIDENCY : 0);
    long table = Operand.selectElement(machine.threadHeader(), SAMPLER_DWORD);
    long pointer = bindless ? sampler : op.usesSampler() ? table : Operand.NULL;
    long controlBits =
        Operand.isImmediate(control)
            ? Operand.ofUd(constantBits | Operand.immediateBits(control))
            : Operand.NULL;
    boolean copiesPrevious =
        previousMaskChangeCount == machine.maskChangeCount()
            && inst - previousInst <= MAX_REUSE_DISTANCE
            && pointer == previousPointer;
    previousInst = inst;
    if (copiesPrevious && !Operand.isNull(controlBits) && controlBits == previousControlBits) {
      return previousHeader;
    }
    copiesPrevious &= !Operand.isNull(pointer);
    long header = machine.allocateBlock(1);
    machine
        .withNoMask(selection.device.minSimdWidth())
        .emitMov(header, copiesPrevious ? previousHeader : Operand.ofUd(0));
    long controlDword = Operand.selectElement(header, CONTROL_DWORD);
    if (Operand.isNull(controlBits)) {
      machine.withScalar().emit(Opcode.OR, controlDword, control, Operand.ofUd(constantBits));
    } else if (copiesPrevious || Operand.immediateBits(controlBits) != 0) {
      machine.withScalar().emitMov(controlDword, controlBits);
    }
    long samplerDword = Operand.selectElement(header, SAMPLER_DWORD);
    if (bindless && !copiesPrevious) {
      machine.withScalar().emitMov(samplerDword, sampler);
    } else if (op.usesSampler() && !copiesPrevious) {
      machine
          .withScalar()
          .emit(Opcode.AND, samplerDword, table, Operand.ofUd(SAMPLER_POINTER_MASK));
    }
    previousHeader = header;
    previousPointer = pointer;
    previousControlBits = controlBits;
    previousMaskChangeCount = machine.maskChangeCount();
    return header;
  }

  /**
   * Shifts the residency mask of the lane group, which starts at bit 0, so that bit i belongs to
   * lane i.
   */
  private void collectResidency(int inst, long residency, long response) {
    long mask =
        Operand.toScalar(
            machine.offsetByRegisters(
                response,
                TextureLowering.RESIDENCY_COMPONENT * sends.countRegisters(Integer.BYTES)));
    if (sends.laneCount() == machine.width()) {
      residency = mask;
    } else {
      sends
          .withGroupMask()
          .emit(
              Opcode.SHL,
              Operand.advanceToChannel(residency, sends.firstLane()),
              mask,
              Operand.ofUd(sends.firstLane()));
    }
    selection.values.bindComponent(inst, TextureLowering.RESIDENCY_COMPONENT, residency);
  }
}
