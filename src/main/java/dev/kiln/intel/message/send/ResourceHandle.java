package dev.kiln.intel.message.send;

/** The lowered descriptor operand of one instruction. One instance is reused. */
public final class ResourceHandle {
  /** The index in a table or, if bindless, the byte offset of the state. */
  public int value;

  public boolean bindless;

  /** Whether the active lanes may use different descriptors. */
  public boolean isDivergent;

  /** The index in the {@code ResourceTable}, or -1 if the shader selects among several entries. */
  public int entry;
}
