package dev.kiln.opengl;

import java.util.List;

/**
 * A numeric value, or an array of them, in the default uniform block or in a named block.
 *
 * @param name as {@code glGetUniformLocation} takes it, without a final {@code [0]}
 * @param arrayLength 0 if the uniform is not an array
 * @param location that of the first element; -1 in a named block
 * @param offset in bytes from the start of the block
 * @param initializer the bits of each scalar, column by column; empty without an initializer
 */
public record Uniform(
    String name,
    GlslType.Numeric type,
    int arrayLength,
    int location,
    int offset,
    int arrayStride,
    int matrixStride,
    boolean isRowMajor,
    List<Long> initializer) {
  static Uniform of(TypeLeaf leaf, int location, List<Long> initializer) {
    return new Uniform(
        leaf.name(),
        (GlslType.Numeric) leaf.type(),
        leaf.arrayLength(),
        location,
        leaf.offset(),
        leaf.arrayStride(),
        leaf.matrixStride(),
        leaf.isRowMajor(),
        List.copyOf(initializer));
  }

  /**
   * Returns the byte offset of a scalar, where scalars count through rows, columns and elements.
   */
  public int getScalarOffset(int scalarIndex) {
    int row = scalarIndex % type.rows();
    int column = scalarIndex / type.rows() % type.columns();
    int element = scalarIndex / type.rows() / type.columns();
    return offset
        + element * arrayStride
        + (isRowMajor && type.columns() > 1
            ? row * matrixStride + column * type.scalar().byteSize()
            : column * matrixStride + row * type.scalar().byteSize());
  }
}
