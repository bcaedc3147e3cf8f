package dev.kiln.tools.bench;

import java.util.stream.LongStream;

/**
 * A summary of repeated measurements.
 *
 * @param median the middle time in seconds
 * @param spreadPercent the interquartile range as a percentage of the median
 */
record Sample(double median, double spreadPercent) {
  static Sample ofNanos(LongStream nanos) {
    long[] sorted = nanos.sorted().toArray();
    long median = sorted[sorted.length / 2];
    long range = sorted[sorted.length - 1 - sorted.length / 4] - sorted[sorted.length / 4];
    return new Sample(median / 1e9, median == 0 ? 0 : Math.round(1000.0 * range / median) / 10.0);
  }
}
