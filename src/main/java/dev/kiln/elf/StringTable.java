package dev.kiln.elf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A section of NUL-terminated names. */
final class StringTable {
  /**
   * Limits suffix sharing, with which a small table could expand to an unbounded amount of text.
   */
  private static final int MAX_READS_PER_BYTE = 16;

  private final ByteBuffer table;
  private long remainingBytes;

  StringTable(ByteBuffer table) {
    this.table = table;
    remainingBytes = (long) MAX_READS_PER_BYTE * table.limit();
  }

  String readString(int offset) {
    for (int end = offset; end >= 0 && end < table.limit(); end++) {
      if (table.get(end) == 0) {
        return StandardCharsets.UTF_8.decode(table.slice(offset, end - offset)).toString();
      }
      if (--remainingBytes < 0) {
        throw new ElfException(
            "the total length of the names exceeds %d times the string table's %d bytes"
                .formatted(MAX_READS_PER_BYTE, table.limit()));
      }
    }
    throw new ElfException(
        "the name at offset %d does not end within the string table of %d bytes"
            .formatted(offset, table.limit()));
  }
}
