package dev.kiln.pass;

import dev.kiln.ir.LoweringOption;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.testing.GoldenFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the cases in {@code src/test/resources/passes}, a file for each pass. A case is a title, a
 * line of options, the input, and the expected output or {@code unchanged}. With {@code
 * -Dkiln.rewrite=true} the expectations are written instead of checked.
 */
class PassGoldenTest {
  private static final Path DIRECTORY = Path.of("src/test/resources/passes");

  static List<Path> listFiles() throws IOException {
    return GoldenFiles.listFiles(DIRECTORY);
  }

  @ParameterizedTest
  @MethodSource("listFiles")
  void matchesGoldenOutput(Path file) throws IOException {
    GoldenFiles.assertCasesMatch(file, PassGoldenTest::runPasses);
  }

  /** An option is a pass, {@code robust}, or a lowering option with its prefix. */
  private static String runPasses(List<String> options, String input) {
    try (ColumnArena arena = new ColumnArena()) {
      Shader shader = new Shader(arena);
      Optimizer optimizer = new Optimizer(arena, shader);
      optimizer.setObserver(_ -> IrValidator.validate(shader.ir(), shader.info()));
      IrParser.parse(input, shader);
      String before = IrPrinter.print(shader);
      for (String option : options) {
        if (option.startsWith(LoweringOption.PREFIX)) {
          shader.setLowering(shader.lowering() | LoweringOption.ofName(option).bit());
        } else if (option.equals("robust")) {
          shader.setRobust(true);
        } else {
          optimizer.runPass(option);
        }
      }
      String after = IrPrinter.print(shader);
      return after.equals(before) ? "unchanged\n" : after;
    }
  }
}
