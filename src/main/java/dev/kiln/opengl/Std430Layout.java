package dev.kiln.opengl;

import java.util.ArrayList;
import java.util.List;

/**
 * A type with the offsets and strides of GLSL's std430 rules.
 *
 * @param matrixStride that of the matrix which the type is, or is an array of; otherwise 0
 */
record Std430Layout(GlslType type, int size, int alignment, int matrixStride) {
  /** The largest default uniform block, and so the largest type in it. */
  static final int MAX_SIZE = 1 << 20;

  /** The size of every block is a multiple of this. */
  static final int BLOCK_ALIGNMENT = 16;

  static Std430Layout of(GlslType type) {
    return switch (type) {
      case GlslType.Numeric numeric -> ofNumeric(numeric);
      case GlslType.Array array -> ofArray(of(array.element()), array.length());
      case GlslType.Struct struct -> ofStruct(struct);
      case GlslType.Opaque _ -> throw new IllegalArgumentException(type + " has no layout");
    };
  }

  /** Returns this type as a member at the first suitable offset from {@code minOffset}. */
  GlslType.Member createMember(String name, int minOffset) {
    return new GlslType.Member(name, type, alignUp(minOffset, alignment), matrixStride, false);
  }

  static int alignUp(int offset, int alignment) {
    return Math.ceilDiv(offset, alignment) * alignment;
  }

  static int checkSize(long size) {
    if (size > MAX_SIZE) {
      throw ProgramException.ofLink(
          "the default uniform block needs " + size + " bytes; the maximum is " + MAX_SIZE);
    }
    return (int) size;
  }

  /** Returns {@code type}, which has a layout, with an unsigned integer for each boolean. */
  static GlslType replaceBooleans(GlslType type) {
    return switch (type) {
      case GlslType.Numeric(GlslType.Scalar scalar, int columns, int rows)
          when scalar == GlslType.Scalar.BOOL ->
          new GlslType.Numeric(GlslType.Scalar.UINT, columns, rows);
      case GlslType.Array(GlslType element, int length, int stride) ->
          new GlslType.Array(replaceBooleans(element), length, stride);
      case GlslType.Struct(String name, List<GlslType.Member> members) ->
          new GlslType.Struct(
              name,
              members.stream()
                  .map(m ->
                      new GlslType.Member(
                          m.name(), replaceBooleans(m.type()), m.offset(), m.matrixStride(), false))
                  .toList());
      default -> type;
    };
  }

  private static Std430Layout ofNumeric(GlslType.Numeric type) {
    int scalarSize = type.scalar().byteSize();
    int alignment = scalarSize * (type.rows() == 3 ? 4 : type.rows());
    return type.columns() == 1
        ? new Std430Layout(type, scalarSize * type.rows(), alignment, 0)
        : new Std430Layout(type, alignment * type.columns(), alignment, alignment);
  }

  private static Std430Layout ofArray(Std430Layout element, int length) {
    int stride = alignUp(element.size, element.alignment);
    return new Std430Layout(
        new GlslType.Array(element.type, length, stride),
        checkSize((long) stride * length),
        element.alignment,
        element.matrixStride);
  }

  private static Std430Layout ofStruct(GlslType.Struct struct) {
    List<GlslType.Member> members = new ArrayList<>();
    int size = 0;
    int alignment = 1;
    for (GlslType.Member member : struct.members()) {
      Std430Layout layout = of(member.type());
      members.add(layout.createMember(member.name(), size));
      size = checkSize((long) members.getLast().offset() + layout.size);
      alignment = Math.max(alignment, layout.alignment);
    }
    return new Std430Layout(
        new GlslType.Struct(struct.name(), members), alignUp(size, alignment), alignment, 0);
  }
}
