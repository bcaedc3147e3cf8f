package dev.kiln.tools.check;

import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.SplittableRandom;

/** Generates seeded input values according to their {@link ValueUsageKind}. */
final class InputGenerator {
  private static final int POINTER_ALIGNMENT = 256;
  private static final int POINTER_COUNT = 8;

  private final SplittableRandom random;
  private final InputDistribution distribution;
  private final ValueUsageAnalysis usage;
  private final InputConstraints constraints;

  InputGenerator(
      long seed,
      InputDistribution distribution,
      ValueUsageAnalysis usage,
      InputConstraints constraints) {
    random = new SplittableRandom(seed);
    this.distribution = distribution;
    this.usage = usage;
    this.constraints = constraints;
  }

  InputConstraints constraints() {
    return constraints;
  }

  InputDistribution distribution() {
    return distribution;
  }

  /** Returns a random integer in [{@code min}, {@code max}]. */
  int nextInRange(int min, int max) {
    return random.nextInt(min, max + 1);
  }

  boolean nextChance(int denominator) {
    return random.nextInt(denominator) == 0;
  }

  /** Generates the input at a {@link VaryingSlot} address. */
  int generateInput(int address) {
    InstructionSnapshot load = usage.findInputLoad(address);
    return (int)
        (load == null
            ? FloatEncoding.encode(Type.B32, generateFloat())
            : generateLoadValue(load, 0));
  }

  long generateLoadValue(InstructionSnapshot load, int component) {
    int type = Type.scalarType(load.type());
    LongList constants = usage.getComparedConstants(load);
    ValueUsageKind usageKind =
        load.op() == Op.ATOMIC ? getAtomicUsageKind(load) : usage.getUsageKind(load, component);
    if (usageKind == ValueUsageKind.SELECTOR
        && !constants.isEmpty()
        && !nextChance(constants.size() + 1)) {
      return constants.getLong(random.nextInt(constants.size()));
    }
    return generateValue(usageKind, type) & Type.bitMask(type);
  }

  double generateFloat() {
    if (distribution == InputDistribution.LOW_PRECISION) {
      return nextInRange(-4, 8) / 4.0;
    }
    if (distribution != InputDistribution.SMALL && nextChance(16)) {
      return nextInRange(0, 2) / 2.0;
    }
    double magnitude =
        random.nextDouble(0.03, distribution == InputDistribution.PARTIAL_TILES ? 12 : 1);
    boolean signed =
        distribution == InputDistribution.TILED
            || distribution == InputDistribution.PARTIAL_TILES
            || distribution == InputDistribution.FULL_RANGE;
    return signed && nextChance(3) ? -magnitude : magnitude;
  }

  private static ValueUsageKind getAtomicUsageKind(InstructionSnapshot inst) {
    return switch (AtomicOp.ofCode(inst.immediate(1))) {
      case FADD, FMIN, FMAX -> ValueUsageKind.FLOAT;
      default -> ValueUsageKind.INDEX;
    };
  }

  private long generateValue(ValueUsageKind usageKind, int type) {
    return switch (usageKind) {
      case COPIED, FLOAT ->
          type == Type.B8 ? random.nextLong() : FloatEncoding.encode(type, generateFloat());
      case FLOAT_TO_INDEX ->
          FloatEncoding.encode(
              type,
              distribution == InputDistribution.SMALL
                      || distribution == InputDistribution.LOW_PRECISION
                  ? nextInRange(1, 3)
                  : generateFloat());
      case HALF_FLOATS, BFLOATS -> generateNarrowFloats(usageKind);
      case POINTER ->
          constraints.heapAddress() + random.nextLong(POINTER_COUNT) * POINTER_ALIGNMENT;
      case POINTER_HIGH -> constraints.heapAddress() >>> Integer.SIZE;
      case SCENE_ADDRESS -> TestScenes.FIRST_ADDRESS;
      case BITS -> generateBits(type);
      case INT_TO_FLOAT ->
          type == Type.B8 || distribution == InputDistribution.FULL_RANGE
              ? generateBits(type)
              : nextInRange(1, 24);
      default ->
          distribution == InputDistribution.FULL_RANGE
              ? generateBits(type)
              : generateControlValue(usageKind);
    };
  }

  private long generateNarrowFloats(ValueUsageKind usageKind) {
    long bits = 0;
    for (int shift = 0; shift < Long.SIZE; shift += Short.SIZE) {
      double value = generateFloat();
      bits |=
          (usageKind == ValueUsageKind.BFLOATS
                  ? FloatEncoding.encodeBfloat(value)
                  : FloatEncoding.encode(Type.B16, value))
              << shift;
    }
    return bits;
  }

  private long generateBits(int type) {
    if (distribution != InputDistribution.FULL_RANGE) {
      return random.nextLong();
    }
    return switch (random.nextInt(6)) {
      case 0 -> nextInRange(-3, 8);
      case 1 -> (1L << random.nextInt(Type.bitSize(type))) + nextInRange(-1, 0);
      case 2 -> random.nextLong() >> random.nextInt(Long.SIZE);
      default -> random.nextLong();
    };
  }

  private int generateControlValue(ValueUsageKind usageKind) {
    if (distribution == InputDistribution.LARGE_EXTENTS) {
      return usageKind == ValueUsageKind.LIMIT
          ? 1024 << nextInRange(0, 2)
          : usageKind == ValueUsageKind.DIVISOR || usageKind == ValueUsageKind.STRIDE ? 1 : 0;
    }
    if (distribution == InputDistribution.UNIT) {
      return usageKind == ValueUsageKind.INDEX ? 0 : 1;
    }
    if (distribution == InputDistribution.MIXED) {
      return generateMixedValue(usageKind);
    }
    boolean small =
        distribution == InputDistribution.SMALL
            || distribution == InputDistribution.SINGLE_INVOCATION
            || distribution == InputDistribution.LOW_PRECISION;
    return switch (usageKind) {
      case SELECTOR -> nextInRange(0, 2);
      case INDEX -> distribution == InputDistribution.TILED ? 0 : nextInRange(0, small ? 1 : 3);
      case STRIDE ->
          small
              ? nextInRange(1, 4)
              : distribution == InputDistribution.TILED
                  ? 8 << nextInRange(0, 3)
                  : nextInRange(1, 40);
      default ->
          small
              ? nextInRange(1, 6)
              : distribution == InputDistribution.TILED
                  ? 32 << nextInRange(0, 3)
                  : nextInRange(1, 70);
    };
  }

  /** Most values are small, so that the few large ones fit in the step limit. */
  private int generateMixedValue(ValueUsageKind usageKind) {
    return switch (usageKind) {
      case SELECTOR, INDEX -> nextChance(2) ? 0 : nextInRange(1, 2);
      case LIMIT ->
          nextChance(5)
              ? nextInRange(1, 2)
              : generateTiledExtent(nextChance(2) ? 1024 : nextChance(2) ? 32 : 1);
      default -> nextChance(4) ? generateTiledExtent(nextChance(2) ? 32 : 1) : nextInRange(1, 2);
    };
  }

  /** Returns a multiple of {@code tileSize}, plus a partial tile with probability 1/2. */
  private int generateTiledExtent(int tileSize) {
    return tileSize * nextInRange(1, 15) + (nextChance(2) ? 0 : tileSize / 4 * nextInRange(1, 3));
  }
}
