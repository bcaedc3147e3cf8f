package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.ofBits;

import dev.kiln.intel.device.EncodingVersion;
import dev.kiln.intel.isa.Predicate;
import java.util.List;

/**
 * The fields of the 128-bit encoding that differ between generations.
 *
 * @param channelShift the base-2 logarithm of the channel offset unit
 * @param subregisterShift the base-2 logarithm of the subregister unit in bytes
 * @param predicates the predicates, indexed by encoding
 */
record EncodingLayout(
    int swsb,
    int execSize,
    int channelOffset,
    int flag,
    int predicate,
    int channelShift,
    int subregisterShift,
    List<Predicate> predicates) {

  private static final EncodingLayout XE =
      new EncodingLayout(
          ofBits(15, 8),
          ofBits(18, 16),
          ofBits(21, 19),
          ofBits(23, 22),
          ofBits(27, 24),
          2,
          0,
          List.of(Predicate.values()).subList(0, Predicate.ANY.ordinal()));

  private static final EncodingLayout XE2 =
      new EncodingLayout(
          ofBits(17, 8),
          ofBits(20, 18),
          ofBits(25, 24),
          ofBits(23, 21),
          ofBits(27, 26),
          3,
          1,
          List.of(Predicate.NONE, Predicate.NORMAL, Predicate.ANY, Predicate.ALL));

  static EncodingLayout of(EncodingVersion version) {
    return switch (version) {
      case GFX12, GFX12_5 -> XE;
      case GFX20, GFX30 -> XE2;
    };
  }

  /**
   * Returns whether subregisters count 16-bit words, so that an odd byte offset needs a separate
   * bit.
   */
  boolean hasOddByteBits() {
    return subregisterShift > 0;
  }
}
