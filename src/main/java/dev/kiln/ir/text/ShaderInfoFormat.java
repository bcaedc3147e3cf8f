package dev.kiln.ir.text;

import dev.kiln.elf.Binding;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * Prints and parses {@link ShaderInfo} in the text form: a line {@code .name values} for each field
 * that differs from its default. Fields are found by reflection, so a new field needs no change
 * here. A transient field is omitted.
 */
final class ShaderInfoFormat {
  /** A field of the {@link ShaderInfo} or of a nested object, with its owner. */
  private record BoundField(Object owner, Field field) {
    Object get() {
      try {
        return field.get(owner);
      } catch (IllegalAccessException e) {
        throw new LinkageError("cannot access " + field, e);
      }
    }

    void set(Object value) {
      try {
        field.set(owner, value);
      } catch (IllegalAccessException e) {
        throw new LinkageError("cannot access " + field, e);
      }
    }
  }

  private static final String RESOURCE = "resource";
  private static final String FLOAT_CONTROLS = "floatControls";
  private static final int RESOURCE_TOKEN_COUNT = 5;

  private ShaderInfoFormat() {}

  static String printDirectives(ShaderInfo info) {
    StringBuilder text = new StringBuilder();
    try (ColumnArena arena = new ColumnArena()) {
      Map<String, BoundField> defaults = collectFields(new ShaderInfo(arena));
      collectFields(info)
          .forEach((name, boundField) -> {
            String value = formatValue(name, boundField.get());
            if (!value.equals(
                formatValue(name, Objects.requireNonNull(defaults.get(name)).get()))) {
              text.append('.').append(name).append(' ').append(value).append('\n');
            }
          });
    }
    ResourceTable resources = info.resources;
    for (int entry = 0; entry < resources.size(); entry++) {
      text.append(
          ".%s %s %d %d %d %d\n"
              .formatted(
                  RESOURCE,
                  formatEnumConstant(resources.kind(entry)),
                  resources.descriptorSet(entry),
                  resources.binding(entry),
                  resources.descriptorCount(entry),
                  resources.format(entry)));
    }
    return text.toString();
  }

  /**
   * Parses one directive, given its {@code name} without the dot and the {@code tokens} that
   * follow.
   */
  static void parseDirective(ShaderInfo info, String name, List<String> tokens) {
    if (name.equals(RESOURCE)) {
      if (tokens.size() != RESOURCE_TOKEN_COUNT) {
        throw new IllegalArgumentException(
            ".resource takes 5 values (kind, set, binding, count and format), not "
                + tokens.size());
      }
      int[] numbers = tokens.stream().skip(1).mapToInt(Integer::parseInt).toArray();
      info.resources.add(
          (Binding.Kind) parseEnumConstant("resource kind", Binding.Kind.class, tokens.getFirst()),
          numbers[0],
          numbers[1],
          numbers[2],
          numbers[3]);
      return;
    }
    BoundField boundField = collectFields(info).get(name);
    if (boundField == null || tokens.isEmpty()) {
      throw new IllegalArgumentException(
          boundField == null
              ? "unknown metadata field '" + name + "'"
              : "." + name + " requires a value");
    }
    String first = tokens.getFirst();
    switch (boundField.get()) {
      case Integer _ ->
          boundField.set(
              name.equals(FLOAT_CONTROLS)
                  ? ImmediateFormat.FLOAT_CONTROLS.parseImmediate(first)
                  : Integer.parseInt(first));
      case Boolean _ -> boundField.set(parseBoolean(name, first));
      case Enum<?> old -> boundField.set(parseEnumConstant(name, old.getDeclaringClass(), first));
      case IntColumn column -> tokens.forEach(token -> column.add(Integer.parseInt(token)));
      case ByteColumn column -> column.addAll(HexFormat.of().parseHex(first));
      case Object array -> tokens.forEach(token -> parseElement(array, token));
    }
  }

  private static boolean parseBoolean(String name, String token) {
    if (!token.equals("true") && !token.equals("false")) {
      throw new IllegalArgumentException("." + name + " is '" + token + "', not true or false");
    }
    return token.equals("true");
  }

  private static Map<String, BoundField> collectFields(ShaderInfo info) {
    Map<String, BoundField> fields = new LinkedHashMap<>();
    addFields("", info, fields);
    return fields;
  }

  private static void addFields(String prefix, Object owner, Map<String, BoundField> fields) {
    for (Field field : owner.getClass().getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers())
          || Modifier.isTransient(field.getModifiers())
          || field.getType() == ResourceTable.class) {
        continue;
      }
      field.setAccessible(true);
      BoundField boundField = new BoundField(owner, field);
      Class<?> type = field.getType();
      if (type.isEnum() || !type.getPackageName().equals(ShaderInfo.class.getPackageName())) {
        fields.put(prefix + field.getName(), boundField);
      } else {
        addFields(prefix + field.getName() + ".", boundField.get(), fields);
      }
    }
  }

  private static String formatValue(String name, Object value) {
    StringJoiner tokens = new StringJoiner(" ");
    switch (value) {
      case Integer number when name.equals(FLOAT_CONTROLS) ->
          tokens.add(ImmediateFormat.FLOAT_CONTROLS.formatImmediate(number));
      case Integer _, Boolean _ -> tokens.add(value.toString());
      case Enum<?> constant -> tokens.add(formatEnumConstant(constant));
      case ByteColumn column -> tokens.add(HexFormat.of().formatHex(column.toArray()));
      case IntColumn column -> {
        for (int i = 0; i < column.size(); i++) {
          tokens.add(Integer.toString(column.get(i)));
        }
      }
      default -> {
        for (int i = 0; i < Array.getLength(value); i++) {
          int element =
              value instanceof boolean[] flags ? (flags[i] ? 1 : 0) : Array.getInt(value, i);
          if (element != 0) {
            tokens.add(i + "=" + element);
          }
        }
      }
    }
    return tokens.toString();
  }

  private static void parseElement(Object array, String token) {
    String[] parts = token.split("=", -1);
    int index = parts.length == 2 ? Integer.parseInt(parts[0]) : -1;
    if (index < 0 || index >= Array.getLength(array)) {
      throw new IllegalArgumentException(
          "'" + token + "' is not INDEX=VALUE with an index below " + Array.getLength(array));
    }
    int element = Integer.parseInt(parts[1]);
    switch (array) {
      case boolean[] flags -> flags[index] = element != 0;
      case byte[] bytes -> bytes[index] = (byte) element;
      default -> Array.setInt(array, index, element);
    }
  }

  /** Returns the constant of {@code type} called {@code token}. Underscores are optional. */
  private static Object parseEnumConstant(String description, Class<?> type, String token) {
    return Arrays.stream(type.getEnumConstants())
        .filter(constant ->
            formatEnumConstant((Enum<?>) constant).replace("_", "").equals(token.replace("_", "")))
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("unknown " + description + " '" + token + "'"));
  }

  private static String formatEnumConstant(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
