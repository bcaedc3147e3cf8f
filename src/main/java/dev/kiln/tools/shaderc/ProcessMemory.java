package dev.kiln.tools.shaderc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Measures the memory of another process through Linux's {@code /proc}. */
final class ProcessMemory {
  private static final Pattern ANONYMOUS_KIB = Pattern.compile("(?:RssAnon|VmSwap):\\s*(\\d+) kB");

  private ProcessMemory() {}

  /** The resident and swapped anonymous bytes; 0 if the process has exited or there is no /proc. */
  static long readAnonymousBytes(Process process) {
    try {
      String status = Files.readString(Path.of("/proc/" + process.pid() + "/status"), ISO_8859_1);
      return ANONYMOUS_KIB
          .matcher(status)
          .results()
          .mapToLong(field -> Long.parseLong(field.group(1)) << 10)
          .sum();
    } catch (IOException _) {
      return 0;
    }
  }
}
