package dev.kiln.fuzz;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Checks that running any script returns a result that is not an internal error. */
public final class AmberFuzzer {
  /**
   * Scripts that reference files are skipped, because they would read arbitrary fuzzer-generated
   * paths.
   */
  private static final Pattern FILE_REFERENCE = Pattern.compile("(?i)\\bFILE\\b|include");

  private static final Amber AMBER = new Amber(CompileOptions.of(Gpu.DG2));

  private AmberFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<byte[]> scripts = new ArrayList<>(Seeds.readResources("dev/kiln/amber"));
    scripts.add(Files.readAllBytes(Seeds.getResource("dev/kiln/fuzz/scene.amber")));
    return scripts;
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] bytes) {
    String script = new String(bytes, StandardCharsets.UTF_8);
    if (!FILE_REFERENCE.matcher(script).find()) {
      ErrorMessageAssertions.assertNotInternal(AMBER.run(script));
    }
  }
}
