package dev.kiln.tools.piglit;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.TexelConversions;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The commands that compare pixels of the read framebuffer with an expected color or depth. */
final class PixelProbes {
  private static final float DEFAULT_TOLERANCE = 0.01f;
  private static final int MAX_UNORM8 = 255;

  private record Rectangle(int x, int y, int width, int height) {}

  /** The pixels that a probe reads, given the size of the framebuffer. */
  @FunctionalInterface
  private interface Area {
    Rectangle resolve(int width, int height);
  }

  private final Framebuffers framebuffers;
  private final float[] tolerances = {
    DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE
  };

  PixelProbes(Framebuffers framebuffers) {
    this.framebuffers = framebuffers;
  }

  void addCommands(CommandTable table) {
    table.add(
        "tolerance",
        arguments -> {
          float[] values = arguments.nextFloats(Math.clamp(arguments.countRemaining(), 1, 4));
          return () -> System.arraycopy(values, 0, tolerances, 0, values.length);
        });
    Area wholeImage = (width, height) -> new Rectangle(0, 0, width, height);
    for (String channels : List.of("rgb", "rgba")) {
      int count = channels.length();
      table.add("probe " + channels, args -> parseColor(parsePixel(args), false, count, args));
      table.add(
          "probe rect " + channels, args -> parseColor(parseRectangle(args), true, count, args));
      table.add("probe all " + channels, args -> parseColor(wholeImage, true, count, args));
      table.add("probe warn all " + channels, args -> parseColor(wholeImage, true, count, args));
      table.add(
          "relative probe " + channels,
          args -> parseColor(parseRelativePixel(args), false, count, args));
      table.add(
          "relative probe rect " + channels,
          args -> parseColor(parseRelativeRectangle(args), true, count, args));
    }
    table.add(
        "relative probe rect rgba int",
        arguments -> {
          Area area = observeArea(parseRelativeRectangle(arguments));
          int[] expected = IntStream.generate(arguments::nextInt).limit(4).toArray();
          return () ->
              probeArea(
                  framebuffers.getReadImage(),
                  area,
                  texel -> Arrays.equals(texel, expected),
                  () -> Arrays.toString(expected));
        });
    table.add(
        "probe depth",
        arguments -> {
          Area area = observeArea(parsePixel(arguments));
          float[] expected = arguments.nextFloats(1);
          return () -> probeFloats(framebuffers.getWindowDepth(), area, expected, false);
        });
  }

  private Runnable parseColor(
      Area area, boolean isRectangle, int channelCount, Arguments arguments) {
    observeArea(area);
    float[] expected = arguments.nextFloats(channelCount);
    return () -> {
      Image image = framebuffers.getReadImage();
      probeFloats(image, area, expected, isRectangle && image.format() == Format.R8G8B8A8_UNORM);
    };
  }

  private Area observeArea(Area area) {
    Rectangle rectangle = area.resolve(framebuffers.windowWidth, framebuffers.windowHeight);
    if (isInside(rectangle, framebuffers.windowWidth, framebuffers.windowHeight)) {
      framebuffers.observedPixels.addRectangle(
          rectangle.x(), rectangle.y(), rectangle.width(), rectangle.height());
    }
    return area;
  }

  private void probeFloats(Image image, Area area, float[] expected, boolean comparesBytes) {
    probeArea(
        image,
        area,
        texel ->
            IntStream.range(0, expected.length)
                .allMatch(i ->
                    isWithinTolerance(
                        Float.intBitsToFloat(texel[i]), expected[i], tolerances[i], comparesBytes)),
        () -> Arrays.toString(expected));
  }

  /**
   * piglit compares a rectangle of an 8-bit image as bytes, with the expected value rounded down
   * and the tolerance rounded up.
   */
  private static boolean isWithinTolerance(
      float actual, float expected, float tolerance, boolean comparesBytes) {
    return comparesBytes
        ? Math.abs(Math.round(actual * MAX_UNORM8) - (int) (expected * MAX_UNORM8))
            <= Math.ceil(tolerance * MAX_UNORM8)
        : Math.abs(actual - expected) <= tolerance;
  }

  private static void probeArea(
      Image image, Area area, Predicate<int[]> isExpected, Supplier<String> expectedText) {
    Rectangle rectangle = area.resolve(image.width(), image.height());
    if (image.samples() > 1) {
      throw new ShaderTestException("a multisampled framebuffer cannot be probed; blit it first");
    }
    if (!isInside(rectangle, image.width(), image.height())) {
      throw new ShaderTestException(
          "the probe of %dx%d pixels at (%d, %d) is outside the %dx%d framebuffer"
              .formatted(
                  rectangle.width(),
                  rectangle.height(),
                  rectangle.x(),
                  rectangle.y(),
                  image.width(),
                  image.height()));
    }
    Format format = image.format();
    byte[] bytes = image.data().array();
    int texelBytes = format.bytes();
    for (int y = rectangle.y(); y < rectangle.y() + rectangle.height(); y++) {
      int rowOffset = image.offsetOf(rectangle.x(), y, 0, 0, 0);
      int start = image.data().arrayOffset() + rowOffset;
      int end = start + rectangle.width() * texelBytes;
      for (int column = 0; column < rectangle.width(); ) {
        int[] texel = format.unpack(image.data(), rowOffset + column * texelBytes);
        if (!isExpected.test(texel)) {
          throw new ShaderTestException(
              "the pixel at (%d, %d) is %s, expected %s"
                  .formatted(
                      rectangle.x() + column,
                      y,
                      format.isInteger()
                          ? Arrays.toString(texel)
                          : Arrays.toString(TexelConversions.toFloats(texel)),
                      expectedText.get()));
        }
        // Comparing the row with itself, one texel later, finds the end of the run of equal texels.
        int current = start + column * texelBytes;
        int mismatch =
            Arrays.mismatch(bytes, current, end - texelBytes, bytes, current + texelBytes, end);
        column = mismatch < 0 ? rectangle.width() : column + mismatch / texelBytes + 1;
      }
    }
  }

  private static boolean isInside(Rectangle rectangle, int width, int height) {
    return (rectangle.x() | rectangle.y() | rectangle.width() | rectangle.height()) >= 0
        && rectangle.width() <= width - rectangle.x()
        && rectangle.height() <= height - rectangle.y();
  }

  private static Area parsePixel(Arguments arguments) {
    var pixel = new Rectangle((int) arguments.nextFloat(), (int) arguments.nextFloat(), 1, 1);
    return (_, _) -> pixel;
  }

  private static Area parseRectangle(Arguments arguments) {
    var rectangle =
        new Rectangle(
            arguments.nextInt(), arguments.nextInt(), arguments.nextInt(), arguments.nextInt());
    return (_, _) -> rectangle;
  }

  private static Area parseRelativePixel(Arguments arguments) {
    float[] position = arguments.nextFloats(2);
    return (width, height) ->
        new Rectangle(
            Math.min((int) (position[0] * width), width - 1),
            Math.min((int) (position[1] * height), height - 1),
            1,
            1);
  }

  private static Area parseRelativeRectangle(Arguments arguments) {
    float[] bounds = arguments.nextFloats(4);
    return (width, height) ->
        new Rectangle(
            (int) (bounds[0] * width),
            (int) (bounds[1] * height),
            (int) (bounds[2] * width),
            (int) (bounds[3] * height));
  }
}
