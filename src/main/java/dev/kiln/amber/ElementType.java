package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.image.NumericFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a buffer element.
 *
 * @param size the size in bytes, without array padding
 * @param format the equivalent texel or vertex attribute format, if one exists
 */
record ElementType(List<ElementField> fields, int size, int alignment, @Nullable Format format) {
  private static final int STD140_ALIGNMENT = 16;
  private static final Pattern AMBER_TYPE =
      Pattern.compile(
          "(?:vec([234])<|mat([234])x([234])<)?(u?int|float|double)(8|16|32|64)?(>)?(\\[])?");
  private static final Pattern GLSL_SCALAR =
      Pattern.compile("(u?int|float|double)(?:(8|16|32|64)_t)?");
  private static final Pattern GLSL_COMPOSITE =
      Pattern.compile("([iud]?|f(?=16))(8|16|64)?(?:vec([234]?)|mat([234])(?:x([234]))?)");

  /** Returns the layout of {@code format}. Scripts treat a packed format as one integer. */
  static ElementType of(Format format) {
    List<ElementField> fields =
        format.name().contains("_PACK")
            ? List.of(new ElementField(0, format.bytes() * Byte.SIZE, NumericFormat.UINT))
            : format.channels().stream()
                .map(c -> new ElementField(c.firstBit() / Byte.SIZE, c.bits(), c.encoding()))
                .toList();
    return new ElementType(fields, format.bytes(), 1, format);
  }

  static Format parseFormat(Tokenizer tokens) {
    String name = tokens.next("a format");
    return Format.named(name)
        .orElseThrow(() -> new ScriptException("unknown format '" + name + "'"));
  }

  /** Parses an AmberScript type such as {@code vec3<float>[]}, or a format name. */
  static ElementType ofAmber(String name, boolean std140) {
    Matcher type = AMBER_TYPE.matcher(name);
    if (!type.matches() || name.contains("<") != (type.group(6) != null)) {
      return of(Format.named(name).orElseThrow(() -> createUnknownTypeError(name)));
    }
    int rowCount = parseIntOrDefault(type.group(1), parseIntOrDefault(type.group(3), 1));
    ElementType element =
        createNumericType(
            name,
            createScalarField(type.group(4), type.group(5)),
            rowCount,
            parseIntOrDefault(type.group(2), 1),
            std140);
    return type.group(7) != null && std140 ? element.withAlignment(STD140_ALIGNMENT) : element;
  }

  /** Parses a VkScript type such as {@code u16vec2}. */
  static ElementType ofGlsl(String name, boolean std140) {
    Matcher scalar = GLSL_SCALAR.matcher(name);
    if (scalar.matches()) {
      return createNumericType(
          name, createScalarField(scalar.group(1), scalar.group(2)), 1, 1, std140);
    }
    Matcher type = GLSL_COMPOSITE.matcher(name);
    if (!type.matches()) {
      throw createUnknownTypeError(name);
    }
    int columnCount = parseIntOrDefault(type.group(4), 1);
    int rowCount =
        type.group(3) != null
            ? parseIntOrDefault(type.group(3), 4)
            : parseIntOrDefault(type.group(5), columnCount);
    return createNumericType(
        name, createScalarField(type.group(1), type.group(2)), rowCount, columnCount, std140);
  }

  /** Returns the array stride in bytes. */
  int stride() {
    return Math.ceilDiv(size, alignment) * alignment;
  }

  /**
   * Compares the fields and stride. Alignment is ignored, because it differs between a data type
   * and the equivalent format.
   */
  boolean hasSameLayout(ElementType other) {
    return fields.equals(other.fields) && stride() == other.stride();
  }

  Format requireFormat() {
    if (format == null) {
      throw new ScriptException("this data type cannot be a texel or a vertex attribute");
    }
    return format;
  }

  /** Returns the byte offset of the element that contains the scalar at {@code valueIndex}. */
  int getElementOffset(int valueIndex) {
    return valueIndex / fields.size() * stride();
  }

  ElementField getField(int valueIndex) {
    return fields.get(valueIndex % fields.size());
  }

  ElementType withAlignment(int bytes) {
    return new ElementType(fields, size, Math.max(alignment, bytes), format);
  }

  /** Under std140, the alignment of structs and matrix columns is rounded up to 16 bytes. */
  ElementType withAggregateAlignment(boolean std140) {
    return std140 ? withAlignment(STD140_ALIGNMENT) : this;
  }

  private static ElementType createNumericType(
      String name, ElementField scalar, int rowCount, int columnCount, boolean std140) {
    var formatName = new StringBuilder();
    "RGBA"
        .substring(0, rowCount)
        .chars()
        .forEach(c -> formatName.append((char) c).append(scalar.bits()));
    Format format =
        Format.named(formatName + "_" + scalar.encoding())
            .orElseThrow(() -> createUnknownTypeError(name));
    int bytes = scalar.bits() / Byte.SIZE;
    var vector =
        new ElementType(
            of(format).fields, rowCount * bytes, (rowCount == 3 ? 4 : rowCount) * bytes, format);
    if (columnCount == 1) {
      return vector;
    }
    ElementType column = vector.withAggregateAlignment(std140);
    List<ElementField> fields = new ArrayList<>();
    for (int i = 0; i < columnCount; i++) {
      for (ElementField field : column.fields) {
        fields.add(field.withAddedOffset(i * column.stride()));
      }
    }
    return new ElementType(fields, columnCount * column.stride(), column.alignment, null);
  }

  /** In both languages, the first letter of {@code kind} determines the numeric format. */
  private static ElementField createScalarField(String kind, @Nullable String bits) {
    NumericFormat encoding =
        kind.startsWith("u")
            ? NumericFormat.UINT
            : kind.startsWith("i") ? NumericFormat.SINT : NumericFormat.SFLOAT;
    return new ElementField(
        0, parseIntOrDefault(bits, kind.startsWith("d") ? Double.SIZE : Float.SIZE), encoding);
  }

  private static int parseIntOrDefault(@Nullable String digits, int defaultValue) {
    return digits == null || digits.isEmpty() ? defaultValue : Integer.parseInt(digits);
  }

  private static ScriptException createUnknownTypeError(String name) {
    return new ScriptException("unknown data type '" + name + "'");
  }
}
