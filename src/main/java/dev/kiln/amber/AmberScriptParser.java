package dev.kiln.amber;

import dev.kiln.image.Sampler;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.nio.file.Path;
import java.util.Set;

/**
 * Parses AmberScript. It handles shaders and requirements, and delegates other statements to
 * specialized parsers.
 */
final class AmberScriptParser {
  private static final Set<String> RAY_STAGES =
      Set.of("ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable");

  private final Tokenizer tokens;
  private final Script script;
  private final SymbolTable<ShaderSource> shaders = new SymbolTable<>("shader");
  private final SymbolTable<Sampler> samplers = new SymbolTable<>("sampler");
  private final StructParser structs;
  private final BufferParser buffers;
  private final SceneParser scenes;
  private final PipelineParser pipelines;
  private final CommandParser commands;

  AmberScriptParser(Tokenizer tokens, Script script) {
    this.tokens = tokens;
    this.script = script;
    structs = new StructParser(tokens);
    buffers = new BufferParser(tokens, script, structs);
    scenes = new SceneParser(tokens, script);
    pipelines = new PipelineParser(tokens, script, shaders, buffers.buffers, samplers);
    commands = new CommandParser(tokens, script, buffers.buffers, pipelines.pipelines);
  }

  void parseScript() {
    while (tokens.skipBlankLines()) {
      parseStatement(tokens.next("a statement"));
      tokens.endStatement();
    }
  }

  private void parseStatement(String keyword) {
    switch (keyword) {
      case "DEVICE_FEATURE", "DEVICE_PROPERTY", "DEVICE_EXTENSION", "INSTANCE_EXTENSION" ->
          script.requireFeature(tokens.next("a name"));
      case "SET" -> {
        // The timeout is ignored, because the simulator has a step limit.
        tokens.expect("ENGINE_DATA");
        tokens.parseCountAfter("fence_timeout_ms");
      }
      case "VIRTUAL_FILE" ->
          script.virtualFiles.declare(parseVirtualPath(), tokens.readTextUntilEnd());
      case "SHADER" -> {
        ShaderSource shader = parseShader();
        shaders.declare(shader.name(), shader);
      }
      case "BUFFER" -> buffers.parseBuffer();
      case "IMAGE" -> buffers.parseImage();
      case "STRUCT" -> structs.parseStruct();
      case "SAMPLER" ->
          samplers.declare(tokens.next("a sampler's name"), SamplerParser.parseSampler(tokens));
      case "PIPELINE" -> pipelines.parsePipeline();
      case "DERIVE_PIPELINE" -> pipelines.parseDerivedPipeline();
      case "ACCELERATION_STRUCTURE" -> scenes.parseAccelerationStructure();
      default -> script.steps.add(commands.parseStep(keyword));
    }
  }

  private ShaderSource parseShader() {
    if (RAY_STAGES.contains(tokens.peek())) {
      throw ScriptException.ofUnsupported("ray tracing");
    }
    SourceStage stage = tokens.accept("multi") ? null : PipelineParser.parseStage(tokens);
    String name = tokens.next("a shader's name");
    String format = tokens.next("a shader's format");
    TargetEnvironment environment = tokens.accept("TARGET_ENV") ? parseEnvironment() : null;
    return switch (format) {
      case "PASSTHROUGH" -> {
        if (stage != SourceStage.VERTEX) {
          throw new ScriptException("only a vertex shader can be PASSTHROUGH");
        }
        yield ShaderSource.ofPassThrough(name);
      }
      case "GLSL" -> ShaderSource.ofText(name, stage, Language.GLSL, environment, parseSource());
      case "HLSL" -> ShaderSource.ofText(name, stage, Language.HLSL, environment, parseSource());
      case "SPIRV-ASM" ->
          ShaderSource.ofText(name, stage, Language.ASSEMBLY, environment, parseSource());
      case "SPIRV-HEX" -> ShaderSource.ofHex(name, stage, parseSource());
      case "SPIRV-BIN" -> {
        tokens.expect("FILE");
        yield ShaderSource.ofBinary(name, stage, script.readFile(tokens.next("a file's name")));
      }
      case "OPENCL-C" -> throw ScriptException.ofUnsupported("OpenCL C");
      default -> throw new ScriptException("unknown shader format '" + format + "'");
    };
  }

  private TargetEnvironment parseEnvironment() {
    try {
      return TargetEnvironment.parse(tokens.next("an environment"));
    } catch (IllegalArgumentException e) {
      throw new ScriptException(String.valueOf(e.getMessage()));
    }
  }

  private String parseSource() {
    if (tokens.accept("VIRTUAL_FILE")) {
      return script.virtualFiles.get(parseVirtualPath());
    }
    return tokens.accept("FILE")
        ? script.readText(tokens.next("a file's name"))
        : tokens.readTextUntilEnd();
  }

  private String parseVirtualPath() {
    return Path.of(tokens.next("a path")).normalize().toString();
  }
}
