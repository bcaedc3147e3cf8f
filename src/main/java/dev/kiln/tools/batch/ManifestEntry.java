package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.EntryPoint;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options that a manifest specifies for one input. They override those of the command line.
 *
 * @param number the 1-based index in {@code manifest}
 * @param outputStem the output path in the output directory, without an extension
 */
public record ManifestEntry(
    Path manifest,
    int number,
    Path outputStem,
    @Nullable SourceStage stage,
    @Nullable String entryPoint,
    Map<String, String> macros,
    List<Path> includeDirectories,
    List<Path> forcedIncludes,
    Map<Integer, String> constants,
    ManifestObject state) {
  SourceOptions applyTo(SourceOptions options) {
    Map<String, String> allMacros = new HashMap<>(options.macros());
    allMacros.putAll(macros);
    return options
        .withStage(stage != null ? stage : options.stage())
        .withEntry(Objects.requireNonNullElse(entryPoint, options.entry()))
        .withMacros(allMacros)
        .withIncludeDirectories(concatenatePaths(includeDirectories, options.includeDirectories()))
        .withForcedIncludes(concatenatePaths(options.forcedIncludes(), forcedIncludes));
  }

  /** Throws {@link IllegalArgumentException} if a constant or the state is invalid. */
  CompileOptions applyTo(CompileOptions baseOptions) {
    CompileOptions options = ManifestState.applyState(state, baseOptions);
    for (Map.Entry<Integer, String> constant : constants.entrySet()) {
      options = SpecConstantParser.applyConstant(options, constant.getKey(), constant.getValue());
    }
    options = entryPoint == null ? options : options.withEntry(entryPoint);
    if (stage == null || stage.compilerStage().isEmpty()) {
      return options;
    }
    String name = Objects.requireNonNullElse(options.entryName(), "main");
    return options.withEntry(new EntryPoint(name, stage.compilerStage().get()));
  }

  /** Returns a key that is equal only for entries that compile one module identically. */
  String computeCompileKey() {
    return Arrays.asList(stage, constants, state, entryPoint).toString();
  }

  private static List<Path> concatenatePaths(List<Path> first, List<Path> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
