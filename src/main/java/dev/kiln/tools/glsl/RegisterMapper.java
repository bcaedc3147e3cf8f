package dev.kiln.tools.glsl;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the register numbers of one preprocessed HLSL source to their bindings. glslang's own
 * shift options cannot do this, because they also shift an explicit {@code [[vk::binding]]}.
 */
final class RegisterMapper {
  /** glslang stores a binding in 16 bits, and reserves 65535. */
  private static final int MAX_BINDING = 65534;

  /** Strings match so that their content is skipped; a terminator ends a declaration. */
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?x) "(?:[^"\\\\\\n]++|\\\\.)*+"
          | (?<terminator>[;{])
          | (?<attribute>\\bvk \\s*+ :: \\s*+ binding \\s*+ \\() \\s*+
            (?:(?<binding>\\d{1,9}) \\s*+ (?:, \\s*+ (?<set>\\d{1,9}) \\s*+)? \\))?
          | (?<prefix>\\bregister \\s*+ \\( \\s*+ (?:\\w++ \\s*+ , \\s*+)?? (?<type>(?i:[btus])))
            (?<number>\\d{1,9})
            (?<suffix>\\s*+ (?:\\[ \\s*+ (?<index>\\d{1,9}) \\s*+ \\] \\s*+)?
              (?:, \\s*+ space(?<space>\\d{1,9}) \\s*+)? \\))
          """);

  /**
   * The register or attribute that gives a resource its binding.
   *
   * @param type null for an attribute
   */
  private record Declaration(String text, @Nullable RegisterType type, boolean hasDefaultShift) {}

  private final String fileName;
  private final List<RegisterShift> shifts;
  private final Map<DescriptorSlot, Declaration> declarations = new HashMap<>();
  private final Map<DescriptorSlot, String> conflicts = new HashMap<>();
  private boolean hasBindingAttribute;

  RegisterMapper(String fileName, List<RegisterShift> shifts) {
    this.fileName = fileName;
    this.shifts = shifts;
  }

  String shiftRegisters(String source) {
    return TOKEN.matcher(source).replaceAll(token -> Matcher.quoteReplacement(rewriteToken(token)));
  }

  /** Rejects a module in which a default shift gives two live resources the same binding. */
  void checkConflicts(GlslangModule module) {
    for (DescriptorSlot slot : DescriptorSlot.findAliased(module)) {
      if (conflicts.containsKey(slot)) {
        throw new SourceException(
            ("%s: error: %s are both set %d, binding %d; separate them with -fvk-b-shift,"
                    + " -fvk-t-shift, -fvk-u-shift or -fvk-s-shift")
                .formatted(fileName, conflicts.get(slot), slot.set(), slot.binding()));
      }
    }
  }

  private String rewriteToken(MatchResult token) {
    if (token.group("terminator") != null) {
      hasBindingAttribute = false;
    } else if (token.group("attribute") != null) {
      hasBindingAttribute = true;
      if (token.group("binding") != null) {
        addDeclaration(
            new DescriptorSlot(parseGroup(token, "set"), parseGroup(token, "binding")),
            new Declaration(token.group(), null, false));
      }
    } else if (token.group("type") != null && !hasBindingAttribute) {
      return shiftRegister(token);
    }
    return token.group();
  }

  private String shiftRegister(MatchResult token) {
    RegisterType type = RegisterType.valueOf(token.group("type").toUpperCase(Locale.ROOT));
    int space = parseGroup(token, "space");
    Optional<Integer> shift =
        findShift(type, space).or(() -> findShift(type, RegisterShift.ALL_SPACES));
    long number = (long) parseGroup(token, "number") + shift.orElse(type.defaultShift);
    long binding = number + parseGroup(token, "index");
    if (binding > MAX_BINDING) {
      throw new SourceException(
          "%s: error: %s maps to binding %d, but the maximum is %d"
              .formatted(fileName, token.group(), binding, MAX_BINDING));
    }
    addDeclaration(
        new DescriptorSlot(space, (int) binding),
        new Declaration(token.group(), type, shift.isEmpty()));
    return token.group("prefix") + number + token.group("suffix");
  }

  private Optional<Integer> findShift(RegisterType type, int space) {
    return shifts.reversed().stream()
        .filter(shift -> shift.type() == type && shift.space() == space)
        .findFirst()
        .map(RegisterShift::shift);
  }

  private void addDeclaration(DescriptorSlot slot, Declaration declaration) {
    Declaration first = declarations.putIfAbsent(slot, declaration);
    if (first != null
        && first.type != declaration.type
        && (first.hasDefaultShift || declaration.hasDefaultShift)) {
      conflicts.put(slot, first.text + " and " + declaration.text);
    }
  }

  /** An absent group is 0. */
  private static int parseGroup(MatchResult token, String group) {
    return token.group(group) == null ? 0 : Integer.parseInt(token.group(group));
  }
}
