package dev.kiln.link;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.IntColumn;

/** Accessors for the instructions that read and write varyings. */
final class IoInstructions {
  /** The operand of a STORE_OUTPUT that is its value. */
  static final int VALUE_OPERAND = 2;

  private IoInstructions() {}

  static boolean isInputRead(Ir ir, int inst) {
    Op op = ir.op(inst);
    return op == Op.LOAD_INPUT || op == Op.INTERPOLATE;
  }

  /** Replaces the contents of {@code reads} with the input reads of {@code ir}, by opcode. */
  static void collectInputReads(Ir ir, IntColumn reads) {
    reads.clear();
    addInstructions(ir, Op.LOAD_INPUT, reads);
    addInstructions(ir, Op.INTERPOLATE, reads);
  }

  private static void addInstructions(Ir ir, Op op, IntColumn instructions) {
    for (int inst = ir.findOpcode(op, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(op, inst + 1)) {
      instructions.add(inst);
    }
  }

  /** Returns the {@link VaryingSlot} address; that of element 0 if the access is indirect. */
  static int getAddress(Ir ir, int inst) {
    return ir.immediate(inst, 0);
  }

  /** Returns whether {@code inst} adds a run-time offset to its slot. */
  static boolean isIndirect(Ir ir, int inst) {
    return ir.op(inst) != Op.INTERPOLATE && ir.operand(inst, 1) != NONE;
  }

  /** Returns whether {@code inst} selects one of the vertices of its primitive or patch. */
  static boolean selectsVertex(Ir ir, int inst) {
    return ir.op(inst) != Op.INTERPOLATE && ir.operand(inst, 0) != NONE;
  }

  /** Returns false for the address of a built-in. */
  static boolean hasLocation(int address) {
    return address < InterfaceDeclarations.ADDRESS_COUNT;
  }

  static long toSlotBit(int address) {
    return 1L << VaryingSlot.slot(address);
  }
}
