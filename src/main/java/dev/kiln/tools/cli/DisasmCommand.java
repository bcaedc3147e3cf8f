package dev.kiln.tools.cli;

import dev.kiln.Disassembler;
import dev.kiln.Gpu;
import dev.kiln.elf.Binary;
import dev.kiln.elf.ElfException;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code kiln disasm}. */
@Command(
    name = "disasm",
    description = "Disassembles Kiln's ELF files, zebins and raw binaries, in iga64's syntax.",
    footer = {
      "%nExamples:",
      "  kiln disasm out/a.frag.elf",
      "  kiln disasm kernel.bin --target lnl"
    })
final class DisasmCommand extends Subcommand {
  private static final byte[] ELF_MAGIC = {0x7f, 'E', 'L', 'F'};

  @Parameters(paramLabel = "FILE", arity = "1..*", description = "The files to disassemble.")
  private List<Path> files = new ArrayList<>();

  @Option(
      names = "--target",
      paramLabel = "GPU",
      converter = GpuConverter.class,
      description = "The GPU of raw binaries; by default, tgl. An ELF file specifies its own.")
  private Gpu gpu = Gpu.TGL;

  @Override
  public Integer call() throws IOException {
    int status = 0;
    for (Path file : files) {
      if (!Files.exists(file)) {
        throw new NoSuchFileException(file.toString());
      }
      try {
        out().print(disassembleFile(file, ByteSource.of(file).read()));
      } catch (IOException | ElfException | IllegalArgumentException e) {
        err().println(file + ": error: " + ErrorMessages.describeException(e));
        status = Main.EXIT_FAILURE;
      }
    }
    return status;
  }

  private String disassembleFile(Path file, byte[] content) throws IOException {
    if (content.length == 0) {
      throw new IOException("the file is empty");
    }
    if (!Arrays.equals(Arrays.copyOf(content, ELF_MAGIC.length), ELF_MAGIC)) {
      try {
        return formatHeading(file + ", as " + gpu.shortName())
            + Disassembler.list(gpu.architecture(), content);
      } catch (IllegalArgumentException e) {
        throw new IOException(
            "neither an ELF nor code for "
                + gpu.shortName()
                + ", which --target can change: "
                + e.getMessage(),
            e);
      }
    }
    return disassembleElf(file + ": ", content);
  }

  /** Lists each kernel of an ELF file, under a heading that starts with {@code prefix}. */
  static String disassembleElf(String prefix, byte[] content) {
    Binary binary = ElfReader.readWithoutZeInfo(content);
    StringBuilder text = new StringBuilder();
    for (Kernel kernel : binary.kernels()) {
      text.append(formatHeading(prefix + kernel.name() + ", for " + binary.device().architecture()))
          .append(Disassembler.list(binary.device().architecture(), kernel.instructions()));
      Kernel wideKernel = kernel.wideKernel();
      if (wideKernel != null) {
        text.append(formatHeading(prefix + kernel.name() + ", the SIMD32 kernel"))
            .append(Disassembler.list(binary.device().architecture(), wideKernel.instructions()));
      }
    }
    return text.toString();
  }

  private static String formatHeading(String text) {
    return "// " + text.replaceAll("\\p{Cc}", "?") + "\n";
  }
}
