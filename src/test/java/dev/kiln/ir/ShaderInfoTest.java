package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShaderInfoTest {
  @Test
  void copiesEveryField() throws IllegalAccessException {
    try (ColumnArena arena = new ColumnArena()) {
      ShaderInfo original = new ShaderInfo(arena);
      ShaderInfo copy = new ShaderInfo(arena);
      modifyAllFields(original);
      copy.copyFrom(original);
      assertSameContent(original, copy, "info");
    }
  }

  private static List<Field> listInstanceFields(Object owner) {
    List<Field> fields =
        Arrays.stream(owner.getClass().getDeclaredFields())
            .filter(field -> !Modifier.isStatic(field.getModifiers()))
            .toList();
    fields.forEach(field -> field.setAccessible(true));
    return fields;
  }

  private static void modifyAllFields(Object owner) throws IllegalAccessException {
    for (Field field : listInstanceFields(owner)) {
      switch (field.get(owner)) {
        case Integer number -> field.set(owner, number + 7);
        case Long number -> field.set(owner, number + 7);
        case Boolean flag -> field.set(owner, !flag);
        case Enum<?> constant ->
            field.set(owner, field.getType().getEnumConstants()[constant.ordinal() == 0 ? 1 : 0]);
        case byte[] bytes -> Arrays.fill(bytes, (byte) 7);
        case int[] numbers -> Arrays.fill(numbers, 7);
        case boolean[] flags -> Arrays.fill(flags, true);
        case IntColumn column -> column.add(7);
        case ByteColumn column -> column.add(7);
        case Object inner -> modifyAllFields(inner);
      }
    }
  }

  private static void assertSameContent(Object original, Object copy, String path)
      throws IllegalAccessException {
    for (Field field : listInstanceFields(original)) {
      String name = path + "." + field.getName();
      Object value = field.get(original);
      if (value.getClass().getPackageName().equals("dev.kiln.ir") && !(value instanceof Enum)) {
        assertSameContent(value, field.get(copy), name);
      } else {
        assertEquals(formatValue(value), formatValue(field.get(copy)), name);
      }
    }
  }

  private static String formatValue(Object value) {
    return switch (value) {
      case IntColumn column ->
          formatValue(IntStream.range(0, column.size()).map(column::get).toArray());
      case ByteColumn column -> formatValue(column.toArray());
      default -> Arrays.deepToString(new Object[] {value});
    };
  }
}
