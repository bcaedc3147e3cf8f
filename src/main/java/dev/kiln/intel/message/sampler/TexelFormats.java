package dev.kiln.intel.message.sampler;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** The properties of SPIR-V image formats that typed messages depend on. */
final class TexelFormats {
  static final int UNKNOWN = 0;

  private static final int R11F_G11F_B10F = 8;
  private static final int RGB10_A2 = 11;
  private static final int RGB10_A2UI = 34;

  /**
   * The channel counts, indexed by SPIR-V format: unknown, float, unorm, snorm, signed and unsigned
   * integer formats. A 64-bit texel is bound as two dwords.
   */
  private static final String CHANNEL_COUNTS =
      "4" + "441442231" + "442211" + "42211" + "444122211" + "4441422211" + "22";

  private final IrBuilder builder;

  TexelFormats(IrBuilder builder) {
    this.builder = builder;
  }

  static int getChannelCount(int format) {
    return CHANNEL_COUNTS.charAt(format < CHANNEL_COUNTS.length() ? format : UNKNOWN) - '0';
  }

  /** Whether a typed read on Xe-LP returns the stored dword instead of its channels. */
  static boolean isReadRaw(int format) {
    return format == R11F_G11F_B10F || format == RGB10_A2 || format == RGB10_A2UI;
  }

  /** Splits a dword that was read raw into the format's channels. */
  void unpackTexel(int format, int dword, int[] channels) {
    if (format == R11F_G11F_B10F) {
      channels[0] = unpackSmallFloat(dword, 0, 11);
      channels[1] = unpackSmallFloat(dword, 11, 11);
      channels[2] = unpackSmallFloat(dword, 22, 10);
      return;
    }
    for (int i = 0; i < 4; i++) {
      int bitCount = i < 3 ? 10 : 2;
      int integerValue = builder.emitBitExtract(dword, 10 * i, bitCount);
      channels[i] = format == RGB10_A2UI ? integerValue : emitUnormToFloat(integerValue, bitCount);
    }
  }

  private int emitUnormToFloat(int integerValue, int bitCount) {
    int scale = builder.getFloat(Type.B32, 1.0 / ((1 << bitCount) - 1));
    return builder.emit(Op.FMUL, builder.emitConversion(Op.U2F, Type.B32, integerValue), scale);
  }

  /**
   * Unpacks a 10- or 11-bit float, which is a half float without the sign and the low mantissa
   * bits.
   */
  private int unpackSmallFloat(int dword, int offset, int bitCount) {
    int half =
        builder.emitWithConstant(
            Op.SHL, builder.emitBitExtract(dword, offset, bitCount), Short.SIZE - 1 - bitCount);
    return builder.emit(Op.UNPACK_HALF_LOW, half);
  }
}
