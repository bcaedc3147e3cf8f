package dev.kiln.tools.server;

import static dev.kiln.tools.server.TestInstallation.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests how a server starts and exits. */
@Tag("slow")
class ServerLifecycleTest {
  @TempDir Path root;

  @Test
  void startsWarmsUpAndStops() throws IOException {
    try (TestInstallation installation = new TestInstallation(root)) {
      assertEquals(
          new Command(1, "no server is running\n", ""),
          installation.runScript("kiln server status"));
      ProcessHandle server = installation.startServer("--warm-up 1");
      String commandLine =
          installation.runScript("tr '\\0' ' ' < /proc/" + server.pid() + "/cmdline").out();
      assertTrue(commandLine.contains("--add-modules=jdk.incubator.vector"), commandLine);
      assertFalse(commandLine.contains("TieredStopAtLevel"), commandLine);
      assertEquals(
          "server already running: pid " + server.pid() + "\n",
          installation.runScript("kiln server start").assertSuccess().out());
      waitUntil(() -> installation.readStatus().isWarm());
      List<ProcessHandle> shaderc = server.children().toList();
      assertEquals(1, shaderc.size());
      installation.runScriptWithoutJvm("kiln compile ../corpus/post/tonemap.frag").assertSuccess();
      assertEquals(shaderc, server.children().toList());
      assertEquals(
          "server running: pid "
              + server.pid()
              + ", ready; commands: 0 active, 1 completed, 0 cancelled, 0 declined\n",
          installation.runScript("kiln server status").assertSuccess().out());
      assertEquals(
          new Command(0, "server stopped\n", ""), installation.runScript("kiln server stop"));
      assertFalse(installation.isServerRunning());
      assertFalse(shaderc.getFirst().isAlive());
      assertEquals(
          Set.of("lock", "log"), Set.of(installation.getServerDirectory().toFile().list()));
    }
  }

  @Test
  void exitsWhenIdle() throws IOException {
    try (TestInstallation installation = new TestInstallation(root)) {
      installation.runScript("kiln server start --warm-up 0 --idle-timeout 1");
      waitUntil(() -> !installation.isServerRunning());
      assertTrue(
          Files.readString(installation.getServerDirectory().resolve("log"))
              .contains("idle for 1 s"));
    }
  }

  @Test
  void neverUsesServerOfReplacedJar() throws IOException {
    try (TestInstallation installation = new TestInstallation(root)) {
      installation.startServer("--warm-up 0");
      // The replacement has the same inode, size and modification time.
      Command result =
          installation.runScriptWithoutJvm(
              "cp -p ../lib/kiln.jar copy && cp -p copy ../lib/kiln.jar && kiln compile"
                  + " a.frag.spv");
      assertTrue(result.err().contains("Unrecognized VM option 'NoSuchFlag'"), result.err());
      assertFalse(Files.exists(installation.workingDirectory.resolve("out")));
      waitUntil(() -> !installation.isServerRunning());
    }
  }

  @Test
  void repeatsCommandWithSameInputIfServerIsKilled() throws IOException {
    try (TestInstallation installation = new TestInstallation(root)) {
      ProcessHandle server = installation.startServer("--warm-up 0");
      // The server writes the ELF file, and then blocks on the FIFO.
      installation.runScript("mkfifo stats.csv").assertSuccess();
      Process client =
          installation.startClient("compile - --output-file a.elf --stats stats.csv < a.frag.spv");
      Path elf = installation.workingDirectory.resolve("a.elf");
      waitUntil(() -> Files.exists(elf) || !client.isAlive());
      Files.delete(elf);
      server.destroyForcibly();
      waitUntil(() -> !installation.isServerRunning());
      // The header, and a row for each of the two kernels.
      assertEquals(3, installation.runScript("timeout 100 cat stats.csv").out().lines().count());
      List<String> messages = client.errorReader().readAllLines();
      assertEquals(0, client.onExit().join().exitValue());
      assertEquals(1, messages.size(), messages.toString());

      // The killed server's FIFOs still exist.
      installation.runScript("kiln compile a.frag.spv && cmp a.elf out/a.frag.elf").assertSuccess();
      assertFalse(installation.isServerRunning());
    }
  }
}
