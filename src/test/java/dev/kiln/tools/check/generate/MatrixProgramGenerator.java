package dev.kiln.tools.check.generate;

import static dev.kiln.tools.check.generate.Statement.ofBlock;
import static dev.kiln.tools.check.generate.Statement.ofLine;
import static dev.kiln.tools.check.generate.Statement.ofRequired;

import java.util.ArrayList;
import java.util.List;

/**
 * Generates a compute shader whose variables are cooperative matrices. Its control flow is uniform
 * in each subgroup, except for conditions on single elements, and its results do not depend on
 * which invocation owns an element. Floats are small integers, so that most sums are exact.
 */
public final class MatrixProgramGenerator {
  /** The component types of A, B and the accumulator. */
  private static final List<List<String>> TYPES =
      List.of(
          List.of("int8_t", "int8_t", "int"),
          List.of("float16_t", "float16_t", "float"),
          List.of("uint8_t", "int8_t", "int"),
          List.of("float16_t", "float16_t", "float16_t"),
          List.of("bfloat16_t", "bfloat16_t", "float"));

  private static final int SUM_COUNT = 4;
  private static final int MAX_DEPTH = 3;

  private final RandomChoices random;
  private final List<String> types;
  private int remainingCount;
  private int loopDepth;

  private MatrixProgramGenerator(long seed) {
    random = new RandomChoices(seed);
    types = random.chooseElement(TYPES);
    remainingCount = random.nextIntInclusive(6, 24);
  }

  public static Statement generate(long seed) {
    return new MatrixProgramGenerator(seed).generateProgram();
  }

  private Statement generateProgram() {
    List<Statement> main = new ArrayList<>();
    main.add(ofRequired(formatInitialization()));
    main.add(ofRequired("A a; B b; " + generateLoad("a", "left") + generateLoad("b", "right")));
    for (int i = 0; i < SUM_COUNT; i++) {
      main.add(ofRequired("C c%d = C(T(%d));".formatted(i, random.nextInt(3) / 2)));
    }
    while (remainingCount > 0) {
      main.add(generateStatement(0));
    }
    for (int i = 0; i < SUM_COUNT; i++) {
      main.add(
          ofLine(
              "coopMatStore(c%d, results, origin + %d, 16, %d);"
                  .formatted(i, 256 * i, random.nextInt(2))));
    }
    return ofRequired(
        "", List.of(ofRequired(generatePrelude()), ofRequired("void main() {", main, "}")), "");
  }

  private String generatePrelude() {
    boolean isInteger = types.getLast().equals("int");
    return """
    #version 460
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_bfloat16 : require
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_KHR_shader_subgroup_basic : require
    #define A coopmat<%1$s, gl_ScopeSubgroup, %4$d, %6$d, gl_MatrixUseA>
    #define B coopmat<%2$s, gl_ScopeSubgroup, %6$d, %5$d, gl_MatrixUseB>
    #define C coopmat<T, gl_ScopeSubgroup, %4$d, %5$d, gl_MatrixUseAccumulator>
    #define T %3$s
    layout(local_size_x = 32) in;
    layout(binding = 0) readonly buffer Words { uint words[]; };
    layout(binding = 1) writeonly buffer Results { T results[]; };
    shared %1$s left[1088];
    shared %2$s right[1088];
    shared T addends[576];
    uint state;
    uint next() { state = state * 0x9e3779b1u + 1u; return state >> 16; }
    int generate(uint i) { return int(i * (words[0] ^ 0x85ebca6bu) * i >> %7$du) - 1; }
    void addProduct(A a, B b, inout C c) { if (next() %% 3u == 0u) return; c = coopMatMulAdd(a, b, c); }\
    """
        .formatted(
            types.get(0),
            types.get(1),
            types.get(2),
            random.nextOneIn(4) ? 16 : 8,
            random.nextOneIn(6) ? 8 : 16,
            isInteger || random.nextOneIn(5) ? 32 : 16,
            isInteger ? 24 : 30);
  }

  private String formatInitialization() {
    return """
    for (uint i = gl_LocalInvocationIndex; i < 1088u; i += 32u) {
      left[i] = %s(generate(i)); right[i] = %s(generate(i + 7u)); if (i < 576u) addends[i] = T(generate(i + 9u));
    }
    barrier();
    state = (words[1] ^ 5u) + gl_SubgroupID;
    uint origin = ((gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z) * 4u + gl_SubgroupID) * 1024u;\
    """
        .formatted(types.get(0), types.get(1));
  }

  private Statement generateStatement(int depth) {
    remainingCount--;
    boolean nests = depth < MAX_DEPTH && remainingCount > 0;
    String target = chooseSum();
    return switch (random.nextInt(nests ? 20 : 13)) {
      case 0 -> ofLine(generateLoad("a", "left"));
      case 1 ->
          ofLine(
              random.nextOneIn(2) ? generateLoad("b", "right") : generateLoad(target, "addends"));
      case 2 ->
          ofLine(
              target
                  + " = coopMatMulAdd(a, b, "
                  + random.chooseElement(chooseSum(), "C(T(0))")
                  + ");");
      case 3 -> ofLine(generateUpdate(target));
      case 4 -> ofLine("{ C t = %s; %1$s = %s; %2$s = t; }".formatted(target, chooseSum()));
      case 5 -> ofLine(target + " = " + chooseSum() + ";");
      case 6 -> ofLine("addProduct(a, b, " + target + ");");
      case 7, 8 ->
          loopDepth == 0
              ? generateProduct(target)
              : ofBlock(
                  "if (next() % 3u == 0u) {",
                  List.of(generateProduct(target)),
                  random.chooseElement("break; }", "continue; }"));
      case 13, 14 -> ofBlock("if (next() % 3u != 0u) {", generateBody(depth + 1), "}");
      case 15, 16 ->
          ofBlock(
              "",
              List.of(
                  ofRequired("if (next() % 2u == 0u) {", generateBody(depth + 1), ""),
                  ofRequired("} else {", generateBody(depth + 1), "}")),
              "");
      case 17, 18, 19 -> generateLoop(depth + 1);
      default -> generateProduct(target);
    };
  }

  private static Statement generateProduct(String target) {
    return ofLine("%s = coopMatMulAdd(a, b, %1$s);".formatted(target));
  }

  private String generateUpdate(String target) {
    return random
        .chooseElement(
            "$c = -$c;",
            "$c = $c - $d;",
            "$c = $c * T(2);",
            "for (int i = 0; i < $c.length(); i++) $c[i] = clamp($c[i], T(-9), T(9));",
            "for (int i = 0; i < $c.length(); i++) for (int n = 0; n < 2 && $c[i] > T(3); n++)"
                + " $c[i] -= T(5);",
            "if ($c[0] > T(0)) { C t = $c; $c = $d; $d = $c; $c = t; }")
        .replace("$c", target)
        .replace("$d", chooseSum());
  }

  private List<Statement> generateBody(int depth) {
    List<Statement> body = new ArrayList<>();
    for (int count = random.nextIntInclusive(1, 3); count > 0; count--) {
      body.add(generateStatement(depth));
    }
    return body;
  }

  private Statement generateLoop(int depth) {
    String counter = "n" + loopDepth++;
    List<Statement> body = generateBody(depth);
    loopDepth--;
    String count = random.chooseElement("2u", "next() % 4u", "next() % 4u");
    return random.nextOneIn(3)
        ? ofBlock(
            "{ uint %s = 0u; do {".formatted(counter),
            body,
            "} while (++%s < %s); }".formatted(counter, count))
        : ofBlock("for (uint %s = 0u; %1$s < %s; %1$s++) {".formatted(counter, count), body, "}");
  }

  private String generateLoad(String target, String array) {
    return "coopMatLoad(%s, %s, %s, 32, %d);"
        .formatted(
            target, array, random.chooseElement("0", "32", "next() % 4u * 16u"), random.nextInt(2));
  }

  private String chooseSum() {
    return "c" + random.nextInt(random.nextOneIn(2) ? 2 : SUM_COUNT);
  }
}
