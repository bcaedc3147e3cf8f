package dev.kiln.internal;

import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleFile;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes to the optimizer for those who work on Kiln. They are not part of the public API.
 *
 * @param disabledPasses the names of the passes to skip
 * @param rules the rules to use instead of {@link RuleFile#getAlgebra}, or null
 * @param ruleObserver receives each rule that is applied, on the compiling thread, or is null
 * @param fingerprint identifies the changes that affect the code
 */
public record OptimizerOptions(
    Set<String> disabledPasses,
    @Nullable List<Rule> rules,
    @Nullable Consumer<Rule> ruleObserver,
    String fingerprint) {
  public static final OptimizerOptions DEFAULT = new OptimizerOptions(Set.of(), null, null, "");

  /** Returns options in which {@code extraRules}, in order, precede the built-in rules. */
  public static OptimizerOptions of(Set<String> disabledPasses, List<RuleFile> extraRules) {
    if (disabledPasses.isEmpty() && extraRules.isEmpty()) {
      return DEFAULT;
    }
    List<Rule> rules =
        Stream.concat(extraRules.stream(), Stream.of(RuleFile.getAlgebra()))
            .flatMap(file -> file.rules().stream())
            .toList();
    // The length delimits each text.
    List<String> texts =
        extraRules.stream().map(file -> file.text().length() + ":" + file.text()).toList();
    return new OptimizerOptions(
        Set.copyOf(disabledPasses),
        extraRules.isEmpty() ? null : rules,
        null,
        new TreeSet<>(disabledPasses).toString() + texts);
  }

  public OptimizerOptions withRuleObserver(Consumer<Rule> observer) {
    return new OptimizerOptions(disabledPasses, rules, observer, fingerprint);
  }
}
