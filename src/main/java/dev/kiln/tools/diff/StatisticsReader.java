package dev.kiln.tools.diff;

import dev.kiln.tools.batch.StatisticsFile;
import dev.kiln.tools.batch.TextFile;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Reads the {@link StatisticsFile}s of one run, as Kiln wrote them or a spreadsheet saved them. */
public final class StatisticsReader {
  private static final String SHADER = StatisticsFile.SHADER;
  private static final String SIMD = StatisticsFile.SIMD;
  private static final String KERNEL = StatisticsFile.KERNEL;

  /**
   * A line that names the {@code simd} column. The groups are the delimiters before and after it.
   */
  private static final Pattern HEADER =
      Pattern.compile("(?im)^(?:.*([,;\\t]))?[ \"]*simd[ \"]*(?:([,;\\t])|$)");

  private final RunStatistics run = new RunStatistics();
  private final Map<String, Path> filesByShader = new HashMap<>();

  private StatisticsReader() {}

  /** Reads the files of one run, such as one per shard. Concatenated files are also accepted. */
  public static RunStatistics readRun(List<Path> files) throws IOException {
    var reader = new StatisticsReader();
    for (Path file : files) {
      String text = TextFile.read(file);
      try {
        reader.parseFile(file, text);
      } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
        throw new IOException(file + ": " + e.getMessage(), e);
      }
    }
    return reader.run;
  }

  private void parseFile(Path file, String text) throws IOException {
    Matcher header = HEADER.matcher(text);
    if (!header.find()) {
      throw new IOException(
          "no header line delimited by commas, semicolons or tabs: the column '"
              + SIMD
              + "' is missing");
    }
    SpreadsheetDialect dialect =
        SpreadsheetDialect.ofDelimiter(header.group(1) != null ? header.group(1) : header.group(2));
    CSVFormat format =
        CSVFormat.DEFAULT
            .builder()
            .setDelimiter(dialect.delimiter)
            .setHeader()
            .setIgnoreSurroundingSpaces(true)
            .setIgnoreHeaderCase(true)
            .setAllowMissingColumnNames(true)
            .get();
    // Titles above the header become empty lines, which the parser skips but counts.
    String table =
        text.substring(0, header.start()).replaceAll("[^\\r\\n]", "")
            + text.substring(header.start());
    try (CSVParser csv = format.parse(new StringReader(table))) {
      Columns columns = Columns.findInHeader(csv.getHeaderMap());
      run.retainMetrics(columns.metrics.keySet());
      for (CSVRecord row : csv) {
        try {
          addRow(row, columns, dialect, file);
        } catch (IOException e) {
          throw new IOException("line " + csv.getCurrentLineNumber() + ": " + e.getMessage(), e);
        }
      }
    }
  }

  /** The indices of a file's columns. {@code kernel} is -1 in a file without that column. */
  private record Columns(int shader, int simd, int kernel, Map<Metric, Integer> metrics) {
    static Columns findInHeader(Map<String, Integer> header) throws IOException {
      for (String column : List.of(SHADER, SIMD, Metric.INSTRUCTIONS.columnName())) {
        if (!header.containsKey(column)) {
          throw new IOException("the header has no column '" + column + "'");
        }
      }
      Map<Metric, Integer> metrics = new EnumMap<>(Metric.class);
      for (Metric metric : Metric.values()) {
        Integer index = header.get(metric.columnName());
        if (index != null && metric != Metric.COST) {
          metrics.put(metric, index);
        }
      }
      return new Columns(
          header.getOrDefault(SHADER, -1),
          header.getOrDefault(SIMD, -1),
          header.getOrDefault(KERNEL, -1),
          metrics);
    }
  }

  private void addRow(CSVRecord row, Columns columns, SpreadsheetDialect dialect, Path file)
      throws IOException {
    boolean hasSimd = row.isSet(columns.simd) && !row.get(columns.simd).isBlank();
    if (hasSimd
        ? row.get(columns.simd).equalsIgnoreCase(SIMD)
        : row.stream().allMatch(String::isBlank)) {
      return;
    }
    int columnCount = row.getParser().getHeaderNames().size();
    if (row.size() != columnCount) {
      throw new IOException(row.size() + " fields, but the header has " + columnCount + " columns");
    }
    String shader = row.get(columns.shader);
    TextFile.requireDecoded(shader, "");
    Path previousFile = filesByShader.putIfAbsent(shader, file);
    if (previousFile != null && !previousFile.equals(file)) {
      throw new IOException(
          shader + " is also in " + previousFile + ", on the same side of the comparison");
    }
    long[] values = new long[Metric.COUNT];
    for (Map.Entry<Metric, Integer> column : columns.metrics.entrySet()) {
      values[column.getKey().ordinal()] = parseCount(row, column.getValue(), dialect);
    }
    long simd = parseCount(row, columns.simd, dialect);
    if (simd != 8 && simd != 16 && simd != 32) {
      throw new IOException(simd + " is not a SIMD width; expected 8, 16 or 32");
    }
    var kernel = new KernelRow((int) simd, values);
    if (columns.kernel < 0 || parseCount(row, columns.kernel, dialect) == 0) {
      run.addShader(shader, kernel);
    } else if (!run.tryAddKernel(shader, kernel)) {
      throw new IOException("a further kernel of " + shader + " precedes its kernel 0");
    }
  }

  private static long parseCount(CSVRecord row, int column, SpreadsheetDialect dialect)
      throws IOException {
    return dialect
        .parseCount(row.get(column).strip())
        .orElseThrow(() ->
            new IOException(
                "'%s' in column %s is not a count, or is ambiguous; save it as plain digits"
                    .formatted(row.get(column), row.getParser().getHeaderNames().get(column))));
  }
}
