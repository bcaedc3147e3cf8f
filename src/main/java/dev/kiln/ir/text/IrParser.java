package dev.kiln.ir.text;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.TargetOpSyntax;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.IntColumn;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses the IR's text form, which docs/ir.md describes. Instructions are appended without
 * simplification, and the source line of each is its line number in the text.
 */
public final class IrParser {
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final Pattern TYPE =
      Pattern.compile("b(1|8|16|32|64)(?:x([2-9]|[12]\\d|3[012]))?");
  private static final Map<String, Op> OPCODES = new HashMap<>();

  static {
    for (Op op : Op.values()) {
      if (op != Op.NOP && !op.isLiteral()) {
        OPCODES.put(op.mnemonic(), op);
      }
    }
  }

  /** A loop phi whose back-edge operand is parsed at the end of its loop. */
  private record PendingLoopPhi(int phi, String backEdgeToken) {}

  private final Shader shader;
  private final IrBuilder builder;
  private final @Nullable TargetInstructionFormat targetFormat;
  private final Map<String, Integer> values = new HashMap<>();
  private final Deque<Op> regions = new ArrayDeque<>();
  private final Deque<List<PendingLoopPhi>> loops = new ArrayDeque<>();

  private IrParser(Shader shader) {
    this.shader = shader;
    shader.info().clear();
    builder = shader.rebuild(0);
    TargetOpSyntax syntax = shader.targetOpSyntax();
    targetFormat = syntax == null ? null : new TargetInstructionFormat(syntax);
  }

  /**
   * Parses {@code text} into the metadata and IR of {@code shader}, or throws {@link
   * ShaderException} with the line number.
   */
  public static void parse(String text, Shader shader) {
    IrParser parser = new IrParser(shader);
    int lineNumber = 0;
    try {
      for (String line : text.replace(BYTE_ORDER_MARK, "").lines().toList()) {
        parser.builder.setLine(++lineNumber);
        String code = line.split("//", 2)[0].strip();
        if (!code.isEmpty()) {
          parser.parseLine(List.of(code.split("\\s+", -1)));
        }
      }
      require(parser.regions.isEmpty(), "unexpected end of input: missing end_if or end_loop");
      IrValidator.validate(parser.builder.ir(), shader.info());
    } catch (NumberFormatException e) {
      throw ShaderException.ofInvalid("invalid number: " + e.getMessage())
          .withLocation(-1, lineNumber);
    } catch (IllegalArgumentException e) {
      throw ShaderException.ofInvalid(String.valueOf(e.getMessage())).withLocation(-1, lineNumber);
    } catch (IrValidator.InvalidIrException e) {
      Ir ir = parser.builder.ir();
      throw ShaderException.ofInvalid(parser.getMnemonic(e.inst()) + ": " + e.reason())
          .withLocation(-1, ir.line(e.inst()));
    }
    shader.commitVerbatim(false, false);
  }

  private String getMnemonic(int inst) {
    Ir ir = builder.ir();
    return targetFormat != null && targetFormat.hasNamedForm(ir, inst)
        ? targetFormat.getMnemonic(ir, inst)
        : ir.op(inst).mnemonic();
  }

  private void parseLine(List<String> tokens) {
    String first = tokens.getFirst();
    if (first.startsWith(".")) {
      ShaderInfoFormat.parseDirective(
          shader.info(), first.substring(1), tokens.subList(1, tokens.size()));
    } else if (first.startsWith("%")) {
      String[] parts = first.split(":", -1);
      require(
          parts.length == 2 && tokens.size() > 2 && tokens.get(1).equals("="),
          "expected %NAME:TYPE = OPCODE");
      require(!values.containsKey(parts[0]), parts[0] + " is defined twice");
      values.put(parts[0], parseInstruction(tokens.subList(2, tokens.size()), parseType(parts[1])));
    } else {
      parseInstruction(tokens, Type.VOID);
    }
  }

  private int parseInstruction(List<String> tokens, int type) {
    return parsePositionalForm(
        targetFormat == null ? tokens : targetFormat.toPositionalTokens(tokens), type);
  }

  private int parsePositionalForm(List<String> tokens, int type) {
    Op op = OPCODES.get(tokens.getFirst());
    if (op == null) {
      throw new IllegalArgumentException("unknown opcode '" + tokens.getFirst() + "'");
    }
    List<String> operands = new ArrayList<>();
    List<String> immediates = new ArrayList<>();
    int flags = 0;
    for (String token : tokens.subList(1, tokens.size())) {
      if (token.startsWith("!")) {
        flags |=
            ImmediateFormat.FLAGS.parseImmediate(token.substring(1))
                & (InstructionFlags.MULTIPLE_USES - 1);
      } else if (token.startsWith("#")) {
        immediates.add(token.substring(1));
      } else {
        operands.add(token);
      }
    }
    require(
        op.operandCount() == Op.VARIADIC || operands.size() <= op.operandCount(),
        op.mnemonic() + " takes " + op.operandCount() + " operands, not " + operands.size());
    while (operands.size() < op.operandCount()) {
      operands.add("_");
    }
    if (op.isControl()) {
      require(type == Type.VOID, op.mnemonic() + " has no result");
      parseControl(op, operands, immediates);
      return NONE;
    }
    require(
        immediates.size() == op.immediateCount(),
        op.mnemonic() + " takes " + op.immediateCount() + " immediates, not " + immediates.size());
    return appendInstruction(op, Ir.packHeader(op, type, flags), operands, immediates);
  }

  private int appendInstruction(Op op, int header, List<String> operands, List<String> immediates) {
    int[] fields = new int[Math.max(Op.INLINE_FIELD_COUNT, operands.size() + immediates.size())];
    for (int i = 0; i < (op == Op.LOOP_PHI ? 1 : operands.size()); i++) {
      fields[i] = parseOperand(operands.get(i));
    }
    for (int i = 0; i < immediates.size(); i++) {
      fields[operands.size() + i] = ImmediateFormat.of(op, i).parseImmediate(immediates.get(i));
    }
    if (op.isPooled()) {
      IntColumn pool = builder.ir().pool();
      int start = pool.size();
      Arrays.stream(fields).limit(operands.size() + immediates.size()).forEach(pool::add);
      return builder.appendVerbatim(op, header, start, operands.size(), 0);
    }
    int inst = builder.appendVerbatim(op, header, fields[0], fields[1], fields[2]);
    if (op == Op.LOOP_PHI) {
      require(!loops.isEmpty(), "loop_phi is outside any loop");
      loops.getFirst().add(new PendingLoopPhi(inst, operands.get(1)));
    }
    return inst;
  }

  private void parseControl(Op op, List<String> operands, List<String> immediates) {
    require(
        immediates.size() <= (op == Op.LOOP ? 1 : 0),
        op.mnemonic() + " has too many immediates: " + immediates);
    switch (op) {
      case IF -> {
        builder.beginIf(parseOperand(operands.getFirst()));
        regions.push(op);
      }
      case ELSE -> {
        require(regions.poll() == Op.IF, "else has no if");
        builder.beginElse();
        regions.push(op);
      }
      case END_IF -> {
        require(!regions.isEmpty() && regions.pop() != Op.LOOP, "end_if has no if");
        builder.endIf();
      }
      case LOOP -> {
        builder.beginLoop(
            immediates.isEmpty()
                ? LoopHint.NONE
                : ImmediateFormat.LOOP_HINT.parseImmediate(immediates.getFirst()));
        regions.push(op);
        loops.push(new ArrayList<>());
      }
      case BREAK -> {
        require(!loops.isEmpty(), "break is outside any loop");
        builder.emitBreakIf(parseOperand(operands.getFirst()));
      }
      default -> {
        require(regions.poll() == Op.LOOP, "end_loop has no loop");
        for (PendingLoopPhi pendingPhi : loops.pop()) {
          builder.setBackEdgeValue(pendingPhi.phi(), parseOperand(pendingPhi.backEdgeToken()));
        }
        builder.endLoop();
      }
    }
  }

  private int parseOperand(String token) {
    if (token.startsWith("%")) {
      Integer value = values.get(token);
      if (value == null) {
        throw new IllegalArgumentException(token + " is not defined");
      }
      return value;
    }
    String[] parts = token.split(":", 2);
    int type = parts.length == 2 ? parseType(parts[1]) : Type.B32;
    require(Type.componentCount(type) == 1, "the constant " + token + " must have a scalar type");
    String text = parts[0];
    return switch (text) {
      case "_" -> NONE;
      case "true", "false" -> builder.getBool(text.equals("true"));
      case "undef" -> builder.getUndef(type);
      default -> builder.getConstant(type, parseLiteral(text, type));
    };
  }

  private static long parseLiteral(String text, int type) {
    if (text.contains(".")) {
      require(
          type >= Type.B16,
          "the float " + text + " must have 16, 32 or 64 bits, not " + Type.bitSize(type));
      return FloatEncoding.encode(type, Double.parseDouble(text));
    }
    long bits =
        text.startsWith("0x")
            ? Long.parseUnsignedLong(text.substring(2), 16)
            : Long.parseLong(text);
    require(
        bits == (bits & Type.bitMask(type)) || bits == Type.signExtend(type, bits),
        text + " does not fit in " + Type.formatType(type));
    return bits;
  }

  private static int parseType(String name) {
    Matcher parts = TYPE.matcher(name);
    require(parts.matches(), "invalid type '" + name + "'");
    return Type.ofVector(
        Type.ofBits(Integer.parseInt(parts.group(1))),
        parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2)));
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }
}
