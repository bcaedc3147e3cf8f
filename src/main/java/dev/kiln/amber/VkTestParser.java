package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.Topology;
import dev.kiln.tools.glsl.SourceStage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the commands of the [test] section of VkScript. */
final class VkTestParser {
  private static final Pattern BINDING_POINT = Pattern.compile("(?:(\\d{1,9}):)?(\\d{1,9})");
  private static final ElementType UNTYPED = ElementType.of(Format.R8_SINT);

  private final Tokenizer tokens;
  private final Script script;
  private final ScriptPipeline pipeline;
  private final Buffer framebuffer;
  private final Map<ScriptPipeline.BindingPoint, Buffer> buffers = new HashMap<>();
  private final Buffer pushConstants;
  private List<Tolerance> tolerances = List.of();

  VkTestParser(Tokenizer tokens, Script script, ScriptPipeline pipeline, Buffer framebuffer) {
    this.script = script;
    this.tokens = tokens;
    this.pipeline = pipeline;
    this.framebuffer = framebuffer;
    pushConstants = new Buffer(script, "the push constants", UNTYPED);
    pipeline.pushConstants = pushConstants;
  }

  Runnable parseCommand() {
    String keyword = tokens.next("a command");
    return switch (keyword) {
      case "draw" -> tokens.accept("rect") ? parseDrawRectangle() : parseDrawArrays();
      case "compute" -> tokens.isAtLiteral() ? parseDispatch() : parseEntryPoint(keyword);
      case "vertex", "geometry", "fragment" -> parseEntryPoint(keyword);
      case "tessellation" -> parseEntryPoint(keyword + " " + tokens.next("control or evaluation"));
      case "clear" -> parseClear();
      case "ssbo" -> parseStorageBuffer(parseBufferReference());
      case "uniform" ->
          tokens.accept("ubo")
              ? parseBufferWrite(parseBufferReference(), true)
              : parseBufferWrite(pushConstants, false);
      case "probe" -> tokens.accept("ssbo") ? parseBufferProbe() : parseColorProbe(false);
      case "relative" -> {
        tokens.expect("probe");
        yield parseColorProbe(true);
      }
      case "tolerance" -> {
        tolerances = Tolerance.parseTolerances(tokens);
        yield () -> {};
      }
      default -> new VkStateParser(tokens, pipeline).parseSetting(keyword);
    };
  }

  private Runnable parseDispatch() {
    DispatchSize dispatchSize = DrawCommands.parseDispatchSize(tokens);
    return () -> pipeline.dispatch(dispatchSize);
  }

  private Runnable parseEntryPoint(String stageName) {
    SourceStage stage =
        SourceStage.ofSectionName(stageName)
            .orElseThrow(() -> new ScriptException("unknown stage '" + stageName + "'"));
    tokens.expect("entrypoint");
    var entry = CompileOptionsFactory.StageConfig.of(stage, tokens.next("an entry point"));
    return () ->
        pipeline.shaders.computeIfPresent(
            stage, (_, old) -> new ScriptPipeline.AttachedShader(old.shader(), entry));
  }

  private Runnable parseClear() {
    if (tokens.accept("color")) {
      float[] color = parseFloats(4);
      return () -> pipeline.clearColor = color;
    }
    if (tokens.accept("depth")) {
      float depth = tokens.parseFloat();
      return () -> pipeline.clearDepth = depth;
    }
    if (tokens.accept("stencil")) {
      int stencil = tokens.parseCount("a stencil value");
      return () -> pipeline.clearStencil = stencil;
    }
    return pipeline::clearAttachments;
  }

  private Runnable parseDrawRectangle() {
    Set<String> modifiers = parseModifiers("ortho", "patch");
    DrawCommands.Rectangle area = DrawCommands.Rectangle.parseRectangle(tokens, () -> {});
    return () -> {
      int patchSize = pipeline.state.patchSize;
      pipeline.state.patchSize = 4;
      pipeline.draw(
          DrawCommands.createRectangleDraw(
              modifiers.contains("ortho") ? area.toNormalized(pipeline) : area,
              modifiers.contains("patch") ? Topology.PATCH_LIST : Topology.TRIANGLE_STRIP));
      pipeline.state.patchSize = patchSize;
    };
  }

  private Runnable parseDrawArrays() {
    tokens.expect("arrays");
    Set<String> modifiers = parseModifiers("indexed", "instanced");
    Topology topology = DrawCommands.parseTopology(tokens);
    int first = tokens.parseCount("the first vertex");
    int count = tokens.parseCount("a number of vertices");
    int instanceCount =
        modifiers.contains("instanced") && tokens.hasNext()
            ? tokens.parseCount("a number of instances")
            : 1;
    return () -> {
      Draw draw =
          modifiers.contains("indexed")
              ? DrawCommands.createIndexedDraw(pipeline, topology, first, count)
              : DrawCommands.createArrayDraw(pipeline, topology, first, count);
      pipeline.draw(draw.withInstances(0, instanceCount));
    };
  }

  private Set<String> parseModifiers(String... known) {
    Set<String> found = new HashSet<>();
    while (List.of(known).contains(tokens.peek())) {
      found.add(tokens.next("a modifier"));
    }
    return found;
  }

  /** Parses a binding and returns its buffer, which is created on first use. */
  private Buffer parseBufferReference() {
    Matcher matcher = BINDING_POINT.matcher(tokens.peek());
    if (!matcher.matches()) {
      throw tokens.createSyntaxError("a binding, or set:binding");
    }
    String name = "buffer " + tokens.next("a binding");
    var bindingPoint =
        new ScriptPipeline.BindingPoint(
            matcher.group(1) == null ? 0 : Integer.parseInt(matcher.group(1)),
            Integer.parseInt(matcher.group(2)));
    Buffer buffer = buffers.computeIfAbsent(bindingPoint, _ -> new Buffer(script, name, UNTYPED));
    pipeline.descriptors.put(bindingPoint, List.of(() -> Descriptor.of(buffer.getData())));
    return buffer;
  }

  private Runnable parseStorageBuffer(Buffer buffer) {
    if (tokens.accept("subdata")) {
      return parseBufferWrite(buffer, false);
    }
    buffer.reserveElements(tokens.parseCount("a size or subdata"));
    return () -> {};
  }

  private Runnable parseBufferWrite(Buffer buffer, boolean std140) {
    ElementType type = ElementType.ofGlsl(tokens.next("a data type"), std140);
    int offset = tokens.parseCount("an offset");
    List<Literal> values = tokens.parseLiterals();
    inferElementType(buffer, type);
    buffer.reserveValues(type, offset, values.size());
    return () -> buffer.writeValues(type, offset, values);
  }

  /** The size of a buffer is in elements of the first type with which it is used. */
  private static void inferElementType(Buffer buffer, ElementType type) {
    if (buffer.type.equals(UNTYPED)) {
      buffer.widenElements(type);
    }
  }

  private Runnable parseBufferProbe() {
    ElementType type = ElementType.ofGlsl(tokens.next("a data type"), false);
    Buffer buffer = parseBufferReference();
    inferElementType(buffer, type);
    int offset = tokens.parseCount("an offset");
    boolean fuzzy = tokens.accept("~=");
    ComparisonOperator operator =
        fuzzy
            ? ComparisonOperator.EQ
            : Arrays.stream(ComparisonOperator.values())
                .filter(candidate -> tokens.accept(candidate.symbol))
                .findFirst()
                .orElseThrow(() -> tokens.createSyntaxError("a comparison"));
    List<Tolerance> effectiveTolerances =
        fuzzy && !tolerances.isEmpty() ? tolerances : List.of(Tolerance.NONE);
    List<Literal> values = tokens.parseLiterals();
    return () ->
        Expectations.expectValues(buffer, type, offset, operator, values, effectiveTolerances);
  }

  private Runnable parseColorProbe(boolean relative) {
    boolean all = tokens.accept("all");
    boolean rectangle = tokens.accept("rect");
    boolean withAlpha = tokens.accept("rgba");
    if (!withAlpha) {
      tokens.expect("rgb");
    }
    float[] bounds = all ? new float[] {0, 0, 1, 1} : parseFloats(rectangle ? 4 : 2);
    float[] color = parseFloats(withAlpha ? 4 : 3);
    List<Tolerance> effectiveTolerances =
        tolerances.isEmpty() ? Expectations.COLOR_TOLERANCE : tolerances;
    return () -> {
      int[] pixels = {0, 0, 1, 1};
      for (int i = 0; i < bounds.length; i++) {
        int extent = i % 2 == 0 ? pipeline.width : pipeline.height;
        pixels[i] = (int) Math.max(0, relative || all ? bounds[i] * extent : bounds[i]);
      }
      var area = new Expectations.Area(pixels[0], pixels[1], pixels[2], pixels[3]);
      Expectations.expectColors(framebuffer, area, color, effectiveTolerances);
    };
  }

  /** Parses {@code count} floats. Parentheses and commas are optional. */
  private float[] parseFloats(int count) {
    boolean enclosed = tokens.accept("(");
    float[] floats = new float[count];
    for (int i = 0; i < count; i++) {
      floats[i] = tokens.parseFloat();
      tokens.accept(",");
    }
    if (enclosed) {
      tokens.expect(")");
    }
    return floats;
  }
}
