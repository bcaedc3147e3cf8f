package dev.kiln.tools.cli;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The arguments that control source compilation and select the entry point. */
final class SourceArguments {
  @Option(names = "--entry", paramLabel = "NAME", description = "Compile only this entry point.")
  private @Nullable String entry;

  @Option(names = "-I", paramLabel = "DIR", description = "Add an include directory.")
  private List<Path> includeDirectories = new ArrayList<>();

  @Option(
      names = {"--include", "-include"},
      paramLabel = "FILE",
      description = "Include FILE at the start of each source, after its #version.")
  private List<Path> forcedIncludes = new ArrayList<>();

  @Option(
      names = "-D",
      paramLabel = "NAME=VALUE",
      mapFallbackValue = "1",
      description = "Define a macro; without a value, as 1.")
  private Map<String, String> macros = new LinkedHashMap<>();

  @Option(
      names = "--stage",
      paramLabel = "STAGE",
      description = "The stage of source files: vert, tesc, tese, geom, frag, comp, task or mesh.")
  private @Nullable String stage;

  @Mixin private RegisterShiftArguments registers = new RegisterShiftArguments();

  @Nullable String entry() {
    return entry;
  }

  SourceOptions createOptions() {
    SourceOptions options =
        SourceOptions.of(Language.GLSL)
            .withIncludeDirectories(includeDirectories)
            .withForcedIncludes(forcedIncludes)
            .withMacros(macros)
            .withRegisterShifts(registers.parseShifts());
    for (Path file : forcedIncludes) {
      if (!Files.isRegularFile(file)) {
        throw new UsageException("--include " + file + ": no such file");
      }
    }
    try {
      options = stage == null ? options : options.withStage(SourceStage.parse(stage));
    } catch (IllegalArgumentException e) {
      throw new UsageException("--stage: " + e.getMessage());
    }
    return entry == null ? options : options.withEntry(entry);
  }
}
