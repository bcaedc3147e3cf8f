package dev.kiln.elf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Field;
import dev.kiln.testing.Corpus;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Tests that the reader rejects small files that would consume excessive stack, heap or time. */
class AmplificationTest {
  private static final int SECTION_TABLE = 40;
  private static final int SECTION_OFFSET = 24;
  private static final int SECTION_SIZE = 32;
  private static final int DWORDS_BEFORE_FIELDS = 3;

  private final ByteBuffer file = compileShader();

  private static ByteBuffer compileShader() {
    try (Compiler compiler = new Compiler()) {
      byte[] elf =
          compiler
              .compile(Corpus.readModule("post/fullscreen.vert"), CompileOptions.of(Gpu.TGL))
              .elf();
      return ByteBuffer.wrap(elf).order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  private int findSectionHeader(String name) {
    int index = Section.readAll(file).stream().map(Section::name).toList().indexOf(name);
    return (int) file.getLong(SECTION_TABLE) + index * Elf.SECTION_HEADER_BYTES;
  }

  private static void assertRejected(String expectedMessage, Executable readAction) {
    assertEquals(expectedMessage, assertThrows(ElfException.class, readAction).getMessage());
  }

  @Test
  void rejectsCodeSizeLargerThanSection() {
    int metadata = (int) file.getLong(findSectionHeader(Elf.METADATA) + SECTION_OFFSET);
    file.putInt(
        metadata + (DWORDS_BEFORE_FIELDS + Field.CODE_BYTES.code()) * Integer.BYTES, 1 << 30);
    assertRejected(
        "the metadata's code size is 1073741824 bytes, but the text section has "
            + file.getLong(findSectionHeader(".text.main") + SECTION_SIZE),
        () -> ElfReader.read(file));
  }

  @Test
  void rejectsOverlappingSections() {
    int header = findSectionHeader(".text.main");
    file.putLong(header + SECTION_OFFSET, 0).putLong(header + SECTION_SIZE, file.limit());
    assertRejected("the sections overlap", () -> ElfReader.read(file));
  }

  @Test
  void rejectsExcessiveSuffixSharing() {
    StringTable names = new StringTable(StandardCharsets.UTF_8.encode("n".repeat(1000) + "\0"));
    assertRejected(
        "the total length of the names exceeds 16 times the string table's 1001 bytes",
        () -> IntStream.range(0, 1000).forEach(names::readString));
  }

  @Test
  void rejectsDeepYamlAndAliases() {
    assertRejected(
        ".ze_info exceeds the maximum nesting depth of 32",
        () -> ZeInfoReader.read(StandardCharsets.UTF_8.encode("- ".repeat(100_000))));
    assertRejected(
        ".ze_info has a YAML alias",
        () -> ZeInfoReader.read(StandardCharsets.UTF_8.encode("a: &a [1]\nb: [*a, *a]")));
  }
}
