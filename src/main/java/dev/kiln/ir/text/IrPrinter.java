package dev.kiln.ir.text;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.TargetOpSyntax;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Prints the IR in its text form, which docs/ir.md describes. Constants are printed inline at each
 * use.
 */
public final class IrPrinter {
  private static final int DECIMAL_LIMIT = 1 << 16;

  private final Ir ir;
  private final @Nullable TargetInstructionFormat targetFormat;
  private final int[] names;
  private final StringBuilder text = new StringBuilder();

  private IrPrinter(Ir ir, @Nullable TargetOpSyntax syntax, boolean usesInstructionIndices) {
    this.ir = ir;
    targetFormat = syntax == null ? null : new TargetInstructionFormat(syntax);
    names = new int[ir.size()];
    for (int inst = Ir.FIRST, count = 0; inst < ir.size(); inst++) {
      count += ir.type(inst) == Type.VOID || ir.op(inst).isLiteral() ? 0 : 1;
      names[inst] = usesInstructionIndices ? inst : count;
    }
  }

  /** Prints only the instructions of {@code ir}, naming each value by its instruction index. */
  public static String print(Ir ir) {
    return new IrPrinter(ir, null, true).printInstructions();
  }

  /**
   * Prints the metadata and the instructions, with values numbered from 1, in the form that {@link
   * IrParser} parses.
   */
  public static String print(Shader shader) {
    return ShaderInfoFormat.printDirectives(shader.info())
        + new IrPrinter(shader.ir(), shader.targetOpSyntax(), false).printInstructions();
  }

  /** Passes each printed instruction and its source line to {@code out}. */
  public static void printInstructions(Shader shader, ObjIntConsumer<String> out) {
    new IrPrinter(shader.ir(), shader.targetOpSyntax(), false).printInstructions(out);
  }

  private String printInstructions() {
    StringBuilder output = new StringBuilder();
    printInstructions((line, _) -> output.append(line).append('\n'));
    return output.toString();
  }

  private void printInstructions(ObjIntConsumer<String> out) {
    int depth = 0;
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      depth -= op.endsRegion() ? 1 : 0;
      if (!op.isLiteral()) {
        text.repeat("  ", depth);
        printInstruction(op, inst);
        out.accept(text.toString(), ir.line(inst));
        text.setLength(0);
      }
      depth += op == Op.IF || op == Op.ELSE || op == Op.LOOP ? 1 : 0;
    }
  }

  private void printInstruction(Op op, int inst) {
    if (ir.type(inst) != Type.VOID) {
      text.append('%')
          .append(names[inst])
          .append(':')
          .append(Type.formatType(ir.type(inst)))
          .append(" = ");
    }
    if (targetFormat != null && targetFormat.hasNamedForm(ir, inst)) {
      text.append(targetFormat.formatInstruction(ir, inst, value -> formatOperand(value, false)));
    } else {
      printPositionalForm(op, inst);
    }
    int flags = ir.flags(inst) & ~InstructionFlags.INTERNAL;
    if (flags != 0) {
      text.append(" !").append(ImmediateFormat.FLAGS.formatImmediate(flags));
    }
  }

  private void printPositionalForm(Op op, int inst) {
    text.append(op.mnemonic());
    int count = ir.operandCount(inst);
    while (op.operandCount() != Op.VARIADIC && count > 0 && ir.operand(inst, count - 1) == NONE) {
      count--;
    }
    for (int i = 0; i < count; i++) {
      text.append(' ')
          .append(
              formatOperand(
                  ir.operand(inst, i), op.hasFloatOperands() && !(op == Op.FLDEXP && i == 1)));
    }
    for (int i = 0; i < op.immediateCount() && !op.isControl(); i++) {
      text.append(" #").append(ImmediateFormat.of(op, i).formatImmediate(ir.immediate(inst, i)));
    }
    if (op == Op.LOOP && ir.loopHint(inst) != LoopHint.NONE) {
      text.append(" #").append(ImmediateFormat.LOOP_HINT.formatImmediate(ir.loopHint(inst)));
    }
  }

  private String formatOperand(int value, boolean isFloat) {
    if (value == NONE) {
      return "_";
    }
    int type = ir.type(value);
    if (!ir.op(value).isLiteral()) {
      return "%" + names[value];
    }
    if (type == Type.BOOL && ir.isConstant(value)) {
      return Boolean.toString(ir.constantBits(value) != 0);
    }
    String typeSuffix = type == Type.B32 ? "" : ":" + Type.formatType(type);
    return (ir.isConstant(value) ? formatConstant(type, ir.constantBits(value), isFloat) : "undef")
        + typeSuffix;
  }

  private static String formatConstant(int type, long bits, boolean isFloat) {
    if (isFloat && Double.isFinite(FloatEncoding.decode(type, bits))) {
      double value = FloatEncoding.decode(type, bits);
      return type == Type.B64 ? Double.toString(value) : Float.toString((float) value);
    }
    long signed = Type.signExtend(type, bits);
    return signed > -DECIMAL_LIMIT && signed < DECIMAL_LIMIT
        ? Long.toString(signed)
        : "0x" + Long.toHexString(bits);
  }
}
