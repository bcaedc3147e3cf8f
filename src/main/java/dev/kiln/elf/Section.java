package dev.kiln.elf;

import dev.kiln.elf.format.Elf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** One section of an ELF64 file, whose content is known to lie inside the file. */
record Section(String name, int type, int link, int info, long size, ByteBuffer content) {
  // Byte offsets in a section's header, which starts with its name.
  private static final int TYPE_OFFSET = 4;
  private static final int FILE_OFFSET_OFFSET = 24;
  private static final int SIZE_OFFSET = 32;
  private static final int LINK_OFFSET = 40;
  private static final int INFO_OFFSET = 44;

  /** Checks the file's header and returns its sections, in order. */
  static List<Section> readAll(ByteBuffer file) {
    checkHeader(file);
    int count = Short.toUnsignedInt(file.getShort(Elf.SECTION_COUNT_AT));
    ByteBuffer headers =
        sliceChecked(
            file,
            file.getLong(Elf.SECTION_TABLE_AT),
            (long) count * Elf.SECTION_HEADER_BYTES,
            "section table");
    int namesIndex = Short.toUnsignedInt(file.getShort(Elf.SECTION_NAMES_AT));
    if (namesIndex == 0 || namesIndex >= count) {
      throw new ElfException(
          "the section name table index %d is out of range [1, %d)".formatted(namesIndex, count));
    }
    StringTable names =
        new StringTable(
            readContent(file, headers, namesIndex * Elf.SECTION_HEADER_BYTES, "name table"));
    List<Section> sections = new ArrayList<>();
    for (int headerOffset = 0;
        headerOffset < headers.limit();
        headerOffset += Elf.SECTION_HEADER_BYTES) {
      String name = names.readString(headers.getInt(headerOffset));
      sections.add(
          new Section(
              name,
              headers.getInt(headerOffset + TYPE_OFFSET),
              headers.getInt(headerOffset + LINK_OFFSET),
              headers.getInt(headerOffset + INFO_OFFSET),
              headers.getLong(headerOffset + SIZE_OFFSET),
              readContent(file, headers, headerOffset, "section " + name)));
    }
    // Each section's content is copied, so overlaps could multiply the file's size.
    if (sections.stream().mapToLong(section -> section.content().limit()).sum() > file.limit()) {
      throw new ElfException("the sections overlap");
    }
    return sections;
  }

  private static void checkHeader(ByteBuffer file) {
    if (file.limit() < Integer.BYTES || file.getInt(0) != Elf.MAGIC) {
      throw new ElfException("not an ELF file");
    }
    if (file.limit() < Elf.HEADER_BYTES) {
      throw new ElfException(
          "truncated file: it has %d bytes, but the ELF header needs %d"
              .formatted(file.limit(), Elf.HEADER_BYTES));
    }
    if (file.get(Elf.CLASS_AT) != Elf.CLASS_64
        || file.get(Elf.BYTE_ORDER_AT) != Elf.LITTLE_ENDIAN) {
      throw new ElfException("only 64-bit little-endian ELF files are supported");
    }
    int machine = Short.toUnsignedInt(file.getShort(Elf.MACHINE_AT));
    if (machine != Elf.MACHINE_INTEL_GT) {
      throw new ElfException("the file is for ELF machine " + machine + ", not an Intel GPU");
    }
    if (file.getShort(Elf.SECTION_HEADER_BYTES_AT) != Elf.SECTION_HEADER_BYTES) {
      throw new ElfException(
          "the section header size is %d bytes; expected %d"
              .formatted(
                  Short.toUnsignedInt(file.getShort(Elf.SECTION_HEADER_BYTES_AT)),
                  Elf.SECTION_HEADER_BYTES));
    }
  }

  private static ByteBuffer readContent(
      ByteBuffer file, ByteBuffer headers, int headerOffset, String description) {
    if (headers.getInt(headerOffset + TYPE_OFFSET) == Elf.SECTION_NOBITS) {
      return ByteBuffer.allocate(0);
    }
    return sliceChecked(
        file,
        headers.getLong(headerOffset + FILE_OFFSET_OFFSET),
        headers.getLong(headerOffset + SIZE_OFFSET),
        description);
  }

  /**
   * Returns a little-endian view of {@code size} bytes at {@code offset} in {@code buffer}. {@code
   * description} names the range in the error if it is out of bounds.
   */
  static ByteBuffer sliceChecked(ByteBuffer buffer, long offset, long size, String description) {
    if (offset < 0 || size < 0 || size > buffer.limit() - offset) {
      throw new ElfException(
          "truncated %s: it needs %d bytes at offset %d, but the data ends at %d"
              .formatted(description, size, offset, buffer.limit()));
    }
    return buffer.slice((int) offset, (int) size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
