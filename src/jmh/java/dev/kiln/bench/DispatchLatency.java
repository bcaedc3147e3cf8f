package dev.kiln.bench;

import dev.kiln.runtime.CommandQueue;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.ComputeKernel;
import dev.kiln.runtime.DeviceBuffer;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Compares two warm latencies on the first GPU: Kiln's, from SPIR-V bytes to a submitted dispatch,
 * and the driver's, from the OpenCL SPIR-V of the same kernel to a kernel handle.
 */
public final class DispatchLatency {
  private static final Duration WARM_UP = Duration.ofSeconds(15);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int ROUND_COUNT = 15;
  private static final int KILN_SAMPLES_PER_ROUND = 21;
  private static final int TARGET_RATIO = 50;

  /** The parameter n of each kernel, for which one workgroup stays within {@link #BUFFER_BYTES}. */
  private static final MemorySegment PARAMETERS = MemorySegment.ofArray(new int[] {8});

  private static final int BUFFER_BYTES = 4096;

  /** A kernel in both forms, and its times in nanoseconds. */
  private record Kernel(
      String name,
      byte[] vulkanSpirv,
      byte[] openClSpirv,
      LongStream.Builder kilnTimes,
      LongStream.Builder driverTimes) {}

  private final ComputeDevice device;
  private final CommandQueue queue;
  private final DeviceBuffer input;
  private final DeviceBuffer output;

  private DispatchLatency(ComputeDevice device) {
    this.device = device;
    queue = device.createQueue();
    input = device.createBuffer(BUFFER_BYTES);
    output = device.createBuffer(BUFFER_BYTES);
  }

  /** The arguments are a directory of NAME.comp files, and one of the OpenCL NAME.spv files. */
  public static void main(String[] arguments) throws IOException {
    List<Kernel> kernels = readKernels(Path.of(arguments[0]), Path.of(arguments[1]));
    try (ComputeDevice device = ComputeDevice.openGpu(0)) {
      IO.println(device.description().name());
      new DispatchLatency(device).measureKernels(kernels);
    }
    printResults(kernels);
  }

  private static List<Kernel> readKernels(Path sourceDirectory, Path openClDirectory)
      throws IOException {
    List<Kernel> kernels = new ArrayList<>();
    try (var compiler = new SourceCompiler();
        Stream<Path> files = Files.list(sourceDirectory)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".comp")).sorted().toList()) {
        String name = file.getFileName().toString().replace(".comp", "");
        kernels.add(
            new Kernel(
                name,
                compiler.compile(
                    file, SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE)),
                Files.readAllBytes(openClDirectory.resolve(name + ".spv")),
                LongStream.builder(),
                LongStream.builder()));
      }
    }
    return kernels;
  }

  /** The two compilers alternate, so that a change in the machine's load affects both. */
  private void measureKernels(List<Kernel> kernels) {
    var driver = new DriverCompiler();
    kernels.forEach(kernel -> driver.timeBuild(kernel.openClSpirv, kernel.name));
    for (long end = System.nanoTime() + WARM_UP.toNanos(); System.nanoTime() < end; ) {
      kernels.forEach(this::timeSubmission);
    }
    for (int round = 0; round < ROUND_COUNT; round++) {
      for (Kernel kernel : kernels) {
        kernel.driverTimes.add(driver.timeBuild(kernel.openClSpirv, kernel.name));
      }
      for (int sample = 0; sample < KILN_SAMPLES_PER_ROUND; sample++) {
        kernels.forEach(kernel -> kernel.kilnTimes.add(timeSubmission(kernel)));
      }
    }
  }

  /**
   * Returns the nanoseconds to compile, load, bind and submit {@code kernel}. Nothing is cached.
   */
  private long timeSubmission(Kernel kernel) {
    long start = System.nanoTime();
    try (ComputeKernel loaded = device.compileKernel(kernel.vulkanSpirv)) {
      loaded.bindBuffer(0, 0, input).bindBuffer(0, 1, output).setPushConstants(PARAMETERS);
      queue.dispatch(loaded, 1, 1, 1);
      long nanos = System.nanoTime() - start;
      queue.await(TIMEOUT);
      return nanos;
    }
  }

  private static void printResults(List<Kernel> kernels) {
    double kilnTotal = 0;
    double driverTotal = 0;
    double minRatio = Double.POSITIVE_INFINITY;
    for (Kernel kernel : kernels) {
      double kiln = computeMedianMicros(kernel.kilnTimes);
      double driver = computeMedianMicros(kernel.driverTimes);
      printRow(kernel.name, kiln, driver);
      kilnTotal += kiln;
      driverTotal += driver;
      minRatio = Math.min(minRatio, driver / kiln);
    }
    printRow("total", kilnTotal, driverTotal);
    System.out.printf(Locale.ROOT, "min_ratio=%.1f target=%d%n", minRatio, TARGET_RATIO);
  }

  private static void printRow(String name, double kilnMicros, double driverMicros) {
    System.out.printf(
        Locale.ROOT,
        "%-15s kiln_us=%-7.0f driver_us=%-8.0f ratio=%.1f%n",
        name,
        kilnMicros,
        driverMicros,
        driverMicros / kilnMicros);
  }

  private static double computeMedianMicros(LongStream.Builder nanos) {
    long[] sorted = nanos.build().sorted().toArray();
    return sorted[sorted.length / 2] / 1e3;
  }
}
