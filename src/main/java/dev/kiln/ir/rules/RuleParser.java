package dev.kiln.ir.rules;

import dev.kiln.ir.LoweringOption;
import dev.kiln.ir.Op;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Parses a rule file: its sections, functions and rules. docs/ir.md describes the notation. */
final class RuleParser {
  /** The conditions of a section, or of a rule together with its section's. */
  private static final class Conditions {
    int properties;
    int requiredOptions;
    int excludedOptions;
    final List<RuleExpression> guards = new ArrayList<>();
  }

  private final RuleScanner scanner;
  private final RuleExpressionParser expressionParser;
  private final int fileProperties;
  private final List<Rule> rules = new ArrayList<>();
  private Conditions section = new Conditions();

  private RuleParser(
      String file, String text, int fileProperties, Map<String, RuleFunction> functions) {
    this.fileProperties = fileProperties;
    scanner = new RuleScanner(file, text);
    expressionParser = new RuleExpressionParser(scanner, functions);
  }

  /** Parses {@code text}, and gives each rule the {@code fileProperties}. */
  static RuleFile parseFile(
      String file, String text, int fileProperties, Map<String, RuleFunction> inheritedFunctions) {
    Map<String, RuleFunction> functions = new HashMap<>(inheritedFunctions);
    RuleParser parser = new RuleParser(file, text, fileProperties, functions);
    while (parser.scanner.advanceToNextItem()) {
      parser.parseItem();
    }
    return new RuleFile(text, parser.rules, functions);
  }

  private void parseItem() {
    if (scanner.accept("[")) {
      section = new Conditions();
      if (!scanner.accept("always")) {
        parseConditions(section);
      }
      if (!section.guards.isEmpty()) {
        throw scanner.createError("a section takes properties and lowering options, not guards");
      }
      scanner.expect("]");
    } else if (scanner.accept("def")) {
      expressionParser.parseFunction();
    } else if (scanner.accept("for")) {
      parseForRule();
    } else {
      parseRule();
    }
  }

  private void parseForRule() {
    String name = expressionParser.parseName();
    scanner.expect("in");
    List<Op> opcodes = new ArrayList<>();
    do {
      opcodes.add(expressionParser.findOpcode(scanner.next()));
    } while (scanner.accept(","));
    scanner.expect(":");
    long start = scanner.mark();
    for (Op op : opcodes) {
      expressionParser.defineAlias(name, op);
      scanner.rewind(start);
      parseRule();
    }
  }

  private void parseRule() {
    String location = scanner.formatLocation();
    RuleExpression pattern = expressionParser.parsePattern();
    Conditions ruleConditions = new Conditions();
    if (scanner.accept("if")) {
      parseConditions(ruleConditions);
    }
    scanner.expect("=>");
    RuleExpression replacement = expressionParser.parseBody();
    rules.add(
        new Rule(
            location,
            pattern,
            ruleConditions.guards,
            replacement,
            ruleConditions.properties | section.properties | fileProperties,
            ruleConditions.requiredOptions | section.requiredOptions,
            ruleConditions.excludedOptions | section.excludedOptions,
            expressionParser.slotCount()));
  }

  private void parseConditions(Conditions conditions) {
    do {
      int property = Rule.parseProperty(scanner.peek());
      if (property != 0) {
        scanner.next();
        conditions.properties |= property;
      } else if (scanner.accept("!")) {
        conditions.excludedOptions |= parseLoweringOption().bit();
      } else if (scanner.peek().startsWith(LoweringOption.PREFIX)) {
        conditions.requiredOptions |= parseLoweringOption().bit();
      } else {
        conditions.guards.add(expressionParser.parseExpression());
      }
    } while (scanner.accept(","));
  }

  private LoweringOption parseLoweringOption() {
    try {
      return LoweringOption.ofName(scanner.next());
    } catch (IllegalArgumentException e) {
      throw scanner.createError(Objects.toString(e.getMessage()));
    }
  }
}
