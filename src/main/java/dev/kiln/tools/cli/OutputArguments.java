package dev.kiln.tools.cli;

import dev.kiln.tools.batch.BatchOptions;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.batch.OverwriteGuard;
import dev.kiln.tools.batch.StatisticsFile;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The arguments that name the outputs of {@code kiln compile}. */
final class OutputArguments {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "The output directory; by default, out. '-o -' writes to standard output.")
  private @Nullable Path directory;

  @Option(
      names = "--output-file",
      paramLabel = "FILE",
      description = "Write the only output to FILE, or with '-' to standard output.")
  private @Nullable Path file;

  @Option(
      names = "--depfile",
      paramLabel = "FILE",
      description = "Write the files that each output depends on, for Make and Ninja.")
  private @Nullable Path depfile;

  @Option(
      names = "--rule-hits",
      paramLabel = "FILE.txt",
      description = "Write how often each algebraic rule was applied. --cache is then ignored.")
  private @Nullable Path ruleHits;

  @Nullable Path ruleHits() {
    return ruleHits;
  }

  Path getDirectory(Invocation invocation) {
    return directory != null ? directory : invocation.getPath("out");
  }

  /** Returns the only output file, or null if the outputs go in a directory. */
  @Nullable Path getFile() {
    return Invocation.isStandardStream(directory) ? directory : file;
  }

  @Nullable Path depfile() {
    return depfile;
  }

  /** Rejects conflicting options. It does not need the inputs, so standard input stays unread. */
  void checkOptions(BatchOptions options, @Nullable Path statistics) {
    if (directory != null && file != null) {
      throw new UsageException("-o and --output-file cannot be combined");
    }
    if (Stream.of(getFile(), depfile, statistics, ruleHits)
            .filter(Invocation::isStandardStream)
            .count()
        > 1) {
      throw new UsageException(
          "only one of the output, --depfile, --stats and --rule-hits can be '-'");
    }
    if (Invocation.isStandardStream(statistics) && options.targets().size() > 1) {
      throw new UsageException("--stats - needs one target, because each has its own statistics");
    }
    if (ruleHits != null && options.targets().size() > 1) {
      throw new UsageException("--rule-hits needs one target, because targets share translations");
    }
    if (depfile != null && Invocation.isStandardStream(getFile())) {
      throw new UsageException("--depfile needs a named output; pass --output-file FILE");
    }
    requireSingleOutput(options.targets().size(), "targets");
    requireSingleOutput(options.formats().size() + options.dumpAfter().size(), "formats and dumps");
  }

  /** Reports a protected file or an unwritable directory once, before any compilation. */
  void checkFiles(BatchOptions options, Collection<Path> statisticsFiles, OverwriteGuard guard)
      throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path file : statisticsFiles) {
      if (!Invocation.isStandardStream(file)) {
        guard.checkReportFile(file, ".csv", StatisticsFile.HEADER_PREFIX);
        guard.reserveFile(file, "--stats");
        files.add(file);
      }
    }
    if (depfile != null && !Invocation.isStandardStream(depfile)) {
      guard.checkNamedFile(depfile);
      guard.reserveFile(depfile, "--depfile");
      files.add(depfile);
    }
    if (ruleHits != null && !Invocation.isStandardStream(ruleHits)) {
      guard.checkReportFile(ruleHits, ".txt", RuleHitCounter.HEADER);
      guard.reserveFile(ruleHits, "--rule-hits");
      files.add(ruleHits);
    }
    Path outputFile = options.outputFile();
    if (outputFile == null) {
      requireWritable(options.directory());
    } else if (!Invocation.isStandardStream(outputFile)) {
      guard.checkNamedFile(outputFile);
      files.add(outputFile);
    }
    for (Path file : files) {
      if (!Files.exists(file)) {
        requireWritable(file.toAbsolutePath().resolveSibling(""));
      }
    }
  }

  private static void requireWritable(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
    }
    if (!Files.isWritable(directory)) {
      throw new AccessDeniedException(directory.toString());
    }
  }

  /** Throws if there is one output file and {@code count} of {@code pluralNoun} need several. */
  void requireSingleOutput(int count, String pluralNoun) {
    if (getFile() != null && count > 1) {
      throw new UsageException(
          "%s %s names one output, but there are %d %s; pass -o DIR"
              .formatted(
                  file != null ? "--output-file" : "-o",
                  Objects.toString(getFile()),
                  count,
                  pluralNoun));
    }
  }
}
