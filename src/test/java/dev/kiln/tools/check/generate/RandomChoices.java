package dev.kiln.tools.check.generate;

import java.util.List;
import java.util.SplittableRandom;

/** The seeded random source of one generated program. */
final class RandomChoices {
  private final SplittableRandom random;

  RandomChoices(long seed) {
    random = new SplittableRandom(seed);
  }

  int nextInt(int bound) {
    return random.nextInt(bound);
  }

  int nextIntInclusive(int min, int max) {
    return random.nextInt(min, max + 1);
  }

  boolean nextOneIn(int denominator) {
    return nextInt(denominator) == 0;
  }

  long nextLong() {
    return random.nextLong();
  }

  <T> T chooseElement(List<T> choices) {
    return choices.get(nextInt(choices.size()));
  }

  String chooseElement(String... choices) {
    return choices[nextInt(choices.length)];
  }
}
