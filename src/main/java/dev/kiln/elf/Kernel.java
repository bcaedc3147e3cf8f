package dev.kiln.elf;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One entry point. Kiln's compute shaders have both {@code zeInfo} and {@code metadata}, with
 * consistent values.
 *
 * @param name the entry point's name
 * @param code its text section, in which threads start at byte 0
 * @param relocations the relocations that the loader applies to the code; empty in Kiln's files
 * @param zeInfo the launch information for Level Zero and OpenCL; null for a graphics stage
 * @param metadata the launch information for a Vulkan driver; null if another compiler produced the
 *     file
 * @param wideKernel the same fragment shader at SIMD32, which a driver may enable together with
 *     this kernel; null if there is none
 */
public record Kernel(
    String name,
    Bytes code,
    List<Relocation> relocations,
    @Nullable ZeKernel zeInfo,
    @Nullable Metadata metadata,
    @Nullable Kernel wideKernel) {
  /** Copies the list. */
  public Kernel {
    relocations = List.copyOf(relocations);
  }

  /** A kernel without a wide kernel. */
  public Kernel(
      String name,
      Bytes code,
      List<Relocation> relocations,
      @Nullable ZeKernel zeInfo,
      @Nullable Metadata metadata) {
    this(name, code, relocations, zeInfo, metadata, null);
  }

  /** Returns this kernel, followed by its wide kernel if it has one. */
  public List<Kernel> listVariants() {
    return wideKernel == null ? List.of(this) : List.of(this, wideKernel);
  }

  /**
   * Returns a copy of the code, without trailing padding if Kiln's metadata specifies the code
   * size.
   */
  public byte[] instructions() {
    byte[] section = code.toArray();
    return metadata == null ? section : Arrays.copyOf(section, metadata.statistics().codeBytes());
  }

  /**
   * A relocation, which patches the code with a symbol's address.
   *
   * @param offset the byte offset in the code
   * @param type the zebin relocation type: 1 for all 64 bits, 2 for the low dword, 3 for the high
   *     dword
   * @param symbol the referenced symbol
   * @param addend the value added to the symbol's address
   */
  public record Relocation(int offset, int type, Binary.Symbol symbol, long addend) {}
}
