package dev.kiln.fuzz;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.Optimizer;
import dev.kiln.spirv.SpirvTranslator;
import dev.kiln.spirv.core.TranslationOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Checks that IR text is either rejected with a line number, or round-trips and stays valid through
 * every pass.
 */
public final class IrTextFuzzer {
  private static final Pattern CASE = Pattern.compile("(?ms)^=== [^\n]*\n[^\n]*\n(.*?)^---$");
  private static final int MAX_SEED_LENGTH = 3_000;
  private static final ColumnArena ARENA = new ColumnArena();
  private static final Shader SHADER = new Shader(ARENA);
  private static final Optimizer OPTIMIZER = new Optimizer(ARENA, SHADER);

  private IrTextFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<String> texts = new ArrayList<>();
    for (Path file : Seeds.listResources("passes")) {
      CASE.matcher(Files.readString(file)).results().forEach(found -> texts.add(found.group(1)));
    }
    SpirvTranslator translator = new SpirvTranslator(ARENA, SHADER);
    for (byte[] module : Seeds.loadModules()) {
      translator.loadModule(MemorySegment.ofArray(module));
      translator.translate(0, TranslationOptions.DEFAULT);
      texts.add(IrPrinter.print(SHADER));
    }
    return texts.stream()
        .filter(text -> text.length() <= MAX_SEED_LENGTH)
        .map(text -> text.getBytes(StandardCharsets.UTF_8))
        .toList();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] text) {
    try {
      IrParser.parse(new String(text, StandardCharsets.UTF_8), SHADER);
    } catch (ShaderException e) {
      ErrorMessageAssertions.assertOneLine(e);
      return;
    }
    IrParser.parse(IrPrinter.print(SHADER), SHADER);
    OPTIMIZER.setObserver(_ -> IrValidator.validate(SHADER.ir(), SHADER.info()));
    try {
      OPTIMIZER.listPassNames().forEach(OPTIMIZER::runPass);
    } catch (ShaderException e) {
      ErrorMessageAssertions.assertOneLine(e);
    }
  }
}
