package dev.kiln.intel.abi;

import dev.kiln.elf.Device;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;

/**
 * Writes one shader as an ELF file, which is a zebin for a compute shader. It does not allocate on
 * the heap.
 */
public final class ElfWriter {
  private static final int CODE_ALIGNMENT = 64;
  private static final int DATA_ALIGNMENT = 64;
  private static final int ALLOCATED = 2;
  private static final int EXECUTABLE = 4;
  private static final int LOCAL_FUNCTION = 2;
  private static final int ZEBIN_ABI_VERSION = 1;

  // Section indices follow the write order, starting after the null section.
  private static final int STRINGS_SECTION = 1;
  private static final int TEXT_SECTION = 2;

  /** The contents of the string table, up to the kernel name. */
  private static final String NAMES =
      String.join(
          "\0",
          "",
          ".strtab",
          ".symtab",
          Elf.COMPATIBILITY_NOTES,
          Elf.METADATA,
          Elf.ZE_INFO,
          Elf.CONSTANT_DATA,
          Elf.WIDE_TEXT,
          Elf.TEXT_PREFIX);

  private static final byte[] NAME_BYTES = AsciiWriter.encodeAscii(NAMES);
  private static final int STRINGS_NAME = NAMES.indexOf(".strtab");
  private static final int SYMBOLS_NAME = NAMES.indexOf(".symtab");
  private static final int NOTES_NAME = NAMES.indexOf(Elf.COMPATIBILITY_NOTES);
  private static final int METADATA_NAME = NAMES.indexOf(Elf.METADATA);
  private static final int ZE_INFO_NAME = NAMES.indexOf(Elf.ZE_INFO);
  private static final int CONSTANTS_NAME = NAMES.indexOf(Elf.CONSTANT_DATA);
  private static final int WIDE_TEXT_NAME = NAMES.indexOf(Elf.WIDE_TEXT);
  private static final int TEXT_NAME = NAMES.indexOf(Elf.TEXT_PREFIX);
  private static final byte[] NOTE_OWNER = AsciiWriter.encodeAscii(Elf.NOTE_OWNER + "\0");
  private static final byte[] ZEBIN_VERSION = AsciiWriter.encodeAscii(ZeInfoWriter.VERSION + "\0");

  private final ByteColumn headers;
  private final ArgumentAllocator arguments;

  public ElfWriter(ColumnArena arena) {
    headers = arena.newByteColumn();
    arguments = new ArgumentAllocator(arena);
  }

  /** Replaces the contents of {@code out} with the ELF file. {@code wideCode} may be empty. */
  public void write(
      DeviceInfo device,
      ShaderInfo info,
      MetadataBuilder metadata,
      ByteColumn code,
      ByteColumn wideCode,
      ByteColumn out) {
    out.clear();
    headers.clear();
    addZeros(headers, Elf.SECTION_HEADER_BYTES);
    writeFileHeader(out);
    writeStringTable(info.entryName, out);
    writeDataSection(TEXT_NAME, ALLOCATED | EXECUTABLE, CODE_ALIGNMENT, code, out);
    if (!wideCode.isEmpty()) {
      writeDataSection(WIDE_TEXT_NAME, ALLOCATED | EXECUTABLE, CODE_ALIGNMENT, wideCode, out);
    }
    if (!info.constantData.isEmpty()) {
      writeDataSection(CONSTANTS_NAME, ALLOCATED, DATA_ALIGNMENT, info.constantData, out);
    }
    writeSymbolTable(code.size(), out);
    writeNotes(device.elfDevice(), out);

    boolean isCompute = metadata.hasValue(Field.STAGE, StageState.Kind.COMPUTE);
    int recordsArgument =
        isCompute ? arguments.assignArguments(info.declaredDescriptors, metadata) : 0;
    int start = out.size();
    metadata.writeSection(out);
    addSectionHeader(METADATA_NAME, Elf.SECTION_MISC, 0, start, out.size(), Integer.BYTES);
    if (isCompute) {
      start = out.size();
      ZeInfoWriter.write(device, info.entryName, metadata, recordsArgument, out);
      addSectionHeader(ZE_INFO_NAME, Elf.SECTION_ZE_INFO, 0, start, out.size(), 1);
    }

    out.align(Long.BYTES);
    out.setLong(Elf.SECTION_TABLE_AT, out.size());
    out.set(Elf.SECTION_COUNT_AT, headers.size() / Elf.SECTION_HEADER_BYTES);
    out.addAll(headers);
  }

  private static void writeFileHeader(ByteColumn out) {
    out.addInt(Elf.MAGIC);
    out.add(Elf.CLASS_64);
    out.add(Elf.LITTLE_ENDIAN);
    out.addShort(1); // ELF version 1, and no operating system.
    out.addLong(ZEBIN_ABI_VERSION);
    out.addShort(Elf.RELOCATABLE);
    out.addShort(Elf.MACHINE_INTEL_GT);
    out.addInt(1);
    // The entry address and program header offset are 0; the section table offset is patched later.
    addZeros(out, 3 * Long.BYTES);
    out.addInt(0);
    out.addShort(Elf.HEADER_BYTES);
    out.addInt(0);
    out.addShort(Elf.SECTION_HEADER_BYTES);
    out.addShort(0);
    out.addShort(STRINGS_SECTION);
  }

  private void writeStringTable(ByteColumn entryName, ByteColumn out) {
    int start = out.size();
    out.addAll(NAME_BYTES);
    AsciiWriter.addKernelName(out, entryName);
    out.add(0);
    addSectionHeader(STRINGS_NAME, Elf.SECTION_STRTAB, 0, start, out.size(), 1);
  }

  private void writeDataSection(
      int name, int flags, int alignment, ByteColumn content, ByteColumn out) {
    out.align(alignment);
    int start = out.size();
    out.addAll(content);
    addSectionHeader(name, Elf.SECTION_PROGBITS, flags, start, out.size(), alignment);
  }

  /**
   * Writes the null symbol and the kernel symbol, whose name is a suffix of the text section's
   * name.
   */
  private void writeSymbolTable(int codeBytes, ByteColumn out) {
    out.align(Long.BYTES);
    int start = out.size();
    addZeros(out, Elf.SYMBOL_BYTES);
    out.addInt(NAME_BYTES.length);
    out.addShort(LOCAL_FUNCTION);
    out.addShort(TEXT_SECTION);
    out.addLong(0);
    out.addLong(codeBytes);
    int localSymbolCount = (out.size() - start) / Elf.SYMBOL_BYTES;
    beginSectionHeader(SYMBOLS_NAME, Elf.SECTION_SYMTAB, 0, start, out.size());
    endSectionHeader(STRINGS_SECTION, localSymbolCount, Long.BYTES, Elf.SYMBOL_BYTES);
  }

  private void writeNotes(Device device, ByteColumn out) {
    int start = out.size();
    writeIntNote(Elf.NOTE_PRODUCT_FAMILY, device.productFamily(), out);
    writeIntNote(Elf.NOTE_CORE_FAMILY, device.architecture().coreFamily(), out);
    writeIntNote(Elf.NOTE_IP_VERSION, device.ipVersion(), out);
    writeNoteHeader(Elf.NOTE_ZEBIN_VERSION, ZEBIN_VERSION.length, out);
    out.addAll(ZEBIN_VERSION);
    out.align(Integer.BYTES);
    addSectionHeader(NOTES_NAME, Elf.SECTION_NOTE, 0, start, out.size(), Integer.BYTES);
  }

  private static void writeIntNote(int type, int value, ByteColumn out) {
    if (value != 0) {
      writeNoteHeader(type, Integer.BYTES, out);
      out.addInt(value);
    }
  }

  private static void writeNoteHeader(int type, int valueBytes, ByteColumn out) {
    out.addInt(NOTE_OWNER.length);
    out.addInt(valueBytes);
    out.addInt(type);
    out.addAll(NOTE_OWNER);
  }

  private void addSectionHeader(int name, int type, int flags, int start, int end, int alignment) {
    beginSectionHeader(name, type, flags, start, end);
    endSectionHeader(0, 0, alignment, 0);
  }

  private void beginSectionHeader(int name, int type, int flags, int start, int end) {
    headers.addInt(name);
    headers.addInt(type);
    headers.addLong(flags);
    headers.addLong(0);
    headers.addLong(start);
    headers.addLong(end - start);
  }

  private void endSectionHeader(int link, int info, int alignment, int entryBytes) {
    headers.addInt(link);
    headers.addInt(info);
    headers.addLong(alignment);
    headers.addLong(entryBytes);
  }

  private static void addZeros(ByteColumn column, int bytes) {
    for (int i = 0; i < bytes; i += Long.BYTES) {
      column.addLong(0);
    }
  }
}
