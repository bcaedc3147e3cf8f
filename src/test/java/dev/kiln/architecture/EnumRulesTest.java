package dev.kiln.architecture;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.AccessFlag;
import java.util.List;
import java.util.Set;
import java.util.stream.Gatherers;
import org.junit.jupiter.api.Test;

/** Verifies that each concept has one enum, and that no code converts enums by constant name. */
class EnumRulesTest {
  private enum Original {
    FIRST_VALUE,
    SECOND_VALUE
  }

  private enum Duplicate {
    SECONDVALUE,
    FIRST_VALUE
  }

  private static final class Converter {
    static Duplicate convertByName(Original original) {
      return Duplicate.valueOf(original.name());
    }
  }

  @Test
  void findsNoDuplicateEnumsInProduct() throws Exception {
    assertEquals(List.of(), findDuplicateEnums(ProductClasses.parseClassFiles()));
  }

  @Test
  void findsNoConversionByNameInProduct() throws Exception {
    assertEquals(List.of(), findConversionsByName(ProductClasses.parseClassFiles()));
  }

  @Test
  void detectsDuplicateEnumsRegardlessOfOrderAndUnderscores() throws IOException {
    assertEquals(
        List.of(Set.of(Original.class.getName(), Duplicate.class.getName())),
        findDuplicateEnums(
            List.of(
                ProductClasses.parseClass(Original.class),
                ProductClasses.parseClass(Duplicate.class))));
  }

  @Test
  void detectsConversionByName() throws IOException {
    assertEquals(Duplicate.FIRST_VALUE, Converter.convertByName(Original.FIRST_VALUE));
    assertEquals(
        List.of(Converter.class.getName() + ".convertByName"),
        findConversionsByName(List.of(ProductClasses.parseClass(Converter.class))));
  }

  /** Returns each group of enums that have the same constant names. */
  private static List<Set<String>> findDuplicateEnums(List<ClassModel> classes) {
    return classes.stream()
        .filter(type -> !findConstantNames(type).isEmpty())
        .collect(
            groupingBy(
                EnumRulesTest::findConstantNames, mapping(EnumRulesTest::getClassName, toSet())))
        .values()
        .stream()
        .filter(group -> group.size() > 1)
        .toList();
  }

  private static Set<String> findConstantNames(ClassModel type) {
    return type.fields().stream()
        .filter(field -> field.flags().has(AccessFlag.ENUM))
        .map(field -> field.fieldName().stringValue().replace("_", ""))
        .collect(toSet());
  }

  /** Returns the methods that pass the name of an enum constant directly to {@code valueOf}. */
  private static List<String> findConversionsByName(List<ClassModel> classes) {
    return classes.stream()
        .flatMap(type ->
            type.methods().stream()
                .filter(EnumRulesTest::hasConversionByName)
                .map(method -> getClassName(type) + "." + method.methodName().stringValue()))
        .toList();
  }

  private static boolean hasConversionByName(MethodModel method) {
    return method.code().stream()
        .flatMap(code -> code.elementStream())
        .filter(Instruction.class::isInstance)
        .gather(Gatherers.windowSliding(2))
        .anyMatch(pair ->
            pair.getFirst() instanceof InvokeInstruction first
                && (first.name().equalsString("name") || first.name().equalsString("toString"))
                && pair.getLast() instanceof InvokeInstruction second
                && second.name().equalsString("valueOf")
                && (second.owner().asInternalName().startsWith("dev/kiln/")
                    || second.owner().asInternalName().equals("java/lang/Enum")));
  }

  private static String getClassName(ClassModel type) {
    return type.thisClass().asInternalName().replace('/', '.');
  }
}
