package dev.kiln.tools.piglit;

import java.util.HashMap;
import java.util.Map;

/** The commands of the {@code [test]} section, by the words with which they start. */
final class CommandTable {
  private static final int MAX_NAME_WORDS = 6;

  /** Parses the arguments of a command, and returns the action that executes it. */
  @FunctionalInterface
  interface Parser {
    Runnable parseCommand(Arguments arguments);
  }

  private final Map<String, Parser> parsers = new HashMap<>();

  void add(String name, Parser parser) {
    parsers.put(name, parser);
  }

  /** Adds a command without arguments. */
  void addAction(String name, Runnable action) {
    add(
        name,
        arguments -> {
          if (arguments.hasNext()) {
            throw ShaderTestException.ofUnsupported(
                "the command '" + name + " " + arguments.nextWord() + "'");
          }
          return action;
        });
  }

  /** Parses the command with the longest name that starts {@code arguments}. */
  Runnable parseCommand(Arguments arguments) {
    for (int count = Math.min(MAX_NAME_WORDS, arguments.countRemaining()); count > 0; count--) {
      Parser parser = parsers.get(arguments.peekPhrase(count));
      if (parser != null) {
        arguments.skipWords(count);
        return parser.parseCommand(arguments);
      }
    }
    throw ShaderTestException.ofUnsupported(
        "the command '" + arguments.peekPhrase(arguments.countRemaining()) + "'");
  }
}
