package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceStage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the sections of a VkScript file, which describes one pipeline. */
final class VkScriptParser {
  private static final Pattern SECTION = Pattern.compile("(?m)^\\[[a-z][a-z ]*]");
  private static final Pattern SHADER =
      Pattern.compile("(.*) shader(| spirv| spirv hex| passthrough)");
  private static final Pattern COLUMN = Pattern.compile("(\\d{1,4})/(\\w+)(?:/\\D+(\\d)?)?");
  private static final Map<String, String> GL_TYPES =
      Map.of(
          "byte", "int8", "ubyte", "uint8", "short", "int16", "ushort", "uint16", "int", "int32",
          "uint", "uint32", "half", "float16", "float", "float", "double", "double");

  private final Tokenizer tokens;
  private final Script script;
  private final ScriptPipeline pipeline;
  private final Buffer framebuffer;
  private final VkTestParser testParser;

  VkScriptParser(Tokenizer tokens, Script script) {
    this.tokens = tokens;
    this.script = script;
    framebuffer = new Buffer(script, "framebuffer", ElementType.of(Format.B8G8R8A8_UNORM));
    pipeline = new ScriptPipeline(script);
    pipeline.colors.put(0, new ScriptPipeline.ColorAttachment(framebuffer, 0));
    testParser = new VkTestParser(tokens, script, pipeline, framebuffer);
  }

  void parseScript() {
    while (tokens.skipBlankLines()) {
      parseSection(parseSectionHeader());
    }
    pipeline.resizeAttachments();
  }

  private String parseSectionHeader() {
    if (!tokens.peek().startsWith("[")) {
      throw tokens.createSyntaxError(
          "a VkScript [section], or #!amber as the first line of AmberScript");
    }
    var header = new StringBuilder(tokens.next("a section"));
    while (header.indexOf("]") < 0) {
      header.append(' ').append(tokens.next("]"));
    }
    tokens.endStatement();
    return header.substring(1, header.indexOf("]"));
  }

  private void parseSection(String name) {
    switch (name) {
      case "comment" -> tokens.readTextUntil(SECTION);
      case "require" -> forEachStatement(this::parseRequirement);
      case "test" ->
          forEachStatement(
              () -> script.steps.add(new Script.Step(tokens.line(), testParser.parseCommand())));
      case "indices" -> {
        var indices = new Buffer(script, name, ElementType.of(Format.R32_UINT));
        List<Literal> values = new ArrayList<>();
        forEachStatement(() -> values.addAll(tokens.parseLiterals()));
        indices.writeValues(values);
        pipeline.indices = indices;
      }
      case "vertex data" -> parseVertexData();
      default -> parseShader(name);
    }
  }

  private void forEachStatement(Runnable statementParser) {
    while (continueSection()) {
      statementParser.run();
      tokens.endStatement();
    }
  }

  private boolean continueSection() {
    return tokens.skipBlankLines() && !tokens.peek().startsWith("[");
  }

  private void parseRequirement() {
    String name = tokens.next("a requirement");
    switch (name) {
      case "framebuffer" -> framebuffer.type = ElementType.of(ElementType.parseFormat(tokens));
      case "depthstencil" ->
          pipeline.depthStencil =
              new Buffer(script, name, ElementType.of(ElementType.parseFormat(tokens)));
      case "fence_timeout" -> tokens.parseCount("milliseconds");
      case "fbsize" -> {
        pipeline.width = tokens.parseInteger("a width", 1, PipelineParser.MAX_FRAMEBUFFER_SIZE);
        pipeline.height = tokens.parseInteger("a height", 1, PipelineParser.MAX_FRAMEBUFFER_SIZE);
      }
      default -> script.requireFeature(name);
    }
  }

  private void parseShader(String section) {
    Matcher header = SHADER.matcher(section);
    SourceStage stage =
        header.matches() ? SourceStage.ofSectionName(header.group(1)).orElse(null) : null;
    if (stage == null) {
      throw new ScriptException("unknown section [" + section + "]");
    }
    String name = header.group(1) + " shader";
    String text = tokens.readTextUntil(SECTION);
    ShaderSource shader =
        switch (header.group(2).strip()) {
          case "passthrough" -> ShaderSource.ofPassThrough(name);
          case "spirv" ->
              ShaderSource.ofText(name, stage, Language.ASSEMBLY, null, stripComments(text));
          case "spirv hex" -> ShaderSource.ofHex(name, stage, text);
          default -> ShaderSource.ofText(name, stage, Language.GLSL, null, text);
        };
    pipeline.shaders.put(
        stage,
        new ScriptPipeline.AttachedShader(
            shader, CompileOptionsFactory.StageConfig.of(stage, "main")));
  }

  /** Removes script comments, which can appear between a shader and the next section. */
  private static String stripComments(String assembly) {
    return assembly.replaceAll("(?m)^#.*", "");
  }

  private void parseVertexData() {
    Map<Buffer, List<Literal>> columns = new LinkedHashMap<>();
    if (continueSection()) {
      while (tokens.hasNext()) {
        columns.put(parseColumn(), new ArrayList<>());
      }
    }
    forEachStatement(() ->
        columns.forEach((buffer, values) ->
            buffer.type.fields().forEach(_ -> values.add(tokens.parseLiteral()))));
    columns.forEach((buffer, values) -> buffer.writeValues(values));
  }

  private Buffer parseColumn() {
    Matcher column = COLUMN.matcher(tokens.peek());
    if (!column.matches()) {
      throw tokens.createSyntaxError("a column such as 0/R32G32_SFLOAT");
    }
    String type = GL_TYPES.getOrDefault(column.group(2), column.group(2));
    String typeName = column.group(3) == null ? type : "vec" + column.group(3) + "<" + type + ">";
    var buffer = new Buffer(script, tokens.next("a column"), ElementType.ofAmber(typeName, false));
    pipeline.inputs.put(Integer.valueOf(column.group(1)), new ScriptPipeline.VertexInput(buffer));
    return buffer;
  }
}
