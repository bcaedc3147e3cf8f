package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.BitColumn;
import java.util.Arrays;

/**
 * Groups a mesh shader's output stores. A group is a sequence of stores to 32 aligned bytes of one
 * vertex or primitive, with nothing between them that could observe their order. It is written by
 * one message where the last store is.
 *
 * <p>Costs one scan.
 */
final class MeshStoreGroups {
  // The arrays of the URB entry. Each has at most one open group.
  static final int INDICES = 0;
  static final int PRIMITIVES = 1;
  static final int VERTICES = 2;
  static final int ARRAY_COUNT = 3;

  private final ShaderInfo info;
  private final MeshEntryLayout layout;
  private final BitColumn continuedStores;
  private final int[] lastStores = new int[ARRAY_COUNT];

  /** The components of the open group of indices. */
  private int indexMask;

  private boolean storesEntireIndices;

  /** The first store of indices or of a primitive header field. */
  private int firstPrimitiveStore;

  private boolean storesHeaderWithIndices;

  MeshStoreGroups(SelectionContext selection, MeshEntryLayout layout) {
    info = selection.shader.info();
    this.layout = layout;
    continuedStores = selection.arena.newBitColumn();
  }

  int getArray(int slot) {
    return slot == VaryingSlot.PRIMITIVE_INDICES
        ? INDICES
        : info.isPerPrimitive(slot) ? PRIMITIVES : VERTICES;
  }

  /** Finds the groups of {@code ir}. The slots of the layout must be assigned. */
  void analyze(Ir ir) {
    continuedStores.reset(ir.size());
    Arrays.fill(lastStores, NONE);
    indexMask = 0;
    storesEntireIndices = true;
    firstPrimitiveStore = NONE;
    storesHeaderWithIndices = true;
    int lastBreak = NONE;
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (op == Op.STORE_OUTPUT) {
        recordStore(ir, inst, lastBreak);
      } else if (op.isControl() || op == Op.BARRIER || op == Op.LOAD_OUTPUT) {
        lastBreak = op == Op.BREAK ? inst : lastBreak;
        Arrays.fill(lastStores, NONE);
      }
    }
    closeIndexGroup();
  }

  private void recordStore(Ir ir, int store, int lastBreak) {
    int address = ir.immediate(store, 0);
    int dword = layout.getDwordOffset(address);
    if (dword == UrbOffsets.UNMAPPED) {
      return;
    }
    int array = getArray(VaryingSlot.slot(address));
    int previous = lastStores[array];
    lastStores[array] = store;
    if (previous != NONE
        && ir.operand(previous, 0) == ir.operand(store, 0)
        && ir.operand(previous, 1) == ir.operand(store, 1)
        && layout.getDwordOffset(ir.immediate(previous, 0)) / DWORDS_PER_MESSAGE
            == dword / DWORDS_PER_MESSAGE) {
      continuedStores.set(previous);
    } else if (array == INDICES) {
      closeIndexGroup();
    }
    indexMask |= array == INDICES ? 1 << dword : 0;
    if (array == INDICES || (array == PRIMITIVES && layout.isInHeader(dword))) {
      firstPrimitiveStore = firstPrimitiveStore == NONE ? store : firstPrimitiveStore;
      storesHeaderWithIndices &=
          ir.region(store) == ir.region(firstPrimitiveStore)
              && ir.operand(store, 0) == ir.operand(firstPrimitiveStore, 0)
              && lastBreak < firstPrimitiveStore;
    }
  }

  private void closeIndexGroup() {
    storesEntireIndices &=
        indexMask == 0 || Integer.bitCount(indexMask) == info.mesh.verticesPerPrimitive;
    indexMask = 0;
  }

  /** Returns whether {@code store} is the last of its group. */
  boolean endsGroup(int store) {
    return !continuedStores.get(store);
  }

  /** Returns whether each group of indices has all the indices of its primitive. */
  boolean storesEntireIndices() {
    return storesEntireIndices;
  }

  /**
   * Returns whether an invocation that stores a primitive's indices also executes every store to
   * the header, for that primitive. The headers then need no initialization.
   */
  boolean storesHeaderWithIndices() {
    return storesHeaderWithIndices;
  }
}
