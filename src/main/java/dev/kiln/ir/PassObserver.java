package dev.kiln.ir;

/**
 * Notified at the end of each pass, to time it, validate its result or abort the compilation by
 * throwing.
 */
@FunctionalInterface
public interface PassObserver {
  PassObserver NONE = _ -> {};

  /**
   * Called when {@code pass} has ended. The name is a constant, such as {@code "translate"}, so the
   * call does not allocate.
   */
  void afterPass(String pass);
}
