package dev.kiln.spirv.memory;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.TypeTable;

/**
 * The path from a type in private memory to the scalar at a byte offset. Each array, matrix or
 * vector on the path that has several elements is a <em>dimension</em>, outermost first.
 */
final class ScalarPath {
  private final TypeTable types;
  private final IntColumn dimensionTypes;
  private final IntColumn indices;
  private int scalarIndex;
  private int originIndex;

  ScalarPath(ColumnArena arena, TypeTable types) {
    this.types = types;
    dimensionTypes = arena.newIntColumn();
    indices = arena.newIntColumn();
  }

  /** Follows the path from {@code rootType} to the scalar at {@code byteOffset}. */
  void resolve(int rootType, int byteOffset) {
    dimensionTypes.clear();
    indices.clear();
    scalarIndex = 0;
    originIndex = 0;
    int remainder = byteOffset;
    for (int type = rootType; types.isComposite(type); ) {
      int index = types.findChildAtOffset(type, remainder);
      remainder -= types.getChildOffset(type, index);
      scalarIndex += types.getChildScalarIndex(type, index);
      if (types.kind(type) == TypeTable.STRUCT) {
        originIndex += types.getChildScalarIndex(type, index);
      } else if (types.length(type) > 1) {
        dimensionTypes.add(type);
        indices.add(index);
      }
      type = types.getChildType(type, index);
    }
  }

  /** The scalar's index among those of the root type. */
  int scalarIndex() {
    return scalarIndex;
  }

  /** What {@link #scalarIndex} would be if the index in each dimension were 0. */
  int originIndex() {
    return originIndex;
  }

  int dimensionCount() {
    return indices.size();
  }

  int index(int dimension) {
    return indices.get(dimension);
  }

  int length(int dimension) {
    return types.length(dimensionTypes.get(dimension));
  }

  int byteStride(int dimension) {
    return types.byteSize(types.element(dimensionTypes.get(dimension)));
  }

  int scalarStride(int dimension) {
    return types.scalarCount(types.element(dimensionTypes.get(dimension)));
  }
}
