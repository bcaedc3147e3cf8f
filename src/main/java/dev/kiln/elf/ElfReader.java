package dev.kiln.elf;

import dev.kiln.elf.Binary.Symbol;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.Kernel.Relocation;
import dev.kiln.elf.format.Elf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the ELF files that Kiln writes, and zebins from any compiler. */
public final class ElfReader {
  // The sizes of note headers and relocations, and the field offsets in notes, symbols and
  // relocations.
  private static final int NOTE_HEADER_BYTES = 12;
  private static final int NOTE_SIZE_OFFSET = 4;
  private static final int NOTE_TYPE_OFFSET = 8;
  private static final int SYMBOL_SECTION_OFFSET = 6;
  private static final int SYMBOL_VALUE_OFFSET = 8;
  private static final int REL_TYPE_OFFSET = 8;
  private static final int REL_SYMBOL_OFFSET = 12;
  private static final int REL_BYTES = 16;
  private static final int RELA_BYTES = 24;

  /**
   * Limits zero-filled sections, which occupy no file space, so that a small file cannot force a
   * large allocation.
   */
  private static final int MAX_ZERO_BYTES = 1 << 26;

  private final List<Section> sections;
  private final Map<String, Section> sectionsByName = new HashMap<>();

  private ElfReader(ByteBuffer file) {
    sections = Section.readAll(file.slice().order(ByteOrder.LITTLE_ENDIAN));
    sections.forEach(section -> sectionsByName.putIfAbsent(section.name(), section));
  }

  /**
   * Parses the ELF file in {@code file}.
   *
   * @throws ElfException if it is corrupt, has a later format version, or targets an unknown GPU
   */
  public static Binary read(byte[] file) {
    return read(ByteBuffer.wrap(file));
  }

  /**
   * Parses the remaining bytes of {@code file} without changing its position. The result keeps no
   * reference to the buffer.
   *
   * @throws ElfException if it is corrupt, has a later format version, or targets an unknown GPU
   */
  public static Binary read(ByteBuffer file) {
    return new ElfReader(file).readBinary(true);
  }

  /**
   * Like {@link #read(byte[])}, but skips a zebin's YAML, which is much faster. {@link
   * Kernel#zeInfo} is null.
   */
  public static Binary readWithoutZeInfo(byte[] file) {
    return new ElfReader(ByteBuffer.wrap(file)).readBinary(false);
  }

  /**
   * Like {@link #readWithoutZeInfo}, but requires Kiln's metadata.
   *
   * @throws ElfException also if another compiler produced the file
   */
  public static Binary readOwn(byte[] file) {
    Binary binary = readWithoutZeInfo(file);
    if (binary.kernels().isEmpty() || binary.kernels().getFirst().metadata() == null) {
      throw new ElfException("the file has no Kiln metadata");
    }
    return binary;
  }

  private Binary readBinary(boolean withZeInfo) {
    List<Symbol> symbols = readSymbols();
    return new Binary(
        readDevice(),
        readKernels(symbols, withZeInfo),
        readDataSection(Elf.CONSTANT_DATA, Elf.ZERO_CONSTANT_DATA),
        readDataSection(Elf.GLOBAL_DATA, Elf.ZERO_GLOBAL_DATA),
        symbols);
  }

  private List<Kernel> readKernels(List<Symbol> symbols, boolean withZeInfo) {
    Section zeSection = sectionsByName.get(Elf.ZE_INFO);
    Section metadataSection = sectionsByName.get(Elf.METADATA);
    if (zeSection == null && metadataSection == null) {
      throw new ElfException("the file has neither " + Elf.ZE_INFO + " nor " + Elf.METADATA);
    }
    Map<String, ZeKernel> zeInfo =
        zeSection == null || !withZeInfo ? Map.of() : ZeInfoReader.read(zeSection.content());
    List<Metadata> variants =
        metadataSection == null ? List.of() : MetadataReader.readKernels(metadataSection.content());
    Metadata metadata = variants.isEmpty() ? null : variants.getFirst();
    for (String name : zeInfo.keySet()) {
      if (!sectionsByName.containsKey(Elf.TEXT_PREFIX + name)) {
        throw new ElfException("kernel " + name + " has no code");
      }
    }
    Map<Integer, List<Relocation>> relocations = readRelocations(symbols);
    List<Kernel> kernels = new ArrayList<>();
    for (int index = 0; index < sections.size(); index++) {
      Section section = sections.get(index);
      if (section.name().startsWith(Elf.TEXT_PREFIX)) {
        String name = section.name().substring(Elf.TEXT_PREFIX.length());
        List<Relocation> kernelRelocations = relocations.getOrDefault(index, List.of());
        kernels.add(
            new Kernel(
                name,
                Bytes.copyOf(section.content()),
                kernelRelocations,
                zeInfo.get(name),
                metadata,
                variants.size() > 1 ? readWideKernel(name, variants.getLast()) : null));
      }
    }
    if (metadata != null && kernels.size() != 1) {
      throw new ElfException("Kiln's metadata describes one kernel, not " + kernels.size());
    }
    if (metadata != null) {
      requireCode(metadata, kernels.getFirst().code());
    }
    return kernels;
  }

  private Kernel readWideKernel(String name, Metadata metadata) {
    Section section = sectionsByName.get(Elf.WIDE_TEXT);
    if (section == null) {
      throw new ElfException(
          "the metadata describes a wide kernel, but there is no " + Elf.WIDE_TEXT + " section");
    }
    Bytes code = Bytes.copyOf(section.content());
    requireCode(metadata, code);
    return new Kernel(name, code, List.of(), null, metadata);
  }

  private static void requireCode(Metadata metadata, Bytes code) {
    if (metadata.statistics().codeBytes() > code.size()) {
      throw new ElfException(
          "the metadata's code size is %d bytes, but the text section has %d"
              .formatted(metadata.statistics().codeBytes(), code.size()));
    }
  }

  private Device readDevice() {
    Map<Integer, Integer> notes = readNotes();
    int coreFamily = notes.getOrDefault(Elf.NOTE_CORE_FAMILY, 0);
    for (Architecture architecture : Architecture.values()) {
      if (architecture.coreFamily() == coreFamily) {
        return new Device(
            architecture,
            notes.getOrDefault(Elf.NOTE_PRODUCT_FAMILY, 0),
            notes.getOrDefault(Elf.NOTE_IP_VERSION, 0));
      }
    }
    throw new ElfException(
        "the file is for GPU core family 0x%x, which is not supported".formatted(coreFamily));
  }

  /** Returns the 32-bit compatibility notes, keyed by type. */
  private Map<Integer, Integer> readNotes() {
    Section section = sectionsByName.get(Elf.COMPATIBILITY_NOTES);
    if (section == null) {
      throw new ElfException(
          "the file has no " + Elf.COMPATIBILITY_NOTES + " section to identify its target GPU");
    }
    Map<Integer, Integer> notes = new HashMap<>();
    ByteBuffer content = section.content();
    for (long position = 0; position < content.limit(); ) {
      ByteBuffer header =
          Section.sliceChecked(content, position, NOTE_HEADER_BYTES, "list of notes");
      long valueOffset = position + NOTE_HEADER_BYTES + alignNoteSize(header.getInt(0));
      ByteBuffer value =
          Section.sliceChecked(
              content, valueOffset, header.getInt(NOTE_SIZE_OFFSET), "list of notes");
      if (value.limit() == Integer.BYTES) {
        notes.put(header.getInt(NOTE_TYPE_OFFSET), value.getInt(0));
      }
      position = valueOffset + alignNoteSize(value.limit());
    }
    return notes;
  }

  private static long alignNoteSize(int size) {
    return Math.ceilDiv(Integer.toUnsignedLong(size), Integer.BYTES) * Integer.BYTES;
  }

  private Bytes readDataSection(String initializedName, String zeroName) {
    Section initialized = sectionsByName.get(initializedName);
    Section zero = sectionsByName.get(zeroName);
    ByteBuffer content = initialized == null ? ByteBuffer.allocate(0) : initialized.content();
    long zeroBytes = zero == null ? 0 : zero.size();
    if (zeroBytes < 0 || zeroBytes > MAX_ZERO_BYTES) {
      throw new ElfException(
          "%s has %s bytes, but the limit is %d"
              .formatted(zeroName, Long.toUnsignedString(zeroBytes), MAX_ZERO_BYTES));
    }
    return Bytes.copyWithPadding(content, (int) zeroBytes);
  }

  private List<Symbol> readSymbols() {
    List<Symbol> symbols = new ArrayList<>();
    for (Section table : sections) {
      if (table.type() == Elf.SECTION_SYMTAB) {
        StringTable names =
            new StringTable(getElement(sections, table.link(), "string table").content());
        ByteBuffer entries = table.content();
        for (int position = 0;
            position + Elf.SYMBOL_BYTES <= entries.limit();
            position += Elf.SYMBOL_BYTES) {
          int index = Short.toUnsignedInt(entries.getShort(position + SYMBOL_SECTION_OFFSET));
          String section = index < sections.size() ? sections.get(index).name() : "";
          String name = names.readString(entries.getInt(position));
          symbols.add(new Symbol(name, section, entries.getLong(position + SYMBOL_VALUE_OFFSET)));
        }
        break;
      }
    }
    return symbols;
  }

  /** All relocations, by the index of the section that they patch. */
  private Map<Integer, List<Relocation>> readRelocations(List<Symbol> symbols) {
    Map<Integer, List<Relocation>> relocations = new HashMap<>();
    for (Section table : sections) {
      boolean hasAddends = table.type() == Elf.SECTION_RELA;
      if (hasAddends || table.type() == Elf.SECTION_REL) {
        Section targetSection = getElement(sections, table.info(), "relocated section");
        List<Relocation> list = relocations.computeIfAbsent(table.info(), _ -> new ArrayList<>());
        ByteBuffer entries = table.content();
        int entryBytes = hasAddends ? RELA_BYTES : REL_BYTES;
        for (int position = 0; position + entryBytes <= entries.limit(); position += entryBytes) {
          long offset = entries.getLong(position);
          if (offset < 0 || offset >= targetSection.content().limit()) {
            throw new ElfException(
                "relocation offset %d is outside %s, which has %d bytes"
                    .formatted(offset, targetSection.name(), targetSection.content().limit()));
          }
          Symbol symbol =
              getElement(
                  symbols, entries.getInt(position + REL_SYMBOL_OFFSET), "relocation's symbol");
          long addend = hasAddends ? entries.getLong(position + REL_BYTES) : 0;
          list.add(
              new Relocation(
                  (int) offset, entries.getInt(position + REL_TYPE_OFFSET), symbol, addend));
        }
      }
    }
    return relocations;
  }

  private static <T> T getElement(List<T> list, int index, String description) {
    if (index < 0 || index >= list.size()) {
      throw new ElfException(
          "the index %d of the %s is out of range [0, %d)"
              .formatted(index, description, list.size()));
    }
    return list.get(index);
  }
}
