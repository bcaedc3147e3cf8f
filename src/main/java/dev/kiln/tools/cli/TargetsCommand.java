package dev.kiln.tools.cli;

import dev.kiln.Gpu;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code kiln targets}. */
@Command(
    name = "targets",
    description = "Lists the GPUs that --target accepts.",
    footer = {"%nExample:", "  kiln targets --pci-ids | grep 56a0"})
final class TargetsCommand extends Subcommand {
  private static final String ROW_FORMAT = "%-5s %-7s %-19s %-11s %-9s %-14s %s%n";

  @Option(names = "--pci-ids", description = "List each target's PCI device IDs instead.")
  private boolean pciIds;

  @Override
  public Integer call() {
    if (!pciIds) {
      out()
          .printf(
              ROW_FORMAT,
              "Name",
              "ISA",
              "Registers",
              "Threads/EU",
              "SIMD",
              "64-bit floats",
              "Products");
    }
    for (Gpu gpu : Gpu.values()) {
      if (pciIds) {
        out()
            .println(
                gpu.pciIds().stream()
                    .map(id -> " 0x" + Integer.toHexString(id))
                    .collect(Collectors.joining("", gpu.shortName(), "")));
      } else {
        printTarget(gpu);
      }
    }
    return 0;
  }

  private void printTarget(Gpu gpu) {
    List<Integer> counts = gpu.registerCounts();
    out()
        .printf(
            ROW_FORMAT,
            gpu.shortName(),
            gpu.architecture().displayName(),
            formatChoices(counts) + " x " + gpu.architecture().registerBytes() + " B",
            formatChoices(counts.stream().map(gpu::getThreadsPerEu).toList()),
            gpu.minimumSimd() + " to 32",
            gpu.hasFloat64() ? "native" : "emulated",
            gpu.products());
  }

  private static String formatChoices(List<Integer> choices) {
    return choices.size() == 1
        ? choices.getFirst().toString()
        : choices.getFirst() + (choices.size() == 2 ? " or " : " to ") + choices.getLast();
  }
}
