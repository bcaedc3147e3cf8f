package dev.kiln.image;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * One bit field of a texel in memory.
 *
 * @param component the index at which a shader reads it: 0 to 3 for red, green, blue and alpha
 * @param firstBit the bit offset from the least significant bit of the first byte of the texel
 */
public record Channel(int component, int firstBit, int bits, NumericFormat encoding) {
  private static final Pattern FIELD = Pattern.compile("([RGBADSX])(\\d+)");
  private static final Pattern PACKED = Pattern.compile("_PACK(\\d+)$");
  private static final Pattern ENCODING = Pattern.compile("_([US][A-Z]+)");
  private static final int ALPHA = 3;

  /**
   * Parses the channels of {@code formatName}. A packed format lists them from the most significant
   * bit, any other format from the first byte.
   */
  static List<Channel> parseFormatName(String formatName) {
    int packedBits =
        PACKED.matcher(formatName).results().mapToInt(m -> Integer.parseInt(m.group(1))).sum();
    List<Channel> channels = new ArrayList<>();
    int usedBits = 0;
    for (MatchResult field : FIELD.matcher(formatName).results().toList()) {
      int bits = Integer.parseInt(field.group(2));
      int firstBit = packedBits == 0 ? usedBits : packedBits - usedBits - bits;
      usedBits += bits;
      int component =
          switch (field.group(1)) {
            case "D" -> 0;
            case "S" -> channels.size();
            default -> "RGBA".indexOf(field.group(1));
          };
      if (component >= 0) {
        NumericFormat encoding = parseNumericFormat(formatName.substring(field.end()));
        boolean linearAlpha = encoding == NumericFormat.SRGB && component == ALPHA;
        channels.add(
            new Channel(component, firstBit, bits, linearAlpha ? NumericFormat.UNORM : encoding));
      }
    }
    return List.copyOf(channels);
  }

  private static NumericFormat parseNumericFormat(String nameSuffix) {
    return NumericFormat.valueOf(
        ENCODING.matcher(nameSuffix).results().findFirst().orElseThrow().group(1));
  }

  int endBit() {
    return firstBit + bits;
  }

  /** Returns the zero-extended field of the texel at byte {@code offset} of {@code data}. */
  public long load(ByteBuffer data, int offset) {
    return loadBytes(data, offset) >>> firstBit % 8 & getMask();
  }

  /** Stores {@code value} in the field of the texel at byte {@code offset} of {@code data}. */
  public void store(long value, ByteBuffer data, int offset) {
    int shift = firstBit % 8;
    long merged = (loadBytes(data, offset) & ~(getMask() << shift)) | (value & getMask()) << shift;
    for (int byteIndex = firstBit / 8; byteIndex * 8 < endBit(); byteIndex++, merged >>>= 8) {
      data.put(offset + byteIndex, (byte) merged);
    }
  }

  private long loadBytes(ByteBuffer data, int offset) {
    long value = 0;
    for (int byteIndex = (endBit() - 1) / 8; byteIndex >= firstBit / 8; byteIndex--) {
      value = value << 8 | Byte.toUnsignedLong(data.get(offset + byteIndex));
    }
    return value;
  }

  private long getMask() {
    return -1L >>> (Long.SIZE - bits);
  }
}
