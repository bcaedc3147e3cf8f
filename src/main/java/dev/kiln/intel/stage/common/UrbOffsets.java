package dev.kiln.intel.stage.common;

import dev.kiln.elf.Varying;
import dev.kiln.ir.VaryingSlot;

/** Maps the IR's {@link VaryingSlot} addresses to dword offsets in a vertex or patch in the URB. */
public final class UrbOffsets {
  public static final int DWORDS_PER_SLOT = VaryingSlot.COMPONENT_COUNT;

  /** The maximum number of dwords in one message. */
  public static final int DWORDS_PER_MESSAGE = 2 * DWORDS_PER_SLOT;

  /** The offset of an output that nothing consumes. */
  public static final int UNMAPPED = -1;

  // The dwords of the vertex header.
  public static final int SHADING_RATE = 0;
  public static final int LAYER = 1;
  public static final int VIEWPORT = 2;
  private static final int POINT_SIZE = 3;

  public static final int SLOT_BYTES = DWORDS_PER_SLOT * Integer.BYTES;

  /** The unit of an entry's size. */
  public static final int ENTRY_UNIT_BYTES = 64;

  /** The position of the channel mask in its dword of a write message. */
  public static final int MASK_SHIFT = 16;

  private UrbOffsets() {}

  /** Returns the position in a primitive's data of a location or of the primitive ID. */
  public static int getPrimitiveSlot(int slot) {
    return slot == VaryingSlot.PRIMITIVE_ID ? 0 : 1 + slot;
  }

  /** Returns the dword offset of {@code address} from the start of its vertex or patch. */
  public static int computeDwordOffset(int address) {
    int slot = VaryingSlot.slot(address);
    int component = VaryingSlot.component(address);
    if (slot < VaryingSlot.POSITION) {
      int first =
          slot < VaryingSlot.PATCH ? Varying.GENERIC_SLOT : Varying.PATCH_SLOT - VaryingSlot.PATCH;
      return first * DWORDS_PER_SLOT + address;
    }
    return switch (slot) {
      case VaryingSlot.POSITION -> Varying.POSITION_SLOT * DWORDS_PER_SLOT + component;
      case VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1 ->
          (Varying.DISTANCE_SLOT - VaryingSlot.DISTANCES) * DWORDS_PER_SLOT + address;
      case VaryingSlot.SHADING_RATE -> SHADING_RATE;
      case VaryingSlot.LAYER -> LAYER;
      case VaryingSlot.VIEWPORT -> VIEWPORT;
      case VaryingSlot.POINT_SIZE -> POINT_SIZE;
      case VaryingSlot.TESS_LEVEL_OUTER -> component;
      case VaryingSlot.TESS_LEVEL_INNER -> DWORDS_PER_SLOT + component;
      default -> UNMAPPED;
    };
  }

  /** Converts {@code componentMask} of an IR slot to the mask of dwords in its URB slot. */
  public static int computeDwordMask(int slot, int componentMask) {
    return componentMask << computeDwordOffset(VaryingSlot.toAddress(slot, 0)) % DWORDS_PER_SLOT;
  }
}
