package dev.kiln.spirv.grammar;

/** The values of the Group Operation operand that Kiln supports. */
public final class GroupOperation {
  public static final int REDUCE = 0;
  public static final int INCLUSIVE_SCAN = 1;
  public static final int EXCLUSIVE_SCAN = 2;
  public static final int CLUSTERED_REDUCE = 3;

  private GroupOperation() {}
}
