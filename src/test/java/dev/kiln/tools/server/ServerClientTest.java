package dev.kiln.tools.server;

import static dev.kiln.tools.server.TestInstallation.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs clients against one server. */
@Tag("slow")
class ServerClientTest {
  @TempDir static Path root;
  private static TestInstallation installation;
  private static ProcessHandle server;

  @BeforeAll
  static void startServer() throws IOException {
    installation = new TestInstallation(root);
    server = installation.startServer("--warm-up 0");
  }

  @AfterAll
  static void stopServer() throws IOException {
    installation.close();
  }

  private static Path writeFile(String name, String content) throws IOException {
    Path file = installation.workingDirectory.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, content);
  }

  private static Command removeElapsedTime(Command result) {
    return new Command(result.status(), result.out(), result.err().replaceAll(" in \\d+ ms", ""));
  }

  @Test
  void matchesSeparateProcessForRelativePaths() throws IOException {
    writeFile("same/include/value.h", "#define VALUE 7\n");
    writeFile(
        "same/in/good.comp",
        """
        #version 450
        #include <value.h>
        layout(binding = 0) buffer Result { int result; };
        void main() { result = VALUE + OFFSET; }
        """);
    writeFile("same/in/bad.comp", "#version 450\nvoid main() { missing = 1; }\n");
    writeFile("same/list.txt", "../a.frag.spv\n");
    String script =
        """
        cd same && echo text > in/$'\\303\\251 \\\\.spv' && ln -sf absent in/link.spv
        kiln compile in @list.txt -I include -D 'OFFSET=1 + 2' --emit elf,asm
        status=$?; mv out %s; exit $status
        """;
    Command expected =
        installation.runScript("export KILN_SERVER=off; " + script.formatted("expected"));
    Command actual = installation.runScriptWithoutJvm(script.formatted("actual"));
    assertEquals(1, expected.status());
    assertTrue(expected.err().contains("in/bad.comp:2: error"), expected.err());
    assertTrue(expected.err().contains("2 kernels from 5 inputs"), expected.err());
    assertEquals(removeElapsedTime(expected), removeElapsedTime(actual));
    installation.runScript("diff -r same/expected same/actual").assertSuccess();
  }

  @Test
  void appliesOptimizerOptionsToOneCommand() throws IOException {
    writeFile("rules/my.rules", "fmul(a, b) => fadd(a, b)\n");
    installation
        .runScriptWithoutJvm(
            """
            set -e
            cd rules
            kiln compile ../a.frag.spv --output-file before.elf
            kiln compile ../a.frag.spv --output-file changed.elf --rules my.rules --rule-hits - \\
              --disable-pass code-motion > hits.txt
            kiln compile ../a.frag.spv --output-file after.elf
            grep -E '^ *[1-9][0-9]*  my.rules:1 ' hits.txt
            cmp before.elf after.elf
            ! cmp -s before.elf changed.elf
            """)
        .assertSuccess();
  }

  @Test
  void reportsUsageError() {
    assertEquals(
        new Command(2, "", "kiln: absent.spv: no such file or directory\n"),
        installation.runScriptWithoutJvm("kiln compile absent.spv"));
  }

  @Test
  void transfersBinaryStandardStreams() {
    installation
        .runScriptWithoutJvm(
            """
            set -e -o pipefail
            kiln compile a.frag.spv -o streams
            cat a.frag.spv | kiln compile - -o - | cmp - streams/a.frag.elf
            """)
        .assertSuccess();
  }

  @Test
  void servesClientsInDifferentDirectoriesWhileAnotherIsBlocked() throws IOException {
    installation.runScript("mkfifo blocked.txt").assertSuccess();
    Process blocked = installation.startClient("compile @blocked.txt -o blocked");
    waitUntil(() -> installation.readStatus().activeCount() == 1);
    installation
        .runScriptWithoutJvm(
            """
            set -e
            for index in {1..12}; do
              mkdir client$index && cp a.frag.spv client$index/$index.spv
              (cd client$index && kiln compile $index.spv) &
            done
            wait
            echo a.frag.spv > blocked.txt
            """)
        .assertSuccess();
    assertEquals(0, blocked.onExit().join().exitValue());
    installation
        .runScript(
            "for index in {1..12}; do cmp blocked/a.frag.elf client$index/out/$index.elf || exit;"
                + " done")
        .assertSuccess();
  }

  @Test
  void cancelsCommandOfKilledClientAndKeepsEarlierOutputs() throws IOException {
    long cancelledCount = installation.readStatus().cancelledCount();
    Path earlierOutput = writeFile("cancelled/blocked.comp.elf", "earlier output");
    // shaderc blocks forever on the FIFO while the test holds it open.
    installation.runScript("mkfifo blocked.comp").assertSuccess();
    Process client = installation.startClient("compile blocked.comp -o cancelled");
    try (OutputStream _ =
        Files.newOutputStream(installation.workingDirectory.resolve("blocked.comp"))) {
      client.destroyForcibly();
      waitUntil(() -> installation.readStatus().cancelledCount() == cancelledCount + 1);
    }
    assertEquals(0, installation.readStatus().activeCount());
    assertEquals(0, server.children().count());
    assertEquals("earlier output", Files.readString(earlierOutput));
    installation.runScriptWithoutJvm("kiln compile a.frag.spv -o cancelled").assertSuccess();
  }

  @Test
  void declinesCommandThatDependsOnClientProcess() throws IOException {
    long declinedCount = installation.readStatus().declinedCount();
    List<String> scripts =
        List.of(
            "umask 0111; kiln compile a.frag.spv -o .",
            "KILN_JAVA_OPTS=-Xmx1g kiln compile a.frag.spv",
            "kiln compile <(cat a.frag.spv)",
            "ln -s /dev/stdout link.csv; kiln compile a.frag.spv --stats link.csv; rm link.csv");
    for (String script : scripts) {
      String error = installation.runScriptWithoutJvm(script).err();
      assertTrue(error.contains("Unrecognized VM option 'NoSuchFlag'"), script + ": " + error);
    }
    assertEquals(declinedCount + scripts.size(), installation.readStatus().declinedCount());
  }

  @Test
  void isAccessibleOnlyToItsUser() throws IOException {
    assertEquals("rwx------", formatMode(installation.getUserDirectory()));
    assertEquals("rwx------", formatMode(installation.getServerDirectory()));
    assertEquals("rw-------", formatMode(installation.getServerDirectory().resolve("connect")));
    Path shared = Files.createDirectory(root.resolve("shared"));
    Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path link = Files.createSymbolicLink(root.resolve("link"), installation.getUserDirectory());
    for (Path parent : List.of(shared, link)) {
      IOException error =
          assertThrows(
              IOException.class,
              () -> new ServerControl(new ServerDirectory(parent.resolve("server"))));
      assertTrue(
          error
              .getMessage()
              .startsWith(parent + " must be a directory of this user with mode 0700"));
    }
  }

  private static String formatMode(Path file) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void opensNoNetworkPort() {
    installation.runScriptWithoutJvm("kiln compile a.frag.spv").assertSuccess();
    Command result =
        installation.runScript(
            """
            cd /proc/%d || exit
            for inode in $(readlink fd/* | sed -n 's/^socket:.\\([0-9]*\\).$/\\1/p'); do
              grep -hw $inode net/{tcp,udp}*
            done
            readlink fd/* | grep -o -m 1 '/connect$'
            """
                .formatted(server.pid()));
    assertEquals("/connect\n", result.out());
  }
}
