package dev.kiln.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.elf.ElfException;
import dev.kiln.tools.batch.OverwriteGuard;
import dev.kiln.tools.diff.ComparisonPage;
import dev.kiln.tools.diff.DiffReport;
import dev.kiln.tools.diff.JsonReport;
import dev.kiln.tools.diff.ListingDiff;
import dev.kiln.tools.diff.ListingFinder;
import dev.kiln.tools.diff.MarkdownReport;
import dev.kiln.tools.diff.RegressionLimit;
import dev.kiln.tools.diff.StatisticsDiff;
import dev.kiln.tools.diff.StatisticsReader;
import dev.kiln.tools.diff.TextReport;
import dev.kiln.tools.io.AtomicFileWriter;
import dev.kiln.tools.io.ByteSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code kiln diff}. */
@Command(
    name = "diff",
    description = "Compares the statistics of two runs, or the code of two ELF files.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  kiln diff before.csv after.csv --html report.html",
      "  kiln diff old/*.csv --after new/*.csv",
      "  kiln diff before.csv after.csv --markdown --fail-on cost=1%%,shader:spills=0",
      "  kiln diff old/a.frag.elf new/a.frag.elf"
    })
final class DiffCommand extends Subcommand {
  @Parameters(
      paramLabel = "FILE.csv",
      arity = "1..*",
      description = "The baseline run's files, then the same number from the new run.")
  private List<Path> files = new ArrayList<>();

  @Option(
      names = "--after",
      paramLabel = "FILE.csv",
      arity = "1..*",
      description = "The new run's files, if their count differs from the baseline's.")
  private List<Path> afterFiles = new ArrayList<>();

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "The maximum number of kernels in each list; by default, ${DEFAULT-VALUE}.")
  private int maxListedKernels = 5;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      arity = "0..1",
      fallbackValue = "diff.html",
      description = "Also write an HTML report with plots; by default, ${FALLBACK-VALUE}.")
  private @Nullable Path htmlFile;

  @Option(names = "--json", description = "Print the report as JSON.")
  private boolean json;

  @Option(names = "--markdown", description = "Print the report as Markdown.")
  private boolean markdown;

  @Option(
      names = "--fail-on",
      paramLabel = "LIMIT",
      split = ",",
      description =
          "Exit with 1 if a column regresses by more: in total (cycles=2%%), in any one shader"
              + " (shader:spills=0), or in the number of missing shaders (lost=0).")
  private List<String> limits = new ArrayList<>();

  @Option(
      names = "--listings",
      paramLabel = "OLD NEW",
      arity = "2",
      hideParamSyntax = true,
      description = "Show the most changed shaders side by side, from these output directories.")
  private List<Path> outputDirectories = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    checkOptions();
    if (files.size() == 2 && afterFiles.isEmpty() && files.stream().allMatch(DiffCommand::isElf)) {
      return compareElfFiles();
    }
    DiffReport report = createReport(compareRuns());
    if (json) {
      var text = new StringBuilder();
      JsonReport.writeReport(report, text);
      out().println(text);
    } else {
      out().print(markdown ? MarkdownReport.formatReport(report) : TextReport.formatReport(report));
    }
    out().flush();
    report.violations().forEach(violation -> err().println("kiln: --fail-on " + violation));
    if (htmlFile != null) {
      new AtomicFileWriter().writeFile(htmlFile, ComparisonPage.renderHtml(report).getBytes(UTF_8));
    }
    return report.violations().isEmpty() ? 0 : Main.EXIT_FAILURE;
  }

  private void checkOptions() throws IOException {
    if (maxListedKernels < 0) {
      throw new UsageException("--top is " + maxListedKernels + ", but must not be negative");
    }
    if (htmlFile != null && htmlFile.toString().endsWith(".csv")) {
      throw new UsageException(
          "--html would overwrite " + htmlFile + "; specify an .html file, or put --html last");
    }
    if (htmlFile != null) {
      new OverwriteGuard(() -> Stream.concat(files.stream(), afterFiles.stream()).toList())
          .checkReportFile(htmlFile, ".html", "<!DOCTYPE html>");
    }
    if (afterFiles.isEmpty() && files.size() % 2 != 0) {
      throw new UsageException(
          "expected an even number of files, but got "
              + files.size()
              + "; use --after if the runs have different file counts");
    }
    if (json && (markdown || !outputDirectories.isEmpty())) {
      throw new UsageException("--json cannot be combined with --markdown or --listings");
    }
    if (outputDirectories.size() > 2) {
      throw new UsageException("--listings is given more than once");
    }
    for (Path directory : outputDirectories) {
      if (!Files.isDirectory(directory)) {
        throw new UsageException("--listings: " + directory + " is not a directory");
      }
    }
  }

  private StatisticsDiff compareRuns() throws IOException {
    int split = afterFiles.isEmpty() ? files.size() / 2 : files.size();
    var diff =
        new StatisticsDiff(
            StatisticsReader.readRun(files.subList(0, split)),
            StatisticsReader.readRun(
                afterFiles.isEmpty() ? files.subList(split, files.size()) : afterFiles));
    if (diff.countSharedKernels() == 0) {
      throw new IOException("the two runs have no kernel in common");
    }
    return diff;
  }

  private DiffReport createReport(StatisticsDiff diff) throws IOException {
    List<String> violations;
    try {
      violations =
          limits.stream()
              .flatMap(limit -> new RegressionLimit(limit).findViolation(diff).stream())
              .toList();
    } catch (IllegalArgumentException e) {
      throw new UsageException(e.getMessage());
    }
    List<ListingDiff> listings =
        outputDirectories.isEmpty()
            ? List.of()
            : new ListingFinder(outputDirectories.getFirst(), outputDirectories.getLast())
                .compareListings(
                    diff,
                    maxListedKernels,
                    DiffCommand::readListing,
                    warning -> err().println("kiln: warning: " + warning));
    return new DiffReport(diff, maxListedKernels, violations, listings);
  }

  private int compareElfFiles() throws IOException {
    if (json || markdown || htmlFile != null || !limits.isEmpty() || !outputDirectories.isEmpty()) {
      throw new UsageException("two ELF files are compared without options");
    }
    var listing = new ListingDiff("", readListing(files.getFirst()), readListing(files.getLast()));
    out().print(listing.formatSideBySide());
    return 0;
  }

  private static boolean isElf(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".elf");
  }

  private static String readListing(Path elf) throws IOException {
    try {
      return DisasmCommand.disassembleElf("", ByteSource.of(elf).read());
    } catch (ElfException | IllegalArgumentException e) {
      throw new IOException(elf + ": " + e.getMessage(), e);
    }
  }
}
