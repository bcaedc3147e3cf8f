package dev.kiln.spirv.io;

import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;

/**
 * The path from an input or output variable to one of its scalars, with the decorations along it.
 */
final class IoAccessPath extends InstructionTranslator {
  int variable;

  /** The decoration target that applies to the scalar: a block member, or else the variable. */
  int owner;

  int scalarIndexInOwner;
  int ownerScalarCount;

  /** The index of the block in an array of blocks. */
  int blockIndex;

  /** The index of the owner in the variable, if that is a structure; otherwise -1. */
  int memberIndex;

  long location;

  /** The index of the scalar in its vector. */
  int component;

  /**
   * The maximum alignment of the owner's nested members and elements that start with the scalar.
   */
  int alignment;

  private long inheritedDecorations;

  IoAccessPath(TranslationContext context) {
    super(context);
  }

  /**
   * Follows the path to the scalar at {@code scalarIndex} of variable {@code id}, and returns the
   * scalar's type.
   */
  int resolveScalar(int id, int variableType, int scalarIndex) {
    variable = id;
    setOwner(id, variableType, scalarIndex);
    blockIndex = 0;
    memberIndex = InterfaceDeclarations.NO_MEMBER;
    inheritedDecorations = decorations.getMask(id);
    location = decorations.getValue(id, Decoration.LOCATION, 0);

    int type = variableType;
    int remainder = scalarIndex;
    while (types.kind(type) > TypeTable.VECTOR) {
      int index = types.findChildAtScalar(type, remainder);
      remainder -= types.getChildScalarIndex(type, index);
      if (remainder == 0) {
        alignment = Math.max(alignment, types.alignment(types.getChildType(type, index)));
      }
      if (types.kind(type) == TypeTable.STRUCT) {
        memberIndex = type == variableType ? index : memberIndex;
        enterMember(type, index, remainder);
      } else {
        location += (long) index * types.locationCount(types.element(type));
      }
      type = types.getChildType(type, index);
    }
    requireId(
        types.numericType(type) != NumericType.NONE
            && types.scalarCount(type) <= VaryingSlot.COMPONENT_COUNT,
        id,
        "input or output %s must consist of scalars and vectors of at most 4 components");
    component = remainder;
    return types.kind(type) == TypeTable.VECTOR ? types.element(type) : type;
  }

  /** Returns whether the variable or any member on the path has {@code decoration}. */
  boolean hasDecoration(int decoration) {
    return Decoration.isInMask(inheritedDecorations, decoration);
  }

  /**
   * Returns the value of {@code decoration} on the owner, or else on the variable, or else {@code
   * defaultValue}.
   */
  int getDecorationValue(int decoration, int defaultValue) {
    return decorations.getValue(
        owner, decoration, decorations.getValue(variable, decoration, defaultValue));
  }

  private void enterMember(int structure, int index, int scalarIndexInMember) {
    int target = types.getMemberTarget(structure, index);
    location = types.getMemberLocation(structure, index, location);
    inheritedDecorations |= decorations.getMask(target);
    boolean isBlock = decorations.has(types.id(structure), Decoration.BLOCK);
    if (owner == variable && (isBlock || decorations.has(target, Decoration.BUILT_IN))) {
      blockIndex = scalarIndexInOwner / types.scalarCount(structure);
      setOwner(target, types.getChildType(structure, index), scalarIndexInMember);
    }
  }

  private void setOwner(int target, int type, int scalarIndex) {
    owner = target;
    scalarIndexInOwner = scalarIndex;
    ownerScalarCount = types.scalarCount(type);
    alignment = 1;
  }
}
