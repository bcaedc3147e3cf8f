package dev.kiln.tools.piglit;

import dev.kiln.image.Format;
import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.opengl.InterfaceVariable;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.graphics.VertexAttribute;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The {@code [vertex data]} and {@code [elements]} sections. The first row has a header {@code
 * name[element]/array type/GLSL type/matrix column} for each array, and each other row is a vertex.
 */
final class VertexData {
  private static final Pattern HEADER =
      Pattern.compile("([^/]+?)(?:\\[(\\d{1,4})])?/(\\w+)/(\\w+)(?:/([0-3]))?");
  private static final List<String> ARRAY_TYPES =
      List.of("byte", "ubyte", "short", "ushort", "int", "uint", "half", "float", "double");

  /**
   * One array. Its values are converted to the shader's type as they are parsed.
   *
   * @param type the type of the attribute, whose rows are the components of one vertex
   */
  private record Column(
      String name,
      int element,
      String arrayType,
      Numeric type,
      int matrixColumn,
      LongList values) {}

  private final List<Column> columns = new ArrayList<>();
  private final List<Integer> elements = new ArrayList<>();
  private int vertexCount;

  /** Returns an array of {@code vec4}, or one constant value if {@code stride} is 0. */
  static VertexAttribute createFloatArray(int slot, int stride, float... values) {
    ByteBuffer data = ResourceBindings.allocateMemory(values.length * Float.BYTES);
    data.asFloatBuffer().put(values);
    return new VertexAttribute(slot, Format.R32G32B32A32_SFLOAT, data, 0, stride, false);
  }

  void addLine(String line) {
    var arguments = new Arguments(line);
    if (columns.isEmpty()) {
      while (arguments.hasNext()) {
        columns.add(parseHeader(arguments.nextWord()));
      }
    } else if (arguments.hasNext()) {
      for (Column column : columns) {
        for (int row = 0; row < column.type().rows(); row++) {
          column.values().add(parseScalar(column, arguments));
        }
      }
      vertexCount++;
    }
  }

  void addElements(String line) {
    for (var arguments = new Arguments(line); arguments.hasNext(); ) {
      elements.add(arguments.nextCount(Character.MAX_VALUE));
    }
  }

  /** Returns the first {@code count} indices of the {@code [elements]} section. */
  List<Integer> getElements(int count) {
    if (count > elements.size()) {
      throw new ShaderTestException(
          "the draw needs %d elements, but there are %d".formatted(count, elements.size()));
    }
    return elements.subList(0, count);
  }

  /** Returns the arrays for a draw of {@code program} whose highest index is {@code maxIndex}. */
  List<VertexAttribute> createAttributes(OpenGlProgram program, int maxIndex) {
    if (!columns.isEmpty() && maxIndex >= vertexCount) {
      throw new ShaderTestException(
          "the draw uses vertex %d, but the vertex data has %d rows"
              .formatted(maxIndex, vertexCount));
    }
    List<VertexAttribute> attributes = new ArrayList<>();
    for (Column column : columns) {
      Numeric type = column.type();
      int size = type.scalar().byteSize();
      ByteBuffer data = ResourceBindings.allocateMemory(column.values().size() * size);
      for (long bits : column.values().toLongArray()) {
        if (size == Long.BYTES) {
          data.putLong(bits);
        } else {
          data.putInt((int) bits);
        }
      }
      attributes.add(
          new VertexAttribute(
              findSlot(program, column), getFormat(type), data, 0, type.rows() * size, false));
    }
    return attributes;
  }

  private static Column parseHeader(String text) {
    Matcher header = HEADER.matcher(text);
    if (!header.matches() || !ARRAY_TYPES.contains(header.group(3))) {
      throw new ShaderTestException(
          "expected a header such as position/float/vec4, found '" + text + "'");
    }
    String arrayType = header.group(3);
    String glslType = header.group(4);
    // An older form gives only the component count, for a 32- or 64-bit array of the same type.
    Numeric type =
        glslType.matches("[1-4]")
            ? new Numeric(UniformValue.parseType(arrayType).scalar(), 1, Integer.parseInt(glslType))
            : UniformValue.parseType(glslType);
    return new Column(
        header.group(1),
        Integer.parseInt(Objects.requireNonNullElse(header.group(2), "0")),
        arrayType,
        type,
        Integer.parseInt(Objects.requireNonNullElse(header.group(5), "0")),
        new LongArrayList());
  }

  private static long parseScalar(Column column, Arguments arguments) {
    Scalar scalar = column.type().scalar();
    return switch (column.arrayType()) {
      case "byte" -> convertInteger((byte) arguments.nextInt(), scalar);
      case "ubyte" -> convertInteger(arguments.nextInt() & 0xff, scalar);
      case "short" -> convertInteger((short) arguments.nextInt(), scalar);
      case "ushort" -> convertInteger(arguments.nextInt() & 0xffff, scalar);
      case "int" -> convertInteger(arguments.nextInt(), scalar);
      case "uint" -> convertInteger(Integer.toUnsignedLong(arguments.nextInt()), scalar);
      case "half" ->
          Float.floatToRawIntBits(
              Float.float16ToFloat(
                  arguments.isNextHexadecimal()
                      ? (short) arguments.nextInt()
                      : Float.floatToFloat16(arguments.nextFloat())));
      case "double" -> {
        long bits = arguments.nextBits(Scalar.DOUBLE);
        yield scalar == Scalar.DOUBLE
            ? bits
            : Float.floatToRawIntBits((float) Double.longBitsToDouble(bits));
      }
      default -> arguments.nextBits(Scalar.FLOAT);
    };
  }

  private static long convertInteger(long value, Scalar scalar) {
    return scalar == Scalar.FLOAT ? Float.floatToRawIntBits((float) value) : value;
  }

  /** A column names its attribute, or gives the location if the program is SPIR-V. */
  private static int findSlot(OpenGlProgram program, Column column) {
    boolean isLocation = column.name().matches("\\d{1,4}");
    for (InterfaceVariable attribute : program.attributes()) {
      Numeric type = attribute.type();
      int index = column.element() * type.columns() + column.matrixColumn();
      if (isLocation) {
        index += Integer.parseInt(column.name()) - attribute.location();
      }
      if ((isLocation || attribute.name().equals(column.name()))
          && index >= 0
          && index < Math.max(attribute.arrayLength(), 1) * type.columns()) {
        int slotsPerLocation = type.isDualSlot() ? 2 : 1;
        return attribute.slot() + index * slotsPerLocation;
      }
    }
    throw new ShaderTestException("the program has no attribute '" + column.name() + "'");
  }

  private static Format getFormat(Numeric type) {
    var name = new StringBuilder();
    for (int row = 0; row < type.rows(); row++) {
      name.append("RGBA".charAt(row)).append(type.scalar().byteSize() * Byte.SIZE);
    }
    return Format.valueOf(name + (type.scalar() == Scalar.FLOAT ? "_SFLOAT" : "_UINT"));
  }
}
