package dev.kiln;

import dev.kiln.elf.Binary;
import dev.kiln.elf.Device;
import dev.kiln.elf.ElfException;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Execution;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.Statistics;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.intel.validate.IsaValidator;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ELF file for one entry point. Immutable, and independent of the compiler that produced it.
 * The code, metadata and statistics are those of the primary kernel, which can run every draw or
 * dispatch alone; {@link #kernels} also lists a fragment shader's SIMD32 kernel.
 */
public final class CompiledShader {
  private final byte[] elf;

  /** Parsed on first use. Its fields are final, so the race between threads is benign. */
  private @Nullable Binary cachedBinary;

  CompiledShader(byte[] elf) {
    this.elf = elf;
  }

  /**
   * Parses an ELF file produced by an earlier compilation.
   *
   * @throws ElfException if {@code elf} is corrupt, from a later Kiln version, or from another
   *     compiler
   */
  public static CompiledShader read(byte[] elf) {
    CompiledShader shader = new CompiledShader(elf.clone());
    shader.metadata();
    return shader;
  }

  /** Returns a copy of the ELF file, which docs/abi.md specifies. */
  public byte[] elf() {
    return elf.clone();
  }

  /** Returns a copy of the encoded machine instructions. */
  public byte[] code() {
    return getKernel().instructions();
  }

  /** Returns the disassembly in the syntax of Intel's assembler, iga64. */
  public String assembly() {
    return AssemblyPrinter.formatProgram(findDeviceInfo(), code());
  }

  /**
   * Returns a message for each hardware restriction that the instructions violate. Any violation is
   * a bug in Kiln.
   */
  public List<String> verify() {
    List<String> messages = new ArrayList<>();
    for (Kernel kernel : kernels()) {
      Execution execution = Objects.requireNonNull(kernel.metadata()).execution();
      String prefix =
          kernel.equals(getKernel()) ? "" : "SIMD" + execution.simdWidth() + " kernel: ";
      IsaValidator.check(
              findDeviceInfo().withRegisterCount(execution.registers()), kernel.instructions())
          .forEach(error -> messages.add(prefix + error));
    }
    return List.copyOf(messages);
  }

  /**
   * Returns the primary kernel, followed by its {@link Kernel#wideKernel} if it has one. Each has
   * metadata, and no {@link Kernel#zeInfo}.
   */
  public List<Kernel> kernels() {
    return getKernel().listVariants();
  }

  /** Returns the metadata that a driver needs to dispatch the kernel. */
  public Metadata metadata() {
    return Objects.requireNonNull(getKernel().metadata());
  }

  /**
   * Returns the kernel's name and stage. In the name, {@code _} replaces each character that the
   * ELF file cannot represent.
   */
  public EntryPoint entryPoint() {
    return new EntryPoint(getKernel().name(), metadata().stage().kind());
  }

  /** Returns the identifiers of the target GPU. */
  public Device device() {
    return getCachedBinary().device();
  }

  /** Returns the static code statistics. */
  public Statistics statistics() {
    return metadata().statistics();
  }

  /**
   * Parses the entire ELF file into records, including a compute shader's {@code .ze_info}. The
   * result is not cached.
   */
  public Binary binary() {
    return ElfReader.read(elf);
  }

  private DeviceInfo findDeviceInfo() {
    return DeviceTable.findDevice(device());
  }

  private Kernel getKernel() {
    return getCachedBinary().kernels().getFirst();
  }

  private Binary getCachedBinary() {
    Binary parsed = cachedBinary;
    if (parsed == null) {
      parsed = ElfReader.readOwn(elf);
      cachedBinary = parsed;
    }
    return parsed;
  }
}
