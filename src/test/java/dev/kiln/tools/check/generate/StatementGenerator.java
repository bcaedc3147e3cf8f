package dev.kiln.tools.check.generate;

import static dev.kiln.tools.check.generate.Statement.ofBlock;
import static dev.kiln.tools.check.generate.Statement.ofLine;
import static dev.kiln.tools.check.generate.Statement.ofRequired;

import dev.kiln.tools.check.generate.ProgramGenerator.ArrayVariable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Generates assignments, memory accesses, calls and nested control flow in which all loops
 * terminate.
 */
final class StatementGenerator {
  /** A function that takes a uint and an inout uint. */
  record Callee(String name, GlslScalarType result, boolean usesSubgroupOps) {}

  /** The statement kinds that are more frequent in a control-flow-heavy program. */
  private static final List<Integer> CONTROL_FLOW_KINDS =
      List.of(0, 1, 2, 3, 4, 6, 7, 8, 15, 18, 18);

  private static final int MAX_DEPTH = 4;
  private static final int MAX_LOOP_DEPTH = 3;

  private final StageTemplate stage;
  private final RandomChoices random;
  private final boolean controlFlowHeavy;
  private final boolean isPure;
  private final ExpressionGenerator expressions;
  private final IndexExpressions indices;
  private final @Nullable AggregateStatements aggregates;
  private final List<Variable> scope;
  private final List<ArrayVariable> arrays;
  private final List<Variable> inexactSums;
  private final List<Callee> callees;
  private final @Nullable GlslScalarType result;
  private int remainingCount;
  private int loopDepth;
  private boolean canBreak;

  /**
   * The {@code result} type is null for {@code main}, which must not return before its barriers and
   * stores.
   */
  StatementGenerator(
      ProgramGenerator program, @Nullable GlslScalarType result, int statementCount) {
    stage = program.stage;
    random = program.random;
    controlFlowHeavy = program.controlFlowHeavy;
    isPure = program.isPure;
    expressions = program.expressions;
    indices = program.indices;
    aggregates = program.aggregates;
    scope = program.scope;
    arrays = program.arrays;
    inexactSums = program.inexactSums;
    callees = List.copyOf(program.callees);
    this.result = result;
    this.remainingCount = statementCount;
  }

  List<Statement> generateFunctionBody() {
    List<Statement> body = new ArrayList<>();
    while (remainingCount > 0) {
      boolean converges =
          result == null
              && !isPure
              && stage.convergentStatements.length > 0
              && random.nextOneIn(10);
      body.add(
          converges ? generateStageStatement(stage.convergentStatements) : generateStatement(0));
    }
    return body;
  }

  /** Generates statements that are valid in divergent control flow. */
  List<Statement> generateNestedBody() {
    List<Statement> body = new ArrayList<>();
    while (remainingCount > 0) {
      body.add(generateStatement(0));
    }
    return body;
  }

  private List<Statement> generateBody(int depth) {
    List<Statement> body = new ArrayList<>();
    for (int count = random.nextIntInclusive(1, 4);
        count > 0 && (remainingCount > 0 || body.isEmpty());
        count--) {
      body.add(generateStatement(depth));
    }
    return body;
  }

  private Statement generateStatement(int depth) {
    remainingCount--;
    boolean nests = depth < MAX_DEPTH && remainingCount > 0;
    if (aggregates != null && random.nextOneIn(4)) {
      return aggregates.generateStatement(
          chooseTarget(GlslScalarType.UINT).name(),
          () -> nests ? generateBody(depth + 1) : List.of());
    }
    return switch (controlFlowHeavy && random.nextOneIn(3)
        ? random.chooseElement(CONTROL_FLOW_KINDS)
        : random.nextInt(20)) {
      case 0, 1, 2 -> nests ? generateIf(depth + 1) : generateAssignment();
      case 3, 4, 5 ->
          nests && loopDepth < MAX_LOOP_DEPTH ? generateLoop(depth + 1) : generateAssignment();
      case 6 -> nests ? generateSwitch(depth + 1) : generateAssignment();
      case 7, 8, 9 -> generateJump(depth + 1);
      case 10 -> generateCall();
      case 11, 12 -> arrays.isEmpty() ? generateAssignment() : generateArrayAccess();
      case 13 -> isPure ? generateAssignment() : generateMemoryAccess();
      case 14 -> {
        if (controlFlowHeavy) {
          yield generateAssignment();
        }
        Variable sum = random.chooseElement(inexactSums);
        yield ofLine(sum.name() + " += " + expressions.generateInexact(sum.type()) + ";");
      }
      case 15 -> generateSwap();
      case 18 -> generateChainedAssignment();
      case 16, 17 ->
          isPure || stage.divergentStatements.length == 0
              ? generateAssignment()
              : generateStageStatement(stage.divergentStatements);
      default -> generateAssignment();
    };
  }

  private Statement generateAssignment() {
    Variable target =
        controlFlowHeavy && !random.nextOneIn(5)
            ? chooseTarget(GlslScalarType.UINT)
            : chooseTarget();
    String operator = target.type().isInteger() ? random.chooseElement("=", "+=", "^=", "-=") : "=";
    return ofLine(
        "%s %s %s;"
            .formatted(
                target.name(),
                operator,
                expressions.generateValue(target.type(), target.uniform())));
  }

  /** In a loop, a swap produces phis that read each other. */
  private Statement generateSwap() {
    Variable first = chooseTarget();
    Variable second = chooseTarget(first.type());
    return ofLine(
        "{ %s t = %s; %2$s = %s; %3$s = t; }"
            .formatted(first.type().glslName, first.name(), second.name()));
  }

  /** A chained assignment produces phis that have the same operand on one edge. */
  private Statement generateChainedAssignment() {
    return ofLine(
        "%s = %s = %s;"
            .formatted(
                chooseTarget(GlslScalarType.UINT).name(),
                chooseTarget(GlslScalarType.UINT).name(),
                expressions.generateValue(GlslScalarType.UINT, false)));
  }

  private Statement generateIf(int depth) {
    String head = "if (" + generateCondition() + ") {";
    if (random.nextOneIn(2)) {
      return ofBlock(head, generateBody(depth), "}");
    }
    return ofBlock(
        "",
        List.of(
            ofRequired(head, generateBody(depth), ""),
            ofRequired("} else {", generateBody(depth), "}")),
        "");
  }

  private Statement generateLoop(int depth) {
    String counter = "n" + loopDepth++;
    boolean uniform = random.nextOneIn(2);
    String count =
        random.nextOneIn(3)
            ? random.nextIntInclusive(1, 4) + "u"
            : random
                .chooseElement("(%s & 3u)", "(%s & 3u)", "min(%s & 3u, 2u)", "min(%s & 7u, 3u)")
                .formatted(expressions.generateValue(GlslScalarType.UINT, uniform));
    scope.add(new Variable(counter, GlslScalarType.UINT, uniform, false));
    boolean couldBreak = canBreak;
    canBreak = true;
    List<Statement> body = generateBody(depth);
    canBreak = couldBreak;
    scope.removeLast();
    loopDepth--;
    String start = "uint " + counter + " = 0u;";
    return switch (random.nextInt(4)) {
      case 0 ->
          ofBlock("{ " + start + " do {", body, "} while (++" + counter + " < " + count + "); }");
      case 1 ->
          ofBlock(
              "{ " + start + " while (true) { if (" + counter + "++ >= " + count + ") break;",
              body,
              "} }");
      default ->
          ofBlock(
              "for (" + start + " " + counter + " < " + count + "; " + counter + "++) {",
              body,
              "}");
    };
  }

  /**
   * Whether lanes that fall through reconverge with those of the next case is
   * implementation-defined, so such switches contain no subgroup operations.
   */
  private Statement generateSwitch(int depth) {
    String head =
        "switch ("
            + expressions.generateValue(GlslScalarType.UINT, random.nextOneIn(3))
            + " % 5u) {";
    boolean usedSubgroupOps = expressions.usesSubgroupOps;
    boolean couldBreak = canBreak;
    boolean fallsThrough = random.nextOneIn(2);
    expressions.usesSubgroupOps &= !fallsThrough;
    canBreak = true;
    List<String> labels = new ArrayList<>(List.of("case 0u:", "case 1u:", "case 3u:", "default:"));
    List<Statement> cases = new ArrayList<>();
    for (int count = random.nextIntInclusive(2, labels.size()); count > 0; count--) {
      String end = fallsThrough && count > 1 && random.nextOneIn(2) ? "}" : "} break;";
      cases.add(
          ofBlock(labels.remove(random.nextInt(labels.size())) + " {", generateBody(depth), end));
    }
    expressions.usesSubgroupOps = usedSubgroupOps;
    canBreak = couldBreak;
    return ofBlock(head, cases, "}");
  }

  private Statement generateJump(int depth) {
    List<String> jumps = new ArrayList<>();
    if (canBreak) {
      jumps.add("break;");
    }
    if (loopDepth > 0) {
      jumps.add("continue;");
    }
    if (result != null) {
      jumps.add("return " + expressions.generateValue(result, false) + ";");
    }
    if (jumps.isEmpty()) {
      return generateAssignment();
    }
    List<Statement> body =
        random.nextOneIn(2) && depth <= MAX_DEPTH ? generateBody(depth) : new ArrayList<>();
    body.add(ofLine(random.chooseElement(jumps)));
    return ofBlock("if (" + generateCondition() + ") {", body, "}");
  }

  private Statement generateCall() {
    List<Callee> candidates =
        callees.stream().filter(f -> expressions.usesSubgroupOps || !f.usesSubgroupOps).toList();
    if (candidates.isEmpty() || loopDepth > 1) {
      return generateAssignment();
    }
    Callee callee = random.chooseElement(candidates);
    String argument = expressions.generateValue(GlslScalarType.UINT, random.nextOneIn(2));
    return ofLine(
        "{ uint t = %s; %s = %s(%s, t); %1$s ^= t; }"
            .formatted(
                chooseTarget(GlslScalarType.UINT).name(),
                chooseTarget(callee.result).name(),
                callee.name,
                argument));
  }

  private Statement generateArrayAccess() {
    ArrayVariable array = random.chooseElement(arrays);
    String element = array.name() + "[" + indices.generateIndex(array.length()) + "]";
    return ofLine(
        random.nextOneIn(2)
            ? element + " = " + expressions.generateValue(array.type(), random.nextOneIn(3)) + ";"
            : chooseTarget(array.type()).name() + " = " + element + ";");
  }

  private Statement generateMemoryAccess() {
    String privateElement = "own[id * 4u + uint(" + indices.generateIndex(4) + ")]";
    String value = expressions.generateValue(GlslScalarType.UINT, random.nextOneIn(3));
    String variable = chooseTarget(GlslScalarType.UINT).name();
    List<String> commutativeOps = List.of("Add", "Xor", "Max", "Or");
    int counter = random.nextInt(commutativeOps.size());
    return ofLine(
        switch (random.nextInt(5)) {
          case 0 -> variable + " ^= " + privateElement + ";";
          case 1 ->
              "%s = atomic%s(%s, %s);"
                  .formatted(
                      variable,
                      random.chooseElement("Add", "Min", "Exchange"),
                      privateElement,
                      value);
          case 2 ->
              "atomic%s(counters[%d], %s);".formatted(commutativeOps.get(counter), counter, value);
          case 3 -> indices.generateAdjacentAccesses("own[id * 4u + ($i)]", 4, variable);
          default -> privateElement + " = " + value + ";";
        });
  }

  private Statement generateStageStatement(String[] patterns) {
    return ofLine(
        expressions.generateStatement(
            random
                .chooseElement(patterns)
                .replace("$v", chooseTarget(GlslScalarType.UINT).name())));
  }

  private String generateCondition() {
    return expressions.generateValue(GlslScalarType.BOOL, random.nextOneIn(3));
  }

  private Variable chooseTarget() {
    return random.chooseElement(scope.stream().filter(Variable::writable).toList());
  }

  private Variable chooseTarget(GlslScalarType type) {
    return random.chooseElement(
        scope.stream().filter(v -> v.writable() && v.type() == type && !v.uniform()).toList());
  }
}
