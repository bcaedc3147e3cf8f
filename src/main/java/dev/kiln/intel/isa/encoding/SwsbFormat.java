package dev.kiln.intel.isa.encoding;

import dev.kiln.intel.device.EncodingVersion;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.Swsb;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes {@link Swsb} annotations. */
public final class SwsbFormat {
  /** The result for an annotation or an encoding that is invalid for the instruction. */
  static final int INVALID = -1;

  /** The instruction kind, which determines the meaning of a combined distance and token. */
  private enum Kind {
    IN_ORDER,
    MATH,
    SYSTOLIC,
    SEND
  }

  /**
   * The prefix bits that encode one combination of a pipe (null for no distance) and a token mode.
   */
  private record Encoding(
      int prefix, @Nullable Pipe pipe, SbidMode mode, @Nullable Kind requiredKind) {
    static Encoding ofDistance(int prefix, Pipe pipe) {
      return new Encoding(prefix, pipe, SbidMode.NONE, null);
    }

    static Encoding ofToken(int prefix, SbidMode mode) {
      return new Encoding(prefix, null, mode, null);
    }
  }

  private static final SwsbFormat XE_LP =
      new SwsbFormat(
          /* tokenBits= */ 4,
          /* mathKind= */ Kind.MATH,
          Encoding.ofDistance(0x00, Pipe.NONE),
          Encoding.ofToken(0x20, SbidMode.DST),
          Encoding.ofToken(0x30, SbidMode.SRC),
          Encoding.ofToken(0x40, SbidMode.SET),
          new Encoding(0x80, Pipe.NONE, SbidMode.DST, Kind.IN_ORDER),
          new Encoding(0x80, Pipe.NONE, SbidMode.SET, Kind.MATH),
          new Encoding(0x80, Pipe.NONE, SbidMode.SET, Kind.SEND));

  private static final SwsbFormat XE_HPG =
      new SwsbFormat(
          /* tokenBits= */ 4,
          /* mathKind= */ Kind.MATH,
          Encoding.ofDistance(0x00, Pipe.NONE),
          Encoding.ofDistance(0x08, Pipe.ALL),
          Encoding.ofDistance(0x10, Pipe.FLOAT),
          Encoding.ofDistance(0x18, Pipe.INTEGER),
          Encoding.ofDistance(0x50, Pipe.LONG),
          Encoding.ofToken(0x20, SbidMode.DST),
          Encoding.ofToken(0x30, SbidMode.SRC),
          Encoding.ofToken(0x40, SbidMode.SET),
          new Encoding(0x80, Pipe.NONE, SbidMode.DST, Kind.IN_ORDER),
          new Encoding(0x80, Pipe.NONE, SbidMode.SET, Kind.MATH),
          new Encoding(0x80, Pipe.NONE, SbidMode.SET, Kind.SYSTOLIC),
          new Encoding(0x80, Pipe.ALL, SbidMode.SET, Kind.SEND));

  private static final SwsbFormat XE2 =
      new SwsbFormat(
          /* tokenBits= */ 5,
          /* mathKind= */ Kind.IN_ORDER,
          Encoding.ofDistance(0x00, Pipe.NONE),
          Encoding.ofDistance(0x08, Pipe.ALL),
          Encoding.ofDistance(0x10, Pipe.FLOAT),
          Encoding.ofDistance(0x18, Pipe.INTEGER),
          Encoding.ofDistance(0x20, Pipe.LONG),
          Encoding.ofDistance(0x28, Pipe.MATH),
          Encoding.ofToken(0x80, SbidMode.DST),
          Encoding.ofToken(0xa0, SbidMode.SRC),
          Encoding.ofToken(0xc0, SbidMode.SET),
          new Encoding(0x100, Pipe.NONE, SbidMode.DST, Kind.IN_ORDER),
          new Encoding(0x200, Pipe.NONE, SbidMode.SRC, Kind.IN_ORDER),
          new Encoding(0x300, Pipe.ALL, SbidMode.DST, Kind.IN_ORDER),
          new Encoding(0x100, Pipe.NONE, SbidMode.SET, Kind.SYSTOLIC),
          new Encoding(0x200, Pipe.NONE, SbidMode.SRC, Kind.SYSTOLIC),
          new Encoding(0x300, Pipe.NONE, SbidMode.DST, Kind.SYSTOLIC),
          new Encoding(0x100, Pipe.ALL, SbidMode.SET, Kind.SEND),
          new Encoding(0x200, Pipe.FLOAT, SbidMode.SET, Kind.SEND),
          new Encoding(0x300, Pipe.INTEGER, SbidMode.SET, Kind.SEND));

  private static final SwsbFormat XE3 = XE2.withEncoding(Encoding.ofDistance(0x30, Pipe.SCALAR));

  // The prefix table is indexed by kind, pipe (or NO_DISTANCE) and token mode.
  private static final int MODE_COUNT = 4;
  private static final int PIPE_COUNT = 8;
  private static final int NO_DISTANCE = PIPE_COUNT - 1;

  private final Kind mathKind;
  private final int tokenBits;
  private final Encoding[] encodings;
  private final int[] prefixes = new int[Kind.values().length * PIPE_COUNT * MODE_COUNT];

  private SwsbFormat(int tokenBits, Kind mathKind, Encoding... encodings) {
    this.tokenBits = tokenBits;
    this.mathKind = mathKind;
    this.encodings = encodings;
    Arrays.fill(prefixes, INVALID);
    for (Kind kind : Kind.values()) {
      prefixes[computeIndex(kind, NO_DISTANCE, SbidMode.NONE)] = 0;
      for (Encoding encoding : encodings) {
        if (encoding.requiredKind == null || encoding.requiredKind == kind) {
          int pipe = encoding.pipe == null ? NO_DISTANCE : encoding.pipe.ordinal();
          prefixes[computeIndex(kind, pipe, encoding.mode)] = encoding.prefix;
        }
      }
    }
  }

  private SwsbFormat withEncoding(Encoding added) {
    Encoding[] extended = Arrays.copyOf(encodings, encodings.length + 1);
    extended[encodings.length] = added;
    return new SwsbFormat(tokenBits, mathKind, extended);
  }

  public static SwsbFormat of(EncodingVersion version) {
    return switch (version) {
      case GFX12 -> XE_LP;
      case GFX12_5 -> XE_HPG;
      case GFX20 -> XE2;
      case GFX30 -> XE3;
    };
  }

  /** Returns whether an instruction with {@code opcode} can encode the annotation {@code swsb}. */
  public boolean canEncode(Opcode opcode, int swsb) {
    return encode(opcode, swsb) != INVALID;
  }

  int encode(Opcode opcode, int swsb) {
    int distance = Swsb.distance(swsb);
    SbidMode mode = Swsb.tokenMode(swsb);
    int pipe = distance == 0 ? NO_DISTANCE : Swsb.pipe(swsb).ordinal();
    int fields = mode == SbidMode.NONE ? distance : distance << tokenBits | Swsb.token(swsb);
    return prefixes[computeIndex(classifyOpcode(opcode), pipe, mode)] | fields;
  }

  int decode(Opcode opcode, int bits) {
    for (Encoding encoding : encodings) {
      int swsb = Swsb.NONE;
      int distance = bits;
      if (encoding.mode != SbidMode.NONE) {
        swsb = Swsb.ofToken(encoding.mode, bits & ((1 << tokenBits) - 1));
        distance = bits >> tokenBits;
      }
      if (encoding.pipe != null && (distance & Swsb.MAX_DISTANCE) != 0) {
        swsb |= Swsb.ofDistance(encoding.pipe, distance);
      }
      if (encode(opcode, swsb) == bits) {
        return swsb;
      }
    }
    return INVALID;
  }

  private Kind classifyOpcode(Opcode opcode) {
    return switch (opcode) {
      case SEND, SENDC -> Kind.SEND;
      case DPAS -> Kind.SYSTOLIC;
      case MATH -> mathKind;
      default -> Kind.IN_ORDER;
    };
  }

  private static int computeIndex(Kind kind, int pipe, SbidMode mode) {
    return (kind.ordinal() * PIPE_COUNT + pipe) * MODE_COUNT + mode.ordinal();
  }
}
