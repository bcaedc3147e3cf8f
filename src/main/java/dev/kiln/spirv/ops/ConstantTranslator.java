package dev.kiln.spirv.ops;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.SpecConstant;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.memory.PointerTranslator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Translates constants, applying the values that the options specify for specialization constants.
 */
public final class ConstantTranslator extends InstructionTranslator {
  private final PointerTranslator pointers;

  public ConstantTranslator(TranslationContext context, PointerTranslator pointers) {
    super(context);
    this.pointers = pointers;
  }

  public int translateBoolean(boolean value) {
    requireResult(NumericType.BOOL);
    SpecConstant specialization = findSpecialization();
    requireId(
        specialization == null || specialization.kind() != SpecConstant.ValueKind.FLOAT,
        cursor.resultId(),
        "the boolean specialization constant %s cannot be set to a float value");
    boolean result = specialization == null ? value : specialization.value() != 0;
    recordSpecializationConstant(result ? 1 : 0);
    return values.append(builder.getBool(result));
  }

  public int translateNumber() {
    int type = getResultType();
    int numericType = types.numericType(type);
    requireType(
        types.kind(type) == TypeTable.SCALAR && numericType != NumericType.BOOL,
        type,
        "result type %s must be an integer or float scalar");
    int scalar = NumericType.scalarType(numericType);
    int wordCount = NumericType.getDwordCount(numericType);
    cursor.requireOperandCount(wordCount);
    SpecConstant specialization =
        cursor.opcode() == SpirvOpcode.OpSpecConstant ? findSpecialization() : null;
    int constant =
        specialization == null
            ? builder.getConstant(scalar, cursor.readWideLiteral(0, wordCount))
            : createSpecializedConstant(specialization, numericType);
    if (cursor.opcode() == SpirvOpcode.OpSpecConstant) {
      recordSpecializationConstant(builder.ir().constantBits(constant));
    }
    return values.append(constant);
  }

  /** Translates OpConstantSizeOfEXT. */
  public int translateDescriptorSize() {
    int numericType = getResultNumericType(NumericType.INTEGER);
    requireResult(NumericType.withComponentCount(numericType, 1));
    int bytes = types.getDescriptorBytes(types.getType(cursor.id(0)));
    requireOperand(bytes > 0, 0, "is not a descriptor type");
    return values.append(builder.getConstant(NumericType.scalarType(numericType), bytes));
  }

  /** Records the value of the current instruction's result, if it has a SpecId. */
  private void recordSpecializationConstant(long bits) {
    if (decorations.has(cursor.resultId(), Decoration.SPEC_ID)) {
      info.specializationConstants.add(
          decorations.getValue(cursor.resultId(), Decoration.SPEC_ID, 0));
      info.specializationConstants.add((int) bits);
      info.specializationConstants.add((int) (bits >>> Integer.SIZE));
    }
  }

  /** Translates an integer array whose elements are packed into the instruction's words. */
  public int translateConstantData() {
    int type = getResultType();
    int numericType = types.numericType(types.element(type));
    requireType(
        types.kind(type) == TypeTable.ARRAY
            && NumericType.category(numericType) == NumericType.INTEGER
            && NumericType.componentCount(numericType) == 1,
        type,
        "result type %s must be an array of integers");
    if (cursor.opcode() == SpirvOpcode.OpSpecConstantDataKHR && findSpecialization() != null) {
      throw ShaderException.ofUnsupported("a value for an array of specialization data");
    }
    int scalar = NumericType.scalarType(numericType);
    int result = values.allocateList(types.scalarCount(type));
    cursor.requireOperandCount(
        Math.ceilDiv(types.scalarCount(type) * Type.byteSize(scalar), Integer.BYTES));
    for (int i = 0; i < types.scalarCount(type); i++) {
      values.set(
          result + i,
          builder.getConstant(scalar, cursor.readPackedLiteral(0, i, Type.byteSize(scalar))));
    }
    return result;
  }

  public int translateNullOrUndef() {
    int type = getResultType();
    if (types.kind(type) == TypeTable.POINTER && !pointers.canBeData(type)) {
      return pointers.createUndefinedPointer(type);
    }
    int size = types.scalarCount(type);
    int result = values.allocateList(size);
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex++) {
      int scalar = types.findScalarIrType(type, scalarIndex);
      int leaf = types.findLeafType(type, scalarIndex);
      if (cursor.opcode() == SpirvOpcode.OpUndef) {
        values.set(result + scalarIndex, builder.getUndef(scalar));
      } else {
        values.set(result + scalarIndex, builder.getConstant(scalar, 0));
        if (types.kind(leaf) == TypeTable.POINTER && !types.isAddress(leaf)) {
          values.set(result + ++scalarIndex, builder.getInt32(PointerTranslator.NULL_OFFSET));
        }
      }
    }
    return pointers.convertFromData(type, result);
  }

  private int createSpecializedConstant(SpecConstant specialization, int numericType) {
    int scalar = NumericType.scalarType(numericType);
    long value = specialization.value();
    boolean isFloat = specialization.kind() == SpecConstant.ValueKind.FLOAT;
    if (specialization.kind() == SpecConstant.ValueKind.BITS) {
      return builder.getConstant(scalar, value);
    }
    if (NumericType.isFloatingPoint(numericType)) {
      double number = isFloat ? Double.longBitsToDouble(value) : (double) value;
      return NumericType.category(numericType) == NumericType.BFLOAT
          ? builder.getConstant(scalar, FloatEncoding.encodeBfloat(number))
          : builder.getFloat(scalar, number);
    }
    if (isFloat
        || (value != (value & Type.bitMask(scalar)) && value != Type.signExtend(scalar, value))) {
      throw ShaderException.ofInvalid(
          "the value given for specialization constant "
              + specialization.id()
              + " is not "
              + NumericType.formatType(numericType));
    }
    return builder.getConstant(scalar, value);
  }

  private @Nullable SpecConstant findSpecialization() {
    if (!decorations.has(cursor.resultId(), Decoration.SPEC_ID)) {
      return null;
    }
    int id = decorations.getValue(cursor.resultId(), Decoration.SPEC_ID, 0);
    List<SpecConstant> constants = context.options.constants();
    for (int i = constants.size() - 1; i >= 0; i--) {
      if (constants.get(i).id() == id) {
        return constants.get(i);
      }
    }
    return null;
  }
}
