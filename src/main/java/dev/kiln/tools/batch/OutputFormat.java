package dev.kiln.tools.batch;

import java.util.Locale;

/** The output file formats of {@code --emit}. */
public enum OutputFormat {
  ELF,
  BIN,
  ASM,
  IR,
  JSON,
  HTML;

  String extension() {
    return "." + name().toLowerCase(Locale.ROOT);
  }
}
