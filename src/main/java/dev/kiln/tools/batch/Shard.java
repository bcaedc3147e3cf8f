package dev.kiln.tools.batch;

/**
 * One of {@code count} partitions of a batch.
 *
 * @param number the 1-based index of the partition
 */
public record Shard(int number, int count) {
  public static final Shard ALL = new Shard(1, 1);

  public Shard {
    if (number < 1 || number > count) {
      throw new IllegalArgumentException("expected I/N, with I from 1 to N");
    }
  }

  /** Parses {@code I/N}. */
  public static Shard parse(String text) {
    String[] parts = text.matches("\\d{1,9}/\\d{1,9}") ? text.split("/") : new String[] {"0", "0"};
    return new Shard(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
  }

  boolean containsIndex(int index) {
    return index % count == number - 1;
  }
}
