package dev.kiln.opengl;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of a variable that OpenGL lists as one resource: a numeric or opaque value, or a
 * one-dimensional array of them.
 *
 * @param name empty if the variable has no name
 * @param type the element type, if the leaf is an array
 * @param arrayLength 0 if the leaf is not an array, and 1 if it is sized at run time
 * @param path the indices that select the leaf in the variable
 */
record TypeLeaf(
    String name,
    GlslType type,
    int arrayLength,
    int offset,
    int arrayStride,
    int matrixStride,
    boolean isRowMajor,
    IntList path) {
  /** The most leaves in one variable, and the most uniform locations in a program. */
  static final int MAX_COUNT = 1 << 17;

  /** Lists the leaves of a variable, in the order of its scalars. */
  static List<TypeLeaf> flatten(String name, GlslType type) {
    return flatten(new GlslType.Member(name, type, 0, 0, false), false);
  }

  /**
   * Lists the leaves of {@code member}. With {@code listsFirstElementOnly}, which is the rule for a
   * storage block, an outermost array has only the leaves of its first element.
   */
  static List<TypeLeaf> flatten(GlslType.Member member, boolean listsFirstElementOnly) {
    List<TypeLeaf> leaves = new ArrayList<>();
    appendLeaves(member, listsFirstElementOnly, new IntArrayList(), leaves);
    return leaves;
  }

  int countElements() {
    return Math.max(arrayLength, 1);
  }

  int countScalars() {
    return type instanceof GlslType.Numeric numeric
        ? countElements() * numeric.columns() * numeric.rows()
        : 0;
  }

  private static void appendLeaves(
      GlslType.Member part, boolean listsFirstElementOnly, IntList path, List<TypeLeaf> leaves) {
    switch (part.type()) {
      case GlslType.Struct struct -> {
        for (int i = 0; i < struct.members().size(); i++) {
          GlslType.Member member = struct.members().get(i);
          appendPart(
              new GlslType.Member(
                  appendSuffix(part, "." + member.name()),
                  member.type(),
                  part.offset() + member.offset(),
                  member.matrixStride(),
                  member.isRowMajor()),
              i,
              path,
              leaves);
        }
      }
      case GlslType.Array(GlslType element, int length, int stride)
          when element instanceof GlslType.Array || element instanceof GlslType.Struct -> {
        for (int i = 0; i < (listsFirstElementOnly ? 1 : Math.max(length, 1)); i++) {
          appendPart(
              new GlslType.Member(
                  appendSuffix(part, "[" + i + "]"),
                  element,
                  part.offset() + i * stride,
                  part.matrixStride(),
                  part.isRowMajor()),
              i,
              path,
              leaves);
        }
      }
      default -> {
        if (leaves.size() == MAX_COUNT) {
          throw ProgramException.ofLink(
              "the variable of '" + part.name() + "' has more than " + MAX_COUNT + " members");
        }
        GlslType.Array array = part.type() instanceof GlslType.Array type ? type : null;
        leaves.add(
            new TypeLeaf(
                part.name(),
                part.type().stripArrays(),
                array == null ? 0 : Math.max(array.length(), 1),
                part.offset(),
                array == null ? 0 : array.stride(),
                part.matrixStride(),
                part.isRowMajor(),
                new IntArrayList(path)));
      }
    }
  }

  private static void appendPart(
      GlslType.Member part, int index, IntList path, List<TypeLeaf> leaves) {
    path.add(index);
    appendLeaves(part, false, path, leaves);
    path.removeLast();
  }

  private static String appendSuffix(GlslType.Member part, String suffix) {
    return part.name().isEmpty() ? "" : part.name() + suffix;
  }
}
