package dev.kiln.memory;

/**
 * Bulk operations on columns. The scalar and Vector API implementations return identical results.
 */
interface ColumnOps {
  /**
   * The Vector API implementation if the JVM was started with its module, otherwise the scalar one.
   */
  ColumnOps PREFERRED =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent()
          ? VectorColumnOps.create()
          : new ScalarColumnOps();

  void fill(long address, int count, int value);

  void fillLongs(long address, int count, long value);

  /**
   * Returns the index of the first int whose bits in {@code mask} equal {@code value}, or {@code
   * count} if there is none.
   */
  int indexOf(long address, int count, int mask, int value);
}
