package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Loads the packed vertex components that are not pushed from the vertex's URB entry, one slot per
 * message. The outputs overwrite the same entry, so the loads are ordered before their writes.
 */
final class PulledAttributes {
  private final SelectionContext selection;
  private final IrBuilder builder;
  private final int handleRegister;
  // Indexed by slot of the entry: its load, if that dominates the insertion point, or NONE.
  private final int[] slotLoads = new int[VaryingSlot.LOCATION_COUNT + 1];
  private int componentCount;
  private int firstUnscannedInst;

  PulledAttributes(SelectionContext selection, int handleRegister) {
    this.selection = selection;
    this.handleRegister = handleRegister;
    builder = selection.shader.builder();
  }

  /** Begins a shader whose vertex elements have {@code packedComponentCount} components. */
  void reset(int packedComponentCount) {
    componentCount = packedComponentCount;
    firstUnscannedInst = Ir.FIRST;
    Arrays.fill(slotLoads, NONE);
  }

  /** Returns the value of the packed component at {@code packedIndex}. */
  int emitLoad(int packedIndex) {
    invalidateLoadsOfClosedRegions();
    int slot = packedIndex / UrbOffsets.DWORDS_PER_SLOT;
    int firstIndex = slot * UrbOffsets.DWORDS_PER_SLOT;
    if (slotLoads[slot] == NONE) {
      int handle = TargetOp.PAYLOAD_REGISTER.emit(builder, handleRegister);
      int type =
          Type.ofVector(
              Type.B32, Math.min(UrbOffsets.DWORDS_PER_SLOT, componentCount - firstIndex));
      int mark = builder.markOperands();
      UrbWriter.pushAddress(builder, selection.device, handle, NONE);
      slotLoads[slot] = TargetOp.URB_READ_OUTPUT.emitWithOperands(builder, type, mark, firstIndex);
    }
    return builder.extractComponent(slotLoads[slot], packedIndex - firstIndex);
  }

  private void invalidateLoadsOfClosedRegions() {
    Ir ir = builder.ir();
    boolean hasControlFlow = false;
    for (int inst = firstUnscannedInst; inst < ir.size() && !hasControlFlow; inst++) {
      hasControlFlow = ir.op(inst).isControl();
    }
    firstUnscannedInst = ir.size();
    if (hasControlFlow) {
      Arrays.fill(slotLoads, NONE);
    }
  }
}
