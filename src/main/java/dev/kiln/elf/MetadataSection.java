package dev.kiln.elf;

import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Splits a metadata section of any format version into fields and table rows. A missing field or
 * column reads as zero, and a missing table is empty. Unknown ones are skipped.
 */
final class MetadataSection {
  // Version 1 stores neither its field count nor its row widths.
  private static final int VERSION_1_FIELD_COUNT = 52;
  private static final List<Integer> VERSION_1_ROW_DWORDS = List.of(7, 7, 2, 4, 5, 6);

  private record StoredTable(int rowCount, int rowDwords, IntBuffer dwords) {}

  private final IntBuffer dwords;
  private IntBuffer fields;
  private final List<StoredTable> tables = new ArrayList<>();

  MetadataSection(ByteBuffer section) {
    dwords = section.asIntBuffer();
    if (readDword() != Elf.METADATA_MAGIC) {
      throw new ElfException(
          Elf.METADATA + " does not start with the magic number of Kiln's metadata");
    }
    long version = readDword();
    if (version < 1 || version > Elf.METADATA_VERSION) {
      throw new ElfException(
          "the metadata has format version %d, and this Kiln reads up to %d: use a later Kiln"
              .formatted(version, Elf.METADATA_VERSION));
    }
    if (version == 1) {
      fields = readDwords(VERSION_1_FIELD_COUNT);
      VERSION_1_ROW_DWORDS.forEach(rowDwords -> readTable(readDword(), rowDwords));
    } else {
      fields = readDwords(readDword());
      for (long tableCount = readDword(); tableCount > 0; tableCount--) {
        readTable(readDword(), readDword());
      }
    }
  }

  /**
   * Replaces the per-kernel fields with those of the wide kernel, and returns false if there is
   * none.
   */
  boolean selectWideKernel() {
    List<int[]> rows = parseRows(Table.WIDE_KERNEL, row -> row.array().clone());
    if (rows.isEmpty()) {
      return false;
    }
    int[] values = new int[Field.values().length];
    fields.get(0, values, 0, Math.min(values.length, fields.limit()));
    for (int column = 0; column < Field.PER_KERNEL.size(); column++) {
      values[Field.PER_KERNEL.get(column).code()] = rows.getFirst()[column];
    }
    fields = IntBuffer.wrap(values);
    return true;
  }

  boolean hasField(Field field) {
    return field.code() < fields.limit();
  }

  int getField(Field field) {
    return hasField(field) ? fields.get(field.code()) : 0;
  }

  /** Parses each row from a buffer of exactly {@link Table#rowWords} dwords. */
  <T> List<T> parseRows(Table table, Function<IntBuffer, T> parser) {
    if (table.code() >= tables.size()) {
      return List.of();
    }
    StoredTable stored = tables.get(table.code());
    int[] row = new int[table.rowWords()];
    List<T> rows = new ArrayList<>();
    for (int index = 0; index < stored.rowCount; index++) {
      stored.dwords.get(index * stored.rowDwords, row, 0, Math.min(stored.rowDwords, row.length));
      rows.add(parser.apply(IntBuffer.wrap(row)));
    }
    return List.copyOf(rows);
  }

  private void readTable(long rowCount, long rowDwords) {
    if (rowDwords == 0 || rowDwords > Integer.MAX_VALUE) {
      throw new ElfException("the metadata has a table with a row width of " + rowDwords);
    }
    IntBuffer content = readDwords(rowCount * rowDwords);
    tables.add(new StoredTable((int) rowCount, (int) rowDwords, content));
  }

  private long readDword() {
    return Integer.toUnsignedLong(readDwords(1).get());
  }

  private IntBuffer readDwords(long count) {
    if (count > dwords.remaining()) {
      throw new ElfException(
          "truncated metadata: expected %d more dwords, but %d remain"
              .formatted(count, dwords.remaining()));
    }
    IntBuffer slice = dwords.slice(dwords.position(), (int) count);
    dwords.position(dwords.position() + (int) count);
    return slice;
  }
}
