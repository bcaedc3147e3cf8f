package dev.kiln.architecture;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import java.io.IOException;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Enforces that only the device table distinguishes generations and products. */
class DeviceRulesTest {
  /** Forbids references to members that match {@code member}, except from {@code allowedUser}. */
  private record Rule(Pattern member, Pattern allowedUser) {
    Rule(String member, String allowedUser) {
      this(
          Pattern.compile("dev/kiln/" + member), Pattern.compile("dev/kiln/(" + allowedUser + ")"));
    }
  }

  /** The constants of an enum, and the methods that a switch or an ordering compiles to. */
  private static final String DISCRIMINATORS = "\\.([A-Z][A-Z0-9_]*|ordinal|compareTo)";

  private static final List<Rule> RULES =
      List.of(
          new Rule(
              "elf/Device\\$Architecture" + DISCRIMINATORS,
              "elf/Device\\$Architecture|intel/device/DeviceTable"),
          new Rule(
              "intel/device/EncodingVersion" + DISCRIMINATORS,
              "intel/device/.*|intel/isa/encoding/.*"),
          new Rule("intel/device/DeviceTable\\.(?!DEFAULT)[A-Z][A-Z0-9_]*", "intel/device/.*|Gpu"),
          new Rule("elf/Device\\.productFamily", "elf/.*|intel/device/.*|intel/abi/ElfWriter"));

  @Test
  void findsNoGenerationComparisonOutsideDeviceTable() throws Exception {
    List<ClassModel> classes = ProductClasses.parseClassFiles();
    assertFalse(classes.isEmpty());
    assertEquals(
        List.of(), classes.stream().flatMap(type -> findViolations(type).stream()).toList());
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        EqualityViolation.class,
        SwitchViolation.class,
        OrderViolation.class,
        ProductViolation.class
      })
  void detectsGenerationComparison(Class<?> offender) throws IOException {
    assertFalse(findViolations(ProductClasses.parseClass(offender)).isEmpty());
  }

  private static List<String> findViolations(ClassModel type) {
    String user = type.thisClass().asInternalName();
    List<String> violations = new ArrayList<>();
    for (PoolEntry constant : type.constantPool()) {
      if (constant instanceof MemberRefEntry reference) {
        String member = reference.owner().asInternalName() + "." + reference.name().stringValue();
        for (Rule rule : RULES) {
          if (rule.member.matcher(member).matches() && !rule.allowedUser.matcher(user).matches()) {
            violations.add(user + " uses " + member);
          }
        }
      }
    }
    return violations;
  }

  interface EqualityViolation {
    static boolean isXe2(Architecture architecture) {
      return architecture == Architecture.XE2;
    }
  }

  interface SwitchViolation {
    static boolean isXe2(Architecture architecture) {
      return switch (architecture) {
        case XE2 -> true;
        default -> false;
      };
    }
  }

  interface OrderViolation {
    static boolean isNewer(Architecture first, Architecture second) {
      return first.compareTo(second) > 0;
    }
  }

  interface ProductViolation {
    static boolean isMeteorLake(DeviceInfo device) {
      return device.equals(DeviceTable.MTL);
    }
  }
}
