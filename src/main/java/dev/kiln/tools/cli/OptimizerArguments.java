package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.internal.OptimizerOptions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The arguments that change the optimizer without a rebuild. */
final class OptimizerArguments {
  @Option(
      names = "--disable-pass",
      paramLabel = "PASS",
      split = ",",
      description = "Skip these optimization passes; `kiln opt --list` prints the names.")
  private Set<String> disabledPasses = new LinkedHashSet<>();

  @Mixin private RuleArguments rules = new RuleArguments();

  private @Nullable OptimizerOptions options;

  RuleArguments rules() {
    return rules;
  }

  /** Makes the options that {@link #applyTo} returns from now on count each rule's hits. */
  RuleHitCounter countRuleHits() {
    var counter = new RuleHitCounter(rules.getFiles());
    options = getOptions().withRuleObserver(counter::countHit);
    return counter;
  }

  CompileOptions applyTo(CompileOptions baseOptions) {
    boolean isDefault = options == null && disabledPasses.isEmpty() && rules.paths().isEmpty();
    return isDefault ? baseOptions : ApiAccess.get().withOptimizer(baseOptions, getOptions());
  }

  /** Returns the arguments as they were given, each preceded by a space. */
  String formatArguments() {
    return Stream.concat(
            disabledPasses.stream().map(pass -> " --disable-pass " + pass),
            rules.paths().stream().map(path -> " --rules " + path))
        .collect(Collectors.joining());
  }

  /** All targets share one instance, so that a compiler indexes the rules once. */
  private OptimizerOptions getOptions() {
    if (options == null) {
      if (!disabledPasses.isEmpty()) {
        checkPassNames();
      }
      options = OptimizerOptions.of(disabledPasses, rules.getFiles());
    }
    return options;
  }

  private void checkPassNames() {
    ApiAccess access = ApiAccess.get();
    try (var compiler = new Compiler()) {
      List<String> optionalPasses =
          access.runPhases(
              compiler,
              null,
              access.getPipelineOptions(CompileOptions.of(Gpu.TGL)),
              CompilerPipeline::listOptionalPassNames);
      for (String pass : disabledPasses) {
        if (!optionalPasses.contains(pass)) {
          throw new UsageException(
              "--disable-pass: '%s' is not an optional pass; expected one of %s"
                  .formatted(pass, optionalPasses));
        }
      }
    }
  }
}
