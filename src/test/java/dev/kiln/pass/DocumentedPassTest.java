package dev.kiln.pass;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The example pass of docs/extending.md. */
class DocumentedPassTest {
  @Test
  void manualShowsTheWholeFile() throws IOException {
    String source =
        Files.readString(Path.of("src/test/java/dev/kiln/pass/DropRepeatedBarriers.java"));
    assertTrue(
        Files.readString(Path.of("docs/extending.md")).contains("```java\n" + source + "```"));
  }

  @Test
  void oneLineMakesItRunAndListsIt() {
    try (var arena = new ColumnArena()) {
      var shader = new Shader(arena);
      var optimizer = new Optimizer(arena, shader);
      optimizer.addEarlyPass(new DropRepeatedBarriers(arena, shader));
      List<String> passes = new ArrayList<>();
      optimizer.setObserver(passes::add);
      IrParser.parse("barrier #wait\nbarrier #wait\nbarrier #release|shared\n", shader);
      optimizer.optimize();
      assertEquals("barrier #wait\nbarrier #release|shared\n", IrPrinter.print(shader));
      assertEquals("drop-repeated-barriers", passes.getLast());
      assertTrue(optimizer.listOptionalPassNames().contains("drop-repeated-barriers"));
    }
  }
}
