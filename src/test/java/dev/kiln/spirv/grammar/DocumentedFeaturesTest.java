package dev.kiln.spirv.grammar;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.spirv.SpirvFixture;
import dev.kiln.spirv.reader.SupportedExtensions;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares docs/features.md with the code, and the code's enumerant numbers with the Khronos
 * assembler's.
 */
class DocumentedFeaturesTest {
  private static final Pattern CODE = Pattern.compile("`(\\w+)`");

  @Test
  void documentsSupportedCapabilitiesAndExtensions() throws IOException {
    Set<String> accepted = collectCapabilityNames(true);
    accepted.addAll(SupportedExtensions.SUPPORTED);
    assertEquals(accepted, readNamesInTable("Capabilities and extensions"));
  }

  @Test
  void documentsRejectedCapabilities() throws IOException {
    assertEquals(collectCapabilityNames(false), readNamesInTable("Rejected capabilities"));
  }

  @Test
  void documentsLimits() throws IOException {
    String limits = readSection("Limits");
    for (int limit :
        new int[] {
          TranslationLimits.MAX_MODULE_BYTES,
          TranslationLimits.MAX_ID_BOUND,
          TranslationLimits.MAX_TYPE_DEPTH,
          TranslationLimits.MAX_VECTOR_COMPONENTS,
          TranslationLimits.MAX_NESTING_DEPTH,
          TranslationLimits.MAX_WORKGROUP_INVOCATIONS,
          TranslationLimits.MAX_SCALAR_COUNT,
          TranslationLimits.MAX_OBJECT_BYTES,
          TranslationLimits.MAX_STEP_COUNT,
          TranslationLimits.MAX_IR_INSTRUCTIONS
        }) {
      assertTrue(limits.contains(String.format(Locale.ROOT, "| %,d |", limit)), "missing " + limit);
    }
  }

  @Test
  void matchesEnumerantNumbersOfKhronosAssembler(@TempDir Path directory) throws IOException {
    StringBuilder text = new StringBuilder();
    List<Integer> expected = new ArrayList<>();
    for (Capability capability : Capability.values()) {
      text.append("OpCapability ").append(capability).append('\n');
      expected.addAll(List.of(2 << 16 | SpirvOpcode.OpCapability.number, capability.number));
    }
    for (BuiltIn builtIn : BuiltIn.values()) {
      text.append("OpDecorate %1 BuiltIn ").append(builtIn).append('\n');
      expected.addAll(
          List.of(4 << 16 | SpirvOpcode.OpDecorate.number, 1, Decoration.BUILT_IN, builtIn.number));
    }
    text.append("%2 = OpExtInstImport \"GLSL.std.450\"\n");
    int declarations = expected.size();
    for (GlslStd450 function : GlslStd450.values()) {
      text.append("%")
          .append(function.number + 2)
          .append(" = OpExtInst %1 %2 ")
          .append(function)
          .append(" %1".repeat(function.operandCount))
          .append('\n');
    }
    Path source = Files.writeString(directory.resolve("numbers.spvasm"), text);
    Path module = directory.resolve("numbers.spv");
    ExternalTools.run("spirv-as", source, "-o", module).assertSuccess();
    int[] words = SpirvFixture.toWords(Files.readAllBytes(module));
    assertEquals(expected, Arrays.stream(words, 5, 5 + declarations).boxed().toList());
    int offset = 5 + declarations;
    for (GlslStd450 function : GlslStd450.values()) {
      offset += words[offset] >>> 16;
      assertEquals(function.number, words[offset + 4], function.toString());
    }
  }

  private static Set<String> collectCapabilityNames(boolean supported) {
    return Arrays.stream(Capability.values())
        .filter(capability -> capability.supported == supported)
        .map(Capability::name)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static Set<String> readNamesInTable(String heading) throws IOException {
    return readSection(heading)
        .lines()
        .filter(line -> line.startsWith("|"))
        .flatMap(line -> CODE.matcher(line).results().map(match -> match.group(1)))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static String readSection(String heading) throws IOException {
    String page = Files.readString(Path.of("docs", "features.md")) + "\n## ";
    int start = page.indexOf("## " + heading + "\n");
    return page.substring(start, page.indexOf("\n## ", start));
  }
}
