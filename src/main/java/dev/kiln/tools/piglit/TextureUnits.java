package dev.kiln.tools.piglit;

import dev.kiln.image.CompareOp;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Filter;
import dev.kiln.opengl.GlslType.Dimension;
import dev.kiln.opengl.GlslType.Opaque;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.tools.exec.Descriptor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The texture and image units, and the commands that set their parameters. */
final class TextureUnits {
  static final Map<String, Format> FORMATS =
      Map.ofEntries(
          Map.entry("GL_RGBA", Format.R8G8B8A8_UNORM),
          Map.entry("GL_RGBA8", Format.R8G8B8A8_UNORM),
          Map.entry("GL_RGBA8I", Format.R8G8B8A8_SINT),
          Map.entry("GL_RGBA8UI", Format.R8G8B8A8_UINT),
          Map.entry("GL_RGBA16", Format.R16G16B16A16_UNORM),
          Map.entry("GL_RGBA16F", Format.R16G16B16A16_SFLOAT),
          Map.entry("GL_RGBA32F", Format.R32G32B32A32_SFLOAT),
          Map.entry("GL_RGBA32I", Format.R32G32B32A32_SINT),
          Map.entry("GL_RGBA32UI", Format.R32G32B32A32_UINT),
          Map.entry("GL_R11F_G11F_B10F", Format.B10G11R11_UFLOAT_PACK32),
          Map.entry("GL_R32F", Format.R32_SFLOAT),
          Map.entry("GL_R32I", Format.R32_SINT),
          Map.entry("GL_R32UI", Format.R32_UINT));

  static final Map<String, ImageViewType> TARGETS =
      Map.of(
          "1D", ImageViewType.LINE,
          "1DArray", ImageViewType.LINE_ARRAY,
          "2D", ImageViewType.PLANE,
          "Rect", ImageViewType.PLANE,
          "2DArray", ImageViewType.PLANE_ARRAY,
          "3D", ImageViewType.VOLUME,
          "Cube", ImageViewType.CUBE,
          "CubeArray", ImageViewType.CUBE_ARRAY);

  static final Map<String, CompareOp> COMPARISONS =
      Map.of(
          "never", CompareOp.NEVER,
          "less", CompareOp.LESS,
          "equal", CompareOp.EQUAL,
          "lequal", CompareOp.LESS_OR_EQUAL,
          "greater", CompareOp.GREATER,
          "notequal", CompareOp.NOT_EQUAL,
          "gequal", CompareOp.GREATER_OR_EQUAL,
          "always", CompareOp.ALWAYS);

  private static final int MAX_LEVEL = 1000;
  private static final Map<String, Filter> FILTERS =
      Map.of("nearest", Filter.NEAREST, "linear", Filter.LINEAR);
  private static final Map<String, AddressMode> ADDRESS_MODES =
      Map.of(
          "repeat", AddressMode.REPEAT,
          "clamp_to_edge", AddressMode.CLAMP_TO_EDGE,
          "clamp_to_border", AddressMode.CLAMP_TO_BORDER);
  private static final Map<String, Integer> COMPONENTS =
      Map.of("red", 0, "green", 1, "blue", 2, "alpha", 3);
  private static final Map<String, Sampler.Border> BORDERS =
      Map.of(
          "[0.0, 0.0, 0.0, 0.0]", Sampler.Border.TRANSPARENT_BLACK,
          "[0.0, 0.0, 0.0, 1.0]", Sampler.Border.OPAQUE_BLACK,
          "[1.0, 1.0, 1.0, 1.0]", Sampler.Border.OPAQUE_WHITE);

  private final Map<Integer, Texture> textures = new HashMap<>();
  private final Map<Integer, Image> images = new HashMap<>();
  private int activeUnit;

  void addCommands(CommandTable table) {
    table.add(
        "image texture",
        arguments -> {
          int unit = arguments.nextInt();
          Format format = arguments.nextChoice("format", FORMATS);
          return () -> images.put(unit, requireTexture(unit).createStorageView(format));
        });
    table.add(
        "texparameter",
        arguments -> {
          ImageViewType target = arguments.nextChoice("texture target", TARGETS);
          Consumer<Texture> setter = parseParameter(arguments);
          return () -> {
            Texture texture = textures.get(activeUnit);
            if (texture != null && texture.image.shape() == target) {
              setter.accept(texture);
            }
          };
        });
  }

  /** Binds {@code texture} to {@code unit}, which {@code texparameter} then changes. */
  void bindTexture(int unit, Texture texture) {
    textures.put(unit, texture);
    activeUnit = unit;
  }

  Texture requireTexture(int unit) {
    Texture texture = textures.get(unit);
    if (texture == null) {
      throw new ShaderTestException("no texture is bound to unit " + unit);
    }
    return texture;
  }

  /** Returns the descriptor of a uniform of {@code type} whose value is {@code unit}. */
  Descriptor createDescriptor(Opaque type, int unit) {
    ImageViewType shape = getShape(type);
    if (!type.isSampler()) {
      Image image = images.get(unit);
      return Descriptor.of(image != null && image.shape() == shape ? image : Image.ofNull(shape));
    }
    Texture texture = textures.get(unit);
    if (texture == null || texture.image.shape() != shape) {
      // A unit without a texture of the sampler's target is opaque black.
      int slices = shape.isCube() ? ImageViewType.CUBE_FACES : 1;
      Format format = type.texel() == Scalar.FLOAT ? Format.R32_SFLOAT : Format.R32_UINT;
      texture = new Texture(Image.allocate(shape, format, 1, 1, slices, 1, 1));
    }
    return texture.createDescriptor(type.dimension() != Dimension.RECTANGLE);
  }

  private static ImageViewType getShape(Opaque type) {
    return switch (type.dimension()) {
      case D1 -> type.isArrayed() ? ImageViewType.LINE_ARRAY : ImageViewType.LINE;
      case D2, RECTANGLE -> type.isArrayed() ? ImageViewType.PLANE_ARRAY : ImageViewType.PLANE;
      case D3 -> ImageViewType.VOLUME;
      case CUBE -> type.isArrayed() ? ImageViewType.CUBE_ARRAY : ImageViewType.CUBE;
      case BUFFER -> ImageViewType.BUFFER;
    };
  }

  private static Consumer<Texture> parseParameter(Arguments arguments) {
    String name = arguments.nextWord();
    return switch (name) {
      case "mag" ->
          createSetter(
              arguments.nextChoice("filter", FILTERS), (t, filter) -> t.magnification = filter);
      case "min" -> parseMinification(arguments.nextWord());
      case "compare_func" ->
          createSetter(
              arguments.nextChoice("comparison", COMPARISONS), (t, op) -> t.comparison = op);
      case "lod_bias" -> createSetter(arguments.nextFloat(), (t, bias) -> t.lodBias = bias);
      case "base_level" ->
          createSetter(arguments.nextCount(MAX_LEVEL), (t, level) -> t.baseLevel = level);
      case "max_level" ->
          createSetter(arguments.nextCount(MAX_LEVEL), (t, level) -> t.maxLevel = level);
      case "swizzle_r" ->
          createSetter(
              arguments.nextChoice("swizzle", COMPONENTS), (t, source) -> t.swizzle[0] = source);
      case "wrap_s", "wrap_t", "wrap_r" ->
          createSetter(
              arguments.nextChoice("wrap mode", ADDRESS_MODES),
              (t, mode) -> t.addressModes["str".indexOf(name.charAt(name.length() - 1))] = mode);
      case "border_color" -> {
        String color = Arrays.toString(arguments.nextFloats(4));
        Sampler.Border border = BORDERS.get(color);
        if (border == null) {
          throw ShaderTestException.ofUnsupported("the border color " + color);
        }
        yield texture -> texture.border = border;
      }
      // The shadow functions of GLSL 1.10 are compiled for the default mode.
      case "depth_mode" ->
          arguments.nextChoice(
              "depth texture mode", Map.<String, Consumer<Texture>>of("luminance", _ -> {}));
      default -> throw ShaderTestException.ofUnsupported("the texture parameter " + name);
    };
  }

  private static Consumer<Texture> parseMinification(String name) {
    var filters = new Arguments(name.replace("_mipmap_", " "));
    Filter withinLevel = filters.nextChoice("filter", FILTERS);
    Filter betweenLevels = filters.hasNext() ? filters.nextChoice("filter", FILTERS) : null;
    return texture -> {
      texture.minification = withinLevel;
      texture.betweenLevels = betweenLevels;
    };
  }

  private static <T> Consumer<Texture> createSetter(T value, BiConsumer<Texture, T> setter) {
    return texture -> setter.accept(texture, value);
  }
}
