package dev.kiln.memory;

/** A dense off-heap bit set. */
public final class BitColumn {
  private static final int WORD_SHIFT = 6;

  private final LongColumn words;

  BitColumn(LongColumn words) {
    this.words = words;
  }

  /** Clears all bits and ensures capacity for {@code bitCount} bits. */
  public void reset(int bitCount) {
    words.reset(computeWordCount(bitCount), 0);
  }

  /** Ensures capacity for {@code bitCount} bits, preserving the existing ones. */
  public void extend(int bitCount) {
    words.extend(computeWordCount(bitCount), 0);
  }

  public boolean get(int index) {
    return (words.get(index >> WORD_SHIFT) & 1L << index) != 0;
  }

  public void set(int index) {
    int wordIndex = index >> WORD_SHIFT;
    words.set(wordIndex, words.get(wordIndex) | 1L << index);
  }

  public void clear(int index) {
    int wordIndex = index >> WORD_SHIFT;
    words.set(wordIndex, words.get(wordIndex) & ~(1L << index));
  }

  /** Returns the index of the first set bit at or after {@code fromIndex}, or -1. */
  public int nextSetBit(int fromIndex) {
    int wordIndex = fromIndex >> WORD_SHIFT;
    if (wordIndex >= words.size()) {
      return -1;
    }
    long remainingBits = words.get(wordIndex) & -1L << fromIndex;
    while (remainingBits == 0) {
      if (++wordIndex == words.size()) {
        return -1;
      }
      remainingBits = words.get(wordIndex);
    }
    return (wordIndex << WORD_SHIFT) + Long.numberOfTrailingZeros(remainingBits);
  }

  private static int computeWordCount(int bitCount) {
    return (bitCount >> WORD_SHIFT) + 1;
  }
}
