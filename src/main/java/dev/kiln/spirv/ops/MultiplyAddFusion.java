package dev.kiln.spirv.ops;

import dev.kiln.ir.FloatControls;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Fuses an OpFAdd or OpFSub with the OpFMul or OpVectorTimesScalar that defines one of its
 * operands, in a shader that has invariant outputs. The late rules fuse by use counts, which depend
 * on other outputs; this decision depends only on the two SPIR-V instructions. If the product has
 * other uses it is computed as well, which costs the same as a separate addition.
 */
public final class MultiplyAddFusion extends FloatTranslator {
  private static final int NO_RECORD = -1;

  // The fields of a record in the pool of ValueTable. The first three are indices of scalar lists.
  private static final int PRODUCT = 0;
  private static final int LEFT_FACTOR = 1;
  private static final int RIGHT_FACTOR = 2;
  // 0 if the right factor is a scalar, or 1 if it is a vector.
  private static final int RIGHT_STRIDE = 3;
  // 1 if a factor is defined by a constant instruction.
  private static final int HAS_CONSTANT = 4;
  private static final int FIELD_COUNT = 5;

  // Indexed by id: the record of the product that the id denotes, or NO_RECORD.
  private final IntColumn records;

  public MultiplyAddFusion(ColumnArena arena, TranslationContext context) {
    super(context);
    records = arena.newIntColumn();
  }

  /** Needed only for a shader that has invariant outputs. */
  public void reset() {
    records.reset(module.idBound(), NO_RECORD);
  }

  /**
   * Records the factors of the current instruction, and returns its scalar list {@code product}.
   */
  int recordProduct(int product, int numericType) {
    if (allowsFusion(numericType)) {
      int record = values.allocateList(FIELD_COUNT);
      values.set(record + PRODUCT, product);
      values.set(record + LEFT_FACTOR, values.listStart(cursor.id(0)));
      values.set(record + RIGHT_FACTOR, values.listStart(cursor.id(1)));
      values.set(record + RIGHT_STRIDE, cursor.opcode() == SpirvOpcode.OpFMul ? 1 : 0);
      boolean hasConstant = module.isConstant(cursor.id(0)) || module.isConstant(cursor.id(1));
      values.set(record + HAS_CONSTANT, hasConstant ? 1 : 0);
      records.set(cursor.resultId(), record);
    }
    return product;
  }

  /** Whether an operand of the current OpFAdd or OpFSub is a product to fuse. */
  boolean canFuse(int numericType) {
    return allowsFusion(numericType) && (isFusible(0, numericType) || isFusible(1, numericType));
  }

  /** Translates the current OpFAdd or OpFSub. Requires {@link #canFuse}. */
  int emitFusedSum(int numericType) {
    int productIndex = isFusible(1, numericType) ? 1 : 0;
    int record = records.get(cursor.id(productIndex));
    int addends = getOperand(1 - productIndex, numericType);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      int left = values.get(values.get(record + LEFT_FACTOR) + i);
      int right =
          values.get(values.get(record + RIGHT_FACTOR) + i * values.get(record + RIGHT_STRIDE));
      int addend = values.get(addends + i);
      if (builder.ir().op(left) == Op.B2F || builder.ir().op(right) == Op.B2F) {
        // The product is exact and is a selection, so a factor of 0 also masks an infinity.
        left = values.get(values.get(record + PRODUCT) + i);
        right = createConstantLike(left, 1);
      }
      if (cursor.opcode() == SpirvOpcode.OpFSub && productIndex == 0) {
        addend = builder.emit(Op.FNEG, addend);
      } else if (cursor.opcode() == SpirvOpcode.OpFSub && isConstant(left)) {
        left = builder.emit(Op.FNEG, left);
      } else if (cursor.opcode() == SpirvOpcode.OpFSub) {
        right = builder.emit(Op.FNEG, right);
      }
      values.set(result + i, builder.emit(Op.FFMA, left, right, addend));
    }
    return result;
  }

  private boolean allowsFusion(int numericType) {
    return builder.defersInexactRules()
        && builder.flags() == 0
        && !FloatControls.hasMode(
            info.floatControls, NumericType.scalarType(numericType), FloatControls.STRICT);
  }

  /**
   * An id that has left its region is bound to a new scalar list, and its factors are no longer
   * visible. A fused operation with two constants needs more loads than it saves.
   */
  private boolean isFusible(int operandIndex, int numericType) {
    int record = records.get(cursor.id(operandIndex));
    return record != NO_RECORD
        && values.get(record + PRODUCT) == getOperand(operandIndex, numericType)
        && !(values.get(record + HAS_CONSTANT) != 0
            && module.isConstant(cursor.id(1 - operandIndex)));
  }
}
