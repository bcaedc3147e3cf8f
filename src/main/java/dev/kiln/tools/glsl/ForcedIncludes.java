package dev.kiln.tools.glsl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;

/**
 * The directives that include {@link SourceOptions#forcedIncludes} before a source's first
 * statement. They refer to files by index, because not every path can be written in a directive.
 */
final class ForcedIncludes {
  private final int offset;
  private final String directives;

  /**
   * Creates the directives for {@code fileCount} files, to be inserted at {@code offset}.
   *
   * @param lineOperand the operand of the {@code #line} directive that restores the line number
   */
  ForcedIncludes(int fileCount, int offset, int lineOperand) {
    StringBuilder text = new StringBuilder();
    for (int index = 0; index < fileCount; index++) {
      text.append("\n#include <").append(formatName(index)).append('>');
    }
    this.offset = offset;
    directives = fileCount == 0 ? "" : text + "\n#line " + lineOperand + "\n";
  }

  /** Returns the name by which the directives refer to the file at {@code index}. */
  static String formatName(int index) {
    return "forced include " + (index + 1);
  }

  String insertDirectives(String source) {
    return source.substring(0, offset) + directives + source.substring(offset);
  }

  /**
   * Overwrites the directives with spaces in the source text that {@code module} embeds, so that
   * its line numbers refer to the right lines.
   */
  void eraseDirectives(byte[] module) {
    int start = directives.isEmpty() ? -1 : new String(module, ISO_8859_1).indexOf(directives);
    if (start >= 0) {
      Arrays.fill(module, start, start + directives.length(), (byte) ' ');
    }
  }
}
