package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import dev.kiln.pass.analysis.LoadStoreOperands;
import java.util.function.IntUnaryOperator;

/**
 * Reassociates the integer product {@code (i * u) * v} to {@code i * (u * v)} if {@code u} and
 * {@code v} are push constants or uniform data, as the extents of a tensor are. Their product is
 * computed once per thread, and the shader often needs it elsewhere too.
 */
final class UniformFactorReassociation {
  private static final int MAX_FACTORS = 4;

  private final Shader shader;
  private final IrBuilder builder;
  private final IntUnaryOperator valueMap;
  // The uniform factors of one product, from the outermost.
  private final int[] factors = new int[MAX_FACTORS];

  UniformFactorReassociation(Shader shader, IntUnaryOperator valueMap) {
    this.shader = shader;
    this.valueMap = valueMap;
    builder = shader.builder();
  }

  /** Returns the reassociated value of the source IMUL {@code inst}, or NONE if it is unchanged. */
  int reassociateProduct(Ir source, int inst) {
    int factorCount = 0;
    int remainder = inst;
    while (factorCount < MAX_FACTORS
        && source.op(remainder) == Op.IMUL
        && (remainder == inst || shader.countUses().useCount(remainder) == 1)) {
      int uniformIndex = isUniformData(source, source.src0(remainder)) ? 0 : 1;
      if (!isUniformData(source, source.operand(remainder, uniformIndex))) {
        break;
      }
      factors[factorCount++] = source.operand(remainder, uniformIndex);
      remainder = source.operand(remainder, 1 - uniformIndex);
    }
    if (factorCount < 2 || isUniformData(source, remainder)) {
      return NONE;
    }
    // The product of the factors may wrap even if the original one does not.
    builder.setFlags(0);
    int product = valueMap.applyAsInt(factors[--factorCount]);
    while (factorCount > 0) {
      product = builder.emit(Op.IMUL, product, valueMap.applyAsInt(factors[--factorCount]));
    }
    return builder.emit(Op.IMUL, valueMap.applyAsInt(remainder), product);
  }

  private static boolean isUniformData(Ir source, int value) {
    int load = source.op(value) == Op.COMPONENT ? source.src0(value) : value;
    return source.op(load) == Op.LOAD_INVARIANT
        && LoadStoreOperands.isConstantOffsetUniform(source, load);
  }
}
