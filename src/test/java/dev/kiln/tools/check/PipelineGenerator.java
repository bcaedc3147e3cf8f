package dev.kiln.tools.check;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Generates the GLSL of a pipeline whose varyings are a seeded mix of what the linker treats
 * differently: constant, uniform, convergent, duplicate, unwritten, unread and indexed ones.
 */
final class PipelineGenerator {
  private static final List<List<String>> SHAPES =
      List.of(
          List.of("vert", "frag"),
          List.of("vert", "geom", "frag"),
          List.of("vert", "tesc", "tese", "frag"),
          List.of("vert", "frag"),
          List.of("vert", "tesc", "tese", "geom", "frag"),
          List.of("vert", "tesc", "tese", "geom"));

  private static final String UNIFORMS =
      """
      layout(binding = 1) uniform Scene { vec4 u[3]; uint selector; };
      layout(binding = 2) uniform Material { vec4 v; } materials[2];
      layout(push_constant) uniform Push { vec4 p; };
      """;

  /** A vector of {@code size} components, or an array of them if {@code length} is positive. */
  private record Variable(
      int location, String scalar, int size, int length, boolean isFlat, boolean isPatch) {
    String formatDeclaration(String qualifiers, String prefix, boolean isArrayed) {
      String type =
          size == 1 ? scalar : (scalar.equals("float") ? "" : scalar.charAt(0)) + "vec" + size;
      return "layout(location = %d) %s%s %s %s%d%s%s;\n"
          .formatted(
              location,
              isPatch ? "patch " : "",
              qualifiers,
              type,
              prefix,
              location,
              isArrayed && !isPatch ? "[]" : "",
              length > 0 ? "[" + length + "]" : "");
    }
  }

  private final Random random;
  private final List<String> values = new ArrayList<>();
  private String stage = "";
  private List<Variable> inputs = List.of();

  private PipelineGenerator(long seed) {
    random = new Random(seed * 0x9e3779b97f4a7c15L);
  }

  /** Returns the source of each stage by its extension, in pipeline order. */
  static Map<String, String> generatePipeline(int seed) {
    var generator = new PipelineGenerator(seed);
    Map<String, String> sources = new LinkedHashMap<>();
    SHAPES
        .get(seed % SHAPES.size())
        .forEach(stage -> sources.put(stage, generator.generateStage(stage)));
    return sources;
  }

  private String generateStage(String newStage) {
    stage = newStage;
    values.clear();
    var text = new StringBuilder(UNIFORMS);
    for (Variable input : inputs) {
      String qualifier =
          !stage.equals("frag")
              ? ""
              : input.isFlat ? "flat " : choose("", "", "centroid ", "noperspective ");
      text.append(input.formatDeclaration(qualifier + "in", "i", !stage.equals("frag")));
    }
    List<Variable> outputs = stage.equals("frag") ? List.of() : generateVariables();
    outputs.forEach(
        output -> text.append(output.formatDeclaration("out", "o", stage.equals("tesc"))));
    text.append(generateMain(outputs));
    inputs = outputs;
    return text.toString();
  }

  private List<Variable> generateVariables() {
    List<Variable> variables = new ArrayList<>();
    int location = 0;
    for (int count = random.nextInt(2, 7); count > 0; count--) {
      location += random.nextInt(2);
      String scalar = choose("float", "float", "float", "float", "float", "int", "int", "double");
      int length = random.nextInt(5) == 0 ? 2 : 0;
      variables.add(
          new Variable(
              location,
              scalar,
              random.nextInt(1, scalar.equals("double") ? 3 : 5),
              length,
              !scalar.equals("float") || random.nextInt(4) == 0,
              stage.equals("tesc") && random.nextInt(3) == 0));
      location += Math.max(length, 1);
    }
    return variables;
  }

  private String generateMain(List<Variable> outputs) {
    return switch (stage) {
      case "vert" ->
          "layout(location = 0) in vec4 a;\nlayout(location = 1) in vec4 b;\nvoid main() {\n%s}"
              .formatted(generateStores(outputs));
      case "tesc" ->
          "layout(vertices = 3) out;\nvoid main() {\n%sgl_TessLevelOuter[gl_InvocationID] = %s;}"
              .formatted(generateStores(outputs), generateValue());
      case "tese" ->
          "layout(%s) in;\nvoid main() {\n%s}"
              .formatted(choose("triangles", "quads", "isolines"), generateStores(outputs));
      case "geom" -> {
        String first = generateStores(outputs);
        yield ("layout(triangles) in;\nlayout(line_strip, max_vertices = 2) out;\n"
                + "void main() {\n%sEmitVertex();\n%sEmitVertex();}")
            .formatted(first, random.nextBoolean() ? first : generateStores(outputs));
      }
      default ->
          "layout(location = 0) out vec4 c[3];\nvoid main() { c = vec4[](%s, %s, %s); }"
              .formatted(generateInputs(), generateInputs(), generateVector());
    };
  }

  private String generateStores(List<Variable> outputs) {
    var text = new StringBuilder();
    boolean isControl = stage.equals("tesc");
    for (Variable output : outputs) {
      for (int scalar = 0; scalar < output.size * Math.max(output.length, 1); scalar++) {
        if (random.nextInt(24) == 0) {
          continue;
        }
        String index =
            isControl && random.nextInt(8) == 0
                ? "(selector + " + scalar / output.size + ") % 2"
                : "" + scalar / output.size;
        text.append(output.isPatch ? "if (gl_InvocationID == 1) " : "")
            .append(
                "o" + output.location + (isControl && !output.isPatch ? "[gl_InvocationID]" : ""))
            .append(output.length > 0 ? "[" + index + "]" : "")
            .append(output.size > 1 ? "[" + scalar % output.size + "]" : "")
            .append(" = " + output.scalar + "(" + generateValue() + ");\n");
      }
    }
    return text
        + (isControl ? "gl_out[gl_InvocationID]." : "")
        + "gl_Position = "
        + generateVector()
        + ";\n";
  }

  private String generateVector() {
    return "vec4(%s, %s, %s, %s)"
        .formatted(generateValue(), generateValue(), generateValue(), generateValue());
  }

  private String generateInputs() {
    return "vec4(%s, %s, %s, %s)"
        .formatted(generateInput(), generateInput(), generateInput(), generateInput());
  }

  private String generateValue() {
    String value =
        switch (values.isEmpty() ? 0 : random.nextInt(12)) {
          case 0, 1 -> generateInput();
          case 2 -> choose("0.0", "1.0", "2.5");
          case 3 -> generateUniform();
          case 4 -> generateUniform() + " * " + (stage.equals("vert") ? "gl_InstanceIndex" : "3.0");
          case 5 -> chooseValue();
          case 6, 7 -> "(" + generateInput() + " * " + chooseValue() + ")";
          case 8 -> "(" + values.getLast() + " + " + generateInput() + ")";
          case 9, 10 ->
              choose(
                      "(%s / (abs(%s) + 0.7))",
                      "pow(1.5 + sin(%s), min(%s, 3.0))", "mix(%s, 0.3, %s)")
                  .formatted(generateInput(), generateInput());
          default -> "(" + generateUniform() + " > 0.5 ? " + chooseValue() + " : 4.0)";
        };
    values.add(value);
    return value;
  }

  private String generateUniform() {
    return choose("u[0]", "u[2]", "u[selector % 3]", "materials[1].v", "p") + generateSwizzle();
  }

  private String generateInput() {
    if (stage.equals("vert")) {
      return choose("a", "b") + generateSwizzle();
    }
    boolean isFragment = stage.equals("frag");
    String vertex = stage.equals("tesc") ? "[gl_InvocationID]" : "[" + random.nextInt(3) + "]";
    if (!isFragment && random.nextInt(6) == 0) {
      return choose(
              "gl_in" + vertex + ".gl_Position", stage.equals("tese") ? "gl_TessCoord.xyzx" : "p")
          + generateSwizzle();
    }
    Variable input = inputs.get(random.nextInt(inputs.size()));
    return "float(i%d%s%s%s)"
        .formatted(
            input.location,
            isFragment || input.isPatch ? "" : vertex,
            input.length > 0 ? choose("[0]", "[1]", "[selector % 2]") : "",
            input.size > 1 ? "[" + random.nextInt(input.size) + "]" : "");
  }

  private String generateSwizzle() {
    return choose(".x", ".y", ".z", ".w");
  }

  private String chooseValue() {
    return values.get(random.nextInt(values.size()));
  }

  private String choose(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
