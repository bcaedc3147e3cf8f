package dev.kiln.intel.abi;

import dev.kiln.memory.ByteColumn;
import java.nio.charset.StandardCharsets;

/** Appends ASCII text to a byte column without heap allocation. */
final class AsciiWriter {
  private AsciiWriter() {}

  /** Returns the ASCII bytes of {@code literal}, for storage in a constant. */
  static byte[] encodeAscii(String literal) {
    return literal.getBytes(StandardCharsets.US_ASCII);
  }

  /** Returns the ASCII bytes of {@code lines}, each preceded by a newline. */
  static byte[] encodeLines(String... lines) {
    return encodeAscii("\n" + String.join("\n", lines));
  }

  /** Appends the non-negative {@code number} to {@code out} in decimal. */
  static void addNumber(ByteColumn out, int number) {
    int scale = 1;
    while (number / scale >= 10) {
      scale *= 10;
    }
    for (; scale > 0; scale /= 10) {
      out.add('0' + number / scale % 10);
    }
  }

  /**
   * Appends {@code entryName} as the kernel name. Intel's loader does not support YAML escapes, so
   * each byte that would need one is replaced by an underscore.
   */
  static void addKernelName(ByteColumn out, ByteColumn entryName) {
    for (int i = 0; i < entryName.size(); i++) {
      int c = entryName.get(i);
      out.add(c >= ' ' && c <= '~' && c != '\'' && c != '\\' ? c : '_');
    }
    if (entryName.isEmpty()) {
      out.add('_');
    }
  }
}
