package dev.kiln.tools.piglit;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.graphics.Framebuffer;
import dev.kiln.tools.exec.graphics.ObservedPixels;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The window, the draw and read framebuffers, and the commands that bind, clear and copy them. */
final class Framebuffers {
  private static final Map<String, Integer> SAMPLE_COUNTS =
      Map.of("0", 1, "1", 1, "2", 2, "4", 4, "6", 8, "8", 8, "16", 16);

  final int windowWidth;
  final int windowHeight;

  /**
   * The pixels of the window that any command reads. Commands add to it when they are parsed, so it
   * is complete before the first draw.
   */
  final ObservedPixels observedPixels = new ObservedPixels();

  private final TextureUnits textures;
  private final Map<Integer, Image> window;
  private Map<Integer, Image> drawTargets;
  private Map<Integer, Image> readTargets;
  private @Nullable Image windowDepth;
  private int @Nullable [] clearColor;
  private int @Nullable [] clearDepth;

  Framebuffers(int windowWidth, int windowHeight, TextureUnits textures) {
    this.windowWidth = windowWidth;
    this.windowHeight = windowHeight;
    this.textures = textures;
    window = Map.of(0, Image.plane(Format.R8G8B8A8_UNORM, windowWidth, windowHeight));
    drawTargets = window;
    readTargets = window;
  }

  void addCommands(CommandTable table) {
    table.add(
        "clear color",
        arguments -> {
          int[] color = TexelConversions.toBits(arguments.nextFloats(4));
          return () -> clearColor = color;
        });
    table.add(
        "clear depth",
        arguments -> {
          int[] depth = TexelConversions.toBits(arguments.nextFloat());
          return () -> clearDepth = depth;
        });
    table.addAction("clear", this::clearTargets);
    table.add(
        "fb",
        arguments -> {
          boolean keepsRead = arguments.acceptWord("draw");
          boolean keepsDraw = arguments.acceptWord("read");
          Supplier<Map<Integer, Image>> attachments = parseAttachments(arguments);
          return () -> {
            Map<Integer, Image> targets = attachments.get();
            drawTargets = keepsDraw ? drawTargets : targets;
            readTargets = keepsRead ? readTargets : targets;
          };
        });
    table.add(
        "blit color",
        arguments -> {
          boolean filters =
              arguments.nextChoice("filter", Map.of("nearest", false, "linear", true));
          observedPixels.addRectangle(0, 0, windowWidth, windowHeight);
          return () ->
              drawTargets.values().forEach(target -> copyImage(getReadImage(), target, filters));
        });
  }

  int getDrawWidth() {
    return getFirstImage(drawTargets).width();
  }

  int getDrawHeight() {
    return getFirstImage(drawTargets).height();
  }

  int getDrawSampleCount() {
    return getFirstImage(drawTargets).samples();
  }

  Image getReadImage() {
    return getFirstImage(readTargets);
  }

  /** Returns the depth buffer of the window; no other framebuffer has one. */
  Image getWindowDepth() {
    if (windowDepth == null) {
      windowDepth = Image.plane(Format.D32_SFLOAT, windowWidth, windowHeight);
      windowDepth.fill(TexelConversions.toBits(1));
    }
    return windowDepth;
  }

  Framebuffer createDrawFramebuffer(boolean testsDepth) {
    boolean isWindow = isWindowBound();
    return new Framebuffer(
        getDrawWidth(),
        getDrawHeight(),
        drawTargets,
        isWindow && testsDepth ? getWindowDepth() : null,
        isWindow ? observedPixels : null);
  }

  @SuppressWarnings("ReferenceEquality") // Another framebuffer may have equal pixels.
  private boolean isWindowBound() {
    return drawTargets == window;
  }

  /** As in piglit, an attachment is cleared only once its clear value has been set. */
  private void clearTargets() {
    if (clearColor != null) {
      for (Image target : drawTargets.values()) {
        target.fill(clearColor);
      }
    }
    if (clearDepth != null && isWindowBound()) {
      getWindowDepth().fill(clearDepth);
    }
  }

  private Supplier<Map<Integer, Image>> parseAttachments(Arguments arguments) {
    String kind =
        arguments.acceptWord("tex") ? "tex " + arguments.nextWord() : arguments.nextWord();
    return switch (kind) {
      case "winsys" -> () -> window;
      case "ms" -> {
        Format format = arguments.nextChoice("format", TextureUnits.FORMATS);
        int width = arguments.nextCount(Requirements.MAX_IMAGE_SIZE);
        int height = arguments.nextCount(Requirements.MAX_IMAGE_SIZE);
        int samples = arguments.nextChoice("sample count", SAMPLE_COUNTS);
        yield () ->
            Map.of(
                0,
                Texture.allocateImage(
                    ImageViewType.PLANE, format, new int[] {width, height, 1}, 1, samples));
      }
      case "tex slice" -> {
        arguments.nextWord();
        int unit = arguments.nextInt();
        int level = arguments.nextInt();
        int slice = arguments.nextInt();
        yield () -> Map.of(0, textures.requireTexture(unit).createSliceView(level, slice));
      }
      case "tex 2d", "tex layered" -> {
        List<Integer> units = new ArrayList<>();
        do {
          units.add(arguments.nextInt());
        } while (arguments.hasNext());
        yield () ->
            IntStream.range(0, units.size())
                .filter(location -> units.get(location) >= 0)
                .boxed()
                .collect(
                    Collectors.toMap(
                        location -> location,
                        location -> textures.requireTexture(units.get(location)).image));
      }
      default -> throw ShaderTestException.ofUnsupported("the framebuffer '" + kind + "'");
    };
  }

  private static Image getFirstImage(Map<Integer, Image> targets) {
    return targets.entrySet().stream()
        .min(Map.Entry.comparingByKey())
        .orElseThrow(() -> new ShaderTestException("the framebuffer has no attachment"))
        .getValue();
  }

  private static void copyImage(Image source, Image target, boolean filters) {
    if (source.samples() > 1) {
      Framebuffer.resolveSamples(source, target);
      return;
    }
    if (filters && (source.width() != target.width() || source.height() != target.height())) {
      throw ShaderTestException.ofUnsupported("a linear blit between different sizes");
    }
    for (int y = 0; y < target.height(); y++) {
      for (int x = 0; x < target.width(); x++) {
        int sourceX = (2 * x + 1) * source.width() / (2 * target.width());
        int sourceY = (2 * y + 1) * source.height() / (2 * target.height());
        int[] texel = source.read(new int[] {sourceX, sourceY, 0}, 0, 0);
        for (int sample = 0; sample < target.samples(); sample++) {
          target.write(new int[] {x, y, 0}, 0, sample, texel);
        }
      }
    }
  }
}
