package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the launcher in a source tree of two classes, with a script in place of Maven. */
@Tag("slow")
class IncrementalBuildTest {
  private static final String MAVEN =
      """
      #!/usr/bin/env bash
      set -e
      if [[ -e target/was-built ]]; then echo "Maven ran again" && exit 1; fi
      touch target/was-built
      "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -d target/launcher/classes $(find src -name '*.java')
      cd target/launcher
      "$JAVA_HOME/bin/jar" cf kiln.jar -C classes dev/kiln/Library.class
      "$JAVA_HOME/bin/jar" cf kiln-tools.jar -C classes dev/kiln/tools
      """;
  private static final String MAIN =
      """
      package dev.kiln.tools.cli;
      public class Main {
        public static void main(String[] arguments) {
          System.out.print(dev.kiln.Library.getText() + dev.kiln.Library.CONSTANT);
        }
      }
      """;

  @TempDir Path root;

  @Test
  void runsMavenOnlyIfOtherClassesDependOnAnEdit() throws IOException {
    Files.copy(Path.of("kiln"), root.resolve("kiln"), StandardCopyOption.COPY_ATTRIBUTES);
    Files.setPosixFilePermissions(
        writeFile("bin/mvn", MAVEN), PosixFilePermissions.fromString("rwx------"));
    writeFile("pom.xml", "");
    writeFile("src/main/java/dev/kiln/tools/cli/Main.java", MAIN);
    assertEquals("first1", runWithLibrary(1, "first").assertSuccess().out());
    assertEquals(
        new Command(0, "second1", "kiln: updating the build\n"), runWithLibrary(1, "second"));
    // Main contains a copy of the constant.
    String error = runWithLibrary(2, "second").err();
    assertTrue(error.contains("Maven ran again"), error);
  }

  private Command runWithLibrary(int constant, String text) throws IOException {
    String source =
        """
        package dev.kiln;
        public class Library {
          public static final int CONSTANT = %d;
          public static String getText() { return "%s"; }
        }
        """
            .formatted(constant, text);
    writeFile("src/main/java/dev/kiln/Library.java", source);
    var launcher = new ProcessBuilder(root.resolve("kiln").toString()).directory(root.toFile());
    launcher.environment().put("PATH", root.resolve("bin") + ":" + System.getenv("PATH"));
    launcher.environment().put("JAVA_HOME", System.getProperty("java.home"));
    launcher.environment().put("KILN_AOT", "off");
    launcher.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_OPT(ION)?S"));
    return Command.run(launcher);
  }

  private Path writeFile(String name, String text) throws IOException {
    Path file = root.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
