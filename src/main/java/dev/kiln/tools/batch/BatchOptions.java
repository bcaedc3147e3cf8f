package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of a batch.
 *
 * @param targets the options for each GPU; with several, each has its own output directory
 * @param dumpAfter the passes whose output is dumped
 * @param outputFile the only output, instead of files in {@code directory}; {@code -} for standard
 *     output
 * @param verifying whether a violation of the hardware restrictions is a failure
 * @param memoryLimit the maximum bytes that each thread's compiler may allocate
 */
public record BatchOptions(
    List<CompileOptions> targets,
    Set<OutputFormat> formats,
    Set<String> dumpAfter,
    Path directory,
    @Nullable Path outputFile,
    boolean verifying,
    long memoryLimit,
    @Nullable Cache cache) {
  Path getOutputDirectory(Gpu gpu) {
    return targets.size() == 1 ? directory : directory.resolve(gpu.shortName());
  }

  boolean needsExplanation() {
    return formats.contains(OutputFormat.ASM) || formats.contains(OutputFormat.HTML);
  }

  /** Returns whether all requested outputs can be derived from the ELF file. */
  boolean needsOnlyElf() {
    return !needsExplanation() && !formats.contains(OutputFormat.IR) && dumpAfter.isEmpty();
  }

  /** Returns the file name extensions of a kernel's outputs. */
  List<String> listExtensions() {
    return Stream.concat(
            formats.stream().map(OutputFormat::extension),
            dumpAfter.stream().map(BatchOptions::getDumpExtension))
        .toList();
  }

  static String getDumpExtension(String pass) {
    return ".after-" + pass + ".txt";
  }
}
