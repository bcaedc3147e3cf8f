package dev.kiln.tools.check.generate;

import static dev.kiln.tools.check.generate.Statement.ofLine;
import static dev.kiln.tools.check.generate.Statement.ofRequired;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Generates one shader for each stage and seed. Its variables are initialized from the inputs,
 * updated by random statements and stored at the end, so all of them are live throughout.
 */
public final class ProgramGenerator {
  /** A private array of scalars. */
  record ArrayVariable(String name, GlslScalarType type, int length) {}

  private static final String PRELUDE =
      """
      #version 460
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_shader_subgroup_extended_types_int8 : require
      #extension GL_EXT_shader_subgroup_extended_types_int16 : require
      #extension GL_EXT_shader_subgroup_extended_types_int64 : require
      #extension GL_EXT_shader_subgroup_extended_types_float16 : require
      #extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_KHR_shader_subgroup_ballot : require
      #extension GL_EXT_demote_to_helper_invocation : require
      #extension GL_KHR_shader_subgroup_quad : require
      #extension GL_KHR_shader_subgroup_shuffle : require
      #extension GL_KHR_shader_subgroup_vote : require
      layout(push_constant) uniform Pushed { uint pushed[32]; };
      layout(binding = 0) uniform Table { uvec4 table[64]; };
      layout(binding = 1) readonly buffer Words { uint words[]; };
      layout(binding = 2) buffer Scratch { uint counters[4]; uint own[]; };
      uint id;
      uint high(uint a, uint b) { uint h, l; umulExtended(a, b, h, l); return h; }
      int high(int a, int b) { int h, l; imulExtended(a, b, h, l); return h; }
      uint carry(uint a, uint b) { uint c; uint s = uaddCarry(a, b, c); return s ^ c; }
      uint borrow(uint a, uint b) { uint c; uint s = usubBorrow(a, b, c); return s ^ c; }
      uint64_t widen(uint a) { return pack64(uvec2(a * 0x9e3779b9u, a)) >> (a & 32u); }
      uint activeLane(bool last) {
        uvec4 here = subgroupBallot(true);
        uint a = subgroupBallotFindMSB(here), b = subgroupBallotFindLSB(here);
        return last ? a : b;
      }\
      """;

  private static final List<Integer> WORKGROUP_SIZES = List.of(5, 8, 13, 19, 32, 37);

  private static final int GROUP_STATEMENT_COUNT = 3;
  private static final int GROUP_HASH_COUNT = 8;

  final StageTemplate stage;
  final RandomChoices random;

  /** Whether the program consists mostly of control flow and copies, which produces many phis. */
  final boolean controlFlowHeavy;

  /**
   * Whether statements avoid writable memory and stage-specific side effects. In a long fragment
   * shader, these would discard every pixel, or use an undefined load of a helper invocation as an
   * index.
   */
  final boolean isPure;

  final ExpressionGenerator expressions;
  final IndexExpressions indices;
  final @Nullable AggregateStatements aggregates;
  final List<Variable> scope = new ArrayList<>();
  final List<ArrayVariable> arrays = new ArrayList<>();

  /** Float variables that accumulate inexact terms and that no expression reads. */
  final List<Variable> inexactSums = new ArrayList<>();

  final List<StatementGenerator.Callee> callees = new ArrayList<>();

  private final ProgramSize size;
  private final List<GlslScalarType> types = new ArrayList<>();
  private final List<Statement> declarations = new ArrayList<>();
  private final List<Statement> initializers = new ArrayList<>();
  private final List<Statement> members = new ArrayList<>();
  private final List<Statement> stores = new ArrayList<>();

  private ProgramGenerator(StageTemplate stage, long seed, ProgramSize size) {
    this.size = size;
    isPure = size != ProgramSize.SMALL && stage == StageTemplate.FRAGMENT;
    this.stage = stage;
    random = new RandomChoices(seed);
    controlFlowHeavy = random.nextOneIn(2);
    expressions =
        new ExpressionGenerator(random, types, scope, !stage.hasWorkgroup(), controlFlowHeavy);
    indices = new IndexExpressions(random, expressions);
    aggregates =
        !isPure && random.nextOneIn(3)
            ? new AggregateStatements(random, expressions, indices, stage)
            : null;
  }

  public static Statement generate(StageTemplate stage, long seed, ProgramSize size) {
    return new ProgramGenerator(stage, seed, size).generateProgram();
  }

  private Statement generateProgram() {
    for (GlslScalarType type : GlslScalarType.values()) {
      if (type == GlslScalarType.BOOL
          || type.bits == Integer.SIZE
          || (!controlFlowHeavy && random.nextOneIn(type == GlslScalarType.DOUBLE ? 10 : 4))) {
        types.add(type);
      }
    }
    declarations.add(ofRequired(IndexExpressions.DECLARATION));
    declareVariables();
    if (aggregates != null) {
      declarations.addAll(aggregates.generateDeclarations());
      initializers.add(aggregates.generateInitialization());
      addResultStore("recordHash", GlslScalarType.UINT, aggregates.generateHash());
    }
    boolean usesSubgroupOps = random.nextOneIn(2) && stage.hasPredictableSubgroups();
    for (int count = random.nextInt(3); count > 0; count--) {
      declareFunction(usesSubgroupOps && random.nextOneIn(2));
    }
    expressions.usesSubgroupOps = usesSubgroupOps;
    List<Statement> main = new ArrayList<>();
    main.add(ofRequired("id = uint(" + stage.invocationId + "); " + stage.prologue));
    main.addAll(initializers);
    main.addAll(
        new StatementGenerator(this, null, random.nextIntInclusive(6, 22)).generateFunctionBody());
    if (size != ProgramSize.SMALL) {
      main.addAll(generateGroups(random.nextIntInclusive(size.minGroupCount, size.maxGroupCount)));
    }
    main.addAll(stores);
    main.add(ofRequired(stage.getEpilogue()));
    return ofRequired(
        "",
        List.of(
            ofRequired(PRELUDE),
            ofRequired(stage.getDirectives()),
            ofRequired(
                stage.hasWorkgroup()
                    ? "layout(local_size_x = " + random.chooseElement(WORKGROUP_SIZES) + ") in;"
                    : ""),
            ofRequired(stage.declarations),
            ofRequired(
                "struct Result { "
                    + members.stream().map(Statement::head).collect(Collectors.joining(" "))
                    + " };"),
            ofRequired("layout(binding = 3) buffer Results { Result results[]; };"),
            ofRequired("", declarations, ""),
            ofRequired("void main() {", main, "}")),
        "");
  }

  /**
   * Generates the body of a long program. A hash after each group keeps the group live, and adds
   * vector loads, whose components the back end numbers after the IR instructions.
   */
  private List<Statement> generateGroups(int groupCount) {
    String hash = declareGlobal("groupHash", GlslScalarType.UINT, false, "id").name();
    List<Statement> groups = new ArrayList<>();
    for (int group = 0; group < groupCount; group++) {
      groups.addAll(new StatementGenerator(this, null, GROUP_STATEMENT_COUNT).generateNestedBody());
      for (int i = 0; i < GROUP_HASH_COUNT; i++) {
        groups.add(
            ofLine(
                "{ uvec4 t = table[%s & 63u]; %1$s = ((%1$s + t.x) * 31u ^ t.y) + (t.z ^ %s) * t.w; }"
                    .formatted(hash, expressions.generateValue(GlslScalarType.UINT, false))));
      }
    }
    // Branches around all groups produce the longest jump distances.
    return random.nextOneIn(2)
        ? groups
        : List.of(
            ofRequired(
                "for (uint trip = 0u; trip < opaque(1u); trip++) { if (id % 3u != trip) {",
                groups, "} }"));
  }

  private void declareVariables() {
    for (GlslScalarType type : types) {
      declareVariable(type, false);
      if (type.isFloat()) {
        declarations.add(
            ofRequired(
                "%s tame(%1$s x) { return floor(clamp(x, %1$s(-8), %1$s(8)) * %1$s(4)) * %1$s(0.25); }"
                    .formatted(type.glslName)));
        // The initial value is inexact, so that its error bound always permits reassociation of the
        // terms.
        String rounded =
            type.formatConstructor("id % 3u * 2u + 3u") + " * " + type.formatConstructor("0.7");
        inexactSums.add(declareGlobal("sum" + type.bits, type, false, rounded));
      }
    }
    declareVariable(GlslScalarType.UINT, true);
    for (int count =
            controlFlowHeavy
                ? random.nextIntInclusive(1, 4)
                : random.nextOneIn(10)
                    ? random.nextIntInclusive(25, 70)
                    : random.nextIntInclusive(1, 9);
        count > 0;
        count--) {
      declareVariable(
          controlFlowHeavy || random.nextOneIn(3)
              ? GlslScalarType.UINT
              : random.chooseElement(types),
          random.nextOneIn(3));
    }
    for (int count = controlFlowHeavy ? 0 : random.nextInt(5) / 2; count > 0; count--) {
      declareArray(
          random.chooseElement(types),
          random.nextOneIn(4) ? random.nextIntInclusive(9, 40) : random.nextIntInclusive(3, 6));
    }
  }

  private void declareVariable(GlslScalarType type, boolean uniform) {
    scope.add(
        declareGlobal(
            (uniform ? "u" : "v") + scope.size(),
            type,
            uniform,
            expressions.generateInput(type, uniform)));
  }

  private Variable declareGlobal(
      String name, GlslScalarType type, boolean uniform, String initialValue) {
    declarations.add(
        ofRequired(type.glslName + " " + name + " = " + type.formatConstructor(1) + ";"));
    initializers.add(ofLine(name + " = " + initialValue + ";"));
    addResultStore(name, type, name);
    return new Variable(name, type, uniform, true);
  }

  private void declareArray(GlslScalarType type, int length) {
    String name = "a" + arrays.size();
    arrays.add(new ArrayVariable(name, type, length));
    declarations.add(ofRequired(type.glslName + " " + name + "[" + length + "];"));
    String element =
        type == GlslScalarType.BOOL
            ? "(i + id) % 3u == 0u"
            : type.formatConstructor("(i * 3u + id) & 7u");
    initializers.add(
        ofRequired("for (uint i = 0u; i < %du; i++) %s[i] = %s;".formatted(length, name, element)));
    addResultStore(name, type, name + "[id % " + length + "u]");
  }

  private void addResultStore(String member, GlslScalarType type, String value) {
    GlslScalarType stored = type == GlslScalarType.BOOL ? GlslScalarType.UINT : type;
    members.add(ofRequired(stored.glslName + " " + member + ";"));
    stores.add(ofLine("results[id]." + member + " = " + stored.formatConstructor(value) + ";"));
  }

  private void declareFunction(boolean usesSubgroupOps) {
    var callee =
        new StatementGenerator.Callee(
            "f" + callees.size(), random.chooseElement(types), usesSubgroupOps);
    expressions.usesSubgroupOps = usesSubgroupOps;
    scope.add(new Variable("p", GlslScalarType.UINT, true, false));
    scope.add(new Variable("q", GlslScalarType.UINT, false, true));
    List<Statement> body =
        new StatementGenerator(this, callee.result(), random.nextIntInclusive(2, 7))
            .generateFunctionBody();
    String end = "  return " + expressions.generateValue(callee.result(), false) + ";\n}";
    scope.subList(scope.size() - 2, scope.size()).clear();
    declarations.add(
        Statement.ofBlock(
            "%s %s(uint p, inout uint q) {".formatted(callee.result().glslName, callee.name()),
            body,
            end));
    callees.add(callee);
  }
}
