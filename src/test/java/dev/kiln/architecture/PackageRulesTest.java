package dev.kiln.architecture;

import static java.util.Map.entry;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class PackageRulesTest {
  private static final String ROOT = "the root";

  /**
   * The layers that each layer may depend on. A package belongs to the layer that is the longest
   * prefix of its name.
   */
  private static final Map<String, Set<String>> ALLOWED_DEPENDENCIES =
      Map.ofEntries(
          entry("memory", Set.of()),
          entry("image", Set.of()),
          entry("elf", Set.of("state")),
          entry("tools.glsl", Set.of("elf", "spirv", "opengl")),
          entry("state", Set.of()),
          entry("ir", Set.of("memory", "elf")),
          entry("tools.interpreter", Set.of("memory", "ir", "image", "tools.exec", "elf")),
          entry("spirv", Set.of("memory", "ir", "elf")),
          entry("opengl", Set.of("ir", "elf", "spirv")),
          entry("tools.opengl", Set.of("elf", "opengl", "tools.glsl")),
          entry("pass", Set.of("memory", "ir", "elf")),
          entry("link", Set.of("memory", "ir", "elf")),
          entry("intel.device", Set.of("elf")),
          entry("intel.isa", Set.of("memory", "intel.device")),
          entry("intel.isa.print", Set.of("memory", "intel.device", "intel.isa")),
          entry(
              "intel.validate",
              Set.of("memory", "elf", "intel.device", "intel.isa", "intel.isa.print")),
          entry(
              "intel",
              Set.of(
                  "state",
                  "memory",
                  "elf",
                  "ir",
                  "pass",
                  "intel.device",
                  "intel.isa",
                  "intel.isa.print")),
          entry(
              ROOT,
              Set.of(
                  "opengl",
                  "state",
                  "memory",
                  "elf",
                  "ir",
                  "spirv",
                  "pass",
                  "link",
                  "intel",
                  "intel.device",
                  "intel.isa",
                  "intel.isa.print",
                  "intel.validate")),
          // The simulator is an independent oracle, so it must not depend on the compiler.
          entry(
              "sim",
              Set.of("memory", "elf", "image", "intel.device", "intel.isa", "intel.isa.print")),
          entry("runtime", Set.of(ROOT, "elf", "image", "sim")),
          entry("tools.exec", Set.of("state", "image", "elf")),
          entry(
              "tools.exec.driver",
              Set.of(
                  "state",
                  "elf",
                  "image",
                  "intel.device",
                  "intel.isa",
                  "intel.isa.print",
                  "intel.validate",
                  "tools.exec",
                  "sim")),
          entry("tools.fakegpu", Set.of("elf", "image", "intel.device", "sim")),
          entry("tools.exec.device", Set.of(ROOT, "elf", "image", "runtime", "tools.exec")),
          entry("tools.io", Set.of(ROOT)),
          entry("tools.report", Set.of(ROOT, "elf")),
          entry(
              "tools.batch",
              Set.of(
                  "opengl",
                  "tools.opengl",
                  "state",
                  ROOT,
                  "elf",
                  "tools.glsl",
                  "tools.report",
                  "tools.fossilize",
                  "tools.shaderc",
                  "tools.io")),
          entry("tools.diff", Set.of("intel.isa", "tools.batch", "tools.report")),
          entry("tools.fossilize", Set.of("state", ROOT, "elf", "tools.io")),
          entry("tools.shaderc", Set.of("tools.glsl", "tools.io")),
          entry("tools.server", Set.of("tools.batch", "tools.bench", "tools.io")),
          entry("tools.bench", Set.of(ROOT, "ir", "tools.batch", "tools.io")),
          entry(
              "amber",
              Set.of(
                  "state",
                  ROOT,
                  "elf",
                  "tools.glsl",
                  "image",
                  "tools.exec",
                  "tools.exec.device",
                  "tools.exec.driver",
                  "sim")),
          entry(
              "tools.check",
              Set.of(
                  "state",
                  ROOT,
                  "memory",
                  "elf",
                  "tools.glsl",
                  "image",
                  "ir",
                  "tools.interpreter",
                  "spirv",
                  "pass",
                  "tools.exec",
                  "tools.exec.device",
                  "tools.exec.driver",
                  "sim",
                  "tools.batch",
                  "amber")),
          entry(
              "tools.piglit",
              Set.of(
                  "state",
                  ROOT,
                  "elf",
                  "image",
                  "sim",
                  "amber",
                  "opengl",
                  "tools.opengl",
                  "tools.glsl",
                  "tools.exec",
                  "tools.exec.driver")),
          entry(
              "tools.cli",
              Set.of(
                  "tools.piglit",
                  "state",
                  ROOT,
                  "memory",
                  "elf",
                  "tools.glsl",
                  "ir",
                  "spirv",
                  "pass",
                  "tools.batch",
                  "tools.report",
                  "tools.exec",
                  "tools.exec.device",
                  "runtime",
                  "amber",
                  "tools.bench",
                  "tools.diff",
                  "tools.server",
                  "tools.shaderc",
                  "tools.check",
                  "tools.io")));

  /** A class in a name, a descriptor or a signature; the group is its package below the root. */
  private static final Pattern CLASS_REFERENCE =
      Pattern.compile("dev/kiln/((?:[a-z]\\w*/)*)(?:[A-Z]|package-info)");

  @Test
  void enforcesLayerDependencies() throws Exception {
    Set<String> violations = new TreeSet<>();
    int crossLayerCount = 0;
    for (ClassModel type : ProductClasses.parseClassFiles()) {
      String name = type.thisClass().asInternalName();
      String layer = findReferencedLayers(name).getFirst();
      for (PoolEntry constant : type.constantPool()) {
        for (String dependency :
            constant instanceof Utf8Entry text
                ? findReferencedLayers(text.stringValue())
                : List.<String>of()) {
          crossLayerCount += dependency.equals(layer) ? 0 : 1;
          if (!isDependencyAllowed(layer, dependency)) {
            violations.add(name + " uses " + dependency);
          }
        }
      }
    }
    assertTrue(crossLayerCount > 0);
    assertEquals(Set.of(), violations);
  }

  @Test
  void allowsNoDependencyCycle() {
    Set<String> remaining = new TreeSet<>(ALLOWED_DEPENDENCIES.keySet());
    // Each iteration removes the layers whose dependencies have all been removed.
    for (int i = 0; i < ALLOWED_DEPENDENCIES.size(); i++) {
      remaining.removeIf(
          layer -> ALLOWED_DEPENDENCIES.get(layer).stream().noneMatch(remaining::contains));
    }
    assertEquals(Set.of(), remaining);
  }

  @Test
  void allowsNoLibraryLayerToUseTools() {
    Predicate<String> isTools = layer -> layer.startsWith("tools.") || layer.equals("amber");
    assertEquals(
        List.of(),
        ALLOWED_DEPENDENCIES.keySet().stream()
            .filter(layer ->
                !isTools.test(layer) && ALLOWED_DEPENDENCIES.get(layer).stream().anyMatch(isTools))
            .toList());
  }

  @Test
  void allowsSimulatorToUseDecoderButNotCompiler() {
    List<String> layers =
        findReferencedLayers(
            "(Ldev/kiln/intel/isa/Code;Ldev/kiln/intel/select/Selector;)Ldev/kiln/Gpu;");
    assertEquals(List.of("intel.isa", "intel", ROOT), layers);
    assertTrue(isDependencyAllowed("sim", "intel.isa"));
    assertFalse(isDependencyAllowed("sim", "intel"));
    assertFalse(isDependencyAllowed("sim", ROOT));
  }

  private static boolean isDependencyAllowed(String layer, String dependency) {
    return layer.equals(dependency) || ALLOWED_DEPENDENCIES.get(layer).contains(dependency);
  }

  private static List<String> findReferencedLayers(String text) {
    return CLASS_REFERENCE
        .matcher(text)
        .results()
        .map(match -> findLayer(match.group(1).replace('/', '.')))
        .toList();
  }

  private static String findLayer(String packagePrefix) {
    // The API and its implementation refer to each other, so they form one layer.
    if (packagePrefix.isEmpty() || packagePrefix.equals("internal.")) {
      return ROOT;
    }
    return ALLOWED_DEPENDENCIES.keySet().stream()
        .filter(layer -> packagePrefix.startsWith(layer + "."))
        .max(Comparator.comparingInt(String::length))
        .orElseThrow(() -> new AssertionError("no rule for the package " + packagePrefix));
  }
}
