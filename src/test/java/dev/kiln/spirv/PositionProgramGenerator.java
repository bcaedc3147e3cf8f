package dev.kiln.spirv;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Generates GLSL statements that compute {@code vec4 result} from {@code vec4 p} and the uniforms
 * {@code u} and {@code m}. The statements under {@code #if EXTRA} add only to {@code vec4 extra}:
 * they reuse the subexpressions of {@code result}, and enlarge its branches and loops past the
 * limits of flattening and unrolling.
 */
final class PositionProgramGenerator {
  static final int VECTOR_COUNT = 6;
  static final int MATRIX_COUNT = 3;

  private static final int STATEMENT_COUNT = 10;

  private final SplittableRandom random;
  private final boolean indexesArrays;
  private final StringBuilder source = new StringBuilder();
  private final List<String> vectors = new ArrayList<>();
  private final List<String> matrices = new ArrayList<>();

  private PositionProgramGenerator(long seed, boolean indexesArrays) {
    random = new SplittableRandom(seed);
    this.indexesArrays = indexesArrays;
  }

  /** With {@code indexesArrays}, the extra statements index local arrays dynamically. */
  static String generateProgram(long seed, boolean indexesArrays) {
    return new PositionProgramGenerator(seed, indexesArrays).generateStatements();
  }

  private String generateStatements() {
    vectors.add("p");
    for (int index = 0; index < VECTOR_COUNT; index++) {
      vectors.add("u[" + index + "]");
    }
    for (int index = 0; index < MATRIX_COUNT; index++) {
      matrices.add("m[" + index + "]");
    }
    appendExtra("precise vec4 exact = (p * u[0] + u[1]) * 0.3 * 0.7; extra += exact;");
    source.append("vec4 result = (p * u[0] + u[1]) * 0.3 * 0.7;\n");
    for (int index = 0; index < STATEMENT_COUNT; index++) {
      String name = "t" + index;
      appendDefinition(name);
      vectors.add(name);
      if (random.nextBoolean()) {
        appendExtra("extra += %s * %s;".formatted(name, chooseVector()));
      }
      source.append("result += ").append(name).append(";\n");
    }
    return source.toString();
  }

  private void appendDefinition(String name) {
    switch (random.nextInt(11)) {
      case 0, 1 -> appendMatrixChain(name);
      case 2 -> {
        source.append("vec4 %s = vec4(0);\n".formatted(name));
        source.append("for (int i = 0; i < 4; i++) {\n");
        source.append(
            "%s += u[i] * %s / float(i + 3) + p * sin(float(i));\n"
                .formatted(name, chooseVector()));
        appendExtra("extra = extra * extra.yzwx * 0.1 + u[i];".repeat(30));
        source.append("}\n");
      }
      case 3 -> {
        source.append("vec4 %s = %s;\n".formatted(name, generateExpression(1)));
        source.append("if (p.x > 0.5) { %s = %s;\n".formatted(name, generateExpression(1)));
        appendExtra("extra = sin(extra) * cos(extra.yzwx) + u[0];");
        source.append("}\n");
      }
      case 4 -> {
        source.append(
            "vec4 %sa[2] = vec4[](%s, %s);\n"
                .formatted(name, generateExpression(1), generateExpression(1)));
        if (indexesArrays) {
          appendExtra("extra += %sa[int(p.y > 0.5)];".formatted(name));
        }
        source.append("vec4 %1$s = %1$sa[0] * 0.3 + %1$sa[1];\n".formatted(name));
      }
      case 5, 6 -> appendScalarMatrixChain(name);
      default -> {
        String shared = generateExpression(1);
        appendExtra("extra = max(extra, %s);".formatted(shared));
        source.append("vec4 %s = %s + %s;\n".formatted(name, shared, generateExpression(2)));
      }
    }
  }

  private void appendMatrixChain(String name) {
    String product = name + "m";
    source.append("mat4 %s = %s * %s;\n".formatted(product, chooseMatrix(), chooseMatrix()));
    appendExtra(
        "if (p.z > 0.5) extra.xyz += sin(mat3(%s) * extra.xyz) * cos(extra.w);".formatted(product));
    source.append(
        (random.nextBoolean()
                ? "vec4 %1$s = %2$s * %3$s * %4$s;\n"
                : "vec4 %1$s = %4$s * (%3$s * %2$s);\n")
            .formatted(name, chooseMatrix(), product, chooseVector()));
    matrices.add(product);
  }

  /** Appends {@code (m[0] * m[1]) * p} without matrix operations, as rust-gpu emits it. */
  private void appendScalarMatrixChain(String name) {
    String template =
        "(m[0][0] * m[1][#].x + m[0][1] * m[1][#].y + m[0][2] * m[1][#].z + m[0][3] * m[1][#].w)";
    String[] columns = new String[4];
    Arrays.setAll(columns, column -> template.replace("#", Integer.toString(column)));
    appendExtra("extra += m[1][3].w * p.w + %s * %s;".formatted(columns[2], columns[0]));
    if (random.nextBoolean()) {
      source.append("vec4 %sc[4] = vec4[](%s);\n".formatted(name, String.join(", ", columns)));
      if (indexesArrays) {
        appendExtra("extra += %sc[int(p.y > 0.5)];".formatted(name));
      }
      Arrays.setAll(columns, column -> name + "c[" + column + "]");
    }
    String partialSum = "%s * p.x + %s * p.y + %s * p.z".formatted((Object[]) columns);
    appendExtra("extra *= %s;".formatted(partialSum));
    source.append("vec4 %s = %s + %s;\n".formatted(name, partialSum, columns[3]));
  }

  private String generateExpression(int depth) {
    if (depth == 0) {
      return chooseVector();
    }
    List<String> templates =
        List.of(
            "(%1$s * %2$s)",
            "(%1$s * %2$s.x)",
            "(%1$s * 0.3)",
            "(%1$s + %2$s)",
            "(%1$s * %2$s - %3$s)",
            "(%3$s - %1$s * %2$s)",
            "(%1$s * %3$s + %2$s * %3$s)",
            "(%1$s * %2$s.y * %3$s.z)",
            "vec4(dot(normalize(%1$s), %2$s) + %3$s.w)",
            "mix(%1$s, %2$s, 0.3)",
            "(%1$s / length(%2$s))",
            "(m[0] * vec4(%1$s.xyz, 1))");
    return templates
        .get(random.nextInt(templates.size()))
        .formatted(
            generateExpression(depth - 1),
            generateExpression(depth - 1),
            generateExpression(depth - 1));
  }

  private void appendExtra(String statements) {
    source.append("#if EXTRA\n").append(statements).append("\n#endif\n");
  }

  private String chooseVector() {
    return vectors.get(random.nextInt(vectors.size()));
  }

  private String chooseMatrix() {
    return matrices.get(random.nextInt(matrices.size()));
  }
}
