package dev.kiln.tools.check.generate;

import java.util.List;

/**
 * Generates expressions that have no side effects and whose value Vulkan defines. Floats are
 * multiples of 0.25 in [-8, 8], so arithmetic on them is exact and can control a branch; only
 * {@link #generateInexact} rounds.
 *
 * <p>A placeholder in a pattern is a dollar sign and a letter: {@code a} is an expression of the
 * result type, {@code l} a leaf of that type, {@code u}, {@code i}, {@code f} and {@code b} a uint,
 * int, float and bool, {@code k} a constant, {@code d} a divisor, {@code s} a shift count, {@code
 * P} a mask of all bits except the highest, {@code M} the index of the highest bit and {@code T}
 * the type name.
 */
final class ExpressionGenerator {
  private static final List<String> INTEGER =
      parsePatterns(
          """
          ($a + $a); ($a - $a); ($a * $a); ($a + $k); ($a * $k); ($a & $a); ($a | $a); ($a ^ $a);
          ($a & $k); (~$a); (-$a); min($a, $a); max($a, $a); ($b ? $a : $a); mix($a, $a, $b);
          ($a << ($u & $Mu)); ($a >> ($u & $Mu)); ($a << $s); ($a >> $s); ($l * $l + $a);
          ($a / (($a & $T(63)) + $T(1))); (($a & $P) % (($a & $P) | $T(1)));
          ($a / $d); (($a & $P) % $d); clamp($a, $T(3), $T(100)); $T($b)\
          """);
  private static final List<String> SIGNED =
      parsePatterns("abs($a); sign($a); ($a / ($T(-2) - ($a & $T(31))))");
  private static final List<String> UNSIGNED =
      parsePatterns("($a / ($a | $T(1))); ($a % ($a | $T(1)))");
  private static final List<String> DWORD =
      parsePatterns(
          """
          $T(bitCount($a)); $T(findLSB($a)); $T(findMSB($a)); bitfieldReverse($a);
          bitfieldExtract($a, $i & 15, $i & 15); bitfieldExtract($a, 8, 8);
          bitfieldExtract($a, 5, 20); bitfieldInsert($a, $a, $i & 15, $i & 15);
          bitfieldInsert($a, $a, 4, 9); $T(high($u, $u)); $T(high($i, $i)); $T(carry($u, $u));
          $T(borrow($u, $u)); $T(floatBitsToUint(abs($f) + 1.0)); (($a << 16) >> 16);
          (($a >> 8) & $T(255)); $T(uvec4($u, $u, $u, $u)[$u & 3u]);
          $T(packHalf2x16(vec2(abs($f) + 1.0, -1.0 - abs($f))))\
          """);
  private static final List<String> FLOAT =
      parsePatterns(
          """
          ($a + $a); ($a - $a); ($l * $l); ($l * $l + $a); fma($l, $l, $a); (-$a); abs($a);
          min($a, $a); max($a, $a); floor($a); ceil($a); trunc($a); roundEven($a); fract($a);
          sign($a); step($a, $a); clamp($a, $T(0), $T(1)); ($b ? $a : $a); ($a * $T(0.5));
          $T($b); ldexp($l, $i & 1)\
          """);
  private static final List<String> INEXACT =
      parsePatterns(
          """
          $a / (abs($a) + $T(0.3)); sqrt(abs($a) + $T(0.1)); inversesqrt(abs($a) + $T(0.1));
          mix($l, $l, $T(0.3)); $a * $T(0.7) + $l * $T(1.3); mod($l + $T(0.1), $T(3));
          smoothstep($T(-9), $T(9), $l); $T(exp2(float($l) * 0.3)); $T(log2(abs($f) + 0.2));
          $T(sin(float($l) * 0.3)); $T(cos(float($l) * 0.3)); $T(pow(abs($f) + 0.5, 0.7));
          $T(float($u) * 1e-9); $T(length(vec3($f, $f, 1.0)))\
          """);
  private static final List<String> LOGIC =
      parsePatterns(
          "($b && $b); ($b || $b); ($b != $b); (!$b); (($u & 1u) == 0u); (($u & 7u) < 5u)");
  private static final List<String> SIMPLE =
      parsePatterns("$l; $l; ($l + $k); ($l >> 3); ($l * $T(5) + $l); $T(words[uint($l) & 255u])");
  private static final List<String> SIMPLE_CONDITIONS =
      parsePatterns("((($l >> $s) & 1u) != 0u); (($l & 3u) == 1u); ($l < $l); $b");
  private static final List<String> SUBGROUP_ARITHMETIC =
      parsePatterns(
          """
          subgroupAdd($a); subgroupMin($a); subgroupMax($a); subgroupInclusiveAdd($a);
          subgroupExclusiveAdd($a); subgroupInclusiveMin($a); subgroupInclusiveMax($a);
          subgroupBroadcastFirst($a); subgroupShuffle($a, activeLane($b))\
          """);
  private static final List<String> SUBGROUP_INTEGER =
      parsePatterns(
          """
          subgroupAnd($a); subgroupOr($a); subgroupXor($a); subgroupMul($a | $T(1));
          subgroupExclusiveOr($a); subgroupInclusiveXor($a); subgroupExclusiveMax($a);
          $T(subgroupBallot($b).x); $T(subgroupBallotExclusiveBitCount(subgroupBallot($b)));
          $T(gl_SubgroupInvocationID)\
          """);
  private static final List<String> VOTES =
      parsePatterns("subgroupAny($b); subgroupAll($b); subgroupElect(); subgroupAllEqual($u & 1u)");

  private final RandomChoices random;
  private final List<GlslScalarType> types;
  private final List<Variable> scope;
  private final boolean hasInputs;
  private final boolean prefersSimple;

  /** Whether subgroup operations are allowed at the current position. */
  boolean usesSubgroupOps;

  private boolean uniform;

  ExpressionGenerator(
      RandomChoices random,
      List<GlslScalarType> types,
      List<Variable> scope,
      boolean hasInputs,
      boolean prefersSimple) {
    this.prefersSimple = prefersSimple;
    this.hasInputs = hasInputs;
    this.random = random;
    this.types = types;
    this.scope = scope;
  }

  /** Generates an expression that can be assigned to a variable of {@code type}. */
  String generateValue(GlslScalarType type, boolean uniform) {
    this.uniform = uniform;
    if (prefersSimple && !type.isFloat() && !random.nextOneIn(10)) {
      return type == GlslScalarType.BOOL
          ? expandPattern(random.chooseElement(SIMPLE_CONDITIONS), GlslScalarType.UINT, 0)
          : expandPattern(random.chooseElement(SIMPLE), type, 0);
    }
    String value = generateExpression(type, random.nextIntInclusive(1, 2));
    return type.isFloat() ? "tame(" + value + ")" : value;
  }

  String generateInexact(GlslScalarType type) {
    uniform = random.nextOneIn(4);
    return expandPattern(random.chooseElement(INEXACT), type, 1);
  }

  /** Expands the statement {@code pattern} of a {@link StageTemplate}. */
  String generateStatement(String pattern) {
    uniform = random.nextOneIn(4);
    return expandPattern(pattern, GlslScalarType.UINT, 2);
  }

  /** Generates the initial value of a variable, which depends only on the inputs. */
  String generateInput(GlslScalarType type, boolean uniform) {
    return convertFromDword(
        type,
        generateLoad(
            uniform, uniform ? random.nextInt(32) + "u" : "id + " + random.nextInt(200) + "u"));
  }

  private String generateExpression(GlslScalarType type, int depth) {
    if (depth <= 0 || random.nextOneIn(6)) {
      return generateLeaf(type);
    }
    if (usesSubgroupOps && random.nextOneIn(7)) {
      boolean bitwise = type.isInteger() && random.nextOneIn(2);
      return expandPattern(
          random.chooseElement(
              type == GlslScalarType.BOOL
                  ? VOTES
                  : bitwise ? SUBGROUP_INTEGER : SUBGROUP_ARITHMETIC),
          type,
          1);
    }
    if (type == GlslScalarType.BOOL) {
      GlslScalarType compared = random.chooseElement(types.subList(1, types.size()));
      return random.nextOneIn(2)
          ? expandPattern(random.chooseElement(LOGIC), type, depth)
          : expandPattern(
              "($a " + random.chooseElement("<", "<=", ">", ">=", "==", "!=") + " $a)",
              compared,
              depth);
    }
    return switch (random.nextInt(8)) {
      case 0 -> generateConversion(type, depth);
      case 1 ->
          type.isFloat()
              ? generateLeaf(type)
              : expandPattern(
                  random.chooseElement(type.isSigned() ? SIGNED : UNSIGNED), type, depth);
      case 2 ->
          convertFromDword(
              type, generateLoad(uniform, generateExpression(GlslScalarType.UINT, depth - 1)));
      case 3 ->
          type.isInteger() && type.bits == Integer.SIZE
              ? expandPattern(random.chooseElement(DWORD), type, depth)
              : generateConversion(type, depth);
      default -> expandPattern(random.chooseElement(type.isFloat() ? FLOAT : INTEGER), type, depth);
    };
  }

  private String generateConversion(GlslScalarType type, int depth) {
    GlslScalarType sourceType = random.chooseElement(types);
    if (sourceType.isFloat()) {
      return type.formatConstructor(
          type.isFloat() || type.isSigned()
              ? generateLeaf(sourceType)
              : "abs(" + generateLeaf(sourceType) + ")");
    }
    String value = generateExpression(sourceType, depth - 1);
    boolean needsRangeReduction = type.isFloat() && sourceType != GlslScalarType.BOOL;
    return type.formatConstructor(
        needsRangeReduction ? value + " >> " + (sourceType.bits - 3) : value);
  }

  private String generateLoad(boolean uniform, String index) {
    return switch (random.nextInt(uniform ? 4 : 6)) {
      case 0 -> "pushed[" + random.nextInt(32) + "]";
      case 1 -> "table[(" + index + ") & 63u]." + random.chooseElement("x", "y", "z", "w");
      default ->
          hasInputs && !uniform && random.nextOneIn(3)
              ? "given[(" + index + ") % 3u]"
              : "words[(" + index + ") & 255u]";
    };
  }

  private static String convertFromDword(GlslScalarType type, String dword) {
    if (type.isFloat()) {
      return "("
          + type.formatConstructor("int(" + dword + " % 61u) - 30")
          + " * "
          + type.formatConstructor(0.25)
          + ")";
    }
    return switch (type.bits) {
      case 1 -> "((" + dword + " & 2u) != 0u)";
      case Long.SIZE -> type.formatConstructor("widen(" + dword + ")");
      default -> type.formatConstructor(dword);
    };
  }

  private String generateLeaf(GlslScalarType type) {
    List<Variable> candidates =
        scope.stream().filter(v -> v.type() == type && (v.uniform() || !uniform)).toList();
    return candidates.isEmpty() || random.nextOneIn(8)
        ? generateConstant(type)
        : random.chooseElement(candidates).name();
  }

  private String generateConstant(GlslScalarType type) {
    if (!type.isInteger()) {
      return type == GlslScalarType.BOOL
          ? random.chooseElement("true", "false")
          : type.formatConstructor(random.nextIntInclusive(-12, 12) / 4.0);
    }
    long bits =
        switch (random.nextInt(4)) {
          case 0 -> random.nextLong();
          case 1 -> (1L << random.nextInt(type.bits)) - random.nextInt(2);
          default -> random.nextIntInclusive(-4, 20);
        };
    return formatLiteral(type, bits);
  }

  private static String formatLiteral(GlslScalarType type, long bits) {
    long truncated = bits & (-1L >>> (Long.SIZE - type.bits));
    return type.formatConstructor(
        "0x" + Long.toHexString(truncated) + (type.bits == Long.SIZE ? "ul" : "u"));
  }

  private String expandPattern(String pattern, GlslScalarType type, int depth) {
    var text = new StringBuilder();
    for (int i = 0; i < pattern.length(); i++) {
      text.append(
          pattern.charAt(i) == '$'
              ? expandPlaceholder(pattern.charAt(++i), type, depth - 1)
              : pattern.charAt(i));
    }
    // Lavapipe rounds double-precision ties toward zero: 1.5 becomes 1.
    boolean avoidsTies = type == GlslScalarType.DOUBLE && pattern.startsWith("roundEven");
    return (avoidsTies ? text.insert(text.length() - 1, " + 0.125lf") : text).toString();
  }

  private Object expandPlaceholder(char letter, GlslScalarType type, int depth) {
    return switch (letter) {
      case 'a' -> generateExpression(type, depth);
      case 'l' -> generateLeaf(type);
      case 'u' -> generateExpression(GlslScalarType.UINT, depth);
      case 'i' -> generateExpression(GlslScalarType.INT, depth);
      case 'f' -> generateLeaf(GlslScalarType.FLOAT);
      case 'b' -> generateExpression(GlslScalarType.BOOL, depth);
      case 'k' -> generateConstant(type);
      case 'd' ->
          type.formatConstructor(
              random.nextOneIn(3) ? 1 << random.nextInt(7) : random.nextIntInclusive(3, 127));
      case 's' -> random.nextInt(type.bits);
      case 'P' -> formatLiteral(type, -1L >>> (Long.SIZE + 1 - type.bits));
      case 'M' -> type.bits - 1;
      default -> type.glslName;
    };
  }

  private static List<String> parsePatterns(String text) {
    return List.of(text.split(";\\s*", -1));
  }
}
