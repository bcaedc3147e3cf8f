package dev.kiln.elf;

import java.util.List;
import java.util.stream.Collectors;

/**
 * The content of one ELF file.
 *
 * @param device the target GPU
 * @param kernels the entry points; Kiln writes exactly one
 * @param constantData read-only data to upload to GPU memory, aligned to 64 bytes
 * @param globalData the initial content of writable module variables; empty in Kiln's files
 * @param symbols the symbols that relocations refer to
 */
public record Binary(
    Device device,
    List<Kernel> kernels,
    Bytes constantData,
    Bytes globalData,
    List<Symbol> symbols) {
  /** Copies the lists. */
  public Binary {
    kernels = List.copyOf(kernels);
    symbols = List.copyOf(symbols);
  }

  /**
   * Finds a kernel by name.
   *
   * @throws ElfException if there is none
   */
  public Kernel kernel(String name) {
    for (Kernel kernel : kernels) {
      if (kernel.name().equals(name)) {
        return kernel;
      }
    }
    String names = kernels.stream().map(Kernel::name).collect(Collectors.joining(", "));
    throw new ElfException("no kernel is named " + name + "; the file has " + names);
  }

  /**
   * An ELF symbol.
   *
   * @param name the symbol's name
   * @param section the section that defines it, or empty if the loader supplies its value
   * @param offset the byte offset in that section
   */
  public record Symbol(String name, String section, long offset) {}
}
