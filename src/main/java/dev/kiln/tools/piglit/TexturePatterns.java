package dev.kiln.tools.piglit;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Filter;
import dev.kiln.image.TexelConversions;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The {@code texture} commands, each of which creates a texture with one of piglit's patterns. */
final class TexturePatterns {
  private static final int MAX_LEVEL_COUNT = 13;
  private static final Format DEFAULT_FORMAT = Format.R8G8B8A8_UNORM;

  /** Red, green, blue, white, yellow, magenta, cyan and black, with red in bit 2. */
  private static final int[] PALETTE = {0b100, 0b010, 0b001, 0b111, 0b110, 0b101, 0b011, 0b000};

  /** The texel at each position of an image. */
  @FunctionalInterface
  private interface TexelFunction {
    int[] getTexel(int x, int y, int slice, int level);
  }

  private final TextureUnits units;

  TexturePatterns(TextureUnits units) {
    this.units = units;
  }

  void addCommands(CommandTable table) {
    addPattern(
        table,
        "rgbw",
        arguments -> {
          int[] size = parseSize(arguments, ImageViewType.PLANE);
          Format format =
              arguments.hasNext()
                  ? arguments.nextChoice("format", TextureUnits.FORMATS)
                  : DEFAULT_FORMAT;
          return createTexture(
              ImageViewType.PLANE,
              format,
              size,
              1,
              (x, y, _, _) -> getColor((x < size[0] / 2 ? 0 : 1) + (y < size[1] / 2 ? 0 : 2)));
        });
    addPattern(
        table,
        "rgbw 1D",
        _ ->
            createTexture(
                ImageViewType.LINE,
                DEFAULT_FORMAT,
                new int[] {4, 1, 1},
                1,
                (x, _, _, _) -> getColor(x)));
    addPattern(
        table,
        "rgbw 3D",
        _ ->
            createTexture(
                ImageViewType.VOLUME,
                DEFAULT_FORMAT,
                new int[] {2, 2, 2},
                1,
                (x, y, z, _) -> getColor(x + 2 * y + 4 * z)));
    addPattern(
        table,
        "miptree",
        _ -> {
          Texture texture =
              createTexture(
                  ImageViewType.PLANE,
                  DEFAULT_FORMAT,
                  new int[] {8, 8, 1},
                  4,
                  (_, _, _, level) -> getColor(level));
          texture.betweenLevels = Filter.NEAREST;
          return texture;
        });
    addPattern(table, "checkerboard", arguments -> parseTiles(arguments, true));
    addPattern(table, "quads", arguments -> parseTiles(arguments, false));
    addPattern(table, "integer", TexturePatterns::parseIntegers);
    addPattern(table, "storage", TexturePatterns::parseStorage);
    addPattern(
        table,
        "junk 2DArray",
        arguments ->
            new Texture(
                Texture.allocateImage(
                    ImageViewType.PLANE_ARRAY,
                    DEFAULT_FORMAT,
                    parseSize(arguments, ImageViewType.PLANE_ARRAY),
                    1,
                    1)));
    TextureUnits.TARGETS.forEach((name, shape) -> {
      if (shape.isArray() && !shape.isCube()) {
        addPattern(
            table,
            "rgbw " + name,
            arguments ->
                createTexture(
                    shape,
                    DEFAULT_FORMAT,
                    parseSize(arguments, shape),
                    1,
                    (_, _, slice, _) -> getColor(slice % 4)));
      }
      if (shape.spatialCoordinates() < 3) {
        addPattern(
            table,
            "shadow" + name,
            arguments -> {
              int[] size = parseSize(arguments, shape);
              return createTexture(
                  shape,
                  Format.X8_D24_UNORM_PACK32,
                  size,
                  1,
                  (x, _, _, _) -> TexelConversions.toBits(x / (size[0] - 1f)));
            });
      }
    });
  }

  private void addPattern(CommandTable table, String name, Function<Arguments, Texture> parser) {
    table.add(
        "texture " + name,
        arguments -> {
          int unit = arguments.nextInt();
          Texture texture = parser.apply(arguments);
          return () -> units.bindTexture(unit, texture);
        });
  }

  /** Parses a pattern of tiles in four colors, or in two if {@code isCheckerboard}. */
  private static Texture parseTiles(Arguments arguments, boolean isCheckerboard) {
    if (arguments.nextInt() != 0) {
      throw ShaderTestException.ofUnsupported("a texture without level 0");
    }
    int[] size = parseSize(arguments, ImageViewType.PLANE);
    int tileWidth = Math.max(isCheckerboard ? size[0] / 2 : arguments.nextInt(), 1);
    int tileHeight = Math.max(isCheckerboard ? size[1] / 2 : arguments.nextInt(), 1);
    List<int[]> colors =
        Stream.generate(() -> TexelConversions.toBits(arguments.nextFloats(4)))
            .limit(isCheckerboard ? 2 : 4)
            .toList();
    return createTexture(
        ImageViewType.PLANE,
        DEFAULT_FORMAT,
        size,
        1,
        (x, y, _, _) -> {
          int column = x / tileWidth % 2;
          int row = y / tileHeight % 2;
          return colors.get(isCheckerboard ? column ^ row : column + 2 * row);
        });
  }

  private static Texture parseIntegers(Arguments arguments) {
    int[] size = parseSize(arguments, ImageViewType.PLANE);
    int blue = arguments.nextInt();
    int alpha = arguments.nextInt();
    Format format = arguments.nextChoice("format", TextureUnits.FORMATS);
    boolean hasOneChannel = format.channels().size() == 1;
    return createTexture(
        ImageViewType.PLANE,
        format,
        size,
        1,
        (x, y, _, _) -> new int[] {hasOneChannel ? x + y * blue + alpha : x, y, blue, alpha});
  }

  private static Texture parseStorage(Arguments arguments) {
    ImageViewType shape = arguments.nextChoice("texture target", TextureUnits.TARGETS);
    Format format = arguments.nextChoice("format", TextureUnits.FORMATS);
    int levels = arguments.nextCount(MAX_LEVEL_COUNT);
    var texture =
        new Texture(Texture.allocateImage(shape, format, parseSize(arguments, shape), levels, 1));
    // These are OpenGL's defaults.
    texture.magnification = Filter.LINEAR;
    texture.betweenLevels = Filter.LINEAR;
    Arrays.fill(texture.addressModes, AddressMode.REPEAT);
    return texture;
  }

  /** Returns the width, height and slice count of an image of {@code shape}. */
  private static int[] parseSize(Arguments arguments, ImageViewType shape) {
    int[] size = {1, 1, shape.isCube() ? ImageViewType.CUBE_FACES : 1};
    for (int axis = 0; axis < shape.axes(); axis++) {
      size[axis] = arguments.nextCount(Requirements.MAX_IMAGE_SIZE);
    }
    if (shape.isArray()) {
      size[2] = arguments.nextCount(Requirements.MAX_IMAGE_SIZE);
    }
    return size;
  }

  private static Texture createTexture(
      ImageViewType shape, Format format, int[] size, int levels, TexelFunction pattern) {
    Image image = Texture.allocateImage(shape, format, size, levels, 1);
    for (int level = 0; level < levels; level++) {
      for (int slice = 0; slice < image.slices(level); slice++) {
        for (int y = 0; y < image.height(level); y++) {
          for (int x = 0; x < image.width(level); x++) {
            format.pack(
                pattern.getTexel(x, y, slice, level),
                image.data(),
                image.offsetOf(x, y, slice, level, 0));
          }
        }
      }
    }
    return new Texture(image);
  }

  private static int[] getColor(int index) {
    int color = PALETTE[index];
    return TexelConversions.toBits(color >> 2, (color >> 1) & 1, color & 1, 1);
  }
}
