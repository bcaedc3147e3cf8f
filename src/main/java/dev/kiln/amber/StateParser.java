package dev.kiln.amber;

import dev.kiln.image.CompareOp;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.graphics.ColorBlend;
import dev.kiln.tools.exec.graphics.DepthStencil;
import dev.kiln.tools.exec.graphics.DepthStencil.Face;
import dev.kiln.tools.exec.graphics.DepthStencil.StencilOp;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.ShadingRateState;
import java.util.List;

/** Parses the fixed-function state blocks of an AmberScript pipeline. */
final class StateParser {
  private final Tokenizer tokens;
  private final FixedFunctionState state;

  StateParser(Tokenizer tokens, FixedFunctionState state) {
    this.tokens = tokens;
    this.state = state;
  }

  void parseShadingRate() {
    var size = new FragmentSize(parseFragmentExtent(), parseFragmentExtent());
    state.shadingRate =
        new ShadingRateState(
            size,
            tokens.accept("PRIMITIVE")
                ? tokens.parseEnum(ShadingRateState.Combiner.class)
                : ShadingRateState.Combiner.KEEP);
  }

  private int parseFragmentExtent() {
    int extent = tokens.parseInteger("a fragment extent", 1, ShadingRateState.MAX_EXTENT);
    if (Integer.bitCount(extent) != 1) {
      throw new ScriptException("a fragment extent must be 1, 2 or 4, not " + extent);
    }
    return extent;
  }

  void parseViewport() {
    DrawCommands.Rectangle area =
        DrawCommands.Rectangle.parseRectangle(tokens, () -> tokens.expect("SIZE"));
    float minDepth = 0;
    float maxDepth = 1;
    while (tokens.hasNext()) {
      if (tokens.accept("MIN_DEPTH")) {
        minDepth = tokens.parseFloat();
      } else {
        maxDepth = parseFloatAfter("MAX_DEPTH");
      }
    }
    state.viewport =
        new FixedFunctionState.Viewport(
            area.x(), area.y(), area.width(), area.height(), minDepth, maxDepth);
  }

  void parseDepth() {
    DepthStencil tests = state.depthStencil;
    while (tokens.continueBlock()) {
      String setting = tokens.next("a setting");
      switch (setting) {
        case "TEST" -> tests.depthTestEnabled = tokens.parseBoolean();
        case "WRITE" -> tests.depthWriteEnabled = tokens.parseBoolean();
        case "COMPARE_OP" -> tests.depthComparison = tokens.parseEnum(CompareOp.class);
        case "CLAMP" -> state.clampsDepth = tokens.parseBoolean();
        case "BOUNDS" -> {
          // As in Amber, the bounds are set but the depth bounds test stays disabled.
          tests.minBound = parseFloatAfter("min");
          tests.maxBound = parseFloatAfter("max");
        }
        case "BIAS" -> {
          state.biasesDepth = true;
          state.depthBiasConstant = parseFloatAfter("constant");
          state.depthBiasClamp = parseFloatAfter("clamp");
          state.depthBiasSlope = parseFloatAfter("slope");
        }
        default -> throw new ScriptException("unknown DEPTH setting '" + setting + "'");
      }
    }
  }

  void parseStencil() {
    DepthStencil tests = state.depthStencil;
    List<Face> faces =
        switch (tokens.next("a face")) {
          case "front" -> List.of(tests.front);
          case "back" -> List.of(tests.back);
          case "front_and_back" -> List.of(tests.front, tests.back);
          default -> throw new ScriptException("expected front, back or front_and_back");
        };
    Tokenizer.Mark settings = tokens.mark();
    for (Face face : faces) {
      tokens.reset(settings);
      while (tokens.continueBlock()) {
        parseStencilSetting(face, tokens.next("a setting"));
      }
    }
  }

  void parseBlend() {
    ColorBlend blend = state.colorBlend;
    blend.blendEnabled = true;
    while (tokens.continueBlock()) {
      String setting = tokens.next("a setting");
      ColorBlend.Equation equation = setting.contains("ALPHA") ? blend.alpha : blend.color;
      switch (setting) {
        case "SRC_COLOR_FACTOR", "SRC_ALPHA_FACTOR" ->
            equation.source = tokens.parseEnum(ColorBlend.Factor.class);
        case "DST_COLOR_FACTOR", "DST_ALPHA_FACTOR" ->
            equation.destination = tokens.parseEnum(ColorBlend.Factor.class);
        case "COLOR_OP", "ALPHA_OP" -> equation.operation = parseBlendOperation();
        default -> throw new ScriptException("unknown BLEND setting '" + setting + "'");
      }
    }
  }

  /** Also accepts Amber's misspelling "substract". */
  private ColorBlend.Operation parseBlendOperation() {
    if (tokens.accept("substract")) {
      return ColorBlend.Operation.SUBTRACT;
    }
    return tokens.accept("reverse_substract")
        ? ColorBlend.Operation.REVERSE_SUBTRACT
        : tokens.parseEnum(ColorBlend.Operation.class);
  }

  private void parseStencilSetting(Face face, String setting) {
    switch (setting) {
      case "TEST" -> state.depthStencil.stencilTestEnabled = tokens.parseBoolean();
      case "FAIL_OP" -> face.onFail = tokens.parseEnum(StencilOp.class);
      case "PASS_OP" -> face.onPass = tokens.parseEnum(StencilOp.class);
      case "DEPTH_FAIL_OP" -> face.onDepthFail = tokens.parseEnum(StencilOp.class);
      case "COMPARE_OP" -> face.comparison = tokens.parseEnum(CompareOp.class);
      case "COMPARE_MASK" -> face.compareMask = tokens.parseMask();
      case "WRITE_MASK" -> face.writeMask = tokens.parseMask();
      case "REFERENCE" -> face.reference = tokens.parseCount("a reference");
      default -> throw new ScriptException("unknown STENCIL setting '" + setting + "'");
    }
  }

  private float parseFloatAfter(String keyword) {
    tokens.expect(keyword);
    return tokens.parseFloat();
  }
}
