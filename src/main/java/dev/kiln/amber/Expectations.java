package dev.kiln.amber;

import dev.kiln.image.Channel;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.TexelConversions;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Implements the expectations of scripts. Each method throws at the first mismatch. */
final class Expectations {
  /** The tolerance for colors in [0, 1]: slightly more than half of one 8-bit step. */
  static final List<Tolerance> COLOR_TOLERANCE = List.of(new Tolerance(0.002, false));

  private static final int HISTOGRAM_BINS = 256;

  /** A rectangle of pixels. */
  record Area(int x, int y, int width, int height) {}

  private Expectations() {}

  static void expectValues(
      Buffer buffer,
      ElementType type,
      int offset,
      ComparisonOperator operator,
      List<Literal> expected,
      List<Tolerance> tolerances) {
    ByteBuffer data = buffer.getData();
    for (int i = 0; i < expected.size(); i++) {
      ElementField field = type.getField(i);
      long element = (long) offset + type.getElementOffset(i);
      if (element + field.endOffset() > data.limit()) {
        throw new ScriptException(
            "%s has %d bytes, so the value at byte %d is out of bounds"
                .formatted(buffer.name, data.limit(), element + field.offset()));
      }
      long actual = field.loadBits(data, (int) element);
      if (!operator.compareValue(
          field,
          actual,
          expected.get(i),
          Tolerance.selectForComponent(tolerances, i % type.fields().size()))) {
        throw new ScriptException(
            "%s at byte %d is %s, expected %s%s"
                .formatted(
                    buffer.name,
                    element + field.offset(),
                    field.formatValue(actual),
                    operator.phrase,
                    expected.get(i).text()));
      }
    }
  }

  /**
   * Compares the pixels of {@code area} with {@code expected}, in the components that the format
   * has.
   */
  static void expectColors(Buffer buffer, Area area, float[] expected, List<Tolerance> tolerances) {
    Image image = buffer.createImageView(0);
    if ((long) area.x() + area.width() > image.width()
        || (long) area.y() + area.height() > image.height()) {
      throw new ScriptException(
          "the %dx%d area at (%d, %d) exceeds the %dx%d pixels of %s"
              .formatted(
                  area.width(),
                  area.height(),
                  area.x(),
                  area.y(),
                  image.width(),
                  image.height(),
                  buffer.name));
    }
    for (int y = area.y(); y < area.y() + area.height(); y++) {
      for (int x = area.x(); x < area.x() + area.width(); x++) {
        float[] actual = decodeTexel(image.format(), image.read(new int[] {x, y, 0}, 0, 0));
        for (Channel channel : image.format().channels()) {
          int i = channel.component();
          if (i < expected.length
              && !Tolerance.selectForComponent(tolerances, i)
                  .acceptsValue(expected[i], actual[i])) {
            throw new ScriptException(
                "%s at pixel (%d, %d) is %s, expected %s"
                    .formatted(
                        buffer.name, x, y, Arrays.toString(actual), Arrays.toString(expected)));
          }
        }
      }
    }
  }

  static void expectEqualBuffers(Buffer actual, Buffer expected) {
    requireSameLayout(actual, expected);
    for (int i = 0; i < actual.valueCount(); i++) {
      if (actual.loadValue(i) != expected.loadValue(i)) {
        ElementField field = actual.type.getField(i);
        throw new ScriptException(
            "%s at byte %d is %s, but %s has %s"
                .formatted(
                    actual.name,
                    actual.type.getElementOffset(i) + field.offset(),
                    field.formatValue(actual.loadValue(i)),
                    expected.name,
                    field.formatValue(expected.loadValue(i))));
      }
    }
  }

  static void expectRmseWithin(Buffer actual, Buffer expected, double tolerance) {
    requireSameLayout(actual, expected);
    double sum = 0;
    for (int i = 0; i < actual.valueCount(); i++) {
      ElementField field = actual.type.getField(i);
      sum +=
          Math.pow(
              field.decodeValue(actual.loadValue(i)) - field.decodeValue(expected.loadValue(i)), 2);
    }
    requireAtMost("root mean square error", Math.sqrt(sum / actual.valueCount()), tolerance);
  }

  /** Checks the earth mover's distance, from 0 to 1, between the histograms of each channel. */
  static void expectHistogramDistanceWithin(Buffer actual, Buffer expected, double tolerance) {
    requireSameLayout(actual, expected);
    List<ElementField> channels = actual.type.fields();
    if (channels.stream().anyMatch(field -> field.bits() != Byte.SIZE)) {
      throw new ScriptException(
          "histogram comparison requires 8-bit channels, which " + actual.name + " does not have");
    }
    for (int channel = 0; channel < channels.size(); channel++) {
      int[] histogramDifference = new int[HISTOGRAM_BINS];
      for (int i = channel; i < actual.valueCount(); i += channels.size()) {
        histogramDifference[(int) actual.loadValue(i)]++;
        histogramDifference[(int) expected.loadValue(i)]--;
      }
      Arrays.parallelPrefix(histogramDifference, Integer::sum);
      double totalDistance =
          Arrays.stream(histogramDifference).asDoubleStream().map(Math::abs).sum();
      requireAtMost(
          "histogram distance", totalDistance / actual.elementCount() / HISTOGRAM_BINS, tolerance);
    }
  }

  private static void requireSameLayout(Buffer first, Buffer second) {
    if (!first.type.hasSameLayout(second.type) || first.elementCount() != second.elementCount()) {
      throw new ScriptException(first.name + " and " + second.name + " differ in type or size");
    }
  }

  private static void requireAtMost(String metricName, double value, double tolerance) {
    if (Double.isNaN(value) || value > tolerance) {
      throw new ScriptException(
          "the %s is %s, expected at most %s"
              .formatted(metricName, (float) value, (float) tolerance));
    }
  }

  private static float[] decodeTexel(Format format, int[] texel) {
    float[] numbers = TexelConversions.toFloats(texel);
    boolean signed = format.channels().getFirst().encoding().isSigned();
    for (int i = 0; i < numbers.length && format.isInteger(); i++) {
      numbers[i] = (float) (signed ? texel[i] : Integer.toUnsignedLong(texel[i]));
    }
    return numbers;
  }
}
