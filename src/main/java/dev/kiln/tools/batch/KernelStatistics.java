package dev.kiln.tools.batch;

import dev.kiln.Gpu;
import dev.kiln.elf.Statistics;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of one compiled kernel, which are one row of a statistics file.
 *
 * @param wideKernel the row of the shader's additional SIMD32 kernel, whose compile time is 0
 */
public record KernelStatistics(
    Path shader,
    Gpu gpu,
    int simd,
    int registerCount,
    Statistics statistics,
    Provenance provenance,
    long compileMicros,
    @Nullable KernelStatistics wideKernel) {
  /** How the batch obtained the kernel. */
  public enum Provenance {
    COMPILED,
    DUPLICATE,
    CACHED
  }
}
