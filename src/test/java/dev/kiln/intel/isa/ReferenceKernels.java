package dev.kiln.intel.isa;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfReader;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.Ocloc;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/** Machine code from the reference compilers, which is known to run on hardware. */
public final class ReferenceKernels {
  /** A comma-separated list of additional shader sets, for an extended test run. */
  private static final String EXTRA_SETS = System.getProperty("kiln.sets", "");

  /** One kernel's name and code. */
  public static final class Program {
    public final String name;
    public final byte[] bytes;
    public final IntSupplier registerCount;

    Program(String name, byte[] bytes, IntSupplier registerCount) {
      this.registerCount = registerCount;
      this.name = name;
      this.bytes = bytes;
    }
  }

  private ReferenceKernels() {}

  public static String getTargetName(Architecture architecture) {
    return switch (architecture) {
      case XE_LP -> "tgl";
      case XE_HPG -> "dg2";
      case XE2 -> "lnl";
      case XE3 -> "ptl";
    };
  }

  public static List<Path> listShaders() {
    return Stream.concat(Stream.of("gtk", "vkquake", "khronos"), Stream.of(EXTRA_SETS.split(",")))
        .filter(set -> !set.isEmpty())
        .flatMap(set ->
            (set.equals("ggml")
                    ? ExternalTools.sampleShaders(set, 40)
                    : ExternalTools.listShaders(set))
                .stream())
        .toList();
  }

  /**
   * Returns the {@code shaders} that an expensive test runs on {@code architecture}. Xe2 and Xe3
   * have nearly the same instructions and messages, so each takes half, unless {@code
   * kiln.allShaders} is true.
   */
  public static List<Path> selectShare(Architecture architecture, List<Path> shaders) {
    int share = List.of(Architecture.XE2, Architecture.XE3).indexOf(architecture);
    return share < 0 || Boolean.getBoolean("kiln.allShaders")
        ? shaders
        : shaders.stream()
            .filter(shader -> (shader.getFileName().toString().hashCode() & 1) == share)
            .toList();
  }

  /** Returns Mesa's code for its share of {@link #listShaders}, at every width that it compiles. */
  public static List<Program> compileWithMesa(Architecture architecture) {
    return ExternalTools.dumpMesaKernels(
            getTargetName(architecture), selectShare(architecture, listShaders()))
        .stream()
        .map(kernel ->
            new Program(
                kernel.binary().toString(), readFile(kernel.binary()), kernel::readRegisterCount))
        .toList();
  }

  /** Returns ocloc's code for kernels that use each kind of arithmetic, branch and message. */
  public static List<Program> compileWithOcloc(Architecture architecture, Path directory) {

    Path source = Path.of("src/test/resources/dev/kiln/intel/isa/variety.cl").toAbsolutePath();
    Path zebin = Ocloc.compileSource(architecture, source, "", directory);
    return ElfReader.read(readFile(zebin)).kernels().stream()
        .map(kernel ->
            new Program(
                kernel.name(),
                kernel.code().toArray(),
                Objects.requireNonNull(kernel.zeInfo())::registers))
        .toList();
  }

  /**
   * Concatenates {@code programs}. The result is valid code because branch targets are relative.
   */
  public static byte[] concatenatePrograms(List<Program> programs) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    programs.forEach(program -> all.writeBytes(program.bytes));
    return all.toByteArray();
  }

  private static byte[] readFile(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
