package dev.kiln.tools.opengl;

import dev.kiln.opengl.ProgramException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Parses the lines {@code uint ID VALUE} and {@code float ID VALUE} of a specializations section.
 */
final class SpecializationParser {
  private static final Pattern BLANKS = Pattern.compile("\\s+");

  private SpecializationParser() {}

  /** Returns the bits of each constant by its ID. */
  static Map<Integer, Long> parseSection(ShaderTestFile file, String sectionName) {
    Map<Integer, Long> constants = new HashMap<>();
    for (String line : file.getLines(sectionName)) {
      List<String> fields = List.of(BLANKS.split(line.replaceFirst("#.*", "").strip()));
      try {
        switch (fields.getFirst()) {
          case "" -> {}
          case "uint" -> constants.put(Integer.decode(fields.get(1)), Long.decode(fields.get(2)));
          case "float" ->
              constants.put(
                  Integer.decode(fields.get(1)),
                  Integer.toUnsignedLong(Float.floatToRawIntBits(Float.parseFloat(fields.get(2)))));
          default -> throw rejectLine(file, sectionName, line);
        }
      } catch (NumberFormatException | IndexOutOfBoundsException _) {
        throw rejectLine(file, sectionName, line);
      }
    }
    return constants;
  }

  private static ProgramException rejectLine(ShaderTestFile file, String sectionName, String line) {
    return new ProgramException(
        ProgramException.Kind.COMPILE,
        "%s: error: expected 'uint ID VALUE' or 'float ID VALUE' in [%s], not '%s'"
            .formatted(file.name(), sectionName, line));
  }
}
