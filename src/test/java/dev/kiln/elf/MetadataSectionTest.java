package dev.kiln.elf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Field;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Format 2 sections from a release with more or fewer fields, tables and columns. */
class MetadataSectionTest {
  private static Metadata readVertexMetadata(int fieldCount, int... tables) {
    ByteBuffer section = ByteBuffer.allocate((3 + fieldCount + tables.length) * Integer.BYTES);
    int[] fields = new int[fieldCount];
    fields[Field.SIMD_WIDTH.code()] = 8;
    section.asIntBuffer().put(Elf.METADATA_MAGIC).put(2).put(fieldCount).put(fields).put(tables);
    return MetadataReader.readKernels(section).getFirst();
  }

  @Test
  void readsMissingFieldsTablesAndColumnsAsZero() {
    Metadata metadata = readVertexMetadata(2, 1, 2, 4, 3, 5, 1, 6, 4, 7, 2, 1);
    assertEquals(
        List.of(
            new Binding(3, 5, Binding.Kind.STORAGE_BUFFER, 6, false, false, 0),
            new Binding(4, 7, Binding.Kind.SAMPLED_IMAGE, 1, false, false, 0)),
        metadata.bindings());
    assertEquals(new PushLayout(0, 0, List.of()), metadata.push());
  }

  @Test
  void skipsUnknownTablesAndColumns() {
    IntStream bindings =
        IntStream.of(31, 2, 9, 3, 5, 1, 6, 1, 0, 4, 99, 99, 4, 7, 2, 1, 0, 1, 8, 99, 99);
    IntStream emptyTables = IntStream.range(0, 29).flatMap(_ -> IntStream.of(0, 20));
    int[] tables =
        IntStream.concat(IntStream.concat(bindings, emptyTables), IntStream.of(1, 1, 99)).toArray();
    assertEquals(
        List.of(
            new Binding(3, 5, Binding.Kind.STORAGE_BUFFER, 6, true, false, 4),
            new Binding(4, 7, Binding.Kind.SAMPLED_IMAGE, 1, false, true, 8)),
        readVertexMetadata(300, tables).bindings());
  }

  @Test
  void validatesTableSizes() {
    assertEquals(
        "the metadata has a table with a row width of 0",
        assertThrows(ElfException.class, () -> readVertexMetadata(2, 1, -1, 0)).getMessage());
    assertEquals(
        "truncated metadata: expected "
            + 0xffffffffL * Integer.MAX_VALUE
            + " more dwords, but 0 remain",
        assertThrows(ElfException.class, () -> readVertexMetadata(2, 1, -1, Integer.MAX_VALUE))
            .getMessage());
  }
}
