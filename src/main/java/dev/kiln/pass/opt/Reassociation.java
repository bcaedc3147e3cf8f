package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatControls;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import java.util.function.IntUnaryOperator;

/**
 * Reassociates {@code (v * s) * t} to {@code v * (s * t)} if a nearby instruction has the same
 * {@code s} and {@code t}. Scalarizing a vector multiplied by two scalars produces this pattern,
 * and the components then share one product. One scalar must have a magnitude of at most 1, so that
 * {@code s * t} cannot overflow.
 */
final class Reassociation {
  /** The maximum distance, in instructions, between the components of one vector operation. */
  private static final int MAX_SEARCH_DISTANCE = 6;

  /**
   * With a smaller constant, {@code s * t} would underflow for too many values of the other scalar.
   */
  private static final double MIN_CONSTANT_MAGNITUDE = 0x1p-16;

  private final Shader shader;
  private final IrBuilder builder;
  private final IntUnaryOperator valueMap;

  Reassociation(Shader shader, IntUnaryOperator valueMap) {
    this.shader = shader;
    this.valueMap = valueMap;
    builder = shader.builder();
  }

  /** Returns the reassociated value of the source FMUL {@code inst}, or NONE if it is unchanged. */
  int reassociateProduct(Ir source, int inst) {
    int value = reassociateProduct(source, inst, source.src0(inst), source.src1(inst));
    return value != NONE
        ? value
        : reassociateProduct(source, inst, source.src1(inst), source.src0(inst));
  }

  private int reassociateProduct(Ir source, int inst, int inner, int outer) {
    if (!isSingleUseProduct(source, inst, inner)
        || shader.countUses().useCount(outer) < 2
        || !isRelaxed(source, inst, inner)) {
      return NONE;
    }
    Op op = source.op(inst);
    Ir destination = builder.ir();
    int innerProduct = valueMap.applyAsInt(inner);
    if (destination.op(innerProduct) != op) {
      return NONE;
    }
    for (int other = Math.max(Ir.FIRST, inst - MAX_SEARCH_DISTANCE);
        other <= inst + MAX_SEARCH_DISTANCE && other < source.size();
        other++) {
      if (other == inst
          || source.op(other) != op
          || (source.src0(other) != outer && source.src1(other) != outer)) {
        continue;
      }
      int otherInner = source.src0(other) == outer ? source.src1(other) : source.src0(other);
      boolean sharesSecondOperand =
          isSingleUseProduct(source, other, otherInner)
              && hasMappedOperand(source, otherInner, destination.src1(innerProduct));
      if (sharesSecondOperand
          || (isSingleUseProduct(source, other, otherInner)
              && hasMappedOperand(source, otherInner, destination.src0(innerProduct)))) {
        int innerScalar =
            sharesSecondOperand ? destination.src1(innerProduct) : destination.src0(innerProduct);
        int outerScalar = valueMap.applyAsInt(outer);
        if (!isBoundedByOne(destination, innerScalar)
            && !isBoundedByOne(destination, outerScalar)) {
          return NONE;
        }
        int sharedProduct = builder.emit(op, innerScalar, outerScalar);
        builder.markMultipleUses(sharedProduct, true);
        return builder.emit(
            op,
            sharesSecondOperand ? destination.src0(innerProduct) : destination.src1(innerProduct),
            sharedProduct);
      }
    }
    return NONE;
  }

  private static boolean isBoundedByOne(Ir ir, int value) {
    if (!ir.isConstant(value)) {
      return ir.op(value) == Op.FSAT;
    }
    double magnitude = Math.abs(FloatEncoding.decode(ir.type(value), ir.constantBits(value)));
    return magnitude >= MIN_CONSTANT_MAGNITUDE && magnitude <= 1;
  }

  private boolean isSingleUseProduct(Ir source, int inst, int operand) {
    return source.op(operand) == source.op(inst) && shader.countUses().useCount(operand) == 1;
  }

  /**
   * Returns whether the float mode permits reassociation. 16-bit floats are excluded, because they
   * overflow too easily.
   */
  private boolean isRelaxed(Ir source, int inst, int inner) {
    int type = source.type(inst);
    return type != Type.B16
        && ((source.flags(inst) | source.flags(inner)) & InstructionFlags.STRICT_FLOAT) == 0
        && !FloatControls.hasMode(shader.info().floatControls, type, FloatControls.STRICT);
  }

  /**
   * Returns whether the source instruction {@code inst} has the new value {@code operand} as an
   * operand after remapping.
   */
  private boolean hasMappedOperand(Ir source, int inst, int operand) {
    Ir destination = builder.ir();
    int value = valueMap.applyAsInt(inst);
    return value == NONE
        ? valueMap.applyAsInt(source.src0(inst)) == operand
            || valueMap.applyAsInt(source.src1(inst)) == operand
        : destination.op(value) == source.op(inst)
            && (destination.src0(value) == operand || destination.src1(value) == operand);
  }
}
