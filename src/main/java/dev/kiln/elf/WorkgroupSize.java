package dev.kiln.elf;

/**
 * The invocations of a workgroup along each axis; all zero if each dispatch chooses them.
 *
 * @param x the width
 * @param y the height
 * @param z the depth
 */
public record WorkgroupSize(int x, int y, int z) {
  /** Whether the size was fixed at compile time. */
  public boolean isFixed() {
    return x != 0;
  }

  /** Returns the total number of invocations. */
  public int invocations() {
    return x * y * z;
  }
}
