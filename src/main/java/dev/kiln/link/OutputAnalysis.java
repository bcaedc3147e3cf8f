package dev.kiln.link;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import java.util.Arrays;

/**
 * Finds the value of each output of a stage, and the outputs that the stage needs whatever the next
 * one reads. Costs one scan for stores and one for loads.
 */
final class OutputAnalysis {
  /** The value of an output that is stored with different values, or indirectly. */
  static final int UNKNOWN = -1;

  /** Greater than the address of every vertex attribute. */
  static final int NO_ATTRIBUTE = InterfaceDeclarations.ADDRESS_COUNT;

  // All indexed by address.
  private final int[] values = new int[VaryingSlot.ADDRESS_COUNT];
  private final boolean[] areRequired = new boolean[VaryingSlot.ADDRESS_COUNT];
  private final boolean[] areRelaxed = new boolean[VaryingSlot.ADDRESS_COUNT];
  private final int[] copiedAttributes = new int[VaryingSlot.ADDRESS_COUNT];

  private long indirectSlots;
  private long capturedSlots;

  void analyze(Ir ir, ShaderInfo info, InterfaceDeclarations outputs) {
    Arrays.fill(values, NONE);
    Arrays.fill(areRequired, false);
    Arrays.fill(areRelaxed, false);
    Arrays.fill(copiedAttributes, NO_ATTRIBUTE);
    indirectSlots = 0;
    capturedSlots = 0;
    for (int inst = ir.findOpcode(Op.STORE_OUTPUT, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(Op.STORE_OUTPUT, inst + 1)) {
      recordStore(ir, inst, info.stage);
      recordIndirectAccess(ir, inst, outputs);
    }
    for (int inst = ir.findOpcode(Op.LOAD_OUTPUT, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(Op.LOAD_OUTPUT, inst + 1)) {
      areRequired[IoInstructions.getAddress(ir, inst)] = true;
      recordIndirectAccess(ir, inst, outputs);
    }
    for (int entry = 0; entry < info.transformFeedback.size(); entry++) {
      int address = info.transformFeedback.address(entry);
      areRequired[address] = true;
      capturedSlots |= IoInstructions.hasLocation(address) ? IoInstructions.toSlotBit(address) : 0;
    }
  }

  private void recordStore(Ir ir, int store, StageState.Kind stage) {
    int address = IoInstructions.getAddress(ir, store);
    int value = ir.operand(store, IoInstructions.VALUE_OPERAND);
    Op op = ir.op(value);
    if (op != Op.UNDEF) {
      values[address] = values[address] == NONE || values[address] == value ? value : UNKNOWN;
    }
    if (op == Op.LOAD_INPUT && stage == StageState.Kind.VERTEX) {
      copiedAttributes[address] = IoInstructions.getAddress(ir, value);
    }
    areRelaxed[address] |=
        !ir.hasFlag(store, InstructionFlags.INVARIANT) && !op.isLiteral() && op != Op.LOAD_INPUT;
  }

  private void recordIndirectAccess(Ir ir, int inst, InterfaceDeclarations outputs) {
    if (IoInstructions.isIndirect(ir, inst)) {
      indirectSlots |= outputs.computeVariableSlots(IoInstructions.getAddress(ir, inst));
    }
  }

  /**
   * Returns the instruction that every store to the location {@code address} stores, NONE if there
   * is no store, or {@link #UNKNOWN}.
   */
  int getValue(int address) {
    return (indirectSlots & IoInstructions.toSlotBit(address)) != 0 ? UNKNOWN : values[address];
  }

  /**
   * Returns the address of the vertex attribute that the output copies, or {@link #NO_ATTRIBUTE}.
   */
  int getCopiedAttribute(int address) {
    return copiedAttributes[address];
  }

  /** Returns whether the stage reads the output back, or transform feedback captures it. */
  boolean isRequired(int address) {
    return areRequired[address];
  }

  /** Returns whether the rounding of the output can depend on unrelated instructions. */
  boolean isRelaxed(int address) {
    return areRelaxed[address];
  }

  /** Returns a bit for each slot of a variable that is indexed at run time. */
  long indirectSlots() {
    return indirectSlots;
  }

  /** Returns a bit for each slot that transform feedback captures a component of. */
  long capturedSlots() {
    return capturedSlots;
  }
}
