package dev.kiln.intel.stage.fragment;

import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.MeshState;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.Varying;
import dev.kiln.elf.Varying.Kind;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;

/**
 * Assigns a fragment shader's attributes, and locates their plane equations in the payload. A plane
 * has three coefficients for one component: its value at the first vertex, and its delta for each
 * of the two barycentric weights. With the vertex attributes bypass, the setup stage delivers the
 * values at the second and third vertices in place of the deltas.
 */
final class AttributeSetupLayout {
  /** The coefficient index of the value at the first vertex. The deltas have indices 0 and 1. */
  static final int CONSTANT_TERM = 2;

  /** The number of attributes that the setup stage can swizzle. */
  private static final int MAX_SWIZZLED_ATTRIBUTES = 16;

  private static final int MAX_ATTRIBUTES = 32;
  private static final int PLANES_IN_XE2_REGISTER = 5;

  /** Represents the point coordinate, reusing a slot that is never a fragment input. */
  static final int POINT_COORD = VaryingSlot.POINT_SIZE;

  private static final int[] BUILT_INS = {
    VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1, VaryingSlot.PRIMITIVE_ID, POINT_COORD
  };

  private final StageContext context;
  // Maps each VaryingSlot that is read to its attribute index, and the reverse.
  private final int[] attributes = new int[VaryingSlot.COUNT];
  private final int[] slots = new int[MAX_ATTRIBUTES];
  private int assignedMask;

  AttributeSetupLayout(StageContext context) {
    this.context = context;
  }

  /** Returns the byte offset in the inputs of {@code coefficient} of {@code plane}. */
  static int computeByteOffset(DeviceInfo device, int plane, int coefficient) {
    if (!device.has(DeviceFeature.PACKED_ATTRIBUTE_PLANES)) {
      return (plane * 4 + (coefficient == CONSTANT_TERM ? 3 : coefficient)) * Integer.BYTES;
    }
    int dword =
        plane % PLANES_IN_XE2_REGISTER * 3 + (coefficient == CONSTANT_TERM ? 0 : coefficient + 1);
    return plane / PLANES_IN_XE2_REGISTER * device.registerBytes() + dword * Integer.BYTES;
  }

  void assignAttributes() {
    assignedMask = 0;
    if (PrimitiveInputs.isMeshPipeline(context)) {
      assignInSlotOrder();
    } else {
      assignWithSwizzle();
    }
    for (int remaining = assignedMask; remaining != 0; remaining &= remaining - 1) {
      addToMetadata(Integer.numberOfTrailingZeros(remaining));
    }
  }

  /** After a mesh shader, the setup stage delivers consecutive slots of the vertex as they are. */
  private void assignInSlotOrder() {
    int firstSlot = -1;
    for (int vertexSlot = 0; vertexSlot < Varying.GENERIC_SLOT + Varying.LOCATIONS; vertexSlot++) {
      int slot =
          switch (vertexSlot) {
            case Varying.HEADER_SLOT -> VaryingSlot.PRIMITIVE_ID;
            case Varying.POSITION_SLOT -> VaryingSlot.POSITION;
            case Varying.DISTANCE_SLOT, Varying.DISTANCE_SLOT + 1 ->
                VaryingSlot.DISTANCES + vertexSlot - Varying.DISTANCE_SLOT;
            default -> vertexSlot - Varying.GENERIC_SLOT;
          };
      boolean isAttribute =
          !PrimitiveInputs.isPrimitiveData(context, slot)
              || PrimitiveInputs.mayBeInVertices(context);
      if (isAttribute && getComponentMask(slot) != 0) {
        firstSlot = firstSlot < 0 ? vertexSlot & -2 : firstSlot;
        assignAttribute(slot, vertexSlot - firstSlot);
      }
    }
    if (getComponentMask(POINT_COORD) != 0) {
      assignAttribute(POINT_COORD, Integer.numberOfTrailingZeros(~assignedMask));
    }
  }

  private void assignWithSwizzle() {
    long locations = context.usage.inputLocationMask();
    int builtInCount = 0;
    for (int slot : BUILT_INS) {
      builtInCount += getComponentMask(slot) != 0 ? 1 : 0;
    }
    validateSlotSpan(locations);
    boolean packed = Long.bitCount(locations) + builtInCount <= MAX_SWIZZLED_ATTRIBUTES;
    // Unpacked attributes are in vertex slot order, starting at an even slot that leaves indices
    // free for the built-ins.
    int first =
        Math.max(Long.numberOfTrailingZeros(locations) - builtInCount, -Varying.GENERIC_SLOT) & -2;
    if (readsDistances()) {
      first = Math.min(first, Varying.DISTANCE_SLOT - Varying.GENERIC_SLOT);
    }
    for (long remaining = locations; remaining != 0; remaining &= remaining - 1) {
      int location = Long.numberOfTrailingZeros(remaining);
      assignAttribute(location, packed ? Integer.bitCount(assignedMask) : location - first);
    }
    for (int slot : BUILT_INS) {
      if (getComponentMask(slot) != 0) {
        assignAttribute(slot, Integer.numberOfTrailingZeros(~assignedMask));
      }
    }
  }

  /** The setup stage reads at most 32 consecutive slots of a vertex, even for packed attributes. */
  private void validateSlotSpan(long locations) {
    int lastLocation = Long.SIZE - 1 - Long.numberOfLeadingZeros(locations);
    int slotCount = Varying.GENERIC_SLOT + lastLocation + 1 - Varying.DISTANCE_SLOT;
    if (readsDistances() && slotCount > MAX_ATTRIBUTES) {
      throw ShaderException.ofLimit(
          "the fragment shader's inputs span %d slots, from the clip and cull distances to location %d; the hardware reads at most %d"
              .formatted(slotCount, lastLocation, MAX_ATTRIBUTES));
    }
  }

  private int getComponentMask(int slot) {
    if (slot == POINT_COORD) {
      return context.usage.readsSystemValue(SystemValue.POINT_COORD) ? 0b11 : 0;
    }
    boolean isCopiedId =
        slot == VaryingSlot.PRIMITIVE_ID && PrimitiveInputs.isMeshPipeline(context);
    return context.usage.getInputMask(slot)
        << (isCopiedId ? MeshState.COPIED_PRIMITIVE_ID_DWORD : 0);
  }

  private void assignAttribute(int slot, int attribute) {
    if (attribute >= MAX_ATTRIBUTES) {
      throw ShaderException.ofLimit(
          "the fragment shader's inputs span at least %d attributes, but the limit is %d"
              .formatted(attribute + 1, MAX_ATTRIBUTES));
    }
    attributes[slot] = attribute;
    slots[attribute] = slot;
    assignedMask |= 1 << attribute;
  }

  private void addToMetadata(int attribute) {
    int slot = slots[attribute];
    Kind kind =
        switch (slot) {
          case VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1 -> Kind.DISTANCES;
          case VaryingSlot.PRIMITIVE_ID -> Kind.PRIMITIVE_ID;
          case POINT_COORD -> Kind.POINT_COORD;
          default -> Kind.GENERIC;
        };
    int location =
        kind == Kind.GENERIC ? slot : kind == Kind.DISTANCES ? slot - VaryingSlot.DISTANCES : 0;
    boolean flat =
        !isBypassed() && (kind == Kind.PRIMITIVE_ID || context.info.fragment.flatInputs[slot]);
    context.metadata.addAttribute(attribute, kind, location, getComponentMask(slot), flat);
  }

  /** Returns the plane index of the {@link VaryingSlot} address {@code address}. */
  int getPlaneIndex(int address) {
    return VaryingSlot.toAddress(
        attributes[VaryingSlot.slot(address)], VaryingSlot.component(address));
  }

  /** Returns whether the payload has the values at the vertices instead of planes. */
  boolean isBypassed() {
    return context.info.fragment.usesVertexOrder;
  }

  /** Emits {@code coefficient} of the plane of {@code address}. */
  int emitCoefficient(int address, int coefficient) {
    IrBuilder builder = context.builder;
    int value = emitPayloadRead(address, coefficient);
    return isBypassed() && coefficient != CONSTANT_TERM
        ? builder.emit(
            Op.FADD, value, builder.emit(Op.FNEG, emitPayloadRead(address, CONSTANT_TERM)))
        : value;
  }

  /**
   * Emits the value of {@code address} at the provoking vertex. The bypass uses the provoking
   * vertex state to order the vertices, so the code must select the value instead of the setup
   * stage.
   */
  int emitFlatValue(int address) {
    int first = emitPayloadRead(address, CONSTANT_TERM);
    if (!isBypassed()) {
      return first;
    }
    IrBuilder builder = context.builder;
    int isLast = PushDataReader.emitDwordLoad(builder, Source.PROVOKING_VERTEX_LAST, 0);
    return builder.emit(
        Op.SELECT, builder.emitWithConstant(Op.INE, isLast, 0), emitPayloadRead(address, 1), first);
  }

  /**
   * Emits the value of {@code address} at the vertex with the index {@code vertex}, an IR value.
   */
  int emitVertexValue(int address, int vertex) {
    IrBuilder builder = context.builder;
    int value = emitPayloadRead(address, CONSTANT_TERM);
    for (int coefficient = 0; coefficient < CONSTANT_TERM; coefficient++) {
      int isSelected = builder.emitWithConstant(Op.IEQ, vertex, coefficient + 1);
      value = builder.emit(Op.SELECT, isSelected, emitPayloadRead(address, coefficient), value);
    }
    return value;
  }

  private int emitPayloadRead(int address, int coefficient) {
    return TargetOp.INPUT_DWORD.emit(
        context.builder,
        computeByteOffset(context.selection.device, getPlaneIndex(address), coefficient));
  }

  int countRegisters() {
    DeviceInfo device = context.selection.device;
    int planeCount = computeBitLength(assignedMask) * VaryingSlot.COMPONENT_COUNT;
    return planeCount == 0
        ? 0
        : device.countRegisters(computeByteOffset(device, planeCount - 1, 0) + 1);
  }

  private boolean readsDistances() {
    return getComponentMask(VaryingSlot.DISTANCES) + getComponentMask(VaryingSlot.DISTANCES + 1)
        != 0;
  }
}
