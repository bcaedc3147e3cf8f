package dev.kiln.amber;

import dev.kiln.image.CompareOp;
import dev.kiln.image.Sampler;
import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Border;
import dev.kiln.image.Sampler.Filter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Parses the options of the SAMPLER statement of AmberScript. */
final class SamplerParser {
  private SamplerParser() {}

  static Sampler parseSampler(Tokenizer tokens) {
    Filter magnification = Filter.NEAREST;
    Filter minification = Filter.NEAREST;
    List<AddressMode> modes = new ArrayList<>(Collections.nCopies(3, AddressMode.REPEAT));
    Border border = Border.TRANSPARENT_BLACK;
    float minLod = 0;
    float maxLod = 1;
    boolean normalized = true;
    CompareOp comparison = CompareOp.NEVER;
    while (tokens.hasNext()) {
      String option = tokens.next("an option");
      switch (option) {
        case "MAG_FILTER" -> magnification = tokens.parseEnum(Filter.class);
        case "MIN_FILTER" -> minification = tokens.parseEnum(Filter.class);
        case "ADDRESS_MODE_U" -> modes.set(0, parseAddressMode(tokens));
        case "ADDRESS_MODE_V" -> modes.set(1, parseAddressMode(tokens));
        case "ADDRESS_MODE_W" -> modes.set(2, parseAddressMode(tokens));
        case "BORDER_COLOR" ->
            border =
                tokens.parseEnum(Border.class, tokens.peek().startsWith("int") ? "INT_" : "FLOAT_");
        case "MIN_LOD" -> minLod = tokens.parseFloat();
        case "MAX_LOD" -> maxLod = tokens.parseFloat();
        case "NORMALIZED_COORDS" -> normalized = true;
        case "UNNORMALIZED_COORDS" -> normalized = false;
        case "COMPARE" -> tokens.parseBoolean(); // The shader instruction selects comparison.
        case "COMPARE_OP" -> comparison = tokens.parseEnum(CompareOp.class);
        default -> throw new ScriptException("unknown sampler option '" + option + "'");
      }
    }
    if (maxLod < minLod) {
      throw new ScriptException("MAX_LOD " + maxLod + " is less than MIN_LOD " + minLod);
    }
    return new Sampler(
        magnification,
        minification,
        Filter.NEAREST,
        modes,
        border,
        0,
        normalized ? minLod : 0,
        normalized ? maxLod : 0,
        comparison,
        normalized);
  }

  private static AddressMode parseAddressMode(Tokenizer tokens) {
    return tokens.accept("mirrored_clamp_to_edge")
        ? AddressMode.MIRROR_CLAMP_TO_EDGE
        : tokens.parseEnum(AddressMode.class);
  }
}
