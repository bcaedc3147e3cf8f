package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.OPCODE_MASK;
import static dev.kiln.spirv.reader.UnsupportedIds.NO_CAUSE;

import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.GroupOperation;
import dev.kiln.spirv.grammar.ImageOperandMask;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Excludes from a module the declarations and functions that need an unsupported feature, and
 * records their ids in {@link UnsupportedIds}. It costs one extra pass over the module's words.
 */
final class UnsupportedCodeFilter {
  private static final int OP_SAMPLER_IMAGE_ADDRESSING_MODE = 5397;
  private static final int LINKAGE_ATTRIBUTES_DECORATION = 41;
  private static final int IMPORT_LINKAGE = 1;
  private static final int LAST_CORE_DECORATION = 47;

  private final SpirvModule module;
  private final UnsupportedIds unsupportedIds;
  private final IntColumn words;
  private final InstructionCursor cursor;
  private boolean hasMarkedFunctions;

  UnsupportedCodeFilter(SpirvModule module, InstructionCursor cursor) {
    this.module = module;
    this.cursor = cursor;
    unsupportedIds = module.unsupportedIds;
    words = module.words;
  }

  void reset() {
    hasMarkedFunctions = false;
  }

  /**
   * Examines the instruction at {@code offset}, which is outside any function. Returns the offset
   * after the excluded declaration or function, or {@code offset} itself if it is not excluded.
   */
  int skipUnsupported(int offset) {
    int end = findEnd(offset);
    if (end == offset) {
      return offset;
    }
    if (!SpirvOpcode.isKnown(getOpcodeNumber(offset))) {
      markUnknownDeclaration(offset, end);
      return end;
    }
    moveTo(offset);
    return switch (cursor.opcode().opcodeClass) {
      case TYPE, CONSTANT, VARIABLE -> {
        int id = cursor.resultId();
        unsupportedIds.setCause(id, findDeclarationCause());
        yield unsupportedIds.contains(id) ? end : offset;
      }
      case FUNCTION -> cursor.opcode() == SpirvOpcode.OpFunction ? skipFunction() : offset;
      default -> {
        markDecorationTargets();
        yield offset;
      }
    };
  }

  int getOpcodeNumber(int offset) {
    return words.get(offset) & OPCODE_MASK;
  }

  /** Returns the end of an instruction, or {@code offset} if its word count is invalid. */
  private int findEnd(int offset) {
    int end = offset + (words.get(offset) >>> InstructionCursor.COUNT_SHIFT);
    return end <= words.size() ? end : offset;
  }

  /** The first operand is the result id, unless it is the result type, which is already defined. */
  private void markUnknownDeclaration(int offset, int end) {
    int opcodeNumber = getOpcodeNumber(offset);
    cursor.moveToNonInstruction(offset);
    // This instruction changes the representation of every image and sampler in the module.
    if (opcodeNumber == OP_SAMPLER_IMAGE_ADDRESSING_MODE || end == offset + 1) {
      throw UnsupportedFeatureErrors.rejectInstruction(module, offset);
    }
    int id = module.ids.toDenseId(words.get(offset + 1));
    boolean hasResultType =
        end > offset + 2 && (module.definitions.get(id) != 0 || unsupportedIds.contains(id));
    unsupportedIds.setCause(
        hasResultType ? module.ids.toDenseId(words.get(offset + 2)) : id, offset);
  }

  private void markDecorationTargets() {
    switch (cursor.opcode()) {
      case OpDecorate, OpDecorateId, OpDecorateString -> {
        boolean isSupported =
            cursor.literal(1) == Decoration.BUILT_IN
                ? BuiltIn.find(cursor.literal(2)) != null
                : isSupportedDecoration(cursor.literal(1));
        unsupportedIds.setCause(cursor.id(0), getCauseUnless(isSupported));
      }
      case OpMemberDecorate, OpMemberDecorateIdEXT, OpMemberDecorateString ->
          unsupportedIds.setCause(
              cursor.id(0), getCauseUnless(isSupportedDecoration(cursor.literal(2))));
      case OpGroupDecorate, OpGroupMemberDecorate -> {
        int stride = cursor.opcode() == SpirvOpcode.OpGroupDecorate ? 1 : 2;
        for (int i = 1; cursor.hasOperand(i); i += stride) {
          unsupportedIds.setCause(cursor.id(i), unsupportedIds.getCause(cursor.id(0)));
        }
      }
      default -> {}
    }
  }

  private boolean isSupportedDecoration(int decoration) {
    return switch (decoration) {
      case LINKAGE_ATTRIBUTES_DECORATION ->
          cursor.literal(cursor.operandCount() - 1) != IMPORT_LINKAGE;
      case 4469, 4470 -> true; // NoSignedWrap, NoUnsignedWrap
      case 5145 -> true; // UTFEncodedKHR
      case Decoration.NON_UNIFORM, 5355, 5356 -> true; // RestrictPointer, AliasedPointer
      case 5634, 5635, 5636 -> true; // CounterBuffer, UserSemantic, UserTypeGOOGLE
      default ->
          decoration <= LAST_CORE_DECORATION || Decoration.toCode(decoration) != Decoration.NO_CODE;
    };
  }

  private int findDeclarationCause() {
    if (cursor.opcode().opcodeClass == OpcodeClass.TYPE) {
      return findTypeCause();
    }
    int typeCause = unsupportedIds.getCause(cursor.resultTypeId());
    if (typeCause != NO_CAUSE) {
      return typeCause;
    }
    return switch (cursor.opcode()) {
      case OpVariable, OpUntypedVariableKHR -> findOperandCause(1, cursor.operandCount());
      case OpConstant, OpSpecConstant, OpConstantDataKHR, OpSpecConstantDataKHR -> NO_CAUSE;
      case OpSpecConstantOp -> {
        if (!SpirvOpcode.isKnown(cursor.literal(0))) {
          yield cursor.offset();
        }
        cursor.unwrapSpecConstantOp();
        yield findOperandCause(0, cursor.countLeadingIds());
      }
      default -> findOperandCause(0, cursor.operandCount());
    };
  }

  private int findTypeCause() {
    return switch (cursor.opcode()) {
      case OpTypeInt ->
          getCauseUnless(cursor.literal(0) >= Byte.SIZE && isSupportedWidth(cursor.literal(0)));
      case OpTypeFloat ->
          getCauseUnless(!cursor.hasOperand(1) || cursor.literal(1) == NumericType.BFLOAT_ENCODING);
      case OpTypeBufferEXT -> NO_CAUSE;
      case OpTypeVector, OpTypeMatrix -> findOperandCause(0, 1);
      case OpTypeImage -> isSupportedImage() ? findOperandCause(0, 1) : cursor.offset();
      case OpTypePointer ->
          StorageClass.isSupported(cursor.literal(0)) ? findOperandCause(1, 2) : cursor.offset();
      case OpTypeUntypedPointerKHR ->
          getCauseUnless(StorageClass.allowsUntypedPointers(cursor.literal(0)));
      default -> findOperandCause(0, cursor.operandCount());
    };
  }

  private static boolean isSupportedWidth(int bitCount) {
    return bitCount <= Long.SIZE && Integer.bitCount(bitCount) == 1;
  }

  private boolean isSupportedImage() {
    int dimension = cursor.literal(ImageType.DIMENSION_OPERAND);
    boolean hasHalfTexels =
        module.isDefinedBy(cursor.id(0), SpirvOpcode.OpTypeFloat)
            && module.getDefinition(cursor.id(0)).literal(0) == Short.SIZE;
    return dimension != ImageType.DIMENSION_RECTANGLE
        && dimension <= ImageType.DIMENSION_SUBPASS
        && !(hasHalfTexels && module.declares(Capability.Float16ImageAMD));
  }

  private int findOperandCause(int firstOperand, int endOperand) {
    int cause = NO_CAUSE;
    for (int i = firstOperand; i < endOperand && cause == NO_CAUSE; i++) {
      cause = unsupportedIds.getCause(cursor.id(i));
    }
    return cause;
  }

  /** Returns the end of the function at the cursor if it is excluded, or else its start. */
  private int skipFunction() {
    int start = cursor.offset();
    int function = cursor.resultId();
    if (!hasMarkedFunctions) {
      markFunctions(start);
      hasMarkedFunctions = true;
    }
    if (unsupportedIds.contains(function)) {
      for (int offset = start; isComplete(offset); offset = findEnd(offset)) {
        if (getOpcodeNumber(offset) == SpirvOpcode.OpFunctionEnd.number) {
          return findEnd(offset);
        }
      }
    }
    return start;
  }

  /** Marks all functions before any is read, because a call may precede its callee. */
  private void markFunctions(int firstOffset) {
    int function = 0;
    for (int offset = firstOffset; isComplete(offset); offset = findEnd(offset)) {
      if (getOpcodeNumber(offset) == SpirvOpcode.OpFunction.number) {
        moveTo(offset);
        function = cursor.resultId();
      }
      if (!unsupportedIds.contains(function)) {
        unsupportedIds.setCause(function, findStatementCause(offset));
      }
    }
  }

  private void moveTo(int offset) {
    cursor.moveTo(offset);
    cursor.requireLeadingWords();
  }

  private boolean isComplete(int offset) {
    return offset < words.size() && findEnd(offset) != offset;
  }

  /**
   * Returns the cause that makes the statement at {@code offset} unsupported, or NO_CAUSE. An
   * unsupported value operand may be missed here; its translation then reports it.
   */
  private int findStatementCause(int offset) {
    if (!SpirvOpcode.isKnown(getOpcodeNumber(offset))) {
      return offset;
    }
    moveTo(offset);
    OpcodeClass opcodeClass = cursor.opcode().opcodeClass;
    if (opcodeClass == OpcodeClass.VARIABLE) {
      unsupportedIds.setCause(cursor.resultId(), findDeclarationCause());
      return NO_CAUSE;
    }
    if (opcodeClass.leadingWordCount == OpcodeClass.Format.TYPED_RESULT) {
      int cause = findResultCause();
      if (cause != NO_CAUSE) {
        return cause;
      }
    }
    return switch (opcodeClass) {
      case ACCESS_CHAIN, POINTER -> findOperandCause(0, 1);
      case EXTENDED -> unsupportedIds.getCause(cursor.id(0));
      case REDUCTION -> getCauseUnless(cursor.literal(1) <= GroupOperation.CLUSTERED_REDUCE);
      case ATOMIC ->
          getCauseUnless(!module.isDefinedBy(cursor.resultTypeId(), SpirvOpcode.OpTypeVector));
      default -> getCauseUnless(!usesAmdImageLod());
    };
  }

  private int findResultCause() {
    return unsupportedIds.getCause(
        unsupportedIds.contains(cursor.resultId()) ? cursor.resultId() : cursor.resultTypeId());
  }

  /**
   * Returns whether the instruction has a level of detail that needs an AMD extension. With
   * ImageGatherBiasLodAMD, a gather without operands has an implicit one.
   */
  private boolean usesAmdImageLod() {
    return switch (cursor.opcode()) {
      case OpImageGather, OpImageSparseGather -> module.declares(Capability.ImageGatherBiasLodAMD);
      case OpImageRead, OpImageSparseRead -> hasLodOperand(2);
      case OpImageWrite -> hasLodOperand(3);
      default -> false;
    };
  }

  private boolean hasLodOperand(int maskOperand) {
    return cursor.hasOperand(maskOperand)
        && (cursor.literal(maskOperand) & ImageOperandMask.LOD) != 0;
  }

  private int getCauseUnless(boolean isSupported) {
    return isSupported ? NO_CAUSE : cursor.offset();
  }
}
