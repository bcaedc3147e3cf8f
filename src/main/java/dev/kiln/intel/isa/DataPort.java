package dev.kiln.intel.isa;

/** The reserved binding table indices and the block unit of the data ports. */
public final class DataPort {
  public static final int BINDLESS = 252;
  public static final int STATELESS = 253;
  public static final int SHARED = 254;

  /** The unit of block messages. */
  public static final int OWORD_BYTES = 16;

  private DataPort() {}
}
