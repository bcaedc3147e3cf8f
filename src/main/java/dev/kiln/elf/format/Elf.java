package dev.kiln.elf.format;

/** Constants of ELF64 and of its zebin dialect. */
public final class Elf {
  /** The first four bytes of a file, read as a little-endian word. */
  public static final int MAGIC = 0x464c457f;

  public static final int CLASS_64 = 2;
  public static final int LITTLE_ENDIAN = 1;
  public static final int RELOCATABLE = 1;
  public static final int MACHINE_INTEL_GT = 205;

  public static final int HEADER_BYTES = 64;
  public static final int SECTION_HEADER_BYTES = 64;
  public static final int SYMBOL_BYTES = 24;

  // Byte offsets in the file's header.
  public static final int CLASS_AT = 4;
  public static final int BYTE_ORDER_AT = 5;
  public static final int MACHINE_AT = 18;
  public static final int SECTION_TABLE_AT = 40;
  public static final int SECTION_HEADER_BYTES_AT = 58;
  public static final int SECTION_COUNT_AT = 60;
  public static final int SECTION_NAMES_AT = 62;

  public static final int SECTION_PROGBITS = 1;
  public static final int SECTION_SYMTAB = 2;
  public static final int SECTION_STRTAB = 3;
  public static final int SECTION_RELA = 4;
  public static final int SECTION_NOTE = 7;
  public static final int SECTION_NOBITS = 8;
  public static final int SECTION_REL = 9;
  public static final int SECTION_ZE_INFO = 0xff000011;
  public static final int SECTION_MISC = 0xff000014;

  public static final String TEXT_PREFIX = ".text.";
  public static final String WIDE_TEXT = ".simd32";
  public static final String CONSTANT_DATA = ".data.const";
  public static final String GLOBAL_DATA = ".data.global";
  public static final String ZERO_CONSTANT_DATA = ".bss.const";
  public static final String ZERO_GLOBAL_DATA = ".bss.global";
  public static final String ZE_INFO = ".ze_info";
  public static final String COMPATIBILITY_NOTES = ".note.intelgt.compat";
  public static final String METADATA = ".misc.kiln";

  public static final String NOTE_OWNER = "IntelGT";
  public static final int NOTE_PRODUCT_FAMILY = 1;
  public static final int NOTE_CORE_FAMILY = 2;
  public static final int NOTE_ZEBIN_VERSION = 4;
  public static final int NOTE_IP_VERSION = 6;

  /** The first word of the metadata section: "KILN". */
  public static final int METADATA_MAGIC = 0x4e4c494b;

  /**
   * The second word of the metadata section. A new field, table, column or enum code does not
   * change it. The reader accepts every earlier version.
   */
  public static final int METADATA_VERSION = 2;

  private Elf() {}
}
