package dev.kiln.intel.stage.common;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.PayloadCache;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Type;
import java.util.Arrays;

/**
 * Selects URB reads and writes. A message has the device's minimum SIMD width and one register per
 * dword, so a wider thread sends one for each group of that many lanes.
 */
public final class UrbMessages {
  /** The maximum slot offset in a descriptor. Only an out-of-bounds index exceeds it. */
  public static final int MAX_SLOT = 0x7ff;

  private static final int WRITE = 7;
  private static final int READ = 8;
  private static final int SLOT_SHIFT = 4;
  private static final int HAS_MASK = 1 << 15;
  private static final int HAS_SLOT_OFFSETS = 1 << 17;
  private static final int HAS_HEADER = 1 << 19;

  // Operand indices.
  private static final int HANDLE = TargetOp.URB_WRITE.findOperand("handle");
  private static final int SLOT_OFFSET = TargetOp.URB_WRITE.findOperand("slot_offset");
  private static final int MASK = TargetOp.URB_WRITE.findOperand("mask");
  private static final int FIRST_DATA = TargetOp.URB_WRITE.getFixedOperandNames().size();

  private static final int MAX_GROUPS = 4;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;

  // The header of each lane group, which later messages with the same header operands reuse until
  // the execution mask changes.
  private final long[] headers = new long[MAX_GROUPS];
  private final int[] headerOperands = new int[FIRST_DATA];
  private long headerMaskChangeCount = -1;

  private final PayloadCache dataCache;
  private long dataMaskChangeCount = -1;

  UrbMessages(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    dataCache = new PayloadCache(selection);
  }

  public void selectRead(int inst, boolean invariant) {
    Ir ir = selection.ir();
    int dwordCount = Type.componentCount(ir.type(inst));
    if (values.isUniform(inst) || countGroups() == 1) {
      long response = machine.allocateBlock(dwordCount);
      emitRead(inst, 0, response, invariant);
      for (int i = 0; i < dwordCount; i++) {
        long dword = machine.offsetByRegisters(response, i);
        values.bindComponent(inst, i, values.isUniform(inst) ? Operand.toScalar(dword) : dword);
      }
    } else if (dwordCount == 1) {
      long result = values.allocateResult(inst);
      for (int group = 0; group < countGroups(); group++) {
        emitRead(inst, group, machine.offsetByRegisters(result, group), invariant);
      }
    } else {
      selectSplitRead(inst, dwordCount, invariant);
    }
  }

  private void selectSplitRead(int inst, int dwordCount, boolean invariant) {
    int usedMask = values.getUsedComponentMask(inst);
    for (int remaining = usedMask; remaining != 0; remaining &= remaining - 1) {
      values.bindComponent(
          inst, Integer.numberOfTrailingZeros(remaining), machine.allocateVector(DataType.UD));
    }
    for (int group = 0; group < countGroups(); group++) {
      long response = machine.allocateBlock(dwordCount);
      emitRead(inst, group, response, invariant);
      for (int remaining = usedMask; remaining != 0; remaining &= remaining - 1) {
        int i = Integer.numberOfTrailingZeros(remaining);
        withGroup(group)
            .emitMov(
                machine.offsetByRegisters(values.getComponent(inst, i), group),
                machine.offsetByRegisters(response, i));
      }
    }
  }

  private void emitRead(int inst, int group, long response, boolean invariant) {
    Ir ir = selection.ir();
    int dwordCount = Type.componentCount(ir.type(inst));
    int headerLength = computeHeaderLength(ir, inst, MASK);
    long header = getHeader(inst, MASK, group);
    int send =
        (values.isUniform(inst) ? machine.withNoMask(getGroupSize()) : withGroup(group))
            .withOptions(invariant ? MachineInstructionFlags.INVARIANT : 0)
            .emitSend(
                SharedFunction.URB, response, dwordCount, header, headerLength, Operand.NULL, 0);
    setDescriptors(
        send, false, TargetOp.getImmediate(ir, inst), dwordCount, encodeOptions(ir, inst, false));
  }

  /** Reads inputs at per-lane offsets, ignoring the execution mask, and returns the response. */
  public long emitUnmaskedRead(long header, int dword, int dwordCount) {
    long response = machine.allocateBlock(dwordCount);
    int headerLength = selection.device.has(DeviceFeature.LSC_URB) ? 1 : 2;
    int send =
        machine
            .withNoMask(machine.width())
            .withOptions(MachineInstructionFlags.INVARIANT)
            .emitSend(
                SharedFunction.URB, response, dwordCount, header, headerLength, Operand.NULL, 0);
    setDescriptors(send, false, dword, dwordCount, HAS_SLOT_OFFSETS);
    return response;
  }

  public void selectWrite(int inst, boolean last) {
    boolean sharesData =
        countGroups() > 1 && areUniform(inst, FIRST_DATA, selection.ir().operandCount(inst));
    long data = Operand.NULL;
    for (int group = 0; group < countGroups(); group++) {
      if (countGroups() == 1 && !last) {
        data = getCachedData(inst);
      } else if (group == 0 || !sharesData) {
        data = emitData(inst, group, sharesData);
      }
      long header = getHeader(inst, FIRST_DATA, group);
      withGroup(group).withOptions(last ? InstructionControl.END_OF_THREAD : 0);
      emitWrite(inst, header, data);
    }
  }

  /** Selects a write by the lanes of the first group whose 16-bit {@code localIndices} are 0. */
  public void selectFirstInvocationWrite(int inst, long localIndices) {
    long data = emitData(inst, 0, false);
    long header = getHeader(inst, FIRST_DATA, 0);
    if (selection.shader.info().compute.countInvocations() > 1) {
      int flag = machine.flags().allocateFlag();
      withGroup(0).emitCompare(ConditionalModifier.EQ, flag, localIndices, Operand.ofUw(0));
      machine.withPredicate(flag);
    }
    withGroup(0);
    emitWrite(inst, header, data);
  }

  /** Emits the send, with the builder's pending modifiers. */
  private void emitWrite(int inst, long header, long data) {
    Ir ir = selection.ir();
    int dwordCount = ir.operandCount(inst) - FIRST_DATA;
    int send =
        machine
            .withOptions(InstructionControl.SIDE_EFFECTS)
            .emitSend(
                SharedFunction.URB,
                Operand.NULL,
                0,
                header,
                computeHeaderLength(ir, inst, FIRST_DATA),
                data,
                dwordCount);
    setDescriptors(
        send, true, TargetOp.getImmediate(ir, inst), dwordCount, encodeOptions(ir, inst, true));
  }

  /**
   * Returns the data of {@code inst}, which a geometry shader often repeats for several vertices.
   */
  private long getCachedData(int inst) {
    int dwordCount = selection.ir().operandCount(inst) - FIRST_DATA;
    if (dataMaskChangeCount != machine.maskChangeCount()) {
      dataMaskChangeCount = machine.maskChangeCount();
      dataCache.clear();
    }
    long data = dataCache.findPayload(inst, FIRST_DATA, dwordCount, 0);
    if (Operand.isNull(data)) {
      data = emitData(inst, 0, false);
      dataCache.add(inst, FIRST_DATA, dwordCount, 0, data);
    }
    return data;
  }

  private long emitData(int inst, int group, boolean isShared) {
    Ir ir = selection.ir();
    int dwordCount = ir.operandCount(inst) - FIRST_DATA;
    long data = machine.allocateBlock(dwordCount);
    for (int i = 0; i < dwordCount; i++) {
      int value = ir.operand(inst, FIRST_DATA + i);
      if (ir.isConstant(value)
          && i + 1 < dwordCount
          && ir.operand(inst, FIRST_DATA + i + 1) == value) {
        machine
            .withNoMask(2 * getGroupSize())
            .emitMov(machine.offsetByRegisters(data, i++), values.getSource(value));
      } else if (!values.isUndefined(value)) {
        emitPayloadCopy(machine.offsetByRegisters(data, i), value, group, isShared);
      }
    }
    return data;
  }

  /** Copies the lanes of {@code group}, or a uniform value that all groups share. */
  private void emitPayloadCopy(long register, int value, int group, boolean isShared) {
    long source = Operand.advanceToChannel(values.getSource(value), group * getGroupSize());
    (isShared ? machine.withNoMask(getGroupSize()) : withGroup(group)).emitMov(register, source);
  }

  /** Returns the header of {@code group}, which has the operands before {@code operandCount}. */
  private long getHeader(int inst, int operandCount, int group) {
    Ir ir = selection.ir();
    boolean isCached = headerMaskChangeCount == machine.maskChangeCount();
    for (int i = HANDLE; i < FIRST_DATA; i++) {
      int operand = i < operandCount ? ir.operand(inst, i) : NONE;
      isCached &= headerOperands[i] == operand;
      headerOperands[i] = operand;
    }
    if (!isCached) {
      Arrays.fill(headers, Operand.NULL);
      headerMaskChangeCount = machine.maskChangeCount();
    }
    boolean isShared =
        selection.shader.info().stage.hasWorkgroup() && areUniform(inst, HANDLE, operandCount);
    int index = isShared ? 0 : group;
    if (Operand.isNull(headers[index])) {
      headers[index] =
          emitHeader(inst, computeHeaderLength(ir, inst, operandCount), index, isShared);
    }
    return headers[index];
  }

  private long emitHeader(int inst, int length, int group, boolean isShared) {
    Ir ir = selection.ir();
    if (length == 1 && !isShared) {
      return machine.offsetByRegisters(values.getPackedVector(ir.operand(inst, HANDLE)), group);
    }
    long header = machine.allocateBlock(length);
    for (int i = HANDLE, filled = 0; filled < length; i++) {
      if (ir.operand(inst, i) != NONE) {
        emitPayloadCopy(
            machine.offsetByRegisters(header, filled++), ir.operand(inst, i), group, isShared);
      }
    }
    return header;
  }

  private boolean areUniform(int inst, int firstOperand, int endOperand) {
    for (int i = firstOperand; i < endOperand; i++) {
      if (!values.isUniform(selection.ir().operand(inst, i))) {
        return false;
      }
    }
    return true;
  }

  private int getGroupSize() {
    return selection.device.minSimdWidth();
  }

  private int countGroups() {
    return machine.width() / getGroupSize();
  }

  private MachineBuilder withGroup(int group) {
    return machine.withLaneGroup(getGroupSize(), group * getGroupSize());
  }

  private static int computeHeaderLength(Ir ir, int inst, int operandCount) {
    int length = 0;
    for (int i = HANDLE; i < operandCount; i++) {
      length += ir.operand(inst, i) != NONE ? 1 : 0;
    }
    return length;
  }

  private static int encodeOptions(Ir ir, int inst, boolean write) {
    return (ir.operand(inst, SLOT_OFFSET) != NONE ? HAS_SLOT_OFFSETS : 0)
        | (write && ir.operand(inst, MASK) != NONE ? HAS_MASK : 0);
  }

  private void setDescriptors(int send, boolean write, int dword, int dwordCount, int options) {
    if (selection.device.has(DeviceFeature.LSC_URB)) {
      int descriptorBits =
          LscDescriptor.A32
              | LscDescriptor.UNCACHED
              | LscDescriptor.encodeElementSize(Integer.BYTES)
              | LscDescriptor.encodeVectorSize(dwordCount);
      machine
          .code()
          .setDescriptors(
              send,
              (write ? LscDescriptor.STORE : LscDescriptor.LOAD) | descriptorBits,
              LscDescriptor.encodeImmediateOffset(dword * Integer.BYTES));
      return;
    }
    int descriptor =
        (write ? WRITE : READ)
            | HAS_HEADER
            | (dword / UrbOffsets.DWORDS_PER_SLOT & MAX_SLOT) << SLOT_SHIFT;
    machine.code().setDescriptors(send, descriptor | options, 0);
  }
}
