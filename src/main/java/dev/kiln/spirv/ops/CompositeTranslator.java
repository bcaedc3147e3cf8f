package dev.kiln.spirv.ops;

import dev.kiln.ir.Op;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.memory.PointerTranslator;

/**
 * Translates the instructions that construct, extract from and select composites. Most only
 * rearrange scalar lists.
 */
public final class CompositeTranslator extends InstructionTranslator {
  private static final int UNDEFINED_COMPONENT = -1;

  private final PointerTranslator pointers;
  // The type that the indices in the last call of resolveIndices selected.
  private int indexedType;

  public CompositeTranslator(TranslationContext context, PointerTranslator pointers) {
    super(context);
    this.pointers = pointers;
  }

  public int translate() {
    int type = getResultType();
    return switch (cursor.opcode()) {
      case OpCompositeExtract -> translateExtract(type);
      case OpCompositeConstruct -> translateConstruct();
      case OpCompositeConstructReplicateEXT -> translateReplicate();
      case OpCompositeInsert -> translateInsert(type);
      case OpVectorShuffle -> translateShuffle(type);
      case OpVectorExtractDynamic -> translateExtractDynamic();
      case OpVectorInsertDynamic -> translateInsertDynamic(type);
      case OpSelect -> translateSelect(type);
      case OpTranspose -> translateTranspose(type);
      case OpCopyLogical -> translateCopyLogical(type);
      default -> values.requireValueOfType(cursor.id(0), type);
    };
  }

  public int translateConstruct() {
    int type = getCompositeResultType();
    if (types.matrixShape(type) != MatrixShape.NONE) {
      cursor.requireOperandCount(1);
      return translateReplicate();
    }
    int size = types.scalarCount(type);
    int result = values.allocateList(size);
    if (types.kind(type) == TypeTable.VECTOR) {
      concatenateOperands(types.numericType(type), result);
      return result;
    }
    cursor.requireOperandCount(types.length(type));
    for (int i = 0; cursor.hasOperand(i); i++) {
      int child = types.getChildType(type, i);
      values.copy(
          pointers.convertToData(cursor.id(i), child),
          result + types.getChildScalarIndex(type, i),
          types.scalarCount(child));
    }
    return result;
  }

  public int translateReplicate() {
    int type = getCompositeResultType();
    int result = values.allocateList(types.scalarCount(type));
    context.stepLimit.addSteps(types.length(type));
    for (int i = 0; i < types.length(type); i++) {
      int child = types.getChildType(type, i);
      values.copy(
          pointers.convertToData(cursor.id(0), child),
          result + types.getChildScalarIndex(type, i),
          types.scalarCount(child));
    }
    return result;
  }

  private int getCompositeResultType() {
    int type = getResultType();
    requireType(types.isComposite(type), type, "result type %s is not a composite");
    return type;
  }

  private void concatenateOperands(int numericType, int result) {
    int filledCount = 0;
    for (int i = 0; cursor.hasOperand(i); i++) {
      int count = Math.max(NumericType.componentCount(types.numericType(getOperandType(i))), 1);
      require(
          filledCount + count <= NumericType.componentCount(numericType),
          "the operands have at least %s components, but the result has %s",
          filledCount + count,
          NumericType.componentCount(numericType));
      values.copy(
          getOperand(i, NumericType.withComponentCount(numericType, count)),
          result + filledCount,
          count);
      filledCount += count;
    }
    require(
        filledCount == NumericType.componentCount(numericType),
        "the operands have %s components, but the result has %s",
        filledCount,
        NumericType.componentCount(numericType));
  }

  private int translateExtract(int type) {
    int scalarIndex = resolveIndices(getOperandType(0), 1);
    types.requireMatch(indexedType, type);
    return pointers.convertFromData(type, values.listStart(cursor.id(0)) + scalarIndex);
  }

  private int translateInsert(int type) {
    int result =
        values.duplicateList(
            values.requireValueOfType(cursor.id(1), type), types.scalarCount(type));
    int scalarIndex = resolveIndices(type, 2);
    values.copy(
        pointers.convertToData(cursor.id(0), indexedType),
        result + scalarIndex,
        types.scalarCount(indexedType));
    return result;
  }

  /**
   * Applies the literal indices from operand {@code firstIndex} on to {@code composite}, and
   * returns the scalar index of the selected child.
   */
  private int resolveIndices(int composite, int firstIndex) {
    require(cursor.hasOperand(firstIndex), "at least one index is required");
    indexedType = composite;
    int scalarIndex = 0;
    for (int i = firstIndex; cursor.hasOperand(i); i++) {
      int index = cursor.literal(i);
      if (types.matrixShape(indexedType) != MatrixShape.NONE) {
        // The length depends on the target, so code that tests it may contain larger indices.
        index = Math.clamp(index, 0, types.length(indexedType) - 1);
      }
      require(
          types.isComposite(indexedType) && index >= 0 && index < types.length(indexedType),
          "index %s is out of range [0, %s)",
          index,
          types.length(indexedType));
      scalarIndex += types.getChildScalarIndex(indexedType, index);
      indexedType = types.getChildType(indexedType, index);
    }
    return scalarIndex;
  }

  private int translateShuffle(int type) {
    types.requireKind(type, TypeTable.VECTOR, "a vector");
    int numericType = types.numericType(type);
    int firstCount = getVectorLength(0);
    int secondCount = getVectorLength(1);
    int first = getOperand(0, NumericType.withComponentCount(numericType, firstCount));
    int second = getOperand(1, NumericType.withComponentCount(numericType, secondCount));
    int count = NumericType.componentCount(numericType);
    cursor.requireOperandCount(2 + count);
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int index = cursor.literal(2 + i);
      require(
          index >= UNDEFINED_COMPONENT && index < firstCount + secondCount,
          "component index %s is out of range [0, %s)",
          index,
          firstCount + secondCount);
      values.set(
          result + i,
          index == UNDEFINED_COMPONENT
              ? builder.getUndef(NumericType.scalarType(numericType))
              : values.get(index < firstCount ? first + index : second + index - firstCount));
    }
    return result;
  }

  private int getVectorLength(int operand) {
    int type = getOperandType(operand);
    types.requireKind(type, TypeTable.VECTOR, "a vector");
    return types.length(type);
  }

  private int translateExtractDynamic() {
    int count = getVectorLength(0);
    requireResult(NumericType.withComponentCount(types.numericType(getOperandType(0)), 1));
    int vector = values.listStart(cursor.id(0));
    int index = getInt32Operand(1);
    int value = values.get(vector);
    for (int i = 1; i < count; i++) {
      value =
          builder.emit(
              Op.SELECT, builder.emitWithConstant(Op.IEQ, index, i), values.get(vector + i), value);
    }
    return values.append(value);
  }

  private int translateInsertDynamic(int type) {
    int count = getVectorLength(0);
    int result = values.duplicateList(values.requireValueOfType(cursor.id(0), type), count);
    int value = getScalarOperand(1, NumericType.withComponentCount(types.numericType(type), 1));
    int index = getInt32Operand(2);
    for (int i = 0; i < count; i++) {
      values.set(
          result + i,
          builder.emit(
              Op.SELECT,
              builder.emitWithConstant(Op.IEQ, index, i),
              value,
              values.get(result + i)));
    }
    return result;
  }

  private int translateSelect(int type) {
    int conditionCount = NumericType.componentCount(getOperandNumericType(0, NumericType.BOOLEAN));
    require(
        conditionCount == 1
            || conditionCount == NumericType.componentCount(types.numericType(type)),
        "the condition has %s components, but must have 1 or as many as the result",
        conditionCount);
    int condition = values.listStart(cursor.id(0));
    int trueValues = pointers.convertToData(cursor.id(1), type);
    int falseValues = pointers.convertToData(cursor.id(2), type);
    int size = types.scalarCount(type);
    int result = values.allocateList(size);
    for (int i = 0; i < size; i++) {
      int test = values.get(conditionCount == 1 ? condition : condition + i);
      values.set(
          result + i,
          builder.emit(Op.SELECT, test, values.get(trueValues + i), values.get(falseValues + i)));
    }
    return pointers.convertFromData(type, result);
  }

  private int translateTranspose(int type) {
    int source = getOperandType(0);
    types.requireKind(type, TypeTable.MATRIX, "a matrix");
    types.requireKind(source, TypeTable.MATRIX, "a matrix");
    int columnCount = types.length(type);
    int rowCount = types.length(source);
    int column = types.numericType(types.element(type));
    requireType(
        NumericType.componentCount(column) == rowCount
            && types.numericType(types.element(source))
                == NumericType.withComponentCount(column, columnCount),
        type,
        "result type %s is not the transpose of the operand's type");
    int sourceList = values.listStart(cursor.id(0));
    int result = values.allocateList(columnCount * rowCount);
    for (int i = 0; i < columnCount * rowCount; i++) {
      values.set(result + i, values.get(sourceList + i % rowCount * columnCount + i / rowCount));
    }
    return result;
  }

  private int translateCopyLogical(int type) {
    int source = getOperandType(0);
    int size = types.scalarCount(type);
    requireType(
        types.isComposite(type) && types.isComposite(source) && types.scalarCount(source) == size,
        type,
        "result type %s does not logically match the operand's type");
    context.stepLimit.addSteps(size);
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex++) {
      types.requireMatch(
          types.findLeafType(source, scalarIndex), types.findLeafType(type, scalarIndex));
    }
    return values.listStart(cursor.id(0));
  }
}
