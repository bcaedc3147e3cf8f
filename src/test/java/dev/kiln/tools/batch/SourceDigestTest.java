package dev.kiln.tools.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceDigestTest {
  @TempDir Path directory;

  private void writeFile(String name, String text) throws IOException {
    Files.createDirectories(directory.resolve(name).getParent());
    Files.writeString(directory.resolve(name), text);
  }

  private Optional<String> computeDigest(String name) {
    SourceOptions options =
        SourceOptions.of(Language.GLSL).withIncludeDirectories(List.of(directory.resolve("lib")));
    return SourceDigest.scanSource(directory.resolve(name), null, options).digest();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#include \"b.h\"",
        "#include<b.h>",
        "#include \".\\b.h\"",
        "/* #include \"a */ #include \"b.h\"",
        " # include\t\"b.h\" // why",
        "# /* why\n */ include \"b.h\"",
        "#inc\\\r\nlude \"b\\\n.h\""
      })
  void followsIncludesInEverySyntax(String directive) throws IOException {
    writeFile("a.frag", directive + "\n");
    writeFile("lib/b.h", "#include \"../lib/b.h\"\n#include \"deep/c.h\"\n");
    writeFile("lib/deep/c.h", "1");
    String first = computeDigest("a.frag").orElseThrow();
    writeFile("lib/unused.h", "");
    assertEquals(first, computeDigest("a.frag").orElseThrow());
    writeFile("lib/deep/c.h", "2");
    String second = computeDigest("a.frag").orElseThrow();
    assertNotEquals(first, second);
    writeFile("b.h", "");
    assertNotEquals(
        second,
        computeDigest("a.frag").orElseThrow(),
        "a new include file shadows the previous one");
  }

  @ParameterizedTest
  @ValueSource(strings = {"#include NAME", "#include /* why */ \"b.h\"", "#line 1 \"lib/x.h\""})
  void returnsEmptyWhenIncludeNeedsPreprocessing(String directive) throws IOException {
    writeFile("a.frag", directive + "\n");
    assertEquals(Optional.empty(), computeDigest("a.frag"));
  }

  @Test
  void ignoresFileLocation() throws IOException {
    for (String copy : List.of("1/", "2/")) {
      writeFile(copy + "a.frag", "// These include no more.\n#line 7\n#include \"b.h\"\n");
      writeFile(copy + "b.h", "");
    }
    assertEquals(computeDigest("1/a.frag").orElseThrow(), computeDigest("2/a.frag").orElseThrow());
  }
}
