package dev.kiln.amber;

import dev.kiln.image.CompareOp;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.graphics.ColorBlend;
import dev.kiln.tools.exec.graphics.DepthStencil;
import dev.kiln.tools.exec.graphics.DepthStencil.Face;
import dev.kiln.tools.exec.graphics.DepthStencil.StencilOp;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.Topology;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Parses the VkScript commands that change the pipeline state of subsequent draws. */
final class VkStateParser {
  private enum FrontFace {
    COUNTER_CLOCKWISE,
    CLOCKWISE
  }

  private static final Map<String, Integer> CULL_BITS =
      Map.of(
          "VK_CULL_MODE_NONE",
          0,
          "VK_CULL_MODE_FRONT_BIT",
          1,
          "VK_CULL_MODE_BACK_BIT",
          2,
          "VK_CULL_MODE_FRONT_AND_BACK",
          3);
  private static final Map<String, Integer> COMPONENT_BITS =
      Map.of(
          "VK_COLOR_COMPONENT_R_BIT",
          1,
          "VK_COLOR_COMPONENT_G_BIT",
          2,
          "VK_COLOR_COMPONENT_B_BIT",
          4,
          "VK_COLOR_COMPONENT_A_BIT",
          8);

  private final Tokenizer tokens;
  private final ScriptPipeline pipeline;
  private final FixedFunctionState state;

  VkStateParser(Tokenizer tokens, ScriptPipeline pipeline) {
    this.tokens = tokens;
    this.pipeline = pipeline;
    state = pipeline.state;
  }

  Runnable parseSetting(String name) {
    DepthStencil tests = state.depthStencil;
    return switch (name) {
      case "patch" -> {
        tokens.expect("parameter");
        tokens.expect("vertices");
        yield deferAssignment(
            tokens.parseInteger("a patch size", 1, PipelineState.MAX_PATCH_VERTICES),
            v -> state.patchSize = v);
      }
      // Ignored: every draw specifies its own topology.
      case "topology" ->
          deferAssignment(tokens.parseEnum(Topology.class, "VK_PRIMITIVE_TOPOLOGY_"), _ -> {});
      case "primitiveRestartEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> pipeline.restartsPrimitives = v);
      case "rasterizerDiscardEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> state.discardsPrimitives = v);
      case "polygonMode" ->
          deferAssignment(
              tokens.parseEnum(FixedFunctionState.PolygonMode.class, "VK_POLYGON_MODE_"),
              v -> state.polygonMode = v);
      case "frontFace" ->
          deferAssignment(
              tokens.parseEnum(FrontFace.class, "VK_FRONT_FACE_"),
              v -> state.frontIsClockwise = v == FrontFace.CLOCKWISE);
      case "cullMode" -> deferAssignment(parseFlagMask(CULL_BITS), this::setCullMode);
      case "lineWidth" -> deferAssignment(tokens.parseFloat(), v -> state.lineWidth = v);
      case "depthClampEnable" -> deferAssignment(tokens.parseBoolean(), v -> state.clampsDepth = v);
      case "depthBiasEnable" -> deferAssignment(tokens.parseBoolean(), v -> state.biasesDepth = v);
      case "depthBiasConstantFactor" ->
          deferAssignment(tokens.parseFloat(), v -> state.depthBiasConstant = v);
      case "depthBiasClamp" -> deferAssignment(tokens.parseFloat(), v -> state.depthBiasClamp = v);
      case "depthBiasSlopeFactor" ->
          deferAssignment(tokens.parseFloat(), v -> state.depthBiasSlope = v);
      case "depthTestEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> tests.depthTestEnabled = v);
      case "depthWriteEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> tests.depthWriteEnabled = v);
      case "depthCompareOp" -> deferAssignment(parseCompareOp(), v -> tests.depthComparison = v);
      case "depthBoundsTestEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> tests.boundsTestEnabled = v);
      case "minDepthBounds" -> deferAssignment(tokens.parseFloat(), v -> tests.minBound = v);
      case "maxDepthBounds" -> deferAssignment(tokens.parseFloat(), v -> tests.maxBound = v);
      case "stencilTestEnable" ->
          deferAssignment(tokens.parseBoolean(), v -> tests.stencilTestEnabled = v);
      default ->
          name.startsWith("front.") || name.startsWith("back.")
              ? parseStencilSetting(name, name.startsWith("front.") ? tests.front : tests.back)
              : parseBlendSetting(name, state.colorBlend);
    };
  }

  private Runnable parseStencilSetting(String name, Face face) {
    return switch (name.substring(name.indexOf('.') + 1)) {
      case "compareOp" -> deferAssignment(parseCompareOp(), v -> face.comparison = v);
      case "failOp" -> deferAssignment(parseStencilOp(), v -> face.onFail = v);
      case "passOp" -> deferAssignment(parseStencilOp(), v -> face.onPass = v);
      case "depthFailOp" -> deferAssignment(parseStencilOp(), v -> face.onDepthFail = v);
      case "compareMask" -> deferAssignment(tokens.parseMask(), v -> face.compareMask = v);
      case "writeMask" -> deferAssignment(tokens.parseMask(), v -> face.writeMask = v);
      case "reference" ->
          deferAssignment(tokens.parseCount("a reference"), v -> face.reference = v);
      default -> throw createUnknownCommandError(name);
    };
  }

  private Runnable parseBlendSetting(String name, ColorBlend blend) {
    ColorBlend.Equation equation = name.contains("lpha") ? blend.alpha : blend.color;
    return switch (name) {
      case "blendEnable" -> deferAssignment(tokens.parseBoolean(), v -> blend.blendEnabled = v);
      case "srcColorBlendFactor", "srcAlphaBlendFactor" ->
          deferAssignment(parseBlendFactor(), v -> equation.source = v);
      case "dstColorBlendFactor", "dstAlphaBlendFactor" ->
          deferAssignment(parseBlendFactor(), v -> equation.destination = v);
      case "colorBlendOp", "alphaBlendOp" ->
          deferAssignment(
              tokens.parseEnum(ColorBlend.Operation.class, "VK_BLEND_OP_"),
              v -> equation.operation = v);
      case "logicOpEnable" -> deferAssignment(tokens.parseBoolean(), v -> blend.usesLogicOp = v);
      case "logicOp" ->
          deferAssignment(
              tokens.parseEnum(ColorBlend.LogicOp.class, "VK_LOGIC_OP_"), v -> blend.logicOp = v);
      case "colorWriteMask" ->
          deferAssignment(parseFlagMask(COMPONENT_BITS), v -> blend.writeMask = v);
      default -> throw createUnknownCommandError(name);
    };
  }

  private void setCullMode(int faces) {
    state.cullsFront = (faces & 1) != 0;
    state.cullsBack = (faces & 2) != 0;
  }

  /** Parses keys of {@code names} separated by {@code |}, and returns the union of their bits. */
  private int parseFlagMask(Map<String, Integer> names) {
    int mask = 0;
    do {
      Integer bit = names.get(tokens.peek());
      if (bit == null) {
        throw tokens.createSyntaxError("one of " + new TreeMap<>(names).keySet());
      }
      tokens.next("a name");
      mask |= bit;
    } while (tokens.accept("|"));
    return mask;
  }

  private CompareOp parseCompareOp() {
    return tokens.parseEnum(CompareOp.class, "VK_COMPARE_OP_");
  }

  private StencilOp parseStencilOp() {
    return tokens.parseEnum(StencilOp.class, "VK_STENCIL_OP_");
  }

  private ColorBlend.Factor parseBlendFactor() {
    return tokens.parseEnum(ColorBlend.Factor.class, "VK_BLEND_FACTOR_");
  }

  private static <T> Runnable deferAssignment(T value, Consumer<T> setter) {
    return () -> setter.accept(value);
  }

  private static ScriptException createUnknownCommandError(String name) {
    return new ScriptException("unknown command '" + name + "'");
  }
}
