package dev.kiln.ir.rules;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Parses the expressions of the rule notation, which docs/ir.md describes. */
final class RuleExpressionParser {
  private static final int COMPARISON_PRECEDENCE = 1;

  /** Each commutative operation can double the number of patterns that are indexed. */
  private static final int MAX_PATTERN_OPERATION_COUNT = 12;

  private final RuleScanner scanner;
  private final Map<String, Op> opcodes = new HashMap<>();
  private final Map<String, RuleExpression.Query> queries = new HashMap<>();
  private final Map<String, RuleFunction> functions;
  private final List<String> variables = new ArrayList<>();
  private boolean inPattern;

  /** Adds each function that it parses to {@code functions}. */
  RuleExpressionParser(RuleScanner scanner, Map<String, RuleFunction> functions) {
    this.functions = functions;
    this.scanner = scanner;
    for (Op op : Op.values()) {
      if (op.isArithmetic() || op == Op.UNDEF) {
        opcodes.put(op.mnemonic(), op);
      }
    }
    for (RuleExpression.Query query : RuleExpression.Query.values()) {
      queries.put(query.name().toLowerCase(Locale.ROOT), query);
    }
  }

  /** Returns the number of variables of the current rule. */
  int slotCount() {
    return variables.size();
  }

  Op findOpcode(String name) {
    Op op = opcodes.get(name);
    if (op == null) {
      throw scanner.createError("unknown arithmetic opcode or function '" + name + "'");
    }
    return op;
  }

  /** Defines {@code name} as an alias of {@code op}, for the {@code for} construct. */
  void defineAlias(String name, Op op) {
    opcodes.put(name, op);
  }

  /** Parses the pattern that begins a rule. */
  RuleExpression parsePattern() {
    variables.clear();
    inPattern = true;
    RuleExpression pattern = parseExpression();
    inPattern = false;
    if (pattern.operands.length == 0) {
      throw scanner.createError(
          "a pattern must be an operation with operands (a comment starts with //)");
    }
    if (variables.size() > Rule.MAX_BINDINGS) {
      throw scanner.createError("a pattern has more than " + Rule.MAX_BINDINGS + " variables");
    }
    if (countOperations(pattern) > MAX_PATTERN_OPERATION_COUNT) {
      throw scanner.createError(
          "a pattern has more than " + MAX_PATTERN_OPERATION_COUNT + " operations");
    }
    return pattern;
  }

  private static int countOperations(RuleExpression expression) {
    int count = expression.kind == RuleExpression.Kind.OPERATION ? 1 : 0;
    for (RuleExpression operand : expression.operands) {
      count += countOperations(operand);
    }
    return count;
  }

  /** Parses a function definition after {@code def}. */
  void parseFunction() {
    String name = parseName();
    variables.clear();
    scanner.expect("(");
    do {
      variables.add(parseName());
    } while (scanner.accept(","));
    scanner.expect(")");
    scanner.expect("=>");
    int parameterCount = variables.size();
    RuleExpression body = parseBody();
    functions.put(name, new RuleFunction(parameterCount, variables.size(), body));
  }

  /** Parses any number of {@code let} bindings, then an expression. */
  RuleExpression parseBody() {
    if (!scanner.accept("let")) {
      return parseExpression();
    }
    String name = parseName();
    scanner.expect("=");
    RuleExpression value = parseExpression();
    scanner.expect(";");
    RuleExpression let = new RuleExpression(RuleExpression.Kind.LET);
    let.slot = variables.size();
    variables.add(name);
    let.operands = new RuleExpression[] {value, parseBody()};
    let.untyped = let.operands[1].untyped;
    return let;
  }

  RuleExpression parseExpression() {
    RuleExpression condition = parseBinary(COMPARISON_PRECEDENCE);
    if (!scanner.accept("?")) {
      return condition;
    }
    RuleExpression ifTrue = parseExpression();
    scanner.expect(":");
    return createOperation(Op.SELECT, condition, ifTrue, parseExpression());
  }

  private RuleExpression parseBinary(int minPrecedence) {
    RuleExpression left = parseUnary();
    for (int precedence; (precedence = getPrecedence(scanner.peek())) >= minPrecedence; ) {
      String symbol = scanner.next();
      RuleExpression right = parseBinary(precedence + 1);
      boolean swapsOperands = symbol.equals(">") || symbol.equals("<=");
      left =
          swapsOperands
              ? createOperation(getInfixOpcode(symbol), right, left)
              : createOperation(getInfixOpcode(symbol), left, right);
    }
    return left;
  }

  private static int getPrecedence(String symbol) {
    return switch (symbol) {
      case "==", "!=", "<", ">", "<=", ">=" -> COMPARISON_PRECEDENCE;
      case "|" -> 2;
      case "^" -> 3;
      case "&" -> 4;
      case "<<", ">>", ">>>" -> 5;
      case "+", "-" -> 6;
      case "*" -> 7;
      default -> 0;
    };
  }

  private static Op getInfixOpcode(String symbol) {
    return switch (symbol) {
      case "==" -> Op.IEQ;
      case "!=" -> Op.INE;
      case "<", ">" -> Op.ILT;
      case "<=", ">=" -> Op.IGE;
      case "|" -> Op.OR;
      case "^" -> Op.XOR;
      case "&" -> Op.AND;
      case "<<" -> Op.SHL;
      case ">>" -> Op.ISHR;
      case ">>>" -> Op.USHR;
      case "+" -> Op.IADD;
      case "-" -> Op.ISUB;
      default -> Op.IMUL;
    };
  }

  private RuleExpression parseUnary() {
    String token = scanner.next();
    return switch (token) {
      case "~" -> createOperation(Op.NOT, parseUnary());
      case "-" ->
          isNumber(scanner.peek())
              ? parseNumber(scanner.next(), true)
              : createOperation(Op.INEG, parseUnary());
      case "#" -> {
        if (!inPattern) {
          throw scanner.createError("'#' marks a constant only in a pattern");
        }
        yield createVariable(parseName(), RuleExpression.Kind.CONSTANT, parseTypeAnnotation());
      }
      case "true", "false" -> createBoolean(token.equals("true"));
      case "(" -> {
        RuleExpression inner = parseExpression();
        scanner.expect(")");
        yield inner;
      }
      default -> isNumber(token) ? parseNumber(token, false) : parseIdentifier(token);
    };
  }

  private static boolean isNumber(String token) {
    return token.charAt(0) >= '0' && token.charAt(0) <= '9';
  }

  private static RuleExpression createBoolean(boolean value) {
    RuleExpression expression = new RuleExpression(RuleExpression.Kind.INTEGER);
    expression.type = Type.BOOL;
    expression.value = value ? 1 : 0;
    return expression;
  }

  private RuleExpression parseNumber(String token, boolean negative) {
    RuleExpression annotation = parseTypeAnnotation();
    RuleExpression expression =
        new RuleExpression(
            token.indexOf('.') >= 0 ? RuleExpression.Kind.FLOAT : RuleExpression.Kind.INTEGER);
    expression.type = annotation.type;
    expression.typeSlot = annotation.typeSlot;
    expression.untyped =
        expression.type == Type.VOID && expression.typeSlot == RuleExpression.NO_SLOT;
    try {
      expression.value = encodeNumber(token, expression.kind, negative);
    } catch (NumberFormatException e) {
      throw scanner.createError("'" + token + "' is not a number of at most 64 bits");
    }
    return expression;
  }

  private static long encodeNumber(String token, RuleExpression.Kind kind, boolean negative) {
    if (kind == RuleExpression.Kind.FLOAT) {
      double value = Double.parseDouble(token);
      return Double.doubleToRawLongBits(negative ? -value : value);
    }
    long value =
        token.startsWith("0x")
            ? Long.parseUnsignedLong(token.substring(2), 16)
            : Long.parseLong(token);
    return negative ? -value : value;
  }

  /** Parses an optional {@code @size} or {@code @variable} into the type fields of a new node. */
  private RuleExpression parseTypeAnnotation() {
    RuleExpression annotation = new RuleExpression(RuleExpression.Kind.VARIABLE);
    if (scanner.accept("@")) {
      String token = scanner.next();
      if (isNumber(token)) {
        annotation.type =
            switch (token) {
              case "1", "8", "16", "32", "64" -> Type.ofBits(Integer.parseInt(token));
              default ->
                  throw scanner.createError("the size " + token + " is not 1, 8, 16, 32 or 64");
            };
      } else {
        annotation.typeSlot = findSlot(token);
      }
    }
    return annotation;
  }

  private static boolean isName(String token) {
    return token.charAt(0) >= 'a' && token.charAt(0) <= 'z' && !token.equals(RuleScanner.END);
  }

  /** Parses the name that a definition or a {@code #} introduces. */
  String parseName() {
    if (!isName(scanner.peek())) {
      throw scanner.createError("expected a name but found '" + scanner.peek() + "'");
    }
    return scanner.next();
  }

  private RuleExpression parseIdentifier(String name) {
    if (!isName(name)) {
      throw scanner.createError("expected a value but found '" + name + "'");
    }
    if (inPattern && scanner.accept("=")) {
      int slot = createVariable(name, RuleExpression.Kind.VARIABLE, parseTypeAnnotation()).slot;
      RuleExpression operation = parseExpression();
      if (operation.kind != RuleExpression.Kind.OPERATION) {
        throw scanner.createError("'" + name + "' must be bound to an operation");
      }
      operation.slot = slot;
      return operation;
    }
    RuleExpression annotation = parseTypeAnnotation();
    if (!scanner.accept("(")) {
      return createVariable(name, RuleExpression.Kind.VARIABLE, annotation);
    }
    List<RuleExpression> arguments = new ArrayList<>();
    while (!scanner.accept(")")) {
      if (!arguments.isEmpty()) {
        scanner.expect(",");
      }
      arguments.add(parseExpression());
    }
    return createCall(name, annotation, arguments.toArray(new RuleExpression[0]));
  }

  private RuleExpression createCall(
      String name, RuleExpression annotation, RuleExpression[] arguments) {
    RuleFunction function = functions.get(name);
    RuleExpression.Query query = queries.get(name);
    int expectedCount =
        function != null
            ? function.parameterCount()
            : query != null ? 1 : findOpcode(name).operandCount();
    if (arguments.length != expectedCount) {
      throw scanner.createError(
          name + " takes " + expectedCount + " operands, not " + arguments.length);
    }
    if (function == null && query == null) {
      return RuleExpression.ofOperation(
          findOpcode(name), annotation.type, annotation.typeSlot, arguments);
    }
    if (inPattern) {
      throw scanner.createError("a pattern cannot call " + name);
    }
    RuleExpression expression =
        new RuleExpression(function != null ? RuleExpression.Kind.CALL : RuleExpression.Kind.QUERY);
    expression.operands = arguments;
    if (function != null) {
      expression.body = function.body();
      expression.slot = function.slotCount();
      expression.untyped = function.body().untyped;
    } else if (query != null) {
      expression.query = query;
      expression.untyped = query == RuleExpression.Query.BITS;
    }
    return expression;
  }

  private RuleExpression createVariable(
      String name, RuleExpression.Kind kind, RuleExpression annotation) {
    if (inPattern && !variables.contains(name)) {
      variables.add(name);
    }
    RuleExpression expression = new RuleExpression(kind);
    expression.slot = findSlot(name);
    expression.type = annotation.type;
    return expression;
  }

  private int findSlot(String name) {
    int slot = variables.lastIndexOf(name);
    if (slot < 0) {
      throw scanner.createError("undefined variable '" + name + "'");
    }
    return slot;
  }

  private static RuleExpression createOperation(Op op, RuleExpression... operands) {
    return RuleExpression.ofOperation(op, Type.VOID, RuleExpression.NO_SLOT, operands);
  }
}
