package dev.kiln.intel.mir;

/**
 * Translates a class of IR instructions to machine code in two phases. It is called for every
 * instruction that is not arithmetic or control flow.
 *
 * <p>Lowering rewrites the IR once, independently of the SIMD width, and the optimizer runs after
 * it. Selection can run again at a narrower width, so it resets its state in {@link
 * #beginSelection}.
 */
public interface Selector {
  /** The result of {@link #lower} for an instruction that this selector does not handle. */
  int UNCHANGED = -1;

  /** Emits IR before the first instruction. */
  default void beginLowering() {}

  /**
   * Emits the IR that replaces {@code inst} and returns its value or NONE. Returns {@link
   * #UNCHANGED} if it does not handle {@code inst}.
   */
  default int lower(int inst) {
    return UNCHANGED;
  }

  /** Emits IR after the last instruction. */
  default void endLowering() {}

  default void beginSelection() {}

  /**
   * Emits {@code inst} and records its result in {@link ValueLocations}. Returns false if this
   * selector does not handle it.
   */
  boolean select(int inst);

  default void endSelection() {}
}
