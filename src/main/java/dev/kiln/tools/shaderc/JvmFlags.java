package dev.kiln.tools.shaderc;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The JVM flags of the shaderc process. It shares the launcher's AOT cache, so the launcher gets
 * the flags for that cache from {@link #main}.
 */
final class JvmFlags {
  /** The launcher's AOT cache, or empty if there is none. */
  private static final String AOT_CACHE = System.getProperty("kiln.aot", "");

  /** The system properties that determine where shaderc's library is extracted and loaded from. */
  private static final Pattern INHERITED_PROPERTY =
      Pattern.compile("java\\.io\\.tmpdir|java\\.library\\.path|user\\.home|org\\.lwjgl\\..*");

  /** The flags of every JVM that creates or may use the AOT cache. */
  private static final List<String> CACHE_FLAGS =
      List.of(
          // LWJGL's classes for JDK 25 generate their bindings at run time, and cannot be in the
          // cache. Its classes for earlier JDKs use JNI and sun.misc.Unsafe.
          "-Djdk.util.jar.version=24",
          "--sun-misc-unsafe-memory-access=allow",
          "-XX:+UnlockDiagnosticVMOptions",
          // Relocating the cache touches each of its pages.
          "-XX:ArchiveRelocationMode=0",
          // Replaying its profiles compiles methods that a run rarely needs.
          "-XX:-AOTReplayTraining");

  private static final List<String> PROCESS_FLAGS =
      List.of(
          "-XX:+UseSerialGC",
          "-Xmn16m",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-XX:+SuppressFatalErrorMessage",
          "-XX:-CreateCoredumpOnCrash",
          "-XX:+ExitOnOutOfMemoryError",
          "--enable-native-access=ALL-UNNAMED",
          "-Dorg.lwjgl.util.NoHashChecks=true");

  private JvmFlags() {}

  /** Prints the flags for the AOT cache as an argument file. */
  public static void main(String[] arguments) {
    CACHE_FLAGS.forEach(System.out::println);
  }

  static List<String> listShadercFlags() {
    List<String> flags = new ArrayList<>(PROCESS_FLAGS);
    flags.addAll(CACHE_FLAGS);
    if (!AOT_CACHE.isEmpty()) {
      flags.add("-XX:AOTCache=" + AOT_CACHE);
      // Loading the library that the launcher extracted avoids comparing it with its jar entry.
      Path library = Path.of(AOT_CACHE + ".lib", System.mapLibraryName("shaderc"));
      if (Files.exists(library)) {
        flags.add("-Dorg.lwjgl.shaderc.libname=" + library);
      }
    }
    System.getProperties().stringPropertyNames().stream()
        .filter(INHERITED_PROPERTY.asMatchPredicate())
        .forEach(name -> flags.add("-D" + name + "=" + System.getProperty(name)));
    return flags;
  }
}
