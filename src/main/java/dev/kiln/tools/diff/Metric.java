package dev.kiln.tools.diff;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** A quantity that is compared: a column of a statistics file, or the cost that they imply. */
enum Metric {
  /** The EU cycles per invocation of a shader's cheapest kernel. */
  COST,
  INSTRUCTIONS,
  SENDS,
  LOOPS,
  CYCLES,
  SPILLS,
  FILLS,
  BYTES,
  COMPILE_US,
  REGISTERS,
  OCCUPANCY;

  static final int COUNT = values().length;

  static Optional<Metric> ofColumnName(String name) {
    return Arrays.stream(values()).filter(metric -> metric.columnName().equals(name)).findFirst();
  }

  String columnName() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether it counts the work of one thread, which all of its lanes share. */
  boolean isPerThread() {
    return switch (this) {
      case INSTRUCTIONS, SENDS, CYCLES, SPILLS, FILLS -> true;
      case COST, LOOPS, BYTES, COMPILE_US, REGISTERS, OCCUPANCY -> false;
    };
  }

  /** Whether two runs of one compiler give the same value, so that shaders are worth listing. */
  boolean isDeterministic() {
    return this != COMPILE_US;
  }

  boolean isHigherBetter() {
    return this == OCCUPANCY;
  }
}
