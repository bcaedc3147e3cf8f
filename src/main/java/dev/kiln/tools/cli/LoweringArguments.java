package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.ir.LoweringOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/**
 * The {@code --lower} argument. An unknown option name causes an {@link IllegalArgumentException}.
 */
final class LoweringArguments {
  @Option(
      names = "--lower",
      paramLabel = "NAME[=false]",
      mapFallbackValue = "true",
      description = "Enable or disable a lowering option; `kiln opt --list` prints the names.")
  private Map<String, Boolean> overrides = new LinkedHashMap<>();

  CompileOptions applyTo(CompileOptions baseOptions) {
    CompileOptions options = baseOptions;
    for (Map.Entry<String, Boolean> override : overrides.entrySet()) {
      options = options.withLowering(override.getKey(), override.getValue());
    }
    return options;
  }

  /** Returns the arguments as they were given, each preceded by a space. */
  String formatArguments() {
    return overrides.entrySet().stream()
        .map(override -> " --lower " + override.getKey() + "=" + override.getValue())
        .collect(Collectors.joining());
  }

  /** Returns the explicitly enabled options, for a command that has no target defaults. */
  int getEnabledOptions() {
    return LoweringOption.toMask(
        overrides.keySet().stream()
            .filter(name -> overrides.getOrDefault(name, false))
            .map(LoweringOption::ofName)
            .toArray(LoweringOption[]::new));
  }
}
