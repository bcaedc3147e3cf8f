package dev.kiln.sim;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The operation and parameter order of a sampler message. Omitted trailing parameters are zero. */
record SamplerMessage(Kind kind, List<Parameter> parameters) {
  enum Kind {
    /** Filters at the level of detail derived from the coordinates of the quad, plus any bias. */
    IMPLICIT,
    /** Filters at an explicit level of detail. */
    EXPLICIT,
    GRADIENT,
    GATHER,
    FETCH,
    /** Reads the multisample control surface (MCS) value of a texel. */
    FETCH_CONTROL,
    QUERY_LOD,
    QUERY_SIZE,
    QUERY_SAMPLES
  }

  enum Parameter {
    U,
    V,
    R,
    AI,
    /** The level of detail, or its bias. */
    LOD,
    MLOD,
    REF,
    DUDX,
    DUDY,
    DVDX,
    DVDY,
    DRDX,
    DRDY,
    OFFU,
    OFFV,
    OFFSETS,
    SI,
    MCS,
    LOD_AI,
    LOD_OFFSETS,
    OFFSETS_R;

    /** Returns whether each dword packs two parameters. */
    boolean isPacked() {
      return this == LOD_AI || this == LOD_OFFSETS || this == OFFSETS_R;
    }
  }

  // Columns: generations (1 Xe-LP, 2 Xe-HPG, 3 Xe2), message type, kind, parameters.
  private static final String TABLE =
      """
      123 0x00 IMPLICIT      U V R AI MLOD
      12  0x01 IMPLICIT      LOD U V R AI MLOD
      3   0x01 IMPLICIT      LOD_AI U V R MLOD
      12  0x02 EXPLICIT      LOD U V R AI
      3   0x02 EXPLICIT      LOD_AI U V R
      123 0x03 IMPLICIT      REF U V R AI MLOD
      1   0x04 GRADIENT      U DUDX DUDY V DVDX DVDY R DRDX DRDY AI MLOD
      23  0x04 GRADIENT      U DUDX DUDY V DVDX DVDY R MLOD
      12  0x05 IMPLICIT      REF LOD U V R AI
      3   0x05 IMPLICIT      REF LOD_AI U V R MLOD
      12  0x06 EXPLICIT      REF LOD U V R AI
      3   0x06 EXPLICIT      REF LOD_AI U V R
      123 0x07 FETCH         U V LOD R
      123 0x08 GATHER        U V R AI
      123 0x09 QUERY_LOD     U V R AI
      123 0x0a QUERY_SIZE    LOD
      123 0x0b QUERY_SAMPLES U
      3   0x0f GATHER        U V R AI
      123 0x10 GATHER        REF U V R AI
      1   0x11 GATHER        U V OFFU OFFV R
      1   0x12 GATHER        REF U V OFFU OFFV R
      3   0x12 IMPLICIT      MLOD U V R AI
      3   0x13 IMPLICIT      MLOD REF U V R AI
      12  0x14 GRADIENT      REF U DUDX DUDY V DVDX DVDY R DRDX DRDY AI
      3   0x14 GRADIENT      REF U DUDX DUDY V DVDX DVDY R
      3   0x15 GATHER        REF U V R AI
      123 0x18 EXPLICIT      U V R AI
      123 0x19 EXPLICIT      REF U V R AI
      123 0x1a FETCH         U V R
      3   0x1b FETCH         U V R LOD
      1   0x1c FETCH         SI MCS MCS U V R LOD
      23  0x1c FETCH         SI MCS MCS MCS MCS U V R LOD
      123 0x1d FETCH_CONTROL U V R LOD
      1   0x1e FETCH         SI MCS U V R LOD
      3   0x20 IMPLICIT      U V R OFFSETS MLOD
      3   0x21 IMPLICIT      LOD_OFFSETS U V R MLOD
      3   0x22 EXPLICIT      LOD_OFFSETS U V R
      3   0x23 IMPLICIT      REF U V OFFSETS_R MLOD
      3   0x24 GRADIENT      U DUDX DUDY V DVDX DVDY OFFSETS_R MLOD
      3   0x26 EXPLICIT      REF LOD_OFFSETS U V R
      3   0x28 GATHER        U V R OFFSETS
      3   0x2f GATHER        U V R OFFSETS
      3   0x30 GATHER        REF U V OFFSETS_R
      3   0x35 GATHER        REF U V OFFSETS_R
      3   0x38 EXPLICIT      U V R OFFSETS
      3   0x39 EXPLICIT      REF U V OFFSETS_R
      """;

  private static final Map<Key, SamplerMessage> MESSAGES = parseTable();

  private record Key(int messageSet, int type) {}

  static SamplerMessage of(SendMessage message) {
    int type = message.getDescriptorField(16, 12) | message.getDescriptorField(31, 31) << 5;
    SamplerMessage found = MESSAGES.get(new Key(message.deviceInfo().samplerMessageSet(), type));
    if (found == null) {
      throw message.createUnsupportedError();
    }
    return found;
  }

  /**
   * Returns the layout for 16-bit parameters, in which the layer is separate because the LOD has no
   * unused bits.
   */
  SamplerMessage withUnpackedLayer() {
    int packed = parameters.indexOf(Parameter.LOD_AI);
    if (packed < 0) {
      return this;
    }
    List<Parameter> unpacked = new ArrayList<>(parameters);
    unpacked.set(packed, Parameter.LOD);
    unpacked.add(unpacked.indexOf(Parameter.R) + 1, Parameter.AI);
    return new SamplerMessage(kind, unpacked);
  }

  private static Map<Key, SamplerMessage> parseTable() {
    Map<Key, SamplerMessage> messages = new HashMap<>();
    for (String line : TABLE.lines().toList()) {
      List<String> tokens = List.of(line.split(" +"));
      var message =
          new SamplerMessage(
              Kind.valueOf(tokens.get(2)),
              tokens.stream().skip(3).map(Parameter::valueOf).toList());
      int type = Integer.decode(tokens.get(1));
      tokens.getFirst().chars().forEach(digit -> messages.put(new Key(digit - '0', type), message));
    }
    return messages;
  }
}
