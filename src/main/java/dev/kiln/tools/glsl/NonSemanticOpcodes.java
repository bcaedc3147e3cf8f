package dev.kiln.tools.glsl;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Numbers the non-semantic instructions whose names the bundled assembler does not know. */
final class NonSemanticOpcodes {
  /** The opcode by instruction set and instruction name. */
  private static final Map<String, String> OPCODES =
      Map.of("NonSemantic.DebugPrintf DebugPrintf", "1", "NonSemantic.DebugBreak DebugBreak", "1");

  /** Comments and strings match too, so that their content is skipped. */
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?xs) ;[^\\n]*+
          | "(?:[^"\\\\]++|\\\\.)*+"
          | (?<importId>%\\w++) \\s*+ = \\s*+ OpExtInstImport \\s++ "(?<setName>[^"]*+)"
          | (?<prefix>OpExtInst\\w*+ \\s++ %\\w++ \\s++ (?<setId>%\\w++) \\s++) (?<name>\\w++)
          """);

  private NonSemanticOpcodes() {}

  static String replaceNames(String assembly) {
    Map<String, String> setNamesById = new HashMap<>();
    return TOKEN
        .matcher(assembly)
        .replaceAll(token -> {
          if (token.group("importId") != null) {
            setNamesById.put(token.group("importId"), token.group("setName"));
          }
          String opcode =
              OPCODES.get(setNamesById.get(token.group("setId")) + " " + token.group("name"));
          return Matcher.quoteReplacement(
              opcode == null ? token.group() : token.group("prefix") + opcode);
        });
  }
}
