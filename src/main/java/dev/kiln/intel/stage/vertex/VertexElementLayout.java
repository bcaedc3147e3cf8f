package dev.kiln.intel.stage.vertex;

import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.VertexElement;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import java.util.Arrays;

/**
 * Chooses a vertex shader's elements, whose components the vertex fetcher packs into consecutive
 * registers. Attributes that are copied unmodified to outputs come last and in the order of those
 * outputs, so that a URB write sends them straight from the payload.
 */
final class VertexElementLayout {
  // The addresses of the generated element's components, after those of the attributes.
  static final int VERTEX_ID = VaryingSlot.toAddress(VaryingSlot.LOCATION_COUNT, 2);
  static final int INSTANCE_ID = VaryingSlot.toAddress(VaryingSlot.LOCATION_COUNT, 3);

  private static final int ADDRESS_COUNT = VaryingSlot.toAddress(VaryingSlot.LOCATION_COUNT, 0);
  private static final int NO_ATTRIBUTE = -1;

  /** 3DSTATE_VF_COMPONENT_PACKING has masks for this many elements; later ones are not packed. */
  private static final int MAX_PACKED_ELEMENTS = 32;

  private static final int MAX_PADDED_REGISTERS = 64;

  private final IoUsageAnalysis usage;
  private final ShaderInfo info;
  private final MetadataBuilder metadata;

  // Indexed by input address: its index among the packed components.
  private final int[] packedIndices = new int[ADDRESS_COUNT + VaryingSlot.COMPONENT_COUNT];

  // Indexed by passthrough output location: the attribute that it copies.
  private final int[] passthroughSources = new int[VaryingSlot.LOCATION_COUNT];

  // For linked outputs: the input address that each output address copies, and for each attribute
  // the components that are in the passthrough prefix.
  private final int[] copiedAddresses = new int[ADDRESS_COUNT];
  private final int[] prefixMasks = new int[VaryingSlot.LOCATION_COUNT];

  private int passthroughOutputMask;
  private int componentCount;
  private int elementCount;

  VertexElementLayout(StageContext context) {
    usage = context.usage;
    info = context.info;
    metadata = context.metadata;
  }

  /** Adds the elements of {@code sourceIr} to the metadata. */
  void assignElements(Ir sourceIr) {
    componentCount = 0;
    elementCount = 0;
    Arrays.fill(prefixMasks, 0);
    if (info.packedOutputs.isLinked()) {
      int prefixLength = findPassthroughPrefix(sourceIr);
      addComputedElements(0);
      addPassthroughPrefix(prefixLength);
    } else {
      int passthroughMask = findPassthroughAttributes(sourceIr);
      addComputedElements(passthroughMask);
      addPassthroughAttributes(passthroughMask);
    }
  }

  int componentCount() {
    return componentCount;
  }

  int getPackedIndex(int address) {
    return packedIndices[address];
  }

  /**
   * Includes registers after the last attribute, so that computed outputs can share its message.
   */
  int countPaddedRegisters() {
    int padding =
        info.packedOutputs.isLinked()
            ? UrbOffsets.DWORDS_PER_MESSAGE - 1
            : VaryingSlot.COMPONENT_COUNT;
    return componentCount + (componentCount <= MAX_PADDED_REGISTERS ? padding : 0);
  }

  /** Adds the attributes outside {@code passthroughMask} and the prefix, and the generated IDs. */
  private void addComputedElements(int passthroughMask) {
    for (int remaining = (int) usage.inputLocationMask() & ~passthroughMask;
        remaining != 0;
        remaining &= remaining - 1) {
      int location = Integer.numberOfTrailingZeros(remaining);
      int mask = usage.getInputMask(location) & ~prefixMasks[location];
      if (mask != 0) {
        addElement(location, mask);
      }
    }
    int generated =
        (usage.readsSystemValue(SystemValue.VERTEX_INDEX) ? toComponentBit(VERTEX_ID) : 0)
            | (usage.readsSystemValue(SystemValue.INSTANCE_INDEX)
                ? toComponentBit(INSTANCE_ID)
                : 0);
    if (generated != 0 || usage.inputLocationMask() == 0) {
      // The hardware needs at least one component.
      addElement(VaryingSlot.LOCATION_COUNT, Math.max(generated, 1));
    }
  }

  /**
   * Returns the number of leading linked outputs that copy distinct attribute components in
   * ascending order, which is where the linker puts such copies. An attribute that is only partly
   * in this prefix takes two elements.
   */
  private int findPassthroughPrefix(Ir sourceIr) {
    if (2 * Long.bitCount(usage.inputLocationMask()) >= MAX_PACKED_ELEMENTS) {
      return 0;
    }
    Arrays.fill(copiedAddresses, NO_ATTRIBUTE);
    for (int inst = sourceIr.findOpcode(Op.STORE_OUTPUT, Ir.FIRST);
        inst < sourceIr.size();
        inst = sourceIr.findOpcode(Op.STORE_OUTPUT, inst + 1)) {
      int output = sourceIr.immediate(inst, 0);
      int value = sourceIr.operand(inst, 2);
      if (sourceIr.op(value) == Op.LOAD_INPUT && output < ADDRESS_COUNT) {
        copiedAddresses[output] = sourceIr.immediate(value, 0);
      }
    }
    int length = 0;
    for (int previous = NO_ATTRIBUTE;
        length < ADDRESS_COUNT && copiedAddresses[length] > previous;
        length++) {
      previous = copiedAddresses[length];
      prefixMasks[VaryingSlot.slot(previous)] |= toComponentBit(previous);
    }
    return length;
  }

  private void addPassthroughPrefix(int length) {
    for (int output = 0; output < length; ) {
      int location = VaryingSlot.slot(copiedAddresses[output]);
      addElement(location, prefixMasks[location]);
      output += Integer.bitCount(prefixMasks[location]);
    }
  }

  /** Returns the mask of the attributes that are copied unmodified to an output. */
  private int findPassthroughAttributes(Ir sourceIr) {
    int passthroughMask = 0;
    passthroughOutputMask = 0;
    for (int inst = sourceIr.findOpcode(Op.STORE_OUTPUT, Ir.FIRST);
        inst < sourceIr.size();
        inst = sourceIr.findOpcode(Op.STORE_OUTPUT, inst + 1)) {
      int output = sourceIr.immediate(inst, 0);
      int value = sourceIr.operand(inst, 2);
      if (sourceIr.op(value) == Op.LOAD_INPUT
          && VaryingSlot.slot(output) < VaryingSlot.LOCATION_COUNT) {
        int input = sourceIr.immediate(value, 0);
        boolean isUnassigned =
            (passthroughMask >> VaryingSlot.slot(input) & 1) == 0
                && (passthroughOutputMask >> VaryingSlot.slot(output) & 1) == 0;
        if (isUnassigned && VaryingSlot.component(input) == VaryingSlot.component(output)) {
          passthroughMask |= 1 << VaryingSlot.slot(input);
          passthroughOutputMask |= 1 << VaryingSlot.slot(output);
          passthroughSources[VaryingSlot.slot(output)] = VaryingSlot.slot(input);
        }
      }
    }
    return passthroughMask;
  }

  /**
   * Gives the passthrough attributes the layout of their outputs, so that they can be written
   * directly from the payload. Fetching extra components of an element has negligible cost.
   */
  private void addPassthroughAttributes(int passthroughMask) {
    boolean canPad =
        componentCount + Integer.bitCount(passthroughMask) * VaryingSlot.COMPONENT_COUNT
            <= MAX_PADDED_REGISTERS;
    for (int remaining = passthroughOutputMask; remaining != 0; remaining &= remaining - 1) {
      int output = Integer.numberOfTrailingZeros(remaining);
      int location = passthroughSources[output];
      boolean hasNextOutput =
          output + 1 < VaryingSlot.LOCATION_COUNT && usage.getOutputMask(output + 1) != 0;
      int span =
          hasNextOutput
              ? VaryingSlot.COMPONENT_COUNT
              : computeBitLength(usage.getOutputMask(output));
      addElement(location, usage.getInputMask(location) | (canPad ? (1 << span) - 1 : 0));
    }
  }

  /** {@code location} is {@link VaryingSlot#LOCATION_COUNT} for the generated element. */
  private void addElement(int location, int usedComponents) {
    int mask =
        elementCount < MAX_PACKED_ELEMENTS
            ? usedComponents
            : (1 << VaryingSlot.COMPONENT_COUNT) - 1;
    metadata.addVertexElement(
        location == VaryingSlot.LOCATION_COUNT ? VertexElement.GENERATED : location, mask);
    for (int remaining = mask; remaining != 0; remaining &= remaining - 1) {
      packedIndices[VaryingSlot.toAddress(location, Integer.numberOfTrailingZeros(remaining))] =
          componentCount++;
    }
    elementCount++;
  }

  private static int toComponentBit(int address) {
    return 1 << VaryingSlot.component(address);
  }
}
