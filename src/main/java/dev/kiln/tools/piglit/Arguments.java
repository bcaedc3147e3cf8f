package dev.kiln.tools.piglit;

import dev.kiln.opengl.GlslType.Scalar;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The words of one line. Parentheses and commas separate words as spaces do. */
final class Arguments {
  private static final Pattern INTEGER = Pattern.compile("([-+]?)(?:0[xX](\\p{XDigit}+)|(\\d+))");
  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?");

  private final List<String> words = new ArrayList<>();
  private int position;

  /** Splits {@code line}, up to the {@code #} that starts a comment. */
  Arguments(String line) {
    int commentStart = line.indexOf('#');
    var tokenizer =
        new StringTokenizer(commentStart < 0 ? line : line.substring(0, commentStart), " \t\r(),;");
    while (tokenizer.hasMoreTokens()) {
      words.add(tokenizer.nextToken());
    }
  }

  boolean hasNext() {
    return position < words.size();
  }

  int countRemaining() {
    return words.size() - position;
  }

  /** Returns the next {@code count} words, separated by spaces, without consuming them. */
  String peekPhrase(int count) {
    return String.join(" ", words.subList(position, position + count));
  }

  void skipWords(int count) {
    position += count;
  }

  /** Consumes the next word if it is {@code word}, and returns whether it is. */
  boolean acceptWord(String word) {
    boolean matches = hasNext() && words.get(position).equals(word);
    position += matches ? 1 : 0;
    return matches;
  }

  String nextWord() {
    if (!hasNext()) {
      throw new ShaderTestException(
          "expected another argument after '" + String.join(" ", words) + "'");
    }
    return words.get(position++);
  }

  /** Returns the value of the next word in {@code choices}. Any other word skips the test. */
  <T> T nextChoice(String description, Map<String, T> choices) {
    String word = nextWord();
    T choice = choices.get(word);
    if (choice == null) {
      throw ShaderTestException.ofUnsupported("the " + description + " " + word);
    }
    return choice;
  }

  int nextInt() {
    return (int) nextLong();
  }

  /** Returns an integer from 0 to {@code max}. */
  int nextCount(int max) {
    long count = nextLong();
    if (count < 0 || count > max) {
      throw new ShaderTestException("%d is out of range [0, %d]".formatted(count, max));
    }
    return (int) count;
  }

  /** Returns the low 64 bits of an integer. As in C, characters after the digits are ignored. */
  long nextLong() {
    Matcher number = matchNumber(INTEGER, nextWord());
    BigInteger magnitude =
        number.group(2) != null
            ? new BigInteger(number.group(2), 16)
            : new BigInteger(number.group(3));
    return number.group(1).equals("-") ? -magnitude.longValue() : magnitude.longValue();
  }

  float nextFloat() {
    return Float.intBitsToFloat((int) nextBits(Scalar.FLOAT));
  }

  float[] nextFloats(int count) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = nextFloat();
    }
    return values;
  }

  /** Returns the bits of a {@code scalar}. A hexadecimal float or double gives its bits. */
  long nextBits(Scalar scalar) {
    if ((scalar != Scalar.FLOAT && scalar != Scalar.DOUBLE) || isNextHexadecimal()) {
      return nextLong();
    }
    String word = nextWord();
    String decimal =
        switch (word.toLowerCase(Locale.ROOT)) {
          case "inf", "+inf", "infinity" -> "Infinity";
          case "-inf", "-infinity" -> "-Infinity";
          case "nan", "-nan" -> "NaN";
          default -> matchNumber(DECIMAL, word).group();
        };
    return scalar == Scalar.FLOAT
        ? Float.floatToRawIntBits(Float.parseFloat(decimal))
        : Double.doubleToRawLongBits(Double.parseDouble(decimal));
  }

  boolean isNextHexadecimal() {
    return hasNext() && words.get(position).regionMatches(true, 0, "0x", 0, 2);
  }

  private static Matcher matchNumber(Pattern pattern, String word) {
    Matcher number = pattern.matcher(word);
    if (!number.lookingAt()) {
      throw new ShaderTestException("expected a number, found '" + word + "'");
    }
    return number;
  }
}
