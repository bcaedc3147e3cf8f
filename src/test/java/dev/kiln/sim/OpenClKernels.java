package dev.kiln.sim;

import dev.kiln.elf.Binary;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.testing.Ocloc;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** The kernels of one OpenCL C file, compiled by Intel's compiler for each generation. */
final class OpenClKernels {
  private final String file;
  private final Path directory;
  private final Map<Architecture, Binary> binaries = new EnumMap<>(Architecture.class);

  OpenClKernels(String file, Path directory) {
    this.file = file;
    this.directory = directory;
  }

  static ByteBuffer createBuffer(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static ByteBuffer createBuffer(int[] dwords) {
    ByteBuffer memory = createBuffer(dwords.length * Integer.BYTES);
    memory.asIntBuffer().put(dwords);
    return memory;
  }

  ZebinKernel loadKernel(Architecture architecture, String name) {
    return new ZebinKernel(binaries.computeIfAbsent(architecture, this::compileSource), name);
  }

  boolean usesScratch(Architecture architecture, String name) {
    Kernel kernel = binaries.computeIfAbsent(architecture, this::compileSource).kernel(name);
    return Objects.requireNonNull(kernel.zeInfo()).memoryBuffers().stream()
        .anyMatch(buffer -> buffer.type().equals("scratch"));
  }

  private Binary compileSource(Architecture architecture) {

    String options =
        "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt"
            + (DeviceTable.findDevice(architecture).has(DeviceFeature.FLOAT64)
                ? " -DNATIVE_DOUBLES"
                : "")
            // Otherwise the compiler avoids the spills that one kernel must have.
            + (architecture == Architecture.XE3 ? " -cl-intel-128-GRF-per-thread" : "");
    try (InputStream text = Objects.requireNonNull(OpenClKernels.class.getResourceAsStream(file))) {
      Path source = Files.write(directory.resolve(file), text.readAllBytes());
      Path zebin = Ocloc.compileSource(architecture, source, options, directory);
      return ElfReader.read(Files.readAllBytes(zebin));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
