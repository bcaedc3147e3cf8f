package dev.kiln.amber;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Expands the virtual files that one shader includes. The source compiler resolves all other
 * includes.
 */
final class IncludeExpander {
  private static final Pattern INCLUDE =
      Pattern.compile("(?m)^[ \\t]*#include[ \\t]*[\"<]([^\">\\n\\x00]+)[\">]");

  /**
   * Limits recursive includes, and exponential expansion by files that each include the next one
   * twice.
   */
  private static final int MAX_INCLUDE_COUNT = 256;

  private final SymbolTable<String> virtualFiles;
  private int includeCount;

  IncludeExpander(SymbolTable<String> virtualFiles) {
    this.virtualFiles = virtualFiles;
  }

  String expandIncludes(String text) {
    return INCLUDE
        .matcher(text)
        .replaceAll(include -> {
          String path = Path.of(include.group(1)).normalize().toString();
          return Matcher.quoteReplacement(
              virtualFiles.contains(path) ? expandFile(path) : include.group());
        });
  }

  private String expandFile(String path) {
    if (++includeCount > MAX_INCLUDE_COUNT) {
      throw new ScriptException(
          "a shader includes virtual files more than " + MAX_INCLUDE_COUNT + " times");
    }
    return expandIncludes(virtualFiles.get(path));
  }
}
