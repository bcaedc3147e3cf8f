package dev.kiln.intel.message.send;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.elf.StageState;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SendDescriptor;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.PayloadCache;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;

/**
 * Builds the payloads, register descriptors and results of a {@link LogicalSend}. A message
 * narrower than the thread is sent once per lane group:
 *
 * <pre>
 * for (sends.beginMessage(inst, ...); sends.hasGroup(); sends.advanceGroup()) {
 *   sends.emitSendWithResults(...);
 * }
 * </pre>
 */
public final class SendBuilder {
  private static final int EXTENDED_DWORD = 1;
  private static final int MAX_CHANNELS = 4;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final LaneOpEmitter laneOps;
  private final PayloadCache payloadCache;
  private final long[] results = new long[MAX_CHANNELS];

  private int inst;
  private int laneCount;
  private int firstLane;
  private boolean uniform;
  private boolean packs16Bits;
  private boolean copiesInactiveLanes;
  private boolean inScratch;
  private boolean bindless;
  private boolean fusionDisabled;
  private long descriptorBits;
  private long extendedBits;
  private int extendedImmediate;
  private long firstPayload;
  private int firstLength;
  private long secondPayload;
  private int secondLength;

  public SendBuilder(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    laneOps = new LaneOpEmitter(selection);
    payloadCache = new PayloadCache(selection);
  }

  public void beginSelection() {
    payloadCache.clear();
  }

  /**
   * Begins the message of {@code inst} with up to {@code maxLaneCount} lanes, or exactly that many
   * if it is uniform.
   */
  public void beginMessage(int inst, int maxLaneCount) {
    Ir ir = selection.ir();
    this.inst = inst;
    uniform = values.isUniform(inst);
    laneCount = uniform ? maxLaneCount : Math.min(maxLaneCount, machine.width());
    firstLane = 0;
    packs16Bits = false;
    copiesInactiveLanes = false;
    bindless = LogicalSend.hasFlag(TargetOp.getImmediate(ir, inst), LogicalSend.BINDLESS);
    inScratch = false;
    descriptorBits = getUniformOperand(LogicalSend.DESCRIPTOR_OPERAND);
    extendedBits = getUniformOperand(LogicalSend.EXTENDED_OPERAND);
    extendedImmediate = 0;
    fusionDisabled = false;
    if (!Operand.isImmediate(descriptorBits) || !Operand.isImmediate(extendedBits)) {
      disableFusion();
    }
  }

  public boolean hasGroup() {
    return firstLane < (uniform ? 1 : machine.width());
  }

  public void advanceGroup() {
    firstLane += laneCount;
  }

  public int laneCount() {
    return laneCount;
  }

  public int firstLane() {
    return firstLane;
  }

  /** Packs 16-bit parameters with 2 bytes per lane instead of 4. */
  public void pack16BitParameters() {
    packs16Bits = true;
  }

  /**
   * Makes payload copies ignore the execution mask inside control flow. The sampler computes
   * derivatives from all four lanes of a quad, and a waterfall loop disables some of them.
   */
  public void includeInactiveLanes() {
    copiesInactiveLanes = machine.isInControlFlow();
  }

  /** Targets the message at scratch memory, which helper lanes also write. */
  public void setScratchSurface(long surface) {
    inScratch = true;
    if (!Operand.isNull(surface)) {
      extendedBits = surface;
      bindless = true;
    }
  }

  /** Whether the load/store cache can add a constant to this message's addresses. */
  public boolean hasImmediateOffset(int inst) {
    return selection.ir().operand(inst, LogicalSend.CONTROL_OPERAND) != Ir.NONE;
  }

  /** Sets the immediate offset to the instruction's constant offset plus {@code extraBytes}. */
  public void setImmediateOffset(int extraBytes) {
    if (hasImmediateOffset(inst)) {
      Ir ir = selection.ir();
      int offset =
          (int) ir.constantBits(ir.operand(inst, LogicalSend.CONTROL_OPERAND)) + extraBytes;
      extendedImmediate =
          bindless
              ? LscDescriptor.encodeSplitOffset(offset)
              : LscDescriptor.encodeImmediateOffset(offset);
    }
  }

  /**
   * Returns the uniform operand {@code index} as an immediate or a scalar, or zero if it is absent.
   */
  public long getUniformOperand(int index) {
    int value = selection.ir().operand(inst, index);
    return value == Ir.NONE ? Operand.ofUd(0) : laneOps.emitReadFirst(value);
  }

  public int parameterCount() {
    return selection.ir().operandCount(inst) - LogicalSend.FIRST_PARAMETER;
  }

  public int getParameter(int index) {
    return selection.ir().operand(inst, LogicalSend.FIRST_PARAMETER + index);
  }

  /** Sets the execution size and mask of the next instruction to the current lane group. */
  public MachineBuilder withGroupMask() {
    return uniform ? machine.withNoMask(laneCount) : machine.withLaneGroup(laneCount, firstLane);
  }

  /** Returns {@code parameter} as a source operand that starts at the group's first lane. */
  public long getParameterSource(int parameter) {
    return Operand.advanceToChannel(values.getSource(getParameter(parameter)), firstLane);
  }

  /** Returns the register count of one element of {@code elementBytes} per lane of the group. */
  public int countRegisters(int elementBytes) {
    // Even a single-lane message has the payload layout of the minimum SIMD width.
    int slots = Math.max(laneCount, selection.device.minSimdWidth());
    return selection.device.countRegisters(slots * elementBytes);
  }

  /**
   * Packs the first {@code count} parameters into the first payload and the rest into the second.
   */
  public void splitParameters(int count) {
    setFirstPayload(packPayload(0, count), computePayloadLength(0, count));
    packSecondPayload(count);
  }

  public void setFirstPayload(long payload, int length) {
    firstPayload = payload;
    firstLength = length;
    setSecondPayload(NULL, 0);
  }

  private void setSecondPayload(long payload, int length) {
    secondPayload = payload;
    secondLength = length;
  }

  /** Packs the parameters from index {@code start} into the second payload. */
  public void packSecondPayload(int start) {
    setSecondPayload(
        packPayload(start, parameterCount()), computePayloadLength(start, parameterCount()));
  }

  private int computePayloadLength(int start, int end) {
    int length = 0;
    for (int i = start; i < end; i++) {
      length += countRegisters(getSlotType(i).bytes());
    }
    return length;
  }

  private DataType getSlotType(int parameter) {
    DataType type = values.getStorageType(getParameter(parameter));
    return type.bytes() < Integer.BYTES && !packs16Bits ? DataType.UD : type;
  }

  private long packPayload(int start, int end) {
    if (start == end) {
      return NULL;
    }
    int length = computePayloadLength(start, end);
    if (start + 1 == end
        && canUseAsPayload(getParameterSource(start), getSlotType(start), length)) {
      return Operand.withStride(Operand.withType(getParameterSource(start), DataType.UD), 1);
    }
    int layoutKey =
        PayloadCache.computeLayoutKey(
            firstLane, laneCount, uniform || copiesInactiveLanes, packs16Bits);
    long payload =
        payloadCache.findPayload(inst, LogicalSend.FIRST_PARAMETER + start, end - start, layoutKey);
    if (!Operand.isNull(payload)) {
      return payload;
    }
    payload = machine.allocateBlock(length);
    payloadCache.add(inst, LogicalSend.FIRST_PARAMETER + start, end - start, layoutKey, payload);
    long slot = payload;
    for (int i = start; i < end; i++) {
      copyParameter(i, slot);
      slot = machine.offsetByRegisters(slot, countRegisters(getSlotType(i).bytes()));
    }
    return payload;
  }

  private boolean canUseAsPayload(long source, DataType slot, int length) {
    boolean hasSlotStride =
        Operand.isLinear(source)
            && Operand.stride(source) * Operand.type(source).bytes() == slot.bytes();
    return isRegisterAligned(source) && (laneCount == 1 ? length == 1 : hasSlotStride);
  }

  public boolean isRegisterAligned(long source) {
    return Operand.isVirtual(source) && Operand.offset(machine.normalizeOperand(source)) == 0;
  }

  private void copyParameter(int parameter, long slot) {
    long source = getParameterSource(parameter);
    MachineBuilder builder = copiesInactiveLanes ? machine.withNoMask(laneCount) : withGroupMask();
    builder.emitMov(Operand.withType(slot, getSlotType(parameter)), source);
  }

  /**
   * Sends the payloads and binds the result components in {@code responseMask}, which are
   * consecutive in the response. Returns the response, which has {@code extraRegisterCount}
   * trailing registers.
   */
  public long emitSendWithResults(
      SharedFunction sharedFunction, int descriptor, int responseMask, int extraRegisterCount) {
    if (responseMask == 0) {
      emitSend(sharedFunction, descriptor, NULL, 0);
      return NULL;
    }
    DataType type = values.getStorageType(inst);
    DataType slot = type.bytes() == Long.BYTES ? type : DataType.UD;
    int slotLength = countRegisters(slot.bytes());
    int length = Integer.bitCount(responseMask) * slotLength + extraRegisterCount;
    boolean isSingleGroup = uniform || laneCount == machine.width();
    if (!isSingleGroup && length == slotLength) {
      long response =
          Operand.advanceToChannel(
              getResultVector(Integer.numberOfTrailingZeros(responseMask), slot), firstLane);
      emitSend(sharedFunction, descriptor, Operand.withType(response, DataType.UD), length);
      return response;
    }
    long response = machine.allocateBlock(length);
    emitSend(sharedFunction, descriptor, response, length);
    long next = Operand.withType(response, slot);
    for (int remaining = responseMask;
        remaining != 0;
        remaining &= remaining - 1, next = machine.offsetByRegisters(next, slotLength)) {
      receiveComponent(Integer.numberOfTrailingZeros(remaining), next, isSingleGroup);
    }
    return response;
  }

  private void receiveComponent(int component, long region, boolean isSingleGroup) {
    if (isSingleGroup) {
      bindResult(component, uniform ? Operand.toScalar(region) : region);
    } else if ((values.getUsedComponentMask(inst) >> component & 1) != 0) {
      long destination =
          Operand.advanceToChannel(getResultVector(component, Operand.type(region)), firstLane);
      withGroupMask().emitMov(destination, region);
    }
  }

  /** Returns the vector that collects {@code component} from all lane groups. */
  private long getResultVector(int component, DataType slot) {
    if (firstLane == 0) {
      results[component] = machine.allocateVector(slot);
      bindResult(component, results[component]);
    }
    return results[component];
  }

  private void bindResult(int component, long slots) {
    values.bindComponent(
        inst, component, Operand.selectSubelement(slots, values.getStorageType(inst), 0));
  }

  /** Sends the payloads with the surface and sampler of the current instruction. */
  public void emitSend(
      SharedFunction sharedFunction, int descriptor, long response, int responseLength) {
    Op op = selection.ir().op(inst);
    long options =
        op == Op.TARGET_EFFECT
                || LogicalSend.hasFlag(
                    TargetOp.getImmediate(selection.ir(), inst), LogicalSend.VOLATILE)
            ? InstructionControl.SIDE_EFFECTS
            : 0;
    if (op == Op.TARGET_VALUE || sharedFunction == SharedFunction.SAMPLER) {
      options |= MachineInstructionFlags.INVARIANT;
    }
    if (fusionDisabled) {
      options |= InstructionControl.BRANCH_CONTROL;
    }
    if (isSpeculatable(sharedFunction)) {
      options |= MachineInstructionFlags.SPECULATABLE;
    }
    int immediateDescriptor = descriptor;
    if (Operand.isImmediate(descriptorBits)) {
      immediateDescriptor |= Operand.immediateBits(descriptorBits);
    } else {
      int lengths = SendDescriptor.encodeLengths(firstLength, responseLength);
      machine
          .withScalar()
          .emit(
              Opcode.OR,
              Operand.ofAddress(0, DataType.UD),
              descriptorBits,
              Operand.ofUd(descriptor | lengths));
      options |= InstructionControl.DESCRIPTOR_IN_ADDRESS;
    }
    int extended = extendedImmediate;
    if (Operand.isImmediate(extendedBits)) {
      extended |= Operand.immediateBits(extendedBits);
    } else {
      options |= loadExtendedDescriptor(sharedFunction);
    }
    if (inScratch) {
      options |= InstructionControl.SCRATCH;
    } else if (op == Op.TARGET_EFFECT
        && selection.shader.info().stage == StageState.Kind.FRAGMENT
        && !LogicalSend.hasFlag(
            TargetOp.getImmediate(selection.ir(), inst), LogicalSend.INCLUDES_HELPERS)) {
      // Helper lanes have no side effects.
      machine.withPredicate(machine.flags().reserveFlag());
    }
    int send =
        withGroupMask()
            .withOptions(options)
            .emitSend(
                sharedFunction,
                response,
                responseLength,
                firstPayload,
                firstLength,
                secondPayload,
                secondLength);
    machine.code().setDescriptors(send, immediateDescriptor, extended);
    // Outside control flow, no other channel can have data in the response registers.
    if (responseLength > 0
        && machine.isInControlFlow()
        && selection.device.hasErratum(Erratum.SHARED_RESPONSE)) {
      int first = Operand.number(machine.normalizeOperand(response));
      machine.registers().addFlags(first, responseLength, VirtualRegisters.UNMASKED);
    }
  }

  /**
   * Returns whether the send cannot fault at any address, because it uses a constant,
   * bounds-checked surface.
   */
  private boolean isSpeculatable(SharedFunction sharedFunction) {
    boolean hasConstantSurface =
        Operand.isImmediate(descriptorBits) && Operand.isImmediate(extendedBits) && !fusionDisabled;
    return hasConstantSurface
        && (sharedFunction == SharedFunction.SAMPLER
            || LogicalSend.space(TargetOp.getImmediate(selection.ir(), inst))
                != LogicalSend.GLOBAL);
  }

  private long loadExtendedDescriptor(SharedFunction sharedFunction) {
    long address = Operand.ofAddress(2 * EXTENDED_DWORD, DataType.UD);
    long options = InstructionControl.withExtendedInAddress(0, EXTENDED_DWORD);
    if (bindless && selection.device.has(DeviceFeature.EXTENDED_SURFACE_OFFSET)) {
      machine.withScalar().emitMov(address, extendedBits);
      return options | InstructionControl.EXTENDED_IS_SURFACE_OFFSET;
    }
    machine
        .withScalar()
        .emit(
            Opcode.OR,
            address,
            extendedBits,
            Operand.ofUd(SendDescriptor.encodeExtended(sharedFunction, secondLength)));
    return options;
  }

  /**
   * Prevents fused threads from sharing one send, which would use only one thread's surface and
   * sampler.
   */
  public void disableFusion() {
    fusionDisabled = selection.device.has(DeviceFeature.FUSED_EUS);
  }
}
