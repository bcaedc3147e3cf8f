package dev.kiln.tools.diff;

import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The field delimiters that spreadsheets save with, and the number formats that go with them. */
enum SpreadsheetDialect {
  COMMA(',', ","),
  SEMICOLON(';', "."),
  TAB('\t', "");

  /** Digits, optionally in groups of three, then optionally a fraction of zero. */
  private static final Pattern COUNT =
      Pattern.compile(
          """
          (?x) (?<integer> [1-9]\\d{0,2} (?<separator>[.,'\u2019\\h]) \\d{3} (?:\\k<separator>\\d{3}){0,2}
                         | \\d{1,12})
          (?: (?!\\k<separator>) [.,] 0+ )?
          """);

  /** Matches a number whose separator may be either a thousands separator or a decimal point. */
  private static final Pattern AMBIGUOUS_COUNT = Pattern.compile("[1-9]\\d{0,2}([.,])000");

  private static final int MAX_DIGIT_COUNT = 12;

  final char delimiter;

  /** Empty if the delimiter implies no locale. */
  private final String groupingSeparator;

  SpreadsheetDialect(char delimiter, String groupingSeparator) {
    this.delimiter = delimiter;
    this.groupingSeparator = groupingSeparator;
  }

  /** A null {@code delimiter} is that of a table with one column. */
  static SpreadsheetDialect ofDelimiter(@Nullable String delimiter) {
    return ";".equals(delimiter) ? SEMICOLON : "\t".equals(delimiter) ? TAB : COMMA;
  }

  /** Returns empty unless {@code cell} is an unambiguous non-negative integer. */
  OptionalLong parseCount(String cell) {
    if (isPlainCount(cell)) {
      return OptionalLong.of(Long.parseLong(cell));
    }
    Matcher ambiguous = AMBIGUOUS_COUNT.matcher(cell);
    Matcher count = COUNT.matcher(cell);
    if ((ambiguous.matches() && !ambiguous.group(1).equals(groupingSeparator))
        || !count.matches()) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(Long.parseLong(count.group("integer").replaceAll("\\D", "")));
  }

  /** Kiln writes only such cells, and they are parsed many times faster without the patterns. */
  private static boolean isPlainCount(String cell) {
    boolean isPlain = !cell.isEmpty() && cell.length() <= MAX_DIGIT_COUNT;
    for (int i = 0; i < cell.length() && isPlain; i++) {
      isPlain = cell.charAt(i) >= '0' && cell.charAt(i) <= '9';
    }
    return isPlain;
  }
}
