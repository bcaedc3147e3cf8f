package dev.kiln.tools.opengl;

import dev.kiln.tools.glsl.SourceFileReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file in the format of piglit and shader-db: sections that each start with a line such as {@code
 * [vertex shader]}. Text before the first section is a comment.
 *
 * @param name the file's name in messages
 */
public record ShaderTestFile(String name, List<Section> sections) {
  public static final String EXTENSION = ".shader_test";

  /** A line of GLSL can start with a bracket too, but not with such words in it. */
  private static final Pattern HEADER =
      Pattern.compile("\uFEFF?\\[(require|test|elements|[a-z]+(?: [a-z]+)+)\\].*");

  /**
   * One section.
   *
   * @param name the header without its brackets
   * @param firstLine the number, from 1, of the line after the header
   */
  public record Section(String name, int firstLine, List<String> lines) {
    public String text() {
      return String.join("\n", lines) + "\n";
    }
  }

  public static ShaderTestFile read(Path file) throws IOException {
    return parse(file.toString(), SourceFileReader.read(file));
  }

  public static ShaderTestFile parse(String name, String text) {
    List<String> lines = text.lines().toList();
    List<Section> sections = new ArrayList<>();
    int end = lines.size();
    for (int i = end - 1; i >= 0; i--) {
      Matcher header = lines.get(i).contains("[") ? HEADER.matcher(lines.get(i)) : null;
      if (header != null && header.matches()) {
        sections.add(new Section(header.group(1), i + 2, lines.subList(i + 1, end)));
        end = i;
      }
    }
    return new ShaderTestFile(name, List.copyOf(sections.reversed()));
  }

  /** Returns the lines of all sections that are called {@code sectionName}. */
  public List<String> getLines(String sectionName) {
    return sections.stream()
        .filter(section -> section.name.equals(sectionName))
        .flatMap(section -> section.lines.stream())
        .toList();
  }
}
