package dev.kiln.intel.message.sampler;

import dev.kiln.intel.message.send.LogicalSend;
import java.util.ArrayList;
import java.util.List;

/**
 * The sampler message types and their parameters, in order. Omitted trailing parameters are zero.
 * The array layer follows the last coordinate of the image's dimension.
 */
public enum SamplerOp {
  SAMPLE(0, "u v r cube_layer min_lod"),
  SAMPLE_BIAS(1, "bias u v r cube_layer min_lod"),
  SAMPLE_LEVEL(2, "lod u v r cube_layer"),
  COMPARE(3, "reference u v r cube_layer min_lod"),
  SAMPLE_GRADIENT(4, "u dudx dudy v dvdx dvdy r drdx drdy"),
  COMPARE_BIAS(5, "reference bias u v r cube_layer"),
  COMPARE_LEVEL(6, "reference lod u v r cube_layer"),
  FETCH(7, "u v lod r"),
  GATHER(8, "u v r cube_layer"),
  QUERY_LEVEL(9, "u v r cube_layer"),
  QUERY_SIZE(10, "lod"),
  /** Has only a header. */
  QUERY_SAMPLES(11, ""),
  GATHER_COMPARE(16, "reference u v r cube_layer"),
  /** Xe-LP only. */
  GATHER_OFFSET(17, "u v u_offset v_offset r"),
  /** Xe-LP only. */
  GATHER_OFFSET_COMPARE(18, "reference u v u_offset v_offset r"),
  COMPARE_GRADIENT(20, "reference u dudx dudy v dvdx dvdy r drdx drdy"),
  SAMPLE_BASE(24, "u v r cube_layer"),
  COMPARE_BASE(25, "reference u v r cube_layer"),
  FETCH_BASE(26, "u v r"),
  /** Takes the 64-bit result of {@link #FETCH_SAMPLE_MAP}, split into parameter-sized pieces. */
  FETCH_SAMPLE(28, "sample_index mcs0 mcs1 mcs2 mcs3 u v r"),
  /** Returns the MCS value, which maps each sample of a compressed texel to a plane. */
  FETCH_SAMPLE_MAP(29, "u v r");

  /** The maximum message length in registers, including the header. */
  static final int MAX_REGISTERS = 11;

  private static final SamplerOp[] BY_CODE = values();

  private final int messageType;
  private final String parameterNames;

  SamplerOp(int messageType, String parameterNames) {
    this.messageType = messageType;
    this.parameterNames = parameterNames;
  }

  /**
   * Returns the parameter names of the message that {@code sendInfo} describes, or none if it is
   * invalid.
   */
  public static List<String> getParameterNames(int sendInfo) {
    int code = LogicalSend.operation(sendInfo);
    String text = code < BY_CODE.length ? ofCode(code).parameterNames : "";
    List<String> names = new ArrayList<>(text.isEmpty() ? List.of() : List.of(text.split(" ", -1)));
    if (LogicalSend.hasFlag(sendInfo, LogicalSend.PACKED_LAYER)) {
      names.remove("cube_layer");
    }
    if (!LogicalSend.hasFlag(sendInfo, LogicalSend.PARAMETERS_16)) {
      names.removeAll(List.of("mcs2", "mcs3"));
    }
    return names;
  }

  static SamplerOp ofCode(int code) {
    return BY_CODE[code];
  }

  @SuppressWarnings("EnumOrdinal")
  int code() {
    return ordinal();
  }

  /**
   * Returns the message descriptor for the native SIMD width, or twice that if {@code doubleWidth}
   * is true.
   */
  int encodeDescriptor(boolean doubleWidth, boolean has16BitParameters) {
    return messageType << 12 | (doubleWidth ? 2 : 1) << 17 | (has16BitParameters ? 1 << 29 : 0);
  }

  boolean isGather() {
    return this == GATHER
        || (compareTo(GATHER_COMPARE) >= 0 && compareTo(GATHER_OFFSET_COMPARE) <= 0);
  }

  /**
   * Returns whether the message has explicit gradients. Such messages have no double-width variant.
   */
  boolean hasGradients() {
    return this == SAMPLE_GRADIENT || this == COMPARE_GRADIENT;
  }

  boolean usesSampler() {
    return this != FETCH
        && this != QUERY_SIZE
        && this != QUERY_SAMPLES
        && compareTo(FETCH_BASE) < 0;
  }

  boolean isMultisampled() {
    return this == FETCH_SAMPLE || this == FETCH_SAMPLE_MAP;
  }

  /** Returns whether the sampler computes the LOD from the other lanes of the quad. */
  boolean hasImplicitDerivatives() {
    return this == SAMPLE
        || this == SAMPLE_BIAS
        || this == COMPARE
        || this == COMPARE_BIAS
        || this == QUERY_LEVEL;
  }
}
