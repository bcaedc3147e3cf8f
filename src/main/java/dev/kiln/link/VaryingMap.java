package dev.kiln.link;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;

/**
 * Packs the varyings between two stages. The components that are read get consecutive addresses.
 * Copies of vertex attributes come first and in the attributes' order, so that a vertex shader can
 * output them without moves. Flat and per-patch components are packed separately.
 *
 * <p>A slot is pinned, and keeps its address, if it is indexed at run time, captured by transform
 * feedback, or read for a chosen vertex by a fragment shader.
 */
final class VaryingMap {
  /** The packed address of a varying that is not needed. */
  static final int REMOVED = -1;

  private static final long VERTEX_SLOTS = (1L << VaryingSlot.PATCH) - 1;

  // Both indexed by declared address.
  private final boolean[] areNeeded = new boolean[VaryingSlot.ADDRESS_COUNT];
  private final int[] packedAddresses = new int[VaryingSlot.ADDRESS_COUNT];

  // The declared addresses to pack, in order, and above them their sort keys.
  private final int[] order = new int[InterfaceDeclarations.ADDRESS_COUNT];
  private int orderLength;

  private long pinnedSlots;
  private long flatSlots;
  private long occupiedSlots;
  private boolean positionDependsOnRelaxedOutput;

  /**
   * Packs the inputs that the live {@code reads} of {@code consumer} need, and the required {@code
   * outputs}.
   */
  void assignAddresses(
      Shader consumer, IntColumn reads, InterfaceDeclarations inputs, OutputAnalysis outputs) {
    for (int address = 0; address < VaryingSlot.ADDRESS_COUNT; address++) {
      areNeeded[address] = outputs.isRequired(address);
    }
    pinnedSlots = outputs.capturedSlots();
    positionDependsOnRelaxedOutput = false;
    long indirectSlots = outputs.indirectSlots() | recordReads(consumer, reads, inputs, outputs);
    pinnedSlots |= indirectSlots;
    orderLength = 0;
    for (int address = 0; IoInstructions.hasLocation(address); address++) {
      long slotBit = IoInstructions.toSlotBit(address);
      boolean isNeeded = areNeeded[address] || (indirectSlots & slotBit) != 0;
      packedAddresses[address] = isNeeded && (pinnedSlots & slotBit) != 0 ? address : REMOVED;
      if (isNeeded && (pinnedSlots & slotBit) == 0) {
        order[orderLength++] = outputs.getCopiedAttribute(address) * order.length + address;
      }
    }
    Arrays.sort(order, 0, orderLength);
    long declaredFlatSlots = computeFlatSlots(consumer.info());
    occupiedSlots = pinnedSlots;
    packSlots(VERTEX_SLOTS & ~declaredFlatSlots, 0);
    flatSlots = (declaredFlatSlots & pinnedSlots) | packSlots(declaredFlatSlots, 0);
    packSlots(~VERTEX_SLOTS, VaryingSlot.PATCH);
    keepBuiltIns(consumer.info().stage);
  }

  /** Keeps only the built-ins and the required {@code outputs}, for a stage without a consumer. */
  void assignRequiredAddresses(OutputAnalysis outputs) {
    positionDependsOnRelaxedOutput = false;
    for (int address = 0; address < VaryingSlot.ADDRESS_COUNT; address++) {
      packedAddresses[address] =
          outputs.isRequired(address) || !IoInstructions.hasLocation(address) ? address : REMOVED;
    }
  }

  /** Returns the slots that {@code consumer} indexes at run time. */
  private long recordReads(
      Shader consumer, IntColumn reads, InterfaceDeclarations inputs, OutputAnalysis outputs) {
    Ir ir = consumer.ir();
    boolean isFragment = consumer.info().stage == StageState.Kind.FRAGMENT;
    long indirectSlots = 0;
    for (int index = 0; index < reads.size(); index++) {
      int inst = reads.get(index);
      int address = IoInstructions.getAddress(ir, inst);
      boolean isIndirect = IoInstructions.isIndirect(ir, inst);
      areNeeded[address] = true;
      positionDependsOnRelaxedOutput |=
          !isFragment
              && ir.hasFlag(inst, InstructionFlags.INVARIANT)
              && (isIndirect || outputs.isRelaxed(address));
      if (isIndirect) {
        indirectSlots |= inputs.computeVariableSlots(address);
      } else if (isFragment
          && IoInstructions.hasLocation(address)
          && IoInstructions.selectsVertex(ir, inst)) {
        pinnedSlots |= IoInstructions.toSlotBit(address);
      }
    }
    return indirectSlots;
  }

  private static long computeFlatSlots(ShaderInfo consumer) {
    long slotMask = 0;
    for (int slot = 0; slot < VaryingSlot.LOCATION_COUNT; slot++) {
      slotMask |= consumer.fragment.flatInputs[slot] ? 1L << slot : 0;
    }
    return slotMask;
  }

  /**
   * Moves the needed components of the unpinned {@code declaredSlots} to free slots from {@code
   * firstSlot} on, and returns those slots. They are at most as many as the declared ones.
   */
  private long packSlots(long declaredSlots, int firstSlot) {
    long usedSlots = 0;
    int next = 0;
    for (int index = 0; index < orderLength; index++) {
      int address = order[index] % order.length;
      if ((declaredSlots & IoInstructions.toSlotBit(address)) == 0) {
        continue;
      }
      if (VaryingSlot.component(next) == 0) {
        long freeSlots = ~(occupiedSlots | usedSlots) & -1L << firstSlot;
        next = VaryingSlot.toAddress(Long.numberOfTrailingZeros(freeSlots), 0);
        usedSlots |= IoInstructions.toSlotBit(next);
      }
      packedAddresses[address] = next++;
    }
    occupiedSlots |= usedSlots;
    return usedSlots;
  }

  /**
   * Fixed-function units read the built-ins, except the position, point size and distances that
   * pass between two shader stages.
   */
  private void keepBuiltIns(StageState.Kind consumer) {
    boolean needsDistances = false;
    int firstDistance = VaryingSlot.toAddress(VaryingSlot.DISTANCES, 0);
    for (int index = 0; index < VaryingSlot.DISTANCE_COUNT; index++) {
      needsDistances |= areNeeded[firstDistance + index];
    }
    for (int address = InterfaceDeclarations.ADDRESS_COUNT;
        address < VaryingSlot.ADDRESS_COUNT;
        address++) {
      boolean isNeeded =
          switch (VaryingSlot.slot(address)) {
            case VaryingSlot.POSITION, VaryingSlot.POINT_SIZE -> areNeeded[address];
            case VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1 -> needsDistances;
            default -> true;
          };
      packedAddresses[address] =
          isNeeded || consumer == StageState.Kind.FRAGMENT ? address : REMOVED;
    }
  }

  /** Returns the address that both stages use for {@code declaredAddress}, or {@link #REMOVED}. */
  int getPackedAddress(int declaredAddress) {
    return packedAddresses[declaredAddress];
  }

  boolean isFlat(int packedSlot) {
    return (flatSlots >> packedSlot & 1) != 0;
  }

  /**
   * Returns whether the consumer computes a position, or another invariant output, from a varying
   * that the producer does not round invariantly.
   */
  boolean positionDependsOnRelaxedOutput() {
    return positionDependsOnRelaxedOutput;
  }
}
