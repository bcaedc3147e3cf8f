package dev.kiln.tools.piglit;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The value of one scalar, vector or matrix.
 *
 * @param bits the bits of each scalar, column by column
 */
record UniformValue(Numeric type, long[] bits) {
  private static final Pattern COMPOSITE_TYPE =
      Pattern.compile("(|i|u|d|i64|u64)(?:vec([2-4])|mat([2-4])(?:x([2-4]))?)");

  /** The scalar types by their name, and by the prefix of their vector types. */
  private static final Map<String, Scalar> SCALARS =
      Map.ofEntries(
          Map.entry("float", Scalar.FLOAT),
          Map.entry("", Scalar.FLOAT),
          Map.entry("int", Scalar.INT),
          Map.entry("i", Scalar.INT),
          Map.entry("uint", Scalar.UINT),
          Map.entry("u", Scalar.UINT),
          Map.entry("double", Scalar.DOUBLE),
          Map.entry("d", Scalar.DOUBLE),
          Map.entry("int64_t", Scalar.INT64),
          Map.entry("i64", Scalar.INT64),
          Map.entry("uint64_t", Scalar.UINT64),
          Map.entry("u64", Scalar.UINT64));

  /** Returns the type that GLSL calls {@code name}. */
  static Numeric parseType(String name) {
    Matcher composite = COMPOSITE_TYPE.matcher(name);
    boolean isComposite = composite.matches();
    Scalar scalar = SCALARS.get(isComposite ? composite.group(1) : name);
    if (scalar == null) {
      throw ShaderTestException.ofUnsupported("the type " + name);
    }
    if (!isComposite || composite.group(2) != null) {
      return new Numeric(scalar, 1, isComposite ? Integer.parseInt(composite.group(2)) : 1);
    }
    int columns = Integer.parseInt(composite.group(3));
    return new Numeric(
        scalar,
        columns,
        composite.group(4) == null ? columns : Integer.parseInt(composite.group(4)));
  }

  /** As in piglit, values after the first may be omitted. They are zero. */
  static UniformValue parseValue(Numeric type, Arguments arguments) {
    long[] bits = new long[type.columns() * type.rows()];
    Arrays.setAll(bits, i -> i == 0 || arguments.hasNext() ? arguments.nextBits(type.scalar()) : 0);
    return new UniformValue(type, bits);
  }

  static UniformValue ofFloats(Numeric type, float... values) {
    long[] bits = new long[values.length];
    Arrays.setAll(bits, i -> Float.floatToRawIntBits(values[i]));
    return new UniformValue(type, bits);
  }

  /** Converts each scalar to 0 or 1. */
  UniformValue toBooleans() {
    int magnitudeMask = type.scalar() == Scalar.FLOAT ? Integer.MAX_VALUE : -1;
    return new UniformValue(
        new Numeric(Scalar.BOOL, type.columns(), type.rows()),
        Arrays.stream(bits).map(scalar -> ((int) scalar & magnitudeMask) == 0 ? 0 : 1).toArray());
  }

  void writeTo(ByteBuffer buffer, int offset, int matrixStride, boolean isRowMajor) {
    long size = type.scalar().byteSize();
    boolean transposes = isRowMajor && type.columns() > 1;
    for (int i = 0; i < bits.length; i++) {
      int column = i / type.rows();
      int row = i % type.rows();
      long index =
          offset
              + (transposes
                  ? (long) row * matrixStride + column * size
                  : (long) column * matrixStride + row * size);
      if (index < 0 || index + size > buffer.limit()) {
        throw new ShaderTestException(
            "offset %d is outside the buffer of %d bytes".formatted(index, buffer.limit()));
      }
      if (size == Long.BYTES) {
        buffer.putLong((int) index, bits[i]);
      } else {
        buffer.putInt((int) index, (int) bits[i]);
      }
    }
  }
}
