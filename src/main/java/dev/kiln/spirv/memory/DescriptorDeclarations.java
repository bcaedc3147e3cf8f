package dev.kiln.spirv.memory;

import dev.kiln.ir.TextureOperands;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.reader.DecorationTable;

/**
 * Records every descriptor variable of the module, used or not, so that kernel arguments have
 * stable indices.
 */
final class DescriptorDeclarations extends InstructionTranslator {
  /** A longer array does not fit in the binding table, so it has no arguments. */
  private static final int MAX_ARRAY_LENGTH = 240;

  DescriptorDeclarations(TranslationContext context) {
    super(context);
  }

  /**
   * Records {@code variable}, whose object has the type {@code pointee}, if it has a set and a
   * binding.
   */
  void recordVariable(int variable, int pointee) {
    int set = decorations.getValue(variable, Decoration.DESCRIPTOR_SET, DecorationTable.ABSENT);
    int binding = decorations.getValue(variable, Decoration.BINDING, DecorationTable.ABSENT);
    if (set == DecorationTable.ABSENT || binding == DecorationTable.ABSENT) {
      return;
    }
    long count = 1;
    int type = pointee;
    for (; types.kind(type) == TypeTable.ARRAY; type = types.element(type)) {
      count *= hasConstantLength(type) ? Integer.toUnsignedLong(types.length(type)) : 0;
      if (count > MAX_ARRAY_LENGTH) {
        return;
      }
    }
    boolean isSampler = types.kind(type) == TypeTable.SAMPLER;
    boolean isCombined =
        types.kind(type) == TypeTable.SAMPLED_IMAGE
            && TextureOperands.dimension(types.textureBits(types.element(type)))
                != TextureOperands.DIM_BUFFER;
    info.declaredDescriptors.add(
        set, binding, isSampler ? 0 : (int) count, isSampler || isCombined ? (int) count : 0);
  }

  /** Returns whether the length of {@code array} is independent of specialization. */
  private boolean hasConstantLength(int array) {
    int id = types.id(array);
    return module.isDefinedBy(id, SpirvOpcode.OpTypeArray)
        && module.isDefinedBy(module.getDefinition(id).id(1), SpirvOpcode.OpConstant);
  }
}
