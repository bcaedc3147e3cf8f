package dev.kiln;

import java.util.List;
import java.util.Map;

/**
 * A compile report: human-readable listings and estimates for one shader.
 *
 * @param shader the compiled shader, identical to the result of a normal compilation
 * @param sources the lines of each file whose text the module contains, main file first
 * @param locations the table that each row and instruction indexes. Entry 0 is the unknown
 *     location.
 * @param ir the IR that was the input of instruction selection
 * @param kernels a report for each kernel of {@code shader}, in the same order
 * @param widthReason why the widest kernel has its SIMD width: a clause that can follow "because"
 */
public record Explanation(
    CompiledShader shader,
    Map<String, List<String>> sources,
    List<Location> locations,
    List<Row> ir,
    List<KernelReport> kernels,
    String widthReason) {
  /**
   * A source line in one inlined instance of a function.
   *
   * @param file the file name in the module's debug information
   * @param line the line, counting from 1; 0 if the location is unknown
   * @param caller the location of the call, which has a lower index; 0 in the entry point
   */
  public record Location(String file, int line, int caller) {}

  /**
   * A listing line.
   *
   * @param text the text of the line
   * @param location the source location that it was generated from
   */
  public record Row(String text, int location) {}

  /**
   * Returns the text of {@code line} in {@code file}, or an empty string if the module lacks it.
   */
  public String getSourceLine(String file, int line) {
    List<String> lines = sources.getOrDefault(file, List.of());
    return line >= 1 && line <= lines.size() ? lines.get(line - 1) : "";
  }

  /** Returns the {@linkplain #listing(KernelReport) listing} of the first kernel. */
  public String listing() {
    return listing(kernels.getFirst());
  }

  /** Returns the assembly of {@code kernel}, with a comment at each change of source line. */
  public String listing(KernelReport kernel) {
    StringBuilder text = new StringBuilder();
    String mainFile = sources.keySet().stream().findFirst().orElse("");
    Location previous = locations.getFirst();
    for (KernelReport.Instruction instruction : kernel.instructions()) {
      if (!instruction.label().isEmpty()) {
        text.append(instruction.label()).append('\n');
      }
      Location current = locations.get(instruction.location());
      if (current.line != 0
          && (current.line != previous.line || !current.file.equals(previous.file))) {
        previous = current;
        String quoted = getSourceLine(current.file, current.line).strip();
        String comment =
            (current.file.equals(mainFile) ? "line " : current.file + ", line ")
                + current.line
                + (quoted.isEmpty() ? "" : ": " + quoted);
        text.append("// ").append(comment.replaceAll("\\p{Cc}", " ")).append('\n');
      }
      text.append(instruction.text()).append('\n');
    }
    return text.toString();
  }
}
