package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;
import dev.kiln.state.PipelineState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses the BUFFER and IMAGE statements of AmberScript. */
final class BufferParser {
  private static final int MAX_LEVELS = 15;
  private static final Literal ZERO = new Literal("0");

  final SymbolTable<Buffer> buffers = new SymbolTable<>("buffer");

  private final StructParser structs;
  private final Tokenizer tokens;
  private final Script script;

  BufferParser(Tokenizer tokens, Script script, StructParser structs) {
    this.structs = structs;
    this.tokens = tokens;
    this.script = script;
  }

  void parseBuffer() {
    String name = tokens.next("a buffer's name");
    if (tokens.accept("FORMAT")) {
      Buffer buffer =
          buffers.declare(
              name, new Buffer(script, name, ElementType.of(ElementType.parseFormat(tokens))));
      while (tokens.hasNext()) {
        if (tokens.accept("FILE")) {
          BufferFileLoader.loadFile(tokens, script, buffer);
        } else {
          parseImageOption(buffer);
        }
      }
      return;
    }
    tokens.expect("DATA_TYPE");
    String type = tokens.next("a data type");
    boolean std140 = !tokens.accept("STD430") && tokens.accept("STD140");
    Buffer buffer =
        buffers.declare(name, new Buffer(script, name, structs.resolveType(type, std140)));
    if (tokens.accept("SIZE")) {
      int size = tokens.parseCount("a number of elements");
      // The size of a file overrides SIZE.
      buffer.reserveElements(tokens.peek().equals("FILE") ? 0 : size);
    } else if (tokens.peek().equals("WIDTH")) {
      buffer.width = tokens.parseCountAfter("WIDTH");
      buffer.height = tokens.parseCountAfter("HEIGHT");
      buffer.reserveImage();
      if (!tokens.hasNext()) {
        return;
      }
    } else if (!tokens.peek().equals("DATA") && !tokens.peek().equals("FILE")) {
      throw tokens.createSyntaxError("SIZE, WIDTH, DATA or FILE");
    }
    parseInitializer(buffer);
  }

  void parseImage() {
    String name = tokens.next("an image's name");
    Buffer image = buffers.declare(name, new Buffer(script, name, ElementType.of(Format.R8_UINT)));
    boolean typed = false;
    while (tokens.hasNext() && !Set.of("DATA", "FILL", "SERIES_FROM").contains(tokens.peek())) {
      if (tokens.accept("FORMAT") || tokens.accept("DATA_TYPE")) {
        image.type = structs.resolveType(tokens.next("a format or data type"), false);
        typed = true;
      } else {
        parseImageOption(image);
      }
    }
    if (!typed) {
      throw tokens.createSyntaxError("FORMAT or DATA_TYPE");
    }
    image.reserveImage();
    int size = image.elementCount();
    if (tokens.hasNext()) {
      parseInitializer(image);
    }
    if (image.elementCount() != size) {
      throw new ScriptException(
          "%s has %d texels, but data for %d".formatted(name, size, image.elementCount()));
    }
  }

  private void parseImageOption(Buffer image) {
    String option = tokens.next("an option");
    switch (option) {
      case "DIM_1D" -> image.viewType = ImageViewType.LINE;
      case "DIM_2D" -> image.viewType = ImageViewType.PLANE;
      case "DIM_1D_ARRAY" -> image.viewType = ImageViewType.LINE_ARRAY;
      case "DIM_2D_ARRAY" -> image.viewType = ImageViewType.PLANE_ARRAY;
      case "DIM_3D" -> image.viewType = ImageViewType.VOLUME;
      case "WIDTH" -> image.width = tokens.parseInteger("a width", 1, Integer.MAX_VALUE);
      case "HEIGHT" -> image.height = tokens.parseInteger("a height", 1, Integer.MAX_VALUE);
      case "DEPTH" -> image.depth = tokens.parseInteger("a depth", 1, Integer.MAX_VALUE);
      case "MIP_LEVELS" ->
          image.levelCount = tokens.parseInteger("a number of levels", 1, MAX_LEVELS);
      case "SAMPLES" -> image.sampleCount = tokens.parseCount("a number of samples");
      default -> throw new ScriptException("unknown image option '" + option + "'");
    }
    if (Integer.bitCount(image.sampleCount) != 1 || image.sampleCount > PipelineState.MAX_SAMPLES) {
      throw ScriptException.ofUnsupported("an image of " + image.sampleCount + " samples");
    }
  }

  private void parseInitializer(Buffer buffer) {
    if (tokens.accept("FILL")) {
      buffer.fillSeries(tokens.parseLiteral(), ZERO);
    } else if (tokens.accept("SERIES_FROM")) {
      Literal start = tokens.parseLiteral();
      tokens.expect("INC_BY");
      buffer.fillSeries(start, tokens.parseLiteral());
    } else if (tokens.accept("FILE")) {
      BufferFileLoader.loadFile(tokens, script, buffer);
    } else if (tokens.accept("DATA")) {
      List<Literal> values = new ArrayList<>();
      while (tokens.continueBlock()) {
        values.add(tokens.parseLiteral());
      }
      buffer.writeValues(values);
    } else {
      throw tokens.createSyntaxError("DATA, FILL, SERIES_FROM or FILE");
    }
  }
}
