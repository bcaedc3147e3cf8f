package dev.kiln.spirv.cfg;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.memory.PointerTranslator;
import dev.kiln.spirv.reader.BlockTable;

/**
 * Translates OpPhi to SSA variables. A block writes the phis of all its successors before it
 * branches. This is safe because the predecessor that actually branches to a phi's block is the
 * last to write the variable.
 */
final class PhiTranslator extends InstructionTranslator {
  private static final int UNDECLARED = -1;

  private final PointerTranslator pointers;
  private final BlockTable blocks;
  private final SsaBuilder variables;
  private final IntColumn firstVariables;

  PhiTranslator(ColumnArena arena, TranslationContext context, PointerTranslator pointers) {
    super(context);
    this.pointers = pointers;
    blocks = module.blocks;
    variables = context.variables;
    firstVariables = arena.newIntColumn();
  }

  void reset() {
    firstVariables.reset(module.idBound(), UNDECLARED);
  }

  void writeSuccessorPhis(int label) {
    for (int edge = blocks.firstEdge(label);
        edge != BlockTable.NO_EDGE;
        edge = blocks.nextEdge(edge)) {
      int phi = blocks.edgePhi(edge);
      int type = getPhiType(phi);
      int size = types.scalarCount(type);
      int data = pointers.convertToData(blocks.edgeValue(edge), type);
      if (!isDeclared(phi, size)) {
        firstVariables.set(phi, declareVariables(type));
      }
      context.stepLimit.addSteps(size + 1L);
      for (int i = 0; i < size; i++) {
        variables.writeVariable(firstVariables.get(phi) + i, values.get(data + i));
      }
    }
  }

  /**
   * Defines the phis of {@code block}. If {@code isHeader} is true, its loop has just begun and the
   * phis become loop-carried.
   */
  void definePhis(int block, boolean isHeader) {
    int end = blocks.endOfPhis(block);
    for (int index = blocks.firstPhi(block); index < end && isHeader; index++) {
      int phi = blocks.phi(index);
      requireDeclared(phi);
      for (int i = 0, size = types.scalarCount(getPhiType(phi)); i < size; i++) {
        variables.addLoopPhi(firstVariables.get(phi) + i);
      }
    }
    for (int index = blocks.firstPhi(block); index < end; index++) {
      int phi = blocks.phi(index);
      int type = getPhiType(phi);
      requireDeclared(phi);
      context.scopes.defineId(
          phi, type, pointers.convertFromData(type, readVariables(firstVariables.get(phi), type)));
    }
    if (!isHeader) {
      retirePhis(block);
    }
  }

  void retirePhis(int block) {
    for (int index = blocks.firstPhi(block); index < blocks.endOfPhis(block); index++) {
      int phi = blocks.phi(index);
      for (int i = 0, size = types.scalarCount(getPhiType(phi)); i < size; i++) {
        variables.killVariable(firstVariables.get(phi) + i);
      }
    }
  }

  private void requireDeclared(int phi) {
    if (!isDeclared(phi, types.scalarCount(getPhiType(phi)))) {
      throw ShaderException.ofInvalid(
          "OpPhi " + module.formatId(phi) + " has no operand for a predecessor block");
    }
  }

  private boolean isDeclared(int phi, int size) {
    int first = firstVariables.get(phi);
    return first != UNDECLARED && (size == 0 || !variables.isKilled(first));
  }

  private int getPhiType(int phi) {
    return types.getType(module.getDefinition(phi).resultTypeId());
  }
}
