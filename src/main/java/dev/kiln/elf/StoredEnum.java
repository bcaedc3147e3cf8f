package dev.kiln.elf;

/** An enum whose constants appear in an ELF file's metadata. */
public interface StoredEnum {
  /** The number that represents this constant in a file. It is the same in every release. */
  int code();
}
