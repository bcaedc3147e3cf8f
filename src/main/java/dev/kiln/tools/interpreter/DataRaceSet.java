package dev.kiln.tools.interpreter;

import java.util.BitSet;

/** The bytes of one memory whose content depends on the order in which invocations run. */
final class DataRaceSet {
  private final BitSet raced = new BitSet();

  /**
   * Bytes updated by unordered commutative atomics: the final value is defined, but the returned
   * values are not.
   */
  private final BitSet contended = new BitSet();

  private boolean coversAllBytes;
  private boolean grown;

  boolean isEmpty() {
    return !coversAllBytes && raced.isEmpty();
  }

  boolean isRaced(int offset) {
    return coversAllBytes || raced.get(offset);
  }

  boolean isContended(int offset) {
    return contended.get(offset);
  }

  void markRaced(int offset) {
    grown |= !isRaced(offset);
    raced.set(offset);
  }

  void markContended(int offset) {
    grown |= !contended.get(offset);
    contended.set(offset);
  }

  void markAllRaced() {
    grown |= !coversAllBytes;
    coversAllBytes = true;
  }

  boolean hasGrown() {
    return grown;
  }

  void clearGrownFlag() {
    grown = false;
  }
}
