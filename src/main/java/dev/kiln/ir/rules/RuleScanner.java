package dev.kiln.ir.rules;

/**
 * Splits a rule file into tokens. A line that starts in the first column begins a new item, and is
 * preceded by the token {@link #END}. It uses no regular expressions, whose initialization would
 * take longer than the parsing.
 */
final class RuleScanner {
  static final String END = "end of rule";

  private static final String[] LONG_SYMBOLS = {">>>", "=>", "<<", ">>", "==", "!=", "<=", ">="};

  /** Bounds the depth of an expression, and with it the recursion that parses and builds it. */
  private static final int MAX_ITEM_TOKEN_COUNT = 1000;

  private final String file;
  private final char[] text;
  private int position;
  private int line = 1;
  private int tokenStart;
  private int tokenLine;
  private int itemTokenCount;
  private String token = END;

  RuleScanner(String file, String text) {
    this.file = file;
    this.text = text.toCharArray();
    skipWhitespace();
  }

  String peek() {
    return token;
  }

  String next() {
    String current = token;
    advance();
    return current;
  }

  boolean accept(String expected) {
    boolean matches = token.equals(expected);
    if (matches) {
      advance();
    }
    return matches;
  }

  void expect(String expected) {
    if (!accept(expected)) {
      throw createError("expected '" + expected + "' but found '" + token + "'");
    }
  }

  /** Moves to the first token of the next item, if there is one. */
  boolean advanceToNextItem() {
    if (!token.equals(END)) {
      throw createError("unexpected '" + token + "'");
    }
    boolean hasNext = position < text.length;
    if (hasNext) {
      itemTokenCount = 0;
      scanToken();
    }
    return hasNext;
  }

  /** Returns the current position, for {@link #rewind}. */
  long mark() {
    return (long) tokenLine << Integer.SIZE | tokenStart;
  }

  void rewind(long mark) {
    itemTokenCount = 0;
    position = (int) mark;
    line = (int) (mark >> Integer.SIZE);
    scanToken();
  }

  String formatLocation() {
    return file.concat(":").concat(Integer.toString(tokenLine));
  }

  IllegalArgumentException createError(String message) {
    return new IllegalArgumentException(formatLocation() + ": " + message);
  }

  private void advance() {
    skipWhitespace();
    if (position == text.length || text[position - 1] == '\n') {
      token = END;
    } else {
      scanToken();
    }
  }

  private void skipWhitespace() {
    boolean inComment = false;
    for (; position < text.length; position++) {
      char c = text[position];
      if (c == '\n') {
        line++;
        inComment = false;
      } else if (c == '/' && position + 1 < text.length && text[position + 1] == '/') {
        inComment = true;
      } else if (c > ' ' && !inComment) {
        return;
      }
    }
  }

  private void scanToken() {
    tokenStart = position;
    tokenLine = line;
    if (++itemTokenCount > MAX_ITEM_TOKEN_COUNT) {
      throw createError("a rule or function has more than " + MAX_ITEM_TOKEN_COUNT + " tokens");
    }
    while (position < text.length && isTokenCharacter(text[position])) {
      position++;
    }
    if (position == tokenStart) {
      position += measureSymbolLength();
    }
    token = new String(text, tokenStart, position - tokenStart);
  }

  private boolean isTokenCharacter(char c) {
    boolean inBinaryExponent = c == '-' && text[tokenStart] == '0' && text[position - 1] == 'p';
    return (c >= 'a' && c <= 'z')
        || (c >= '0' && c <= '9')
        || c == '_'
        || c == '.'
        || inBinaryExponent;
  }

  private int measureSymbolLength() {
    char c = text[position];
    if (c == '<' || c == '>' || c == '=' || c == '!') {
      String lookahead = new String(text, position, Math.min(3, text.length - position));
      for (String symbol : LONG_SYMBOLS) {
        if (lookahead.startsWith(symbol)) {
          return symbol.length();
        }
      }
    }
    return 1;
  }
}
