package dev.kiln.intel.mir;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Operand;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;

/**
 * Converts IR values to source operands, folding negations into source modifiers and extractions
 * into regions.
 */
public final class SourceModifierMatcher {
  private final Shader shader;
  private final ValueLocations values;

  SourceModifierMatcher(Shader shader, ValueLocations values) {
    this.shader = shader;
    this.values = values;
  }

  /** Returns {@code value} as a float source, with FNEG and FABS folded. */
  public long matchFloatSource(int value) {
    Ir ir = shader.ir();
    DataType type = DataType.ofFloat(Type.byteSize(ir.type(value)));
    boolean negate = ir.op(value) == Op.FNEG;
    int inner = negate ? ir.src0(value) : value;
    boolean absolute = ir.op(inner) == Op.FABS;
    long source = values.getSource(absolute ? ir.src0(inner) : inner, type);
    if (inner == value && !absolute) {
      return source;
    }
    return Operand.isImmediate(source)
        ? values.getSource(value, type)
        : Operand.withModifiers(source, negate, absolute);
  }

  /**
   * Returns {@code value} as a signed source, with INEG and B2I folded. Only valid for arithmetic
   * that wraps at the value's bit size.
   */
  public long matchIntegerSource(int value) {
    Ir ir = shader.ir();
    DataType type = DataType.ofSigned(Type.byteSize(ir.type(value)));
    Op op = ir.op(value);
    if (op == Op.INEG || (op == Op.B2I && type == DataType.D)) {
      long source = values.getSource(ir.src0(value), type);
      if (!Operand.isImmediate(source)) {
        return Operand.negate(source);
      }
    }
    return values.getSource(value, type);
  }

  /** Returns {@code value} as a source of a logic instruction, with NOT folded. */
  public long matchLogicSource(int value) {
    Ir ir = shader.ir();
    if (ir.op(value) == Op.NOT) {
      long source = values.getSource(ir.src0(value));
      if (!Operand.isImmediate(source)) {
        return Operand.negate(source);
      }
    }
    return values.getSource(value);
  }

  /**
   * Returns the 8-bit or 16-bit source that {@code value} extends, with the type that makes the
   * hardware extend it identically. Returns the null operand if {@code value} is not an extension.
   */
  public long matchNarrowSource(int value) {
    Ir ir = shader.ir();
    return switch (ir.op(value)) {
      case EXTRACT_U8 -> matchExtraction(value, DataType.UB);
      case EXTRACT_I8 -> matchExtraction(value, DataType.B);
      case EXTRACT_U16 -> matchExtraction(value, DataType.UW);
      case EXTRACT_I16 -> matchExtraction(value, DataType.W);
      case U2U, I2I -> matchExtension(value);
      default -> Operand.NULL;
    };
  }

  private long matchExtraction(int value, DataType type) {
    Ir ir = shader.ir();
    long source = values.getSource(ir.src0(value));
    return Operand.isImmediate(source)
        ? Operand.NULL
        : Operand.selectSubelement(source, type, (int) ir.constantBits(ir.src1(value)));
  }

  private long matchExtension(int value) {
    Ir ir = shader.ir();
    int bytes = Type.byteSize(ir.type(ir.src0(value)));
    if (bytes >= Type.byteSize(ir.type(value))) {
      return Operand.NULL;
    }
    return values.getSource(
        ir.src0(value),
        ir.op(value) == Op.I2I ? DataType.ofSigned(bytes) : DataType.ofUnsigned(bytes));
  }
}
