package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.image.Sampler;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Parses the PIPELINE and DERIVE_PIPELINE blocks of AmberScript. */
final class PipelineParser {
  static final int MAX_FRAMEBUFFER_SIZE = 1 << 14;

  private static final String CLAMPING_PASS = "--graphics-robust-access";
  private static final String DEFAULT_TARGET = "framebuffer";

  final SymbolTable<ScriptPipeline> pipelines = new SymbolTable<>("pipeline");

  /**
   * The start positions of each pipeline's statements. A derived pipeline parses those of its
   * ancestors again.
   */
  private final SymbolTable<List<Tokenizer.Mark>> bodies = new SymbolTable<>("pipeline");

  private final Tokenizer tokens;
  private final Script script;
  private final SymbolTable<ShaderSource> shaders;
  private final SymbolTable<Buffer> buffers;
  private final BindParser bindParser;

  PipelineParser(
      Tokenizer tokens,
      Script script,
      SymbolTable<ShaderSource> shaders,
      SymbolTable<Buffer> buffers,
      SymbolTable<Sampler> samplers) {
    this.tokens = tokens;
    this.script = script;
    this.shaders = shaders;
    this.buffers = buffers;
    bindParser = new BindParser(tokens, buffers, samplers, script.sceneAddresses);
  }

  /** Parses the AmberScript name of a stage. */
  static SourceStage parseStage(Tokenizer tokens) {
    if (tokens.accept("tessellation_control")) {
      return SourceStage.TESS_CONTROL;
    }
    return tokens.accept("tessellation_evaluation")
        ? SourceStage.TESS_EVALUATION
        : tokens.parseEnum(SourceStage.class);
  }

  void parsePipeline() {
    if (tokens.accept("raytracing")) {
      throw ScriptException.ofUnsupported("ray tracing");
    }
    if (!tokens.accept("compute") && !tokens.accept("graphics")) {
      throw tokens.createSyntaxError("compute or graphics");
    }
    definePipeline(tokens.next("a pipeline's name"), List.of());
  }

  void parseDerivedPipeline() {
    String name = tokens.next("a pipeline's name");
    tokens.expect("FROM");
    definePipeline(name, bodies.parseReference(tokens));
  }

  private void definePipeline(String name, List<Tokenizer.Mark> inherited) {
    tokens.endStatement();
    List<Tokenizer.Mark> marks =
        Stream.concat(inherited.stream(), Stream.of(tokens.mark())).toList();
    ScriptPipeline pipeline = pipelines.declare(name, new ScriptPipeline(script));
    for (Tokenizer.Mark body : bodies.declare(name, marks)) {
      tokens.reset(body);
      while (tokens.continueBlock()) {
        parseStatement(pipeline, tokens.next("a statement"));
        tokens.endStatement();
      }
    }
    if (pipeline.colors.isEmpty() && pipeline.shaders.containsKey(SourceStage.VERTEX)) {
      if (!buffers.contains(DEFAULT_TARGET)) {
        buffers.declare(
            DEFAULT_TARGET,
            new Buffer(script, DEFAULT_TARGET, ElementType.of(Format.B8G8R8A8_UNORM)));
      }
      pipeline.colors.put(0, new ScriptPipeline.ColorAttachment(buffers.get(DEFAULT_TARGET), 0));
    }
    pipeline.resizeAttachments();
  }

  private void parseStatement(ScriptPipeline pipeline, String keyword) {
    var state = new StateParser(tokens, pipeline.state);
    switch (keyword) {
      case "ATTACH" -> parseAttach(pipeline);
      case "BIND" -> bindParser.parseBind(pipeline);
      case "VERTEX_DATA" -> bindParser.parseVertexData(pipeline);
      case "INDEX_DATA" -> pipeline.indices = buffers.parseReference(tokens);
      case "SUBGROUP" -> parseSubgroup(pipeline, shaders.parseReference(tokens));
      case "FRAMEBUFFER_SIZE" -> {
        pipeline.width = tokens.parseInteger("a width", 1, MAX_FRAMEBUFFER_SIZE);
        pipeline.height = tokens.parseInteger("a height", 1, MAX_FRAMEBUFFER_SIZE);
      }
      case "POLYGON_MODE" ->
          pipeline.state.polygonMode = tokens.parseEnum(FixedFunctionState.PolygonMode.class);
      case "PATCH_CONTROL_POINTS" ->
          pipeline.state.patchSize =
              tokens.parseInteger("a patch size", 1, PipelineState.MAX_PATCH_VERTICES);
      case "FRAGMENT_SHADING_RATE" -> state.parseShadingRate();
      case "VIEWPORT" -> state.parseViewport();
      case "DEPTH" -> state.parseDepth();
      case "STENCIL" -> state.parseStencil();
      case "BLEND" -> state.parseBlend();
      case "SHADER_OPTIMIZATION", "COMPILE_OPTIONS" -> {
        // These statements configure external tools. Only the robust access pass changes results.
        shaders.parseReference(tokens);
        if (tokens.readTextUntilEnd().contains(CLAMPING_PASS)) {
          throw ScriptException.ofUnsupported("the SPIRV-Tools pass " + CLAMPING_PASS);
        }
      }
      default -> throw new ScriptException("unknown pipeline statement '" + keyword + "'");
    }
  }

  private void parseAttach(ScriptPipeline pipeline) {
    ShaderSource shader = shaders.parseReference(tokens);
    SourceStage stage = tokens.accept("TYPE") ? parseStage(tokens) : shader.stage();
    if (stage == null) {
      throw tokens.createSyntaxError("TYPE for a multi shader");
    }
    // A derived pipeline that replaces a shader inherits the stage options of its parent.
    ScriptPipeline.AttachedShader replaced = pipeline.shaders.get(stage);
    CompileOptionsFactory.StageConfig previous =
        replaced == null ? CompileOptionsFactory.StageConfig.of(stage, "main") : replaced.entry();
    String entryPoint =
        tokens.accept("ENTRY_POINT") ? tokens.next("an entry point") : previous.name();
    Map<Integer, Long> constants = new TreeMap<>(previous.constants());
    while (tokens.accept("SPECIALIZE")) {
      int id = tokens.parseCount("a constant's ID");
      tokens.expect("AS");
      ElementField field = ElementType.ofAmber(tokens.next("a data type"), false).getField(0);
      constants.put(id, field.encodeLiteral(tokens.parseLiteral()));
    }
    pipeline.shaders.put(
        stage,
        new ScriptPipeline.AttachedShader(
            shader,
            new CompileOptionsFactory.StageConfig(
                stage, entryPoint, constants, previous.subgroups())));
  }

  private void parseSubgroup(ScriptPipeline pipeline, ShaderSource shader) {
    SubgroupControl previous =
        pipeline.shaders.values().stream()
            .filter(attached -> attached.shader().equals(shader))
            .map(attached -> attached.entry().subgroups())
            .findFirst()
            .orElse(SubgroupControl.DEFAULT);
    int requiredSize = previous.requiredSize();
    boolean allowVaryingSize = previous.allowVaryingSize();
    boolean requireFull = previous.requireFull();
    while (tokens.continueBlock()) {
      if (tokens.accept("FULLY_POPULATED")) {
        requireFull = tokens.parseBoolean();
      } else if (tokens.accept("VARYING_SIZE")) {
        allowVaryingSize = tokens.parseBoolean();
      } else {
        tokens.expect("REQUIRED_SIZE");
        requiredSize = parseSubgroupSize();
      }
    }
    pipeline.hasSubgroupControl = true;
    var control = new SubgroupControl(requiredSize, allowVaryingSize, requireFull);
    pipeline.shaders.replaceAll((_, attached) ->
        attached.shader().equals(shader)
            ? new ScriptPipeline.AttachedShader(shader, attached.entry().withSubgroups(control))
            : attached);
  }

  private int parseSubgroupSize() {
    int minSize = script.optionsFactory.getMinSubgroupSize();
    if (tokens.accept("MIN")) {
      return minSize;
    }
    int size =
        tokens.accept("MAX")
            ? CompileOptionsFactory.MAX_SUBGROUP_SIZE
            : tokens.parseCount("a size, MIN or MAX");
    if (Integer.bitCount(size) != 1
        || size < minSize
        || size > CompileOptionsFactory.MAX_SUBGROUP_SIZE) {
      throw ScriptException.ofUnsupported("a subgroup size of " + size);
    }
    return size;
  }
}
