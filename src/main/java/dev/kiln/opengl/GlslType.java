package dev.kiln.opengl;

import java.util.List;

/** A data type, with its memory layout if it has one. Equal types match across stages. */
public sealed interface GlslType {
  /** The type of one component. */
  enum Scalar {
    BOOL("bool", "b", 4),
    INT("int", "i", 4),
    UINT("uint", "u", 4),
    FLOAT("float", "", 4),
    DOUBLE("double", "d", 8),
    INT64("int64_t", "i64", 8),
    UINT64("uint64_t", "u64", 8),
    FLOAT16("float16_t", "f16", 2),
    INT16("int16_t", "i16", 2),
    UINT16("uint16_t", "u16", 2),
    INT8("int8_t", "i8", 1),
    UINT8("uint8_t", "u8", 1);

    private final String keyword;
    private final String prefix;
    private final int byteSize;

    Scalar(String keyword, String prefix, int byteSize) {
      this.keyword = keyword;
      this.prefix = prefix;
      this.byteSize = byteSize;
    }

    /** The size in a buffer. */
    public int byteSize() {
      return byteSize;
    }
  }

  /** The dimensionality of a sampler or image, in the order of SPIR-V's Dim enumerants. */
  enum Dimension {
    D1("1D"),
    D2("2D"),
    D3("3D"),
    CUBE("Cube"),
    RECTANGLE("2DRect"),
    BUFFER("Buffer");

    private final String suffix;

    Dimension(String suffix) {
      this.suffix = suffix;
    }
  }

  /** A scalar, a vector of {@code rows} components, or a matrix of several such columns. */
  record Numeric(Scalar scalar, int columns, int rows) implements GlslType {
    static final Numeric FLOAT = new Numeric(Scalar.FLOAT, 1, 1);
    static final Numeric VEC2 = new Numeric(Scalar.FLOAT, 1, 2);
    static final Numeric VEC4 = new Numeric(Scalar.FLOAT, 1, 4);
    static final Numeric INT = new Numeric(Scalar.INT, 1, 1);
    static final Numeric BOOL = new Numeric(Scalar.BOOL, 1, 1);

    /** Returns whether a column exceeds 16 bytes, and so takes two slots of an interface. */
    public boolean isDualSlot() {
      return rows * scalar.byteSize > 16;
    }

    @Override
    public String toString() {
      if (columns > 1) {
        return scalar.prefix + "mat" + columns + (columns == rows ? "" : "x" + rows);
      }
      return rows > 1 ? scalar.prefix + "vec" + rows : scalar.keyword;
    }
  }

  /**
   * A sampler or an image.
   *
   * @param format the SPIR-V image format; 0 if unknown
   */
  record Opaque(
      boolean isSampler,
      Scalar texel,
      Dimension dimension,
      boolean isArrayed,
      boolean isMultisampled,
      boolean isShadow,
      int format)
      implements GlslType {
    @Override
    public String toString() {
      return texel.prefix
          + (isSampler ? "sampler" : "image")
          + dimension.suffix
          + (isMultisampled ? "MS" : "")
          + (isArrayed ? "Array" : "")
          + (isShadow ? "Shadow" : "");
    }
  }

  /**
   * An array.
   *
   * @param length 0 if the array is sized at run time
   * @param stride 0 without a layout
   */
  record Array(GlslType element, int length, int stride) implements GlslType {
    @Override
    public String toString() {
      return element + "[" + (length == 0 ? "" : length) + "]";
    }
  }

  /** A structure or a block. */
  record Struct(String name, List<Member> members) implements GlslType {
    @Override
    public String toString() {
      return name.isEmpty() ? "struct" : name;
    }
  }

  /** A member of a structure. Its {@code offset} is {@link #NO_OFFSET} without a layout. */
  record Member(String name, GlslType type, int offset, int matrixStride, boolean isRowMajor) {
    static final int NO_OFFSET = -1;
  }

  /** Returns the innermost element type of an array, or else this type. */
  default GlslType stripArrays() {
    return this instanceof Array array ? array.element.stripArrays() : this;
  }

  /** Returns whether this type is or contains a sampler or an image. */
  default boolean containsOpaque() {
    return switch (stripArrays()) {
      case Struct struct -> struct.members.stream().anyMatch(m -> m.type.containsOpaque());
      case GlslType other -> other instanceof Opaque;
    };
  }

  /** Returns the number of locations that a varying of this type takes, saturated at 2^31 - 1. */
  default int countSlots() {
    return Math.clamp(
        switch (this) {
          case Numeric numeric -> numeric.columns * (numeric.isDualSlot() ? 2L : 1L);
          case Opaque _ -> 1L;
          case Array array -> (long) array.length * array.element.countSlots();
          case Struct struct -> struct.members.stream().mapToLong(m -> m.type.countSlots()).sum();
        },
        0,
        Integer.MAX_VALUE);
  }

  /** Returns the number of locations that a uniform of this type takes, saturated at 2^31 - 1. */
  default int countUniformLocations() {
    return Math.clamp(
        switch (this) {
          case Numeric _, Opaque _ -> 1L;
          case Array array ->
              (long) Math.max(array.length, 1) * array.element.countUniformLocations();
          case Struct struct ->
              struct.members.stream().mapToLong(m -> m.type.countUniformLocations()).sum();
        },
        0,
        Integer.MAX_VALUE);
  }
}
