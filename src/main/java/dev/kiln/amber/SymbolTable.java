package dev.kiln.amber;

import java.util.HashMap;
import java.util.Map;

/** The symbols of one kind that a script declares. */
final class SymbolTable<T> {
  private final String kind;
  private final Map<String, T> declared = new HashMap<>();

  SymbolTable(String kind) {
    this.kind = kind;
  }

  T declare(String name, T symbol) {
    if (declared.putIfAbsent(name, symbol) != null) {
      throw new ScriptException("duplicate " + kind + " '" + name + "'");
    }
    return symbol;
  }

  boolean contains(String name) {
    return declared.containsKey(name);
  }

  T get(String name) {
    T symbol = declared.get(name);
    if (symbol == null) {
      throw new ScriptException("undefined " + kind + " '" + name + "'");
    }
    return symbol;
  }

  /** Consumes a name from {@code tokens} and returns its symbol. */
  T parseReference(Tokenizer tokens) {
    return get(tokens.next("the name of a " + kind));
  }
}
