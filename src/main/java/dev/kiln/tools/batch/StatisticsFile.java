package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.elf.Statistics;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;

/**
 * The CSV file that {@code --stats} writes and {@code kiln diff} reads. The header acts as the
 * version: columns are looked up by name, so a column whose meaning changes must be renamed.
 */
public final class StatisticsFile {
  public static final String SHADER = "shader";
  public static final String SIMD = "simd";

  /** The column that is 0 for the primary kernel of an entry point, and 1 for a wider one. */
  public static final String KERNEL = "kernel";

  private static final List<String> COLUMNS =
      List.of(
          SHADER,
          SIMD,
          "instructions",
          "sends",
          "loops",
          "cycles",
          "spills",
          "fills",
          "bytes",
          "compile_us",
          "registers",
          "occupancy",
          KERNEL);

  /** The start of every file that {@link #write} produces. */
  public static final String HEADER_PREFIX = SHADER + "," + SIMD + ",";

  /** The leading characters that make a spreadsheet evaluate a cell as a formula. */
  private static final Pattern FORMULA = Pattern.compile("[-=+@\\s]");

  private static final String FORMULA_ESCAPE_PREFIX = "./";

  private StatisticsFile() {}

  public static byte[] write(List<KernelStatistics> rows) throws IOException {
    StringBuilder text = new StringBuilder();
    CSVPrinter csv = CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get().print(text);
    csv.printRecord(COLUMNS);
    for (KernelStatistics row : rows) {
      printRow(csv, row, 0);
      if (row.wideKernel() != null) {
        printRow(csv, row.wideKernel(), 1);
      }
    }
    return text.toString().getBytes(UTF_8);
  }

  private static void printRow(CSVPrinter csv, KernelStatistics row, int kernelIndex)
      throws IOException {
    Statistics statistics = row.statistics();
    String path = row.shader().toString();
    csv.printRecord(
        FORMULA.matcher(path).lookingAt() ? FORMULA_ESCAPE_PREFIX + path : path,
        row.simd(),
        statistics.instructions(),
        statistics.sends(),
        statistics.loops(),
        statistics.cycles(),
        statistics.spills(),
        statistics.fills(),
        statistics.codeBytes(),
        row.compileMicros(),
        row.registerCount(),
        row.gpu().getThreadsPerEu(row.registerCount()),
        kernelIndex);
  }
}
