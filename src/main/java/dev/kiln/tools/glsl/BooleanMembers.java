package dev.kiln.tools.glsl;

import dev.kiln.opengl.SourceMarks;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the Boolean members of structures and blocks, which SPIR-V stores as unsigned integers. */
final class BooleanMembers {
  private static final Pattern AGGREGATE =
      Pattern.compile("\\b(?:struct|uniform|buffer)\\b[\\w\\s]{0,256}?(\\w*+)\\s*+\\{([^{}]*+)\\}");
  private static final Pattern DECLARATION = Pattern.compile("\\b(?:bool|bvec[234])\\b([^;]*+)");
  private static final Pattern SUBSCRIPT = Pattern.compile("\\[[^\\]]*+\\]");

  private BooleanMembers() {}

  /** Returns a mark for each such member in preprocessed {@code code}. */
  static List<String> listMarks(String code) {
    return AGGREGATE
        .matcher(code)
        .results()
        .flatMap(type ->
            listNames(type.group(2))
                .map(name -> SourceMarks.formatBooleanMember(type.group(1), name)))
        .toList();
  }

  private static Stream<String> listNames(String members) {
    return DECLARATION
        .matcher(SUBSCRIPT.matcher(members).replaceAll(" "))
        .results()
        .flatMap(declaration -> Stream.of(declaration.group(1).split(",")))
        .map(String::strip);
  }
}
