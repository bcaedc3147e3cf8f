package dev.kiln.spirv.grammar;

/** The execution and memory scopes below a device, widest first. */
public final class Scope {
  public static final int WORKGROUP = 2;
  public static final int SUBGROUP = 3;
  public static final int INVOCATION = 4;

  private Scope() {}
}
